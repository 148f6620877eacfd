"""From a drawing to its target and fragments, in the same few steps for every format.

Mend the outlines, merge doubles, take compound paths apart, let the lines cut, see what lies on
what, and weigh the readings. `target` and `pieces` narrow the choice before the lines cut.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from shapely import affinity

from ...generation.targets import TARGETS
from ...geometry import Shape, polygonal, tidied, united
from ...internal.units import PIXELS_PER_UNIT
from ...internal.wording import listed
from ..contents import Drawing, Drawn, Figure, Line, Unused, by_kind
from .cleaning import check_sound, mended, taken_apart, without_doubles
from .cut_lines import faces_between
from .cutting import cut_up
from .inference import MOST_TARGETS, fit_to, fragments_alone, infer
from .layout import Layout, area_of, layout_of, outline_around
from .roles import ARTWORK, MARK, Evidence, Roles, unused_figures

NO_TARGET = "none"
# A line this share of the target's outline from it is part of that outline.
_ON_OUTLINE = 1e-4
_MOST_SUGGESTED = 8


class _Target(NamedTuple):
    """A target that is marked or asked for, and the things in the drawing that it is made of."""

    figure: Figure | None
    why: str
    made_of: Sequence[Drawn] = ()


def choose(drawing: Drawing, target: str | Drawing | None, pieces: str | None) -> Roles:
    """`drawing` is mended already. `target` is a name, or the drawing in another file."""
    given = {figure.source.role for figure in drawing.figures}
    all_have_roles = all(given) and "fragment" in given
    listed = drawing.no_target or drawing.rotations is not None or all_have_roles
    figures = list(drawing.figures)
    doubles: list[Unused] = []
    if not listed:
        figures, doubles = without_doubles(figures)
        figures = taken_apart(figures)
    known = _known_target(drawing, figures, target)
    taken = set(known.made_of if known else ())
    marked = [f for f in figures if f.source.role == "target" and f not in taken]
    unused = [Unused(figure, "marked as the target") for figure in marked]
    figures = [f for f in figures if f not in taken and f not in marked]
    lines = [line for line in drawing.lines if line not in taken]
    others = list(figures)
    if pieces is not None:
        if drawing.scan:
            raise ValueError("--pieces chooses among a drawing's shapes, not those of pictures.")
        everything: list[Drawn] = [*figures, *lines]
        chosen = _selected(everything, pieces)
        figures, lines = by_kind([each for each in everything if each in chosen])
        unused += [Unused(each, "not among --pieces") for each in everything if each not in chosen]
    if known and listed and not lines:
        roles = Roles(known.figure, figures)
    elif known:
        names = {each.source.name for each in (*known.made_of, *marked)}
        unmarked = [f for f in drawing.figures if f.source.role != "target"]
        as_drawn = figures if pieces else [f for f in unmarked if f.source.name not in names]
        roles = _with_known(known, figures, lines, as_drawn, marked, pieces is not None)
    elif pieces is not None:
        roles = _with_selected(figures, lines, [f for f in others if f not in figures])
        unused = [each for each in unused if each.drawn not in roles.outlines]
    else:
        roles = _inferred(figures, lines, drawing.figures, all_count=listed)
    roles = _finished(roles, known, target)
    unused = [*(doubles if not roles.as_drawn or pieces else ()), *unused, *roles.unused]
    _check_faults(roles, unused)
    return replace(roles, unused=unused)


def outline_of(drawing: Drawing) -> Shape:
    """What is marked as a drawing's target, or else all its shapes together."""
    drawing = mended(drawing)
    everything: list[Drawn] = [*drawing.figures, *drawing.lines]
    return _as_target(_marked(everything) or everything, "").figure.shape  # type: ignore[union-attr]


def _marked(drawn: Sequence[Drawn]) -> list[Drawn]:
    return [each for each in drawn if each.source.role == "target"]


def _known_target(
    drawing: Drawing, figures: Sequence[Figure], target: str | Drawing | None
) -> _Target | None:
    if isinstance(target, Drawing):
        ours, theirs = (each.properties.get("unit") for each in (drawing, target))
        known = all(unit in tuple(PIXELS_PER_UNIT) for unit in (ours, theirs))
        scale = PIXELS_PER_UNIT[str(theirs)] / PIXELS_PER_UNIT[str(ours)] if known else 1
        figure = Figure(affinity.scale(outline_of(target), scale, scale, origin=(0, 0)))
        return _Target(figure, " ".join([f"The target comes from {target.name}.", *target.notes]))
    if target == NO_TARGET or (target is None and drawing.no_target):
        return _Target(None, "")
    everything: list[Drawn] = [*figures, *drawing.lines]
    if target is None:
        why = "" if drawing.rotations or drawing.shuffled else "The target is the shape marked so."
        return _as_target(marked, why) if (marked := _marked(everything)) else None
    if not drawing.scan and (named := _called(target, everything)):
        return _as_target(named, f"The target is {target!r}.")
    if target in TARGETS:  # Its size follows from the fragments.
        return _Target(None, f"The target is a {target} of the pieces' area.")
    raise ValueError(
        f"Unknown target {target!r}: there is no such file, and {_no_such_name(everything)} "
        f"The built-in targets are {', '.join(TARGETS)}."
    )


def _as_target(drawn: Sequence[Drawn], why: str) -> _Target:
    figures, lines = by_kind(drawn)
    for figure in figures:
        check_sound(figure)
    if len(figures) == 1:
        return _Target(figures[0], why, figures)
    if figures:
        return _Target(Figure(united([f.shape for f in figures]), figures[0].source), why, figures)
    if not lines or not (faces := faces_between([line.shape for line in lines], [], None)):
        raise ValueError("It has no closed shape to be the target. Close its outline.")
    shape = outline_around(faces)
    edge = shape.boundary.buffer(_ON_OUTLINE * shape.length)
    return _Target(Figure(shape, lines[0].source), why, [n for n in lines if edge.covers(n.shape)])


