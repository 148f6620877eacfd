"""Fragments that fit together in many ways, so that no fit of theirs proves much."""

from dataclasses import replace

import numpy as np
import shapely

from shape_assembly_env import Answer, Seam
from shape_assembly_env.geometry import Shape, edges_of

# The corners of tangrams, polyominoes and Mondrian's rectangles are all multiples of this angle,
_STANDARD_ANGLE = np.radians(15)
# to within a file's rounding.
_ROUNDING = 1e-3
_MOST_CORNERS = 32
_EVEN_ODDS = 0.5


def with_standard_shapes_doubted(answer: Answer) -> Answer:
    """A seam between two such shapes has even odds at best, however exactly it fits."""
    joined = {fragment for seam in answer.seams for fragment in seam.fragments}
    standard = {index: _is_standard(answer.puzzle.fragments[index]) for index in joined}
    seams = [
        Seam(pair, min(confidence, _EVEN_ODDS) if all(standard[i] for i in pair) else confidence)
        for pair, confidence in answer.seams
    ]
    return replace(answer, seams=tuple(seams))


def _is_standard(shape: Shape) -> bool:
    if shapely.get_num_coordinates(shape) > _MOST_CORNERS:
        return False
    edges = edges_of(shape)
    headings = np.arctan2(edges[:, 3] - edges[:, 1], edges[:, 2] - edges[:, 0])
    steps = (headings - headings[0]) / _STANDARD_ANGLE
    return bool(np.abs(steps - steps.round()).max() * _STANDARD_ANGLE < _ROUNDING)
