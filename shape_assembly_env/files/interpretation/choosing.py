"""Choosing a drawing's target and fragments, by the same steps for every format.

Merge duplicates, split compound paths, cut along open lines, find which shapes lie on which, and
rank the interpretations. `target` and `pieces` narrow the choice before the lines cut.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from shapely import affinity

from ...generation.targets import TARGETS
from ...geometry import Shape, polygonal, tidied, union_of
from ...internal.units import PIXELS_PER_UNIT
from ...internal.wording import listed
from ..contents import Drawing, Drawn, Line, Region, Unused, by_kind
from .cleaning import check_valid, repaired, split_compounds, without_duplicates
from .cut_lines import faces_between
from .cutting import cut_up
from .inference import MAX_TARGETS, fit_to, fragments_alone, infer
from .layout import Forest, area_of, forest_of, outline_around
from .roles import ARTWORK, MARK, Evidence, Roles, unused_regions

NO_TARGET = "none"
# A line this share of the target's outline from it is part of that outline.
_ON_OUTLINE = 1e-4
_MAX_SUGGESTED = 8


class _Target(NamedTuple):
    """A target that is marked or asked for, and the things in the drawing that it is made of."""

    region: Region | None
    why: str
    made_of: Sequence[Drawn] = ()


def choose(drawing: Drawing, target: str | Drawing | None, pieces: str | None) -> Roles:
    """Assign roles in a repaired drawing. `target` is a name, or the drawing in another file."""
    given = {region.source.role for region in drawing.regions}
    all_have_roles = all(given) and "fragment" in given
    listed = drawing.no_target or drawing.rotations is not None or all_have_roles
    regions = list(drawing.regions)
    duplicates: list[Unused] = []
    if not listed:
        regions, duplicates = without_duplicates(regions)
        regions = split_compounds(regions)
    known = _known_target(drawing, regions, target)
    taken = set(known.made_of if known else ())
    marked = [f for f in regions if f.source.role == "target" and f not in taken]
    unused = [Unused(region, "marked as the target") for region in marked]
    regions = [f for f in regions if f not in taken and f not in marked]
    lines = [line for line in drawing.lines if line not in taken]
    others = list(regions)
    if pieces is not None:
        if drawing.scan:
            raise ValueError("--pieces chooses among a drawing's shapes, not those of pictures.")
        everything: list[Drawn] = [*regions, *lines]
        chosen = _selected(everything, pieces)
        regions, lines = by_kind([each for each in everything if each in chosen])
        unused += [Unused(each, "not among --pieces") for each in everything if each not in chosen]
    if known and listed and not lines:
        roles = Roles(known.region, regions)
    elif known:
        names = {each.source.name for each in (*known.made_of, *marked)}
        unmarked = [f for f in drawing.regions if f.source.role != "target"]
        as_drawn = regions if pieces else [f for f in unmarked if f.source.name not in names]
        roles = _with_known(known, regions, lines, as_drawn, marked, pieces is not None)
    elif pieces is not None:
        roles = _with_selected(regions, lines, [f for f in others if f not in regions])
        unused = [each for each in unused if each.drawn not in roles.outlines]
    else:
        roles = _inferred(regions, lines, drawing.regions, keep_all=listed)
    roles = _finished(roles, known, target)
    unused = [*(duplicates if not roles.as_drawn or pieces else ()), *unused, *roles.unused]
    _check_faults(roles, unused)
    return replace(roles, unused=unused)


def outline_of(drawing: Drawing) -> Shape:
    """What is marked as a drawing's target, or else all its shapes together."""
    drawing = repaired(drawing)
    everything: list[Drawn] = [*drawing.regions, *drawing.lines]
    return _as_target(_marked(everything) or everything, "").region.shape  # type: ignore[union-attr]


def _marked(drawn: Sequence[Drawn]) -> list[Drawn]:
    return [each for each in drawn if each.source.role == "target"]


def _known_target(
    drawing: Drawing, regions: Sequence[Region], target: str | Drawing | None
) -> _Target | None:
    if isinstance(target, Drawing):
        ours, theirs = (each.properties.get("unit") for each in (drawing, target))
        known = all(unit in tuple(PIXELS_PER_UNIT) for unit in (ours, theirs))
        scale = PIXELS_PER_UNIT[str(theirs)] / PIXELS_PER_UNIT[str(ours)] if known else 1
        region = Region(affinity.scale(outline_of(target), scale, scale, origin=(0, 0)))
        return _Target(region, " ".join([f"The target comes from {target.name}.", *target.notes]))
    if target == NO_TARGET or (target is None and drawing.no_target):
        return _Target(None, "")
    everything: list[Drawn] = [*regions, *drawing.lines]
    if target is None:
        why = "" if drawing.rotations or drawing.shuffled else "The target is the shape marked so."
        return _as_target(marked, why) if (marked := _marked(everything)) else None
    if not drawing.scan and (named := _named(target, everything)):
        return _as_target(named, f"The target is {target!r}.")
    if target in TARGETS:  # Its size follows from the fragments.
        return _Target(None, f"The target is a {target} of the pieces' area.")
    raise ValueError(
        f"Unknown target {target!r}: there is no such file, and {_no_such_name(everything)} "
        f"The built-in targets are {', '.join(TARGETS)}."
    )


