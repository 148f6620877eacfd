"""Reading a drawing as fragments that lie in place."""

from collections.abc import Sequence
from dataclasses import replace

from ...geometry import longer_side, tidied, united
from ...internal.wording import capitalised
from ..contents import Figure
from .layout import KERF, MARK, Layout, adjoin, area_of, clusters, extent, outline_around, same_pen
from .roles import Evidence, Roles, is_square_sided

# Fragments that lie in an outline cover at least this share of it, kerfs and all.
_FULL = 0.9
# Islands hold less than this share of a puzzle's area. More are loose fragments.
_ISLANDS = 1 / 3
# An island is at most this many times as large as the largest fragment of the mainland.
_LARGEST_ISLAND = 2
# With more pens than this, each fragment has its own, and they tell nothing.
_MOST_PENS = 3


def as_assembled(layout: Layout, kerf: float, all_count: bool) -> Roles | None:
    """The largest assembled group and its islands. If `all_count`, nothing is set aside."""
    if layout.pile:
        return None
    bodies = layout.bodies
    reach = kerf * area_of(bodies) ** 0.5
    groups = [[bodies[i] for i in group] for group in clusters([b.shape for b in bodies], reach)]
    joined = [group for group in groups if _is_assembled(group, layout, kerf)]
    # The walls of a box may share their cuts, too.
    shaped = [g for g in joined if not all(map(is_square_sided, layout.fragments_of(g)))]
    for groups in (joined,) if all_count else (shaped, joined):
        if groups and (roles := _with_islands(groups, layout, kerf, all_count)):
            return roles
    return None


def _with_islands(
    joined: list[list[Figure]], layout: Layout, kerf: float, all_count: bool
) -> Roles | None:
    bodies, main = layout.bodies, max(joined, key=area_of)
    full = [body for body in main if _is_full(body, layout)]
    if len(full) == 1 and len(layout.contents(full[0])) > len(main):
        main = full  # One outline holds the whole puzzle, and the others only lie close to it.
    mainland = layout.fragments_of(main)
    others = [body for body in bodies if body not in main]
    pens = {figure.source.stroke for figure in mainland} | {
        b.source.stroke for b in main if b.source.stroke
    }
    alike = [b for b in others if all_count or b.source.stroke in pens or len(pens) > _MOST_PENS]
    further = [body for group in joined for body in group if body in alike]
    lone = [body for body in alike if body not in further]
    islands = lone if all_count else _islands(lone, main, mainland)
    taken = {*main, *further, *islands}
    kept, aside = [b for b in bodies if b in taken], [b for b in bodies if b not in taken]
    if area_of(islands) > _ISLANDS * area_of(kept) or _is_dwarfed(mainland, aside):
        return None
    alone = [group[0] for group in (main, *joined) if len(group) == 1]
    fragments = [part for body in kept for part in layout.parts_of(body, body in alone)]
    evidence = Evidence.ASSEMBLED if kerf == KERF else Evidence.ASSEMBLED_WITH_GAPS
    if len(kept) == 1:
        why = f"{capitalised(kept[0].source.label)} is the target, as the pieces fill it."
        return with_enclaves(Roles(kept[0], fragments, why, evidence), layout)
    shapes = [body.shape for body in kept]
    target = tidied(united(shapes)) if len(main) == 1 else outline_around(shapes, kerf)
    why = "The target is the pieces' union."
    return with_enclaves(Roles(Figure(target), fragments, why, evidence, outlines=kept), layout)


def with_enclaves(roles: Roles, layout: Layout) -> Roles:
    """A shape on a fragment is a fragment too, if it is drawn like one and is no small mark."""
    fragments, holes = list(roles.fragments), dict(roles.holes)
    for host in fragments:  # Which grows.
        least = MARK * host.shape.area if host.source.painted else 0
        found = [f for f in layout.contents(host) if same_pen(host, f) and f.shape.area > least]
        if found and area_of(found) < _FULL * host.shape.area:
            holes[host] = found
            fragments += found
    return replace(roles, fragments=fragments, holes=holes)


def _is_assembled(group: Sequence[Figure], layout: Layout, kerf: float) -> bool:
    if len(group) > 1 and adjoin([body.shape for body in group], kerf):
        return True
    return any(_is_full(body, layout) for body in group)


def _is_full(body: Figure, layout: Layout) -> bool:
    return (
        layout.is_outline(body)
        and layout.filled_share(body) > _FULL
        and not layout.has_margin(body)
    )


def _islands(lone: list[Figure], main: list[Figure], mainland: list[Figure]) -> list[Figure]:
    """Those that could be fragments like the others, as a bar or the wall of a box could not."""
    if not lone or not any(figure.source.painted for figure in lone):
        return lone
    size = extent([body.shape for body in main])
    largest = _LARGEST_ISLAND * max(figure.shape.area for figure in mainland)
    blocky = all(map(is_square_sided, mainland))
    return [
        body
        for body in lone
        if longer_side(body.shape) < size and body.shape.area < min(largest, _FULL * area_of(main))
        if blocky or not is_square_sided(body)
    ]


def _is_dwarfed(mainland: list[Figure], aside: list[Figure]) -> bool:
    """Whether the group is only a logo, or two loose fragments that happen to touch."""
    largest = max((body.shape.area for body in aside), default=0)
    area = area_of(mainland)
    return largest > 2 * area or (len(mainland) < 3 and area_of(aside) > area / 2)
