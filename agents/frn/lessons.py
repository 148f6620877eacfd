"""Teaching episodes: a solution laid down from the bottom left to the top right."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from shape_assembly_env import Assembly, Canvas
from shape_assembly_env.canvas import exact_pixel, target_picture
from shape_assembly_env.fit.pictures import all_pictures, erased
from shape_assembly_env.geometry import box_centre, ring_of


class Lessons(NamedTuple):
    """S states of several episodes, which share P pictures. N is the most candidates in one."""

    pictures: Tensor  # (P, R, R) uint8
    remaining: Tensor  # (S, R, R) uint8
    candidates: Tensor  # (S, N) into pictures
    present: Tensor  # (S, N)
    chosen: Tensor  # (S,) into N
    pixels: Tensor  # (S, 2) row and column, before rounding


def teaching_order(solution: Assembly, order: str) -> list[int]:
    """The placed fragments, lowest first, then leftmost, by their centres or lowest corners.

    The paper goes by centres. By corners, each fragment fills the lowest corner of what remains,
    so that two edges fix its position; by centres it may have to stand alone on a flat floor.
    """
    keys = {}
    unit = np.sqrt(solution.puzzle.target.area)
    for fragment, shape in enumerate(solution.placed):
        if shape is not None:
            centre = box_centre(shape)
            x, y = ring_of(shape.convex_hull)[0] if order == "corner" else centre  # type: ignore[arg-type]
            keys[fragment] = (round(y / unit, 6), round(x / unit, 6), centre[0])
    return sorted(keys, key=keys.__getitem__)


def make_lessons(
    examples: Sequence[tuple[Assembly, Canvas]], order: str, jitter: float, rng: np.random.Generator
) -> Lessons:
    """Every state of each episode. Earlier placements stray by up to `jitter` pixels (sigma)."""
    most = max(len(canvas.puzzle.fragments) * canvas.orientations for _, canvas in examples)
    pictures: list[np.typing.NDArray[np.uint8]] = []
    states = []
    for solution, canvas in examples:
        first, turns = len(pictures), canvas.orientations
        count = len(canvas.puzzle.fragments) * turns
        pictures.extend(all_pictures(canvas))
        candidates, present = first + np.arange(most) % count, np.arange(most) < count
        remaining, sigma = target_picture(canvas), jitter * rng.random()
        for fragment in teaching_order(solution, order):
            pose = solution.poses[fragment]
            assert pose is not None
            chosen = fragment * turns + int(canvas.action(fragment, pose)[3:].sum())
            pixel = exact_pixel(canvas, fragment, pose)
            states.append((remaining, candidates, present.copy(), chosen, pixel.astype(np.float32)))
            row, column = np.rint(rng.normal(pixel, sigma)).astype(int)
            remaining = erased(remaining, pictures[first + chosen], row, column)
            present[fragment * turns : (fragment + 1) * turns] = False
    columns = [pictures, *zip(*states, strict=True)]
    return Lessons(*(torch.from_numpy(np.stack(column)) for column in columns))