def _as_target(drawn: Sequence[Drawn], why: str) -> _Target:
    regions, lines = by_kind(drawn)
    for region in regions:
        check_valid(region)
    if len(regions) == 1:
        return _Target(regions[0], why, regions)
    if regions:
        return _Target(
            Region(union_of([f.shape for f in regions]), regions[0].source), why, regions
        )
    if not lines or not (faces := faces_between([line.shape for line in lines], [], None)):
        raise ValueError("It has no closed shape to be the target. Close its outline.")
    shape = outline_around(faces)
    edge = shape.boundary.buffer(_ON_OUTLINE * shape.length)
    return _Target(Region(shape, lines[0].source), why, [n for n in lines if edge.covers(n.shape)])


def _selected(everything: Sequence[Drawn], pieces: str) -> set[Drawn]:
    """The shapes and lines that `pieces` names. It may list several names, with commas."""
    chosen: set[Drawn] = set()
    for name in [pieces] if _named(pieces, everything) else pieces.split(","):
        if not (found := _named(name.strip(), everything)):
            raise ValueError(f"Unknown pieces {name!r}: {_no_such_name(everything)}")
        chosen.update(found)
    return chosen


def _inferred(
    regions: list[Region], lines: list[Line], as_drawn: Sequence[Region], keep_all: bool
) -> Roles:
    regions, cuts = cut_up(regions, lines)
    if not regions:
        raise ValueError("It has no closed shapes. Draw the pieces, or a border with cut lines.")
    forest = forest_of(regions)
    roles = infer(forest, as_drawn, keep_all)
    if len(roles.fragments) < 2:
        raise ValueError(
            "It has one shape, and no line cuts it in two. If that is the target, give it as "
            "--target for a file of pieces."
        )
    return _with_unused(roles, forest, lines, cuts)


def _with_known(
    known: _Target,
    regions: list[Region],
    lines: list[Line],
    as_drawn: Sequence[Region],
    marked: Sequence[Region],
    keep_all: bool,
) -> Roles:
    own = known.region if known.made_of else None
    # A target that is passed over may still be the border that the lines cut up.
    borders = [own] if own else marked
    regions, cuts = cut_up([*borders, *regions], lines)
    remaining = [region for region in regions if region not in marked and region is not own]
    if not remaining:
        return Roles(known.region, [])
    forest = forest_of([own, *remaining] if own else remaining, own)
    if known.region is None:
        return _with_unused(fragments_alone(forest, keep_all), forest, lines, cuts)
    return _with_unused(fit_to(known.region, forest, as_drawn, keep_all), forest, lines, cuts)


def _with_selected(regions: list[Region], lines: list[Line], others: list[Region]) -> Roles:
    """Use the shapes that --pieces chose, with any other shape of their area as the target."""
    for other in sorted(others, key=lambda region: region.shape.area)[-MAX_TARGETS:]:
        known = _Target(other, "", [other])
        roles = _with_known(known, regions, lines, regions, [], keep_all=True)
        if roles.evidence == Evidence.EQUAL_AREAS and len(roles.fragments) > 1:
            why = f"The target is {other.source.label}, as it is as large as the pieces together."
            return replace(roles, why=why, outlines=[other])
    return _inferred(regions, lines, regions, keep_all=True)


def _with_unused(roles: Roles, forest: Forest, lines: list[Line], cuts: list[Line]) -> Roles:
    if roles.as_drawn:
        forest, cuts = Forest([]), []
    cutting = set(cuts)
    idle = [Unused(line, "cutting nothing") for line in lines if line not in cutting]
    return replace(roles, cuts=cuts, unused=[*unused_regions(roles, forest), *idle])


def _finished(roles: Roles, known: _Target | None, target: str | Drawing | None) -> Roles:
    """Cut the holes out of the shapes, and scale a built-in target to the fragments' area."""
    if not roles.fragments:
        raise ValueError("It has a target but no fragments. Add closed shapes, or cut lines.")

    def holed(region: Region) -> Region:
        if region not in roles.holes:
            return region
        holes = union_of([hole.shape for hole in roles.holes[region]])
        return replace(region, shape=tidied(polygonal(region.shape.difference(holes))))

    fragments, aim = list(map(holed, roles.fragments)), roles.target and holed(roles.target)
    if known and aim is None and isinstance(target, str) and target in TARGETS:
        scale = (area_of(fragments) / TARGETS[target].area) ** 0.5
        aim = Region(affinity.scale(TARGETS[target], scale, scale, origin=(0, 0)))
    return replace(roles, target=aim, fragments=fragments, why=known.why if known else roles.why)


def _check_faults(roles: Roles, unused: Sequence[Unused]) -> None:
    """Refuse a self-crossing shape, unless it is unused and drawn unlike the fragments."""
    pens = {fragment.source.stroke for fragment in roles.fragments}
    doubtful = [d for d, why in unused if not (d.source.only_filled and why in (ARTWORK, MARK))]
    alike = [d for d in doubtful if isinstance(d, Region) and d.source.stroke in pens]
    for region in filter(None, [roles.target, *roles.fragments, *roles.outlines, *alike]):
        check_valid(region)


def _named(name: str, drawn: Sequence[Drawn]) -> list[Drawn]:
    """Find shapes by id, number, label, group or layer; then ignoring case; then by colour."""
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
    return f"no shape, group, layer or colour is called so. It has {listed(names, _MAX_SUGGESTED)}."


def _names(drawn: Drawn) -> frozenset[str]:
    return drawn.source.aliases | {drawn.source.name}
