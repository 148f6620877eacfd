"""From a drawing to a puzzle that holds no trace of its solution."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from ..canvas import FREE_ROTATION_STEPS
from ..generation.scramble import scramble
from ..generation.targets import TARGETS
from ..geometry import Shape, united
from ..puzzle import Assembly, Puzzle, Rotations, inverse, then
from .drawing import PIXELS_PER_UNIT, Drawing, Figure
from .inference import Cast, cut_from, infer, lie_assembled
from .storage import located

# The pieces' area as a share of the target's: worth a remark, and beyond belief.
_USUAL_AREA = (0.9, 1.1)
_CREDIBLE_AREA = (0.3, 3.0)


class Reading(NamedTuple):
    puzzle: Puzzle
    solution: Assembly | None
    note: str
    scrambled: bool


def read_puzzle(
    drawing: Drawing,
    chosen: str | Drawing | None,
    rotations: Rotations | None,
    flips: bool | None,
    seed: int,
) -> Reading:
    target, pieces, note = _cast(drawing, chosen)
    shapes, poses = [piece.shape for piece in pieces], [piece.solution for piece in pieces]
    solved = None not in poses and chosen is None
    assembled = not solved and lie_assembled(target.shape, shapes)
    if drawing.rotations is not None:
        rotations, flips = drawing.rotations, drawing.flips
    # Loose pieces may have been drawn face down; assembled ones cannot have been.
    flips = not assembled if flips is None else flips
    unit = {} if drawing.unit is None else {"unit": drawing.unit}
    properties = [target.properties | unit, *(piece.properties for piece in pieces)]
    rules = "free" if rotations is None else rotations, flips
    puzzle = Puzzle(target.shape, shapes, *rules, drawing.name, properties=properties)
    notes = [note, "" if solved else _area_remark(puzzle)]
    solution = Assembly(puzzle, poses) if solved else None
    if assembled:
        solution = scrambled(puzzle, seed)
        notes.append(f"The {len(shapes)} pieces lie assembled, so seed {seed} scrambles them.")
    note = " ".join(filter(None, notes))
    return Reading(solution.puzzle if solution else puzzle, solution, note, assembled)


def stated_puzzle(drawing: Drawing) -> tuple[Puzzle, Assembly | None]:
    """A puzzle that we stored ourselves, exactly as it was: nothing is inferred or scrambled."""
    target, *pieces = drawing.figures
    shapes, poses = [piece.shape for piece in pieces], [piece.solution for piece in pieces]
    puzzle = Puzzle(target.shape, shapes, drawing.rotations or 1, bool(drawing.flips), drawing.name)
    return puzzle, None if None in poses else Assembly(puzzle, poses)


def scrambled(drawn: Puzzle, seed: int) -> Assembly:
    """The solution of a puzzle whose fragments lie in place, once they no longer do."""
    # Whole steps, so that the environment can turn every fragment back.
    steps = FREE_ROTATION_STEPS if drawn.rotations == "free" else drawn.rotations
    uniforms = np.random.default_rng(seed).random(2 * len(drawn.fragments))
    order, fragments, poses = zip(
        *scramble(drawn.fragments, steps, drawn.flips, uniforms), strict=True
    )
    properties = [drawn.properties[0], *(drawn.properties[index + 1] for index in order)]
    return Assembly(replace(drawn, fragments=fragments, properties=properties), poses)


def as_drawn(assembly: Assembly, reading: Reading) -> Assembly:
    """The same assembly of a scrambled reading, with poses that move the file's own shapes."""
    assert reading.solution is not None
    pairs = zip(reading.solution.poses, assembly.poses, strict=True)
    poses = [pose and back and then(inverse(back), pose) for back, pose in pairs]
    drawn = [shape for shape in reading.solution.placed if shape]
    return Assembly(replace(assembly.puzzle, fragments=drawn), poses)


def outline_of(drawing: Drawing) -> Shape:
    figures = [figure for figure in drawing.figures if figure.role == "target"] or drawing.figures
    with located(drawing.place):
        if not figures:
            raise ValueError("It has no closed shape to be the target. Close its outline.")
        return _as_one(figures).shape


def _cast(drawing: Drawing, chosen: str | Drawing | None) -> Cast:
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
        cast = Cast(target, pieces, f"The target is shape {chosen!r}." if named else note)
    else:
        if drawing.lines and len(pieces) < 2:
            pieces = list(infer(figures, drawing.lines).pieces)
        cast = _from_outside(drawing, pieces, chosen)
    if not cast.pieces:
        raise ValueError("It has a target but no fragments. Add closed shapes, or cut lines.")
    return cast


def _from_outside(drawing: Drawing, pieces: Sequence[Figure], chosen: str | Drawing) -> Cast:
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
    return Cast(Figure(shapely.transform(target, lambda points: points * scale), {}), pieces, note)


def _as_one(figures: Sequence[Figure]) -> Figure:
    return figures[0] if len(figures) == 1 else Figure(united([f.shape for f in figures]), {})


def _area_remark(puzzle: Puzzle) -> str:
    share = sum(fragment.area for fragment in puzzle.fragments) / puzzle.target.area
    remark = f"The pieces have {share:.3g} times the target's area."
    if not _CREDIBLE_AREA[0] <= share <= _CREDIBLE_AREA[1]:
        raise ValueError(
            f"{remark} Check that both are in the same unit: their lengths differ by a factor of "
            f"{max(share, 1 / share) ** 0.5:.3g}."
        )
    return "" if _USUAL_AREA[0] <= share <= _USUAL_AREA[1] else remark
