"""Fragments that fit together in many ways, so that no fit of theirs proves much."""

from dataclasses import replace

import shapely

from shape_assembly_env import Answer, Puzzle, Seam
from shape_assembly_env.answer import has_standard_angles, twins_among
from shape_assembly_env.geometry import Shape

_MOST_CORNERS = 32  # Tangrams and polyominoes have fewer. An outline traced from pixels has more.
_EVEN_ODDS = 0.5
SHAPES_REPEAT = (
    "Shapes repeat, so other pieces would fit many seams as well. Those seams are marked as "
    "doubtful: check them by any picture that the pieces bear."
)


def has_ambiguous_shapes(puzzle: Puzzle) -> bool:
    return bool(twins_among(puzzle.fragments)) or any(map(_is_standard, puzzle.fragments))


def doubt_ambiguous_shapes(answer: Answer) -> Answer:
    """A seam of a twin, or between two standard shapes, has even odds at best however it fits."""
    fragments = answer.puzzle.fragments
    joined = {fragment for seam in answer.seams for fragment in seam.fragments}
    standard = {index: _is_standard(fragments[index]) for index in joined}
    twins = twins_among(fragments)
    seams = []
    for pair, confidence in answer.seams:
        is_ambiguous = all(standard[index] for index in pair) or not twins.isdisjoint(pair)
        seams.append(Seam(pair, min(confidence, _EVEN_ODDS) if is_ambiguous else confidence))
    repeats = len(twins) > len(fragments) / 2 and SHAPES_REPEAT not in answer.notes
    return replace(answer, seams=tuple(seams), notes=answer.notes + (SHAPES_REPEAT,) * repeats)


def _is_standard(shape: Shape) -> bool:
    return bool(shapely.get_num_coordinates(shape) <= _MOST_CORNERS and has_standard_angles(shape))
