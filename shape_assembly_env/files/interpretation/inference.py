"""Weighing the ways to read a drawing: as assembled, or as loose fragments, by their areas."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import shapely

from ...geometry import tidied, united
from ...internal.wording import capitalised
from ..contents import Figure
from .assembled import as_assembled, with_enclaves
from .layout import FILLING, KERF, MARK, WIDE_KERF, Layout, area_of, holes_of, same_pen
from .roles import Evidence, Roles, is_square_sided

# Only the largest few shapes are tried as the target.
MOST_TARGETS = 5
_NO_TARGET = "No shape could be the target, so the pieces are put together without one."
# Areas are equal within this share. Once shapes are left out to make them so, chance could do it
# too, and they must be closer.
_EQUAL = 0.01
_EQUAL_BY_CHOICE = 0.002
# Worn fragments, or a tray with some play, come within this share.
_NEAR = 0.1
# A reading that uses about this much more of the target's area is the fuller one.
_MORE = 0.25
# A shape with this share of the target's area is another target, or a lid.
_WHOLE = 0.98
# A shape with more than this share of its host's area is a second stroke, and no hole.
_LARGEST_HOLE = 0.8


def infer(layout: Layout, as_drawn: Sequence[Figure], all_count: bool) -> Roles:
    """The best reading. `as_drawn` are the figures before they were cleaned."""
    readings = [roles for each in layout.liftings() for roles in _readings(each, all_count)]
    readings += _by_size_alone(as_drawn, layout)
    if not readings:
        many = len(layout.bodies) > MOST_TARGETS
        tried = f" Only the {MOST_TARGETS} largest were tried." if many else ""
        return replace(fragments_alone(layout, all_count), why=_NO_TARGET + tried)
    evidence = min(roles.evidence for roles in readings)
    equals = [roles for roles in readings if roles.evidence == evidence]
    if evidence == Evidence.EQUAL_AREAS:
        most = max(len(roles.fragments) for roles in equals)
        equals = [roles for roles in equals if len(roles.fragments) == most]
        _check_no_tie([roles.target for roles in equals if roles.target], most)
    # A page may be about as large as what is on it, too.
    return equals[-1] if evidence == Evidence.SIMILAR_AREAS else equals[0]


def fit_to(target: Figure, layout: Layout, as_drawn: Sequence[Figure], all_count: bool) -> Roles:
    """The best reading with a known target, which may be one of the layout's figures."""
    while holders := [body for body in layout.bodies if target in layout.all_on(body)]:
        layout = layout.lifted_from(holders[0])
    fits = [fit for each in layout.liftings(target) for fit in _exact_fits(target, each, all_count)]
    everything = Roles(target, as_drawn, as_drawn=True)
    if fits or everything.misfit < _EQUAL:
        return replace(fits[0] if fits else everything, evidence=Evidence.EQUAL_AREAS)
    plain = _rough_fit(target, _off_its_sheets(layout, target))
    painted = any(figure.source.painted for figure in as_drawn)
    return everything if not painted and everything.misfit <= plain.misfit else plain


def fragments_alone(layout: Layout, all_count: bool) -> Roles:
    """The fragments, where no shape of the drawing is to be the target."""
    for each in layout.liftings():
        if roles := as_assembled(each, KERF, all_count):
            outlines = [*roles.outlines, *filter(None, [roles.target])]
            return replace(roles, target=None, why="", outlines=outlines)
    layout = _off_its_sheets(layout)
    fragments = layout.fragments_of(layout.bodies)
    return Roles(None, fragments, holes=_holes(fragments, layout, any_pen=False))


def _off_its_sheets(layout: Layout, target: Figure | None = None) -> Layout:
    """With no areas to go by, a sheet is what holds several things and outweighs all beside it."""
    for lifted in list(layout.liftings(target))[1:]:
        sheet = lifted.sheets[-1]
        beside = [body for body in layout.bodies if body not in (sheet, target)]
        if len(layout.all_on(sheet)) < 2 or sheet.shape.area < 2 * area_of(beside):
            break
        layout = lifted
    return layout


