"""From a drawing to a puzzle that holds no trace of its solution."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import shapely

from ..canvas import rotation_steps
from ..generation.scramble import scramble_puzzle
from ..generation.targets import TARGETS
from ..geometry import Shape, united
from ..puzzle import Assembly, Pose, Puzzle, Rotations
from ..scan import Scan
from ..storage import located
from .drawing import PIXELS_PER_UNIT, Drawing, Figure
from .inference import Roles, cut_from, infer, lie_assembled

# The pieces' area as a share of the target's: worth a remark, and beyond belief.
_USUAL_AREA = (0.9, 1.1)
_CREDIBLE_AREA = (0.3, 3.0)


class Reading(NamedTuple):
    puzzle: Puzzle
    solution: Assembly | None
    note: str
    scrambled: bool
    scan: Scan | None = None


def read_puzzle(
    drawing: Drawing,
    chosen: str | Drawing | None,
    rotations: Rotations | None,
    flips: bool | None,
    seed: int,
) -> Reading:
    if chosen == "none" or (drawing.no_target and chosen is None):
        return _without_target(drawing, rotations, flips)
    target, pieces, note = _roles(drawing, chosen)
    shapes, poses = [piece.shape for piece in pieces], [piece.solution for piece in pieces]
    solved = any(poses) and chosen is None
    assembled = not solved and not drawing.no_target and lie_assembled(target.shape, shapes)
    if drawing.rotations is not None:
        rotations, flips = drawing.rotations, drawing.flips
    # Loose pieces may have been drawn face down; assembled ones cannot have been.
    flips = not (assembled or drawing.no_target) if flips is None else flips
    unit = {} if drawing.unit is None else {"unit": drawing.unit}
    properties = [target.properties | unit, *(piece.properties for piece in pieces)]
    rules = "free" if rotations is None else rotations, flips
    puzzle = Puzzle(target.shape, shapes, *rules, drawing.name, properties=properties)
    notes = [_scan_notes(drawing), note, "" if solved else _area_remark(target.shape, shapes)]
    solution = Assembly(puzzle, poses) if solved else None
    if assembled:
        # Whole steps, so that the environment can turn every fragment back.
        solution = scramble_puzzle(puzzle, rotation_steps(puzzle), seed)
        notes.append(f"The {len(shapes)} pieces lie assembled, so seed {seed} scrambles them.")
    note = " ".join(filter(None, notes))
    return Reading(solution.puzzle if solution else puzzle, solution, note, assembled, drawing.scan)


def _without_target(drawing: Drawing, rotations: Rotations | None, flips: bool | None) -> Reading:
    figures = [figure for figure in drawing.figures if figure.role != "target"]
    shapes, poses = [figure.shape for figure in figures], [figure.solution for figure in figures]
    unit = {} if drawing.unit is None else {"unit": drawing.unit}
    properties = [drawing.properties | unit, *(figure.properties for figure in figures)]
    if drawing.rotations is not None:
        rotations, flips = drawing.rotations, drawing.flips
    rules = "free" if rotations is None else rotations, bool(flips)
    puzzle = Puzzle(None, shapes, *rules, drawing.name, properties=properties)
    solution = Assembly(puzzle, poses) if any(poses) else None
    return Reading(puzzle, solution, _scan_notes(drawing), False, drawing.scan)


def _scan_notes(drawing: Drawing) -> str:
    return " ".join(drawing.scan.notes) if drawing.scan else ""


def stated_puzzle(drawing: Drawing) -> tuple[Puzzle, Assembly | None]:
    """A puzzle that we stored ourselves, exactly as it was: nothing is inferred or scrambled."""
    target, *pieces = drawing.figures
    shapes, poses = [piece.shape for piece in pieces], [piece.solution for piece in pieces]
    puzzle = Puzzle(target.shape, shapes, drawing.rotations or 1, bool(drawing.flips), drawing.name)
    return puzzle, Assembly(puzzle, poses) if any(poses) else None


def as_drawn(assembly: Assembly, reading: Reading) -> Assembly:
    """The same assembly of a scrambled reading, with poses that move the file's own shapes."""
    assert reading.solution is not None
    poses: list[Pose | None] = []
    for to_drawn_place, pose in zip(reading.solution.poses, assembly.poses, strict=True):
        assert to_drawn_place is not None
        scrambling = to_drawn_place.inverse()
        poses.append(None if pose is None else scrambling.followed_by(pose))
    drawn = [shape for shape in reading.solution.placed if shape]
    return replace(assembly, puzzle=replace(assembly.puzzle, fragments=drawn), poses=poses)


def outline_of(drawing: Drawing) -> Shape:
    figures = [figure for figure in drawing.figures if figure.role == "target"] or drawing.figures
    with located(drawing.place):
        if not figures:
            raise ValueError("It has no closed shape to be the target. Close its outline.")
        return _as_one(figures).shape


def _roles(drawing: Drawing, chosen: str | Drawing | None) -> Roles:
    figures = drawing.figures
    named = [figure for figure in figures if isinstance(chosen, str) and figure.is_called(chosen)]
    marked = [figure for figure in figures if figure.role == "target"]
    if chosen is None and not marked:
        return infer(figures, drawing.lines)
    pieces = [f for f in figures if not any(f is other for other in (*marked, *named))]
    if named or chosen is None:
        target = _as_one(named or marked)
        if sum(piece.shape.area for piece in pieces) < 0.7 * target.shape.area:
            pieces = cut_from(target, pieces, drawing.lines) or pieces
        note = "" if drawing.rotations else "The target is the shape marked so."
        roles = Roles(target, pieces, f"The target is shape {chosen!r}." if named else note)
    else:
        if drawing.lines and len(pieces) < 2:
            pieces = list(infer(figures, drawing.lines).pieces)
        roles = _from_outside(drawing, pieces, chosen)
    if not roles.pieces:
        raise ValueError("It has a target but no fragments. Add closed shapes, or cut lines.")
    return roles


def _from_outside(drawing: Drawing, pieces: Sequence[Figure], chosen: str | Drawing) -> Roles:
    if isinstance(chosen, Drawing):
        target, scale, note = outline_of(chosen), 1.0, f"The target comes from {chosen.name}."
        if chosen.unit and drawing.unit:
            scale = PIXELS_PER_UNIT[chosen.unit] / PIXELS_PER_UNIT[drawing.unit]
    elif chosen in TARGETS:
        target, note = TARGETS[chosen], f"The target is a {chosen} of the pieces' area."
        scale = (sum(piece.shape.area for piece in pieces) / target.area) ** 0.5
    else:
        raise ValueError(
            f"Unknown target {chosen!r}: no shape has that id, and there is no such file. "
            f"The built-in targets are {', '.join(TARGETS)}."
        )
    return Roles(Figure(shapely.transform(target, lambda points: points * scale), {}), pieces, note)


def _as_one(figures: Sequence[Figure]) -> Figure:
    return figures[0] if len(figures) == 1 else Figure(united([f.shape for f in figures]), {})


def _area_remark(target: Shape, fragments: Sequence[Shape]) -> str:
    share = sum(fragment.area for fragment in fragments) / target.area
    remark = f"The pieces have {share:.3g} times the target's area."
    if not _CREDIBLE_AREA[0] <= share <= _CREDIBLE_AREA[1]:
        raise ValueError(
            f"{remark} Check that both are in the same unit: their lengths differ by a factor of "
            f"{max(share, 1 / share) ** 0.5:.3g}."
        )
    return "" if _USUAL_AREA[0] <= share <= _USUAL_AREA[1] else remark
