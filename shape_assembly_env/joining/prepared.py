"""All that is worked out once for a puzzle, from what an agent may see of it."""

from collections.abc import Sequence

import numpy as np
import shapely

from ..geometry import box_centre, edges_of, points_along
from ..internal.arrays import Array, Floats
from ..matching import MOST_SCORES, Match
from ..puzzle import Pose, Puzzle
from .fitting import CELLS, REACH, Candidates, Prepared, Shapes

POINTS = 64
_INSET = 0.04  # Colours are read this far inside, since an edge is worn and shaded.


def prepare(puzzle: Puzzle, matches: Sequence[Match]) -> Prepared:
    unit = np.sqrt(shapely.area(puzzle.fragments)).mean()
    centres = np.array([box_centre(each) for each in puzzle.fragments])
    frames = matrices_of([Pose(*-centre) for centre in centres]) / [[unit], [unit], [1]]
    samples = np.array([points_along(edges_of(each), POINTS) for each in puzzle.fragments])
    colours = np.zeros((len(centres), POINTS, 3), np.float32)
    for own, face, rim in zip(colours, puzzle.faces or (), samples, strict=False):
        own[:] = face.colours_at(rim[:, :2] - _INSET * unit * rim[:, 2:]) / 255
    points = (samples[..., :2] - centres[:, None]) @ (1, 1j) / unit
    boxes = (shapely.bounds(puzzle.fragments)[:, 2:] - centres) / unit + REACH
    shapes = Shapes(
        points,
        samples[..., 2:] @ (1, 1j),
        shapely.length(puzzle.fragments) / unit,
        np.abs(points).max(1),
        (CELLS / 2 / boxes) @ (1, 1j),
        np.array([_nearest_points(*each) for each in zip(points, boxes, strict=True)]),
    )
    return Prepared(
        shapes, _candidates(matches, frames), frames, colours, puzzle.rotations == "free"
    )


def matrices_of(poses: Sequence[Pose]) -> Floats:
    x, y, angles, flips = np.reshape([(p.x, p.y, p.angle, p.flip) for p in poses], (-1, 4)).T
    cos, sin, mirror = np.cos(np.radians(angles)), np.sin(np.radians(angles)), 1 - 2 * flips
    entries = np.broadcast_arrays(mirror * cos, -sin, x, mirror * sin, cos, y, 0, 0, 1)
    return np.stack(entries, 1).reshape(-1, 3, 3)


def _nearest_points(points: Array, box: Floats) -> Array:
    steps = (2 * np.arange(CELLS) + 1) / CELLS - 1
    cells = (box[0] * steps[:, None] + 1j * box[1] * steps)[..., None]
    closeness = 2 * (cells.real * points.real + cells.imag * points.imag) - np.abs(points) ** 2
    nearest, cells = closeness.argmax(2), cells[..., 0]
    outline = shapely.Polygon(np.column_stack([points.real, points.imag]))
    inside = shapely.contains_xy(outline, cells.real, cells.imag)
    return np.where(inside | (np.abs(cells - points[nearest]) < REACH), nearest, -1).astype(np.int8)


def _candidates(matches: Sequence[Match], frames: Floats) -> Candidates:
    pairs = np.array([match[:2] for match in matches], np.int64).reshape(-1, 2)
    motions = matrices_of([match.pose for match in matches])
    motions = frames[pairs[:, 0]] @ motions @ np.linalg.inv(frames)[pairs[:, 1]]
    rows = [(m.confidence, *m.scores, *[0] * (MOST_SCORES - len(m.scores))) for m in matches]
    scores = np.array(rows, np.float32).reshape(-1, 1 + MOST_SCORES)
    scores[:, 1:] = np.arcsinh(scores[:, 1:])
    return Candidates(pairs, motions, scores)
