"""Interpreting a drawing as an assembled puzzle: a main group of fragments, and any islands."""

from collections.abc import Sequence
from dataclasses import replace

from ...geometry import longer_side, tidied, union_of
from ...internal.wording import capitalised
from ..contents import Region
from .layout import KERF, MARK, Forest, adjoin, area_of, clusters, extent, outline_around, same_pen
from .roles import Evidence, Roles, is_square_sided

# Fragments that lie in an outline cover at least this share of it, kerfs and all.
_FULL = 0.9
# Islands hold less than this share of a puzzle's area. More are loose fragments.
_ISLANDS = 1 / 3
# An island is at most this many times as large as the largest fragment of the mainland.
_LARGEST_ISLAND = 2
# With more stroke colours than this, colour says nothing about what belongs together.
_MAX_PENS = 3


def as_assembled(forest: Forest, kerf: float, keep_all: bool) -> Roles | None:
    """The largest assembled group and its islands. With `keep_all`, no shape is left out."""
    if forest.pile:
        return None
    roots = forest.roots
    reach = kerf * area_of(roots) ** 0.5
    groups = [[roots[i] for i in group] for group in clusters([b.shape for b in roots], reach)]
    joined = [group for group in groups if _is_assembled(group, forest, kerf)]
    # The walls of a box may share their cuts, too.
    shaped = [g for g in joined if not all(map(is_square_sided, forest.fragments_of(g)))]
    for groups in (joined,) if keep_all else (shaped, joined):
        if groups and (roles := _with_islands(groups, forest, kerf, keep_all)):
            return roles
    return None


def _with_islands(
    joined: list[list[Region]], forest: Forest, kerf: float, keep_all: bool
) -> Roles | None:
    roots, main = forest.roots, max(joined, key=area_of)
    full = [root for root in main if _is_full(root, forest)]
    if len(full) == 1 and len(forest.contents(full[0])) > len(main):
        main = full  # One outline holds the whole puzzle, and the others only lie close to it.
    mainland = forest.fragments_of(main)
    others = [root for root in roots if root not in main]
    pens = {region.source.stroke for region in mainland} | {
        b.source.stroke for b in main if b.source.stroke
    }
    alike = [b for b in others if keep_all or b.source.stroke in pens or len(pens) > _MAX_PENS]
    further = [root for group in joined for root in group if root in alike]
    lone = [root for root in alike if root not in further]
    islands = lone if keep_all else _islands(lone, main, mainland)
    taken = {*main, *further, *islands}
    kept, aside = [b for b in roots if b in taken], [b for b in roots if b not in taken]
    if area_of(islands) > _ISLANDS * area_of(kept) or _is_too_small(mainland, aside):
        return None
    alone = [group[0] for group in (main, *joined) if len(group) == 1]
    fragments = [part for root in kept for part in forest.parts_of(root, root in alone)]
    evidence = Evidence.ASSEMBLED if kerf == KERF else Evidence.ASSEMBLED_WITH_GAPS
    if len(kept) == 1:
        why = f"{capitalised(kept[0].source.label)} is the target, as the pieces fill it."
        return with_enclaves(Roles(kept[0], fragments, why, evidence), forest)
    shapes = [root.shape for root in kept]
    target = tidied(union_of(shapes)) if len(main) == 1 else outline_around(shapes, kerf)
    why = "The target is the pieces' union."
    return with_enclaves(Roles(Region(target), fragments, why, evidence, outlines=kept), forest)


def with_enclaves(roles: Roles, forest: Forest) -> Roles:
    """Add shapes that lie inside a fragment as fragments, if drawn alike and not mere marks."""
    fragments, holes = list(roles.fragments), dict(roles.holes)
    for host in fragments:  # The list grows during the loop.
        least = MARK * host.shape.area if host.source.painted else 0
        found = [f for f in forest.contents(host) if same_pen(host, f) and f.shape.area > least]
        if found and area_of(found) < _FULL * host.shape.area:
            holes[host] = found
            fragments += found
    return replace(roles, fragments=fragments, holes=holes)


def _is_assembled(group: Sequence[Region], forest: Forest, kerf: float) -> bool:
    if len(group) > 1 and adjoin([root.shape for root in group], kerf):
        return True
    return any(_is_full(root, forest) for root in group)


def _is_full(root: Region, forest: Forest) -> bool:
    return (
        forest.is_outline(root)
        and forest.filled_share(root) > _FULL
        and not forest.has_margin(root)
    )


def _islands(lone: list[Region], main: list[Region], mainland: list[Region]) -> list[Region]:
    """The lone shapes that resemble the fragments, as a bar or the wall of a box does not."""
    if not lone or not any(region.source.painted for region in lone):
        return lone
    size = extent([root.shape for root in main])
    largest = _LARGEST_ISLAND * max(region.shape.area for region in mainland)
    blocky = all(map(is_square_sided, mainland))
    return [
        root
        for root in lone
        if longer_side(root.shape) < size and root.shape.area < min(largest, _FULL * area_of(main))
        if blocky or not is_square_sided(root)
    ]


def _is_too_small(mainland: list[Region], aside: list[Region]) -> bool:
    """Whether the group is only a logo, or two loose fragments that happen to touch."""
    largest = max((root.shape.area for root in aside), default=0)
    area = area_of(mainland)
    return largest > 2 * area or (len(mainland) < 3 and area_of(aside) > area / 2)