def _readings(layout: Layout, all_count: bool) -> Iterator[Roles]:
    close = as_assembled(layout, KERF, all_count)
    in_place = {*close.fragments} if close else set()
    largest = sorted(layout.bodies, key=lambda body: -body.shape.area)[:MOST_TARGETS]
    exact = [roles for body in largest if body not in in_place for roles in _exact(body, layout)]
    yield from exact
    apart = None if close or exact else as_assembled(layout, WIDE_KERF, all_count)
    yield from filter(None, [close, apart])
    # A narrow tray may have less area than its pieces.
    trays = [
        body
        for body in largest[1:]
        if shapely.area(holes_of(body.shape)).sum() > largest[0].shape.area
    ]
    body = (trays or largest)[0]
    on_sheets = all(sheet.shape.area > body.shape.area for sheet in layout.sheets)
    if on_sheets and body not in {*in_place, *(apart.fragments if apart else ())}:
        yield from _if_similar(_rough_fit(body, layout))


def _exact(body: Figure, layout: Layout) -> Iterator[Roles]:
    """The body, or its hole, as the target of fragments that do not all lie on it."""
    own = set(layout.all_on(body))
    for roles in _exact_fits(body, layout, all_count=False)[:1]:
        used = {*roles.fragments, body}
        left = [other for other in layout.bodies if not used & {other, *layout.contents(other)}]
        # The more that is left out, the likelier that areas are equal by chance.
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


def _by_size_alone(figures: Sequence[Figure], layout: Layout) -> Iterator[Roles]:
    """For fragments that lie on top of each other, or half on their target."""
    if figures:
        largest = max(figures, key=lambda figure: figure.shape.area)
        others = [figure for figure in figures if figure is not largest]
        for roles in _if_similar(Roles(largest, others, as_drawn=True)):
            if roles.misfit < _EQUAL:
                evidence = Evidence.EQUAL_AREAS if layout.tangled else Evidence.EQUAL_AREAS_AS_DRAWN
                yield replace(roles, evidence=evidence)
            elif layout.tangled or largest in layout.artwork or not largest.source.painted:
                yield roles


def _check_no_tie(targets: Sequence[Figure], count: int) -> None:
    for other in targets[1:]:
        # With the same length, it is the same outline again.
        if not math.isclose(targets[0].shape.length, other.shape.length, rel_tol=_EQUAL / 10):
            first, second = (
                f"{each.label} as the target of {count} pieces (--target {each.name or 'LAYER'})"
                for each in (targets[0].source, other.source)
            )
            raise ValueError(f"Two readings are equally good: {first}, and {second}. Choose one.")


def _rough_fit(target: Figure, layout: Layout) -> Roles:
    """For worn or incomplete sets. Only if need be is a tray's hole taken, or a bar left out."""
    plain = _plain_fit(target, layout)
    if not plain.fragments or FILLING[0] < plain.share < FILLING[1]:
        return plain
    near = []
    for aim in (target, *_openings(target)):
        fitting = _fitting(aim, plain.fragments)
        shaped = [f for f in plain.fragments if not is_square_sided(f)]
        for kept in ([f for f in plain.fragments if f in fitting or f in shaped], shaped):
            if len(kept) > 2 and (roles := Roles(aim, kept, outlines=[target])).misfit < _NEAR:
                near.append(roles)
    return min(near, key=lambda roles: roles.misfit, default=plain)


def _plain_fit(target: Figure, layout: Layout) -> Roles:
    """With everything on and beside the target as its fragments, unless the former are marks."""
    inside, beside = _on_and_beside(target, layout)
    choices = [Roles(target, each) for each in ([*inside, *beside], inside, beside) if each]
    if not choices:
        return Roles(target, [])
    small = area_of(inside) < MARK * target.shape.area
    if beside and (
        small or not (layout.is_outline(target) or any(same_pen(target, f) for f in inside))
    ):
        return choices[-1]
    return choices[0] if choices[0].share < 1 + _EQUAL else min(choices, key=lambda r: r.misfit)


