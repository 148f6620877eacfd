"""Ranking the interpretations of a drawing: as assembled, or as loose fragments, by area."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import shapely

from ...geometry import tidied, union_of
from ...internal.wording import capitalised
from ..contents import Region
from .assembled import as_assembled, with_enclaves
from .layout import FILLING, KERF, MARK, WIDE_KERF, Forest, area_of, holes_of, same_pen
from .roles import Evidence, Roles, is_square_sided

# Only the largest few shapes are tried as the target.
MAX_TARGETS = 5
_NO_TARGET = "No shape could be the target, so the pieces are put together without one."
# Areas are equal within this share. If shapes were left out to make them so, coincidence is
# likelier, and the tighter bound applies.
_EQUAL = 0.01
_EQUAL_BY_CHOICE = 0.002
# Worn fragments, or a tray with some play, come within this share.
_NEAR = 0.1
# Interpretations are ranked by the share of the target that they use, in steps of this size.
_MORE = 0.25
# A shape with this share of the target's area is another target, or a lid.
_WHOLE = 0.98
# A shape with more than this share of its host's area is a second stroke, and no hole.
_LARGEST_HOLE = 0.8


def infer(forest: Forest, as_drawn: Sequence[Region], keep_all: bool) -> Roles:
    """The best interpretation with no known target. `as_drawn` has the regions before cleaning."""
    readings = [roles for each in forest.variants() for roles in _readings(each, keep_all)]
    readings += _by_size_alone(as_drawn, forest)
    if not readings:
        many = len(forest.roots) > MAX_TARGETS
        tried = f" Only the {MAX_TARGETS} largest were tried." if many else ""
        return replace(fragments_alone(forest, keep_all), why=_NO_TARGET + tried)
    evidence = min(roles.evidence for roles in readings)
    equals = [roles for roles in readings if roles.evidence == evidence]
    if evidence == Evidence.EQUAL_AREAS:
        most = max(len(roles.fragments) for roles in equals)
        equals = [roles for roles in equals if len(roles.fragments) == most]
        _check_no_tie([roles.target for roles in equals if roles.target], most)
    # A page may be about as large as what is on it, too.
    return equals[-1] if evidence == Evidence.SIMILAR_AREAS else equals[0]


def fit_to(target: Region, forest: Forest, as_drawn: Sequence[Region], keep_all: bool) -> Roles:
    """The best interpretation with a known target, which may be one of the forest's regions."""
    while holders := [root for root in forest.roots if target in forest.all_on(root)]:
        forest = forest.with_backdrop(holders[0])
    fits = [fit for each in forest.variants(target) for fit in _exact_fits(target, each, keep_all)]
    everything = Roles(target, as_drawn, as_drawn=True)
    if fits or everything.area_error < _EQUAL:
        return replace(fits[0] if fits else everything, evidence=Evidence.EQUAL_AREAS)
    plain = _rough_fit(target, _off_backdrops(forest, target))
    painted = any(region.source.painted for region in as_drawn)
    return everything if not painted and everything.area_error <= plain.area_error else plain


def fragments_alone(forest: Forest, keep_all: bool) -> Roles:
    """The fragments, where no shape of the drawing is to be the target."""
    for each in forest.variants():
        if roles := as_assembled(each, KERF, keep_all):
            outlines = [*roles.outlines, *filter(None, [roles.target])]
            return replace(roles, target=None, why="", outlines=outlines)
    forest = _off_backdrops(forest)
    fragments = forest.fragments_of(forest.roots)
    return Roles(None, fragments, holes=_holes(fragments, forest, any_pen=False))


def _off_backdrops(forest: Forest, target: Region | None = None) -> Forest:
    """Remove backdrops: shapes that hold several others and have twice the area of the rest."""
    for lifted in list(forest.variants(target))[1:]:
        backdrop = lifted.backdrops[-1]
        beside = [root for root in forest.roots if root not in (backdrop, target)]
        if len(forest.all_on(backdrop)) < 2 or backdrop.shape.area < 2 * area_of(beside):
            break
        forest = lifted
    return forest


