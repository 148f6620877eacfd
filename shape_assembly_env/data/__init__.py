"""Batches of solved puzzles, for supervised learning. docs/training.md lists their arrays."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..episodes.batch import Episodes
from ..episodes.settings import check_observation_size
from ..episodes.source import PuzzleSource
from ..geometry import box_centre
from ..internal.arrays import Floats
from ..internal.checks import check_choice, check_count, check_positive
from ..kernels.boards import POSE_FIELDS
from ..puzzle import Pose, Puzzle
from .batches import Batch, teacher_batch, vertex_batch
from .examples import Examples

_BATCHES = 1000
# For the limit on a batch's size: a long outline, in sizes of a mean fragment, and a point's bytes.
_OUTLINE_LENGTH, _POINT_BYTES = 10, 42


class PuzzleData:
    """A dataset of solved puzzles: `batches` dicts of arrays, each with `batch_size` puzzles.

    The puzzles are those that the environment plays after `reset(seed=seed)`, in the same order.
    With `episodes` in place of `batches`, they are the ones that `evaluate` plays for that number
    and `seed`. A batch is made when it is asked for, from its index alone, so
    `DataLoader(data, batch_size=None)` can share the work among any number of workers.

    `step` adds outlines that are resampled at that share of a mean fragment's size, with each
    point's mate and colours. `anchored` adds poses relative to one fragment. `hide_outline` and
    `pixels_only` show puzzles as `evaluate` does. The other keywords are the environment's, but
    `obs_type` defaults to "vertices".
    """

    def __init__(
        self,
        batch_size: int = 256,
        batches: int = _BATCHES,
        seed: int = 0,
        *,
        episodes: int | None = None,
        step: float | None = None,
        anchored: bool = False,
        hide_outline: bool = False,
        pixels_only: bool = False,
        **arguments: Any,
    ) -> None:
        self.batch_size = check_count("batch_size", batch_size, 1)
        self.batches = check_count("batches", batches, 1)
        self.seed = check_count("seed", seed, 0)
        self.source = source = PuzzleSource(**{"obs_type": "vertices", **arguments})
        self._count = self._checked_count(episodes)
        flags = {"anchored": anchored, "hide_outline": hide_outline, "pixels_only": pixels_only}
        for name, flag in flags.items():
            check_choice(name, flag, (False, True))
        if hide_outline and pixels_only:
            raise ValueError("The pictures show the outline. Give hide_outline or pixels_only.")
        vertices, self._boards = source.settings.obs_type == "vertices", None
        self._examples = Examples(source, hide_outline, pixels_only and vertices, bool(step))
        if vertices:
            if pixels_only and not source.settings.max_vertices:
                source.max_vertices += source.resolution  # Tracing keeps some of the stairs.
            size = 9 * source.max_vertices + source.num_fragments
            if step is not None:
                size += int(_POINT_BYTES * _OUTLINE_LENGTH / check_positive("step", step, 1))
            check_observation_size((source.num_fragments + 1) * size, batch_size)
            self._vertex_batch = partial(vertex_batch, source=source, step=step, anchored=anchored)
        elif hide_outline or anchored or step is not None:
            raise ValueError('hide_outline, anchored and step need obs_type="vertices".')
        elif source.settings.rotations == "free":
            raise ValueError(
                'The teacher acts on pixels, so give a number of rotations, not "free".'
            )
        else:
            self._boards = Episodes(source, min(self.batch_size, self._count or self.batch_size))

    def __len__(self) -> int:
        return self.batches

    def __iter__(self) -> Iterator[Batch]:
        return map(self.__getitem__, range(self.batches))

    def __getitem__(self, index: int) -> Batch:
        first = range(self.batches)[index] * self.batch_size
        numbers = range(self._count or first + self.batch_size)[first : first + self.batch_size]
        if self._boards is not None:
            return self._pixel_batch(self._boards, numbers)
        return self._vertex_batch([self._examples.of_draw(draw) for draw in self._draws(numbers)])

    def inputs(self, puzzle: Puzzle) -> Batch:
        """The network's inputs for one puzzle, as a batch of one with no labels.

        Under `pixels_only`, give it the traced puzzle, as an agent gets it.
        """
        if self._boards is not None:
            raise ValueError('inputs needs obs_type="vertices". For pictures, use the environment.')
        return self._vertex_batch([self._examples.of_puzzle(puzzle)])

    def poses(self, puzzle: Puzzle, rows: ArrayLike) -> list[Pose]:
        """Convert (N, 5) rows like a batch's `poses` into poses in the puzzle's units.

        The cosine and sine may have any length. The angle is rounded to one that the puzzle allows,
        and a flip above 0.5 mirrors if it allows that. Rows past the last fragment are ignored.
        """
        table, count = np.asarray(rows, float), len(puzzle.fragments)
        if table.shape[1:] != (POSE_FIELDS,) or len(table) < count or not np.isfinite(table).all():
            raise ValueError(
                f"Give a row of {POSE_FIELDS} finite numbers for each of the {count} fragments; "
                f"these have the shape {table.shape}."
            )
        (centre, unit), poses = self._examples.frame(puzzle), []
        for fragment, (x, y, cos, sin, flip) in zip(puzzle.fragments, table, strict=False):
            angle = math.degrees(math.atan2(sin, cos))
            if puzzle.rotations != "free":
                angle = round(angle / 360 * puzzle.rotations) * 360 / puzzle.rotations
            turning = Pose(0, 0, angle % 360, bool(puzzle.flips and flip > 0.5))
            x, y = centre + unit * np.array([x, y]) - box_centre(turning.apply(fragment))
            poses.append(replace(turning, x=x, y=y))
        return poses

    def _checked_count(self, episodes: int | None) -> int | None:
        given, split = len(self.source.given), self.source.settings.split
        if episodes is None:
            if split != "train" and not given:
                warnings.warn(
                    f"These are not the {split} puzzles that evaluate plays. For those, give "
                    "episodes= in place of batches=, or use get_task(name).data(split).",
                    stacklevel=3,
                )
            return None
        if self.batches != _BATCHES:
            raise ValueError("episodes decides the number of batches. Give only one of the two.")
        count = min(check_count("episodes", episodes, 1), given or episodes)
        self.batches = math.ceil(count / self.batch_size)
        return count

    def _draws(self, numbers: range) -> Floats:
        source, size = self.source, self.source.draw_size
        if self._count is None:
            rng = source.seeded(self.seed)
            rng.bit_generator.advance(numbers[0] * size)  # type: ignore[attr-defined]
            return rng.random((len(numbers), size))
        draws = np.array([source.seeded(self.seed + number).random(size) for number in numbers])
        if given := len(source.given):
            draws[:, 0] = (numbers + draws[:, 0]) / given  # Given puzzles come in their order.
        return draws

    def _pixel_batch(self, boards: Episodes, numbers: range) -> Batch:
        """A short batch is padded with the puzzles before it, which are then dropped."""
        spare = len(boards.streams) - len(numbers)
        draws = self._draws(range(numbers.start - spare, numbers.stop))
        for board, draw in enumerate(draws):
            boards.restart_with(board, draw)
        examples = [self._examples.of_draw(draw) for draw in draws]
        return {name: each[spare:] for name, each in teacher_batch(boards, examples, draws).items()}
