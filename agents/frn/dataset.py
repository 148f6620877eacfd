"""FRN's training data: a solution laid down from the bottom left to the top right."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import shapely
import torch
from torch import Tensor

from shape_assembly_baselines.fit.pictures import all_pictures, erased
from shape_assembly_env import Assembly, Canvas
from shape_assembly_env.geometry import box_centre
from shape_assembly_env.internal.arrays import Floats, Picture

# Few edges lie square to this direction, so a shape's first corner along it is seldom in doubt.
_SWEEP = np.array([0.8, 1.0])
# A corner is marked this share of the canvas up and to the right, or it could fall off the map.
_INSET = 1 / 40


class Step(NamedTuple):
    candidate: int  # fragment * orientations + orientation
    pixel: Floats  # row and column, before rounding


class Demonstration(NamedTuple):
    """An episode. For each state, the step that the network should take, and the one played."""

    canvas: Canvas
    labels: list[Step]
    played: list[Step]


class Lessons(NamedTuple):
    """S states of several episodes, which share P pictures. N is the most candidates in one.

    `pictures` (P, R, R) and `remaining` (S, R, R) are uint8. `candidates` (S, N) indexes the
    pictures, and `present` masks it. The labels are `chosen` (S,), an index below N, and `pixels`
    (S, 2), its row and column before rounding. `corners` (P, 6) is for the corner pointer.
    """

    pictures: Tensor
    corners: Tensor  # row and column from the centre, then two edges' unit vectors
    remaining: Tensor
    candidates: Tensor
    present: Tensor
    chosen: Tensor
    pixels: Tensor

    def to(self, device: torch.device) -> "Lessons":
        """The same batch on another device."""
        return Lessons(*(tensor.to(device) for tensor in self))


def teaching_order(solution: Assembly, canvas: Canvas, by_corners: bool) -> list[int]:
    """The placed fragments from the bottom left, by their centres or by their corners.

    The paper goes by centres, lowest first, so a fragment may have to stand alone on a flat floor.
    By corners, each one fills a corner of what remains, and two edges fix its position.
    """
    keys = {}
    unit = np.sqrt(canvas.target.area)
    for fragment, shape in enumerate(solution.placed):
        if shape is not None:
            x, y = box_centre(shape)
            height = (shapely.get_coordinates(shape) @ _SWEEP).min() if by_corners else y
            keys[fragment] = (round(height / unit, 6), x)
    return sorted(keys, key=keys.__getitem__)


def _corner_labels(canvas: Canvas) -> Iterator[Floats]:
    """Each picture's bottom-left corner, as row and column from its centre, and its edges."""
    for fragment in canvas.puzzle.fragments:
        hull = shapely.get_coordinates(fragment.convex_hull)[:-1]
        for orientation in range(canvas.orientations):
            turning = canvas.turning(orientation)
            points = turning.move(hull[::-1] if turning.flip else hull)
            first = (points @ _SWEEP).argmin()
            x, y = points[first] - (points.min(0) + points.max(0)) / 2
            place = (np.array([-y, x]) / canvas.side + (-_INSET, _INSET)) * canvas.resolution
            edges = points[[first - 1, (first + 1) % len(points)]] - points[first]
            yield np.append(place, edges / np.hypot(*edges.T)[:, None])


def demonstrate(solution: Assembly, canvas: Canvas, by_corners: bool = True) -> Demonstration:
    steps = []
    for fragment in teaching_order(solution, canvas, by_corners):
        pose = solution.poses[fragment]
        assert pose is not None
        candidate = fragment * canvas.orientations + canvas.orientation(pose)
        steps.append(Step(candidate, canvas.exact_pixel(fragment, pose)))
    return Demonstration(canvas, steps, steps)


def make_batch(episodes: list[Demonstration], jitter: float, rng: np.random.Generator) -> Lessons:
    """Every state of each episode. Earlier placements stray by up to `jitter` pixels (sigma)."""
    most = max(len(canvas.puzzle.fragments) * canvas.orientations for canvas, _, _ in episodes)
    pictures: list[Picture] = []
    corners: list[Floats] = []
    states = []
    for canvas, labels, played in episodes:
        first = len(pictures)
        orientations = canvas.orientations
        count = len(canvas.puzzle.fragments) * orientations
        pictures.extend(all_pictures(canvas))
        corners.extend(_corner_labels(canvas))
        candidates = first + np.arange(most) % count
        present = np.arange(most) < count
        remaining = canvas.target_picture()
        sigma = jitter * rng.random()
        for (chosen, pixel), step in zip(labels, played, strict=True):
            states.append((remaining, candidates, present.copy(), chosen, pixel.astype(np.float32)))
            row, column = np.rint(rng.normal(step.pixel, sigma)).astype(int)
            remaining = erased(remaining, pictures[first + step.candidate], row, column)
            fragment = step.candidate // orientations
            present[fragment * orientations : (fragment + 1) * orientations] = False
    columns: list[Any] = [pictures, np.array(corners, np.float32), *zip(*states, strict=True)]
    return Lessons(*(torch.from_numpy(np.stack(column)) for column in columns))