def _readings(forest: Forest, keep_all: bool) -> Iterator[Roles]:
    close = as_assembled(forest, KERF, keep_all)
    in_place = {*close.fragments} if close else set()
    largest = sorted(forest.roots, key=lambda root: -root.shape.area)[:MAX_TARGETS]
    exact = [roles for root in largest if root not in in_place for roles in _exact(root, forest)]
    yield from exact
    apart = None if close or exact else as_assembled(forest, WIDE_KERF, keep_all)
    yield from filter(None, [close, apart])
    # A narrow tray may have less area than its pieces.
    trays = [
        root
        for root in largest[1:]
        if shapely.area(holes_of(root.shape)).sum() > largest[0].shape.area
    ]
    root = (trays or largest)[0]
    on_backdrops = all(backdrop.shape.area > root.shape.area for backdrop in forest.backdrops)
    if on_backdrops and root not in {*in_place, *(apart.fragments if apart else ())}:
        yield from _if_similar(_rough_fit(root, forest))


def _exact(root: Region, forest: Forest) -> Iterator[Roles]:
    """Try the root, or its hole, as the target of loose fragments of equal area."""
    own = set(forest.all_on(root))
    for roles in _exact_fits(root, forest, keep_all=False)[:1]:
        used = {*roles.fragments, root}
        left = [other for other in forest.roots if not used & {other, *forest.contents(other)}]
        # The more shapes are left out, the likelier it is that areas agree by coincidence.
        enough = max(3, len(left) / 2) if left else 2
        if len(roles.fragments) >= enough and not own >= set(roles.fragments):
            yield replace(roles, why=_by_area(roles), evidence=Evidence.EQUAL_AREAS)


def _if_similar(roles: Roles) -> Iterator[Roles]:
    low, high = FILLING
    if roles.target and len(roles.fragments) > 1 and low < roles.share < high:
        yield replace(roles, why=_by_area(roles), evidence=Evidence.SIMILAR_AREAS)


def _by_area(roles: Roles) -> str:
    assert roles.target is not None
    hole = "the hole in " if roles.outlines and roles.target not in roles.outlines else ""
    name = capitalised(hole + roles.target.source.label)
    return f"{name} is the target, as it is about as large as the pieces together."


def _by_size_alone(regions: Sequence[Region], forest: Forest) -> Iterator[Roles]:
    """Try the largest shape as the target of all others, even if they overlap it or each other."""
    if regions:
        largest = max(regions, key=lambda region: region.shape.area)
        others = [region for region in regions if region is not largest]
        for roles in _if_similar(Roles(largest, others, as_drawn=True)):
            if roles.area_error < _EQUAL:
                evidence = Evidence.EQUAL_AREAS if forest.tangled else Evidence.EQUAL_AREAS_AS_DRAWN
                yield replace(roles, evidence=evidence)
            elif forest.tangled or largest in forest.artwork or not largest.source.painted:
                yield roles


def _check_no_tie(targets: Sequence[Region], count: int) -> None:
    for other in targets[1:]:
        # With the same length, it is the same outline again.
        if not math.isclose(targets[0].shape.length, other.shape.length, rel_tol=_EQUAL / 10):
            first, second = (
                f"{each.label} as the target of {count} pieces (--target {each.name or 'LAYER'})"
                for each in (targets[0].source, other.source)
            )
            raise ValueError(f"Two readings are equally good: {first}, and {second}. Choose one.")


def _rough_fit(target: Region, forest: Forest) -> Roles:
    """Fit a worn or incomplete set. A tray's hole is used, or bars dropped, only if necessary."""
    plain = _plain_fit(target, forest)
    if not plain.fragments or FILLING[0] < plain.share < FILLING[1]:
        return plain
    near = []
    for aim in (target, *_openings(target)):
        fitting = _fitting(aim, plain.fragments)
        shaped = [f for f in plain.fragments if not is_square_sided(f)]
        for kept in ([f for f in plain.fragments if f in fitting or f in shaped], shaped):
            if len(kept) > 2 and (roles := Roles(aim, kept, outlines=[target])).area_error < _NEAR:
                near.append(roles)
    return min(near, key=lambda roles: roles.area_error, default=plain)