def _selected(everything: Sequence[Drawn], pieces: str) -> set[Drawn]:
    """What has that name, or one of several names."""
    chosen: set[Drawn] = set()
    for name in [pieces] if _called(pieces, everything) else pieces.split(","):
        if not (found := _called(name.strip(), everything)):
            raise ValueError(f"Unknown pieces {name!r}: {_no_such_name(everything)}")
        chosen.update(found)
    return chosen


def _inferred(
    figures: list[Figure], lines: list[Line], as_drawn: Sequence[Figure], all_count: bool
) -> Roles:
    figures, cuts = cut_up(figures, lines)
    if not figures:
        raise ValueError("It has no closed shapes. Draw the pieces, or a border with cut lines.")
    layout = layout_of(figures)
    roles = infer(layout, as_drawn, all_count)
    if len(roles.fragments) < 2:
        raise ValueError(
            "It has one shape, and no line cuts it in two. If that is the target, give it as "
            "--target for a file of pieces."
        )
    return _accounted(roles, layout, lines, cuts)


def _with_known(
    known: _Target,
    figures: list[Figure],
    lines: list[Line],
    as_drawn: Sequence[Figure],
    marked: Sequence[Figure],
    all_count: bool,
) -> Roles:
    own = known.figure if known.made_of else None
    # A target that is passed over may still be the border that the lines cut up.
    borders = [own] if own else marked
    figures, cuts = cut_up([*borders, *figures], lines)
    remaining = [figure for figure in figures if figure not in marked and figure is not own]
    if not remaining:
        return Roles(known.figure, [])
    layout = layout_of([own, *remaining] if own else remaining, own)
    if known.figure is None:
        return _accounted(fragments_alone(layout, all_count), layout, lines, cuts)
    return _accounted(fit_to(known.figure, layout, as_drawn, all_count), layout, lines, cuts)


def _with_selected(figures: list[Figure], lines: list[Line], others: list[Figure]) -> Roles:
    """The target may be any of the other shapes whose area is right."""
    for other in sorted(others, key=lambda figure: figure.shape.area)[-MOST_TARGETS:]:
        known = _Target(other, "", [other])
        roles = _with_known(known, figures, lines, figures, [], all_count=True)
        if roles.evidence == Evidence.EQUAL_AREAS and len(roles.fragments) > 1:
            why = f"The target is {other.source.label}, as it is as large as the pieces together."
            return replace(roles, why=why, outlines=[other])
    return _inferred(figures, lines, figures, all_count=True)


def _accounted(roles: Roles, layout: Layout, lines: list[Line], cuts: list[Line]) -> Roles:
    if roles.as_drawn:
        layout, cuts = Layout([]), []
    cutting = set(cuts)
    idle = [Unused(line, "cutting nothing") for line in lines if line not in cutting]
    return replace(roles, cuts=cuts, unused=[*unused_figures(roles, layout), *idle])


def _finished(roles: Roles, known: _Target | None, target: str | Drawing | None) -> Roles:
    """With holes cut out, and a built-in target scaled to the fragments."""
    if not roles.fragments:
        raise ValueError("It has a target but no fragments. Add closed shapes, or cut lines.")

    def holed(figure: Figure) -> Figure:
        if figure not in roles.holes:
            return figure
        holes = united([hole.shape for hole in roles.holes[figure]])
        return replace(figure, shape=tidied(polygonal(figure.shape.difference(holes))))

    fragments, aim = list(map(holed, roles.fragments)), roles.target and holed(roles.target)
    if known and aim is None and isinstance(target, str) and target in TARGETS:
        scale = (area_of(fragments) / TARGETS[target].area) ** 0.5
        aim = Figure(affinity.scale(TARGETS[target], scale, scale, origin=(0, 0)))
    return replace(roles, target=aim, fragments=fragments, why=known.why if known else roles.why)


def _check_faults(roles: Roles, unused: Sequence[Unused]) -> None:
    """A shape that crosses itself may be artwork, but not if it is drawn like the fragments."""
    pens = {fragment.source.stroke for fragment in roles.fragments}
    doubtful = [d for d, why in unused if not (d.source.only_filled and why in (ARTWORK, MARK))]
    alike = [d for d in doubtful if isinstance(d, Figure) and d.source.stroke in pens]
    for figure in filter(None, [roles.target, *roles.fragments, *roles.outlines, *alike]):
        check_sound(figure)


def _called(name: str, drawn: Sequence[Drawn]) -> list[Drawn]:
    """By id, number, label, group or layer, as spelled or else in any case; or else by colour."""
    if found := [each for each in drawn if name in _names(each)]:
        return found
    from ..colours import hex_colour  # Its library is slow to import.

    for wanted in (name.casefold(), hex_colour(name) or hex_colour(f"#{name}")):
        if found := [each for each in drawn if wanted in {n.casefold() for n in _names(each)}]:
            return found
    return []


def _no_such_name(drawn: Sequence[Drawn]) -> str:
    counts = Counter(name for each in drawn for name in sorted(_names(each)))
    names = [repr(name) for name, _ in counts.most_common()]
    return (
        f"no shape, group, layer or colour is called so. It has {listed(names, _MOST_SUGGESTED)}."
    )


def _names(drawn: Drawn) -> frozenset[str]:
    return drawn.source.aliases | {drawn.source.name}