def _exact_fits(target: Figure, layout: Layout, all_count: bool) -> list[Roles]:
    """Each way in which areas come out equal, the best first. If `all_count`, none is left out."""
    inside, beside = _on_and_beside(target, layout)
    found = []
    for aim in (target, *_openings(target)):
        choices = [beside] if all_count else _selections(aim, beside)
        for fragments in (*choices, inside, *([*inside, *choice] for choice in choices)):
            for roles in _with_holes(Roles(aim, fragments, outlines=[target]), inside, layout):
                plain = aim is target and set(beside) <= set(fragments) and not roles.holes
                if fragments and roles.misfit < (_EQUAL if plain else _EQUAL_BY_CHOICE):
                    found.append(roles)

    def rank(roles: Roles) -> tuple[int, int]:
        """Rounded, so that curves' flattening and small marks leave the order as it is."""
        used = area_of(roles.fragments) / target.shape.area
        return round(roles.misfit / _EQUAL_BY_CHOICE), -round(used / _MORE)

    found.sort(key=rank)
    return [with_enclaves(r, layout) if r.fragments == inside else r for r in found]


def _on_and_beside(target: Figure, layout: Layout) -> tuple[list[Figure], list[Figure]]:
    contents, others = layout.contents(target), [b for b in layout.bodies if b is not target]
    return layout.fragments_of(contents), layout.fragments_of(others)


def _openings(tray: Figure) -> list[Figure]:
    """The largest hole of a tray, and all its holes together."""
    holes = holes_of(tray.shape)
    shapes = [max(holes, key=lambda hole: hole.area), united(holes)] if holes else []
    return [replace(tray, shape=tidied(shape)) for shape in shapes[: len(holes)]]


def _fitting(target: Figure, figures: Sequence[Figure]) -> list[Figure]:
    radius = shapely.minimum_bounding_radius(target.shape) * (1 + _EQUAL)
    return [
        figure
        for figure in figures
        if figure.shape.area < _WHOLE * target.shape.area
        if shapely.minimum_bounding_radius(figure.shape) <= radius
    ]


def _selections(target: Figure, figures: list[Figure]) -> list[list[Figure]]:
    """All of them; those that could fit; of those, the main style; and that without its bars."""
    fitting = _fitting(target, figures)
    styles = defaultdict(list)
    for figure in fitting:
        styles[figure.source.stroke, figure.source.fill is None].append(figure)
    main_style = max(styles.values(), key=area_of, default=[])
    fewer = [fitting, main_style, [figure for figure in main_style if not is_square_sided(figure)]]
    return [figures, *(chosen for chosen in fewer if 1 < len(chosen) < len(figures))]


def _with_holes(roles: Roles, inside: list[Figure], layout: Layout) -> Iterator[Roles]:
    """What lies on a shape may be holes if it is drawn alike, or marks, or holes all the same."""
    assert roles.target is not None
    fragments = list(roles.fragments)
    both = fragments if set(inside) & set(fragments) else [roles.target, *fragments]
    if fragments == inside:  # What lies on these is dealt with as in any assembled drawing.
        yield roles
    for hosts, any_pen in ((both, False), ([], False), (fragments, False), (both, True)):
        yield replace(roles, holes=_holes(hosts, layout, any_pen))


def _holes(hosts: Sequence[Figure], layout: Layout, any_pen: bool) -> dict[Figure, list[Figure]]:
    holes = {
        host: [inner for inner in layout.contents(host) if any_pen or same_pen(host, inner)]
        for host in hosts
    }
    return {
        h: found for h, found in holes.items() if 0 < area_of(found) < _LARGEST_HOLE * h.shape.area
    }