def _plain_fit(target: Region, forest: Forest) -> Roles:
    """Take the shapes on and beside the target as fragments, unless those on it are marks."""
    inside, beside = _on_and_beside(target, forest)
    choices = [Roles(target, each) for each in ([*inside, *beside], inside, beside) if each]
    if not choices:
        return Roles(target, [])
    small = area_of(inside) < MARK * target.shape.area
    if beside and (
        small or not (forest.is_outline(target) or any(same_pen(target, f) for f in inside))
    ):
        return choices[-1]
    return choices[0] if choices[0].share < 1 + _EQUAL else min(choices, key=lambda r: r.area_error)


def _exact_fits(target: Region, forest: Forest, keep_all: bool) -> list[Roles]:
    """Every selection whose area equals the target's, best first. `keep_all` drops no shape."""
    inside, beside = _on_and_beside(target, forest)
    found = []
    for aim in (target, *_openings(target)):
        choices = [beside] if keep_all else _selections(aim, beside)
        for fragments in (*choices, inside, *([*inside, *choice] for choice in choices)):
            for roles in _with_holes(Roles(aim, fragments, outlines=[target]), inside, forest):
                plain = aim is target and set(beside) <= set(fragments) and not roles.holes
                if fragments and roles.area_error < (_EQUAL if plain else _EQUAL_BY_CHOICE):
                    found.append(roles)

    def rank(roles: Roles) -> tuple[int, int]:
        """Rounded, so that curves' flattening and small marks leave the order as it is."""
        used = area_of(roles.fragments) / target.shape.area
        return round(roles.area_error / _EQUAL_BY_CHOICE), -round(used / _MORE)

    found.sort(key=rank)
    return [with_enclaves(r, forest) if r.fragments == inside else r for r in found]


def _on_and_beside(target: Region, forest: Forest) -> tuple[list[Region], list[Region]]:
    contents, others = forest.contents(target), [b for b in forest.roots if b is not target]
    return forest.fragments_of(contents), forest.fragments_of(others)


def _openings(tray: Region) -> list[Region]:
    """The largest hole of a tray, and all its holes together."""
    holes = holes_of(tray.shape)
    shapes = [max(holes, key=lambda hole: hole.area), union_of(holes)] if holes else []
    return [replace(tray, shape=tidied(shape)) for shape in shapes[: len(holes)]]


def _fitting(target: Region, regions: Sequence[Region]) -> list[Region]:
    radius = shapely.minimum_bounding_radius(target.shape) * (1 + _EQUAL)
    return [
        region
        for region in regions
        if region.shape.area < _WHOLE * target.shape.area
        if shapely.minimum_bounding_radius(region.shape) <= radius
    ]


def _selections(target: Region, regions: list[Region]) -> list[list[Region]]:
    """Ever smaller subsets: all, those that fit, the main style, and that without its bars."""
    fitting = _fitting(target, regions)
    styles = defaultdict(list)
    for region in fitting:
        styles[region.source.stroke, region.source.fill is None].append(region)
    main_style = max(styles.values(), key=area_of, default=[])
    fewer = [fitting, main_style, [region for region in main_style if not is_square_sided(region)]]
    return [regions, *(chosen for chosen in fewer if 1 < len(chosen) < len(regions))]


def _with_holes(roles: Roles, inside: list[Region], forest: Forest) -> Iterator[Roles]:
    """Yield the roles with inner shapes as holes if drawn alike, as marks, or always as holes."""
    assert roles.target is not None
    fragments = list(roles.fragments)
    both = fragments if set(inside) & set(fragments) else [roles.target, *fragments]
    if fragments == inside:  # What lies on these is dealt with as in any assembled drawing.
        yield roles
    for hosts, any_pen in ((both, False), ([], False), (fragments, False), (both, True)):
        yield replace(roles, holes=_holes(hosts, forest, any_pen))


def _holes(hosts: Sequence[Region], forest: Forest, any_pen: bool) -> dict[Region, list[Region]]:
    holes = {
        host: [inner for inner in forest.contents(host) if any_pen or same_pen(host, inner)]
        for host in hosts
    }
    return {
        h: found for h, found in holes.items() if 0 < area_of(found) < _LARGEST_HOLE * h.shape.area
    }
