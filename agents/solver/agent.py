"""`solver` at play: solve first, and where actions are pixels, round each pose to the best one."""

import time
from dataclasses import replace
from itertools import product

import numpy as np

from shape_assembly_env import Assembly, Canvas, Pose, Puzzle
from shape_assembly_env.geometry import polygonal, union_of
from shape_assembly_env.internal.arrays import Array, Observation
from shape_assembly_env.internal.checks import check_count, check_positive

from ..matcher.inference import Matcher, load_matcher
from .retracing import precision_of, retraced
from .solve import MAX_SECONDS, solve
from .warm_up import compile_searches

_NUDGES = np.array(list(product((0, -1, 1), repeat=2)))
_PASSES = 3
# Placements that it takes over cost about this much IoU, even where they are the right ones.
_ROUNDING_LOSS = 0.03


class SolverAgent:
    """The options are `solve`'s. Rounding may take half as long again."""

    obs_type = "pixels"
    reads = "polygons"
    aids = "matcher, search"
    face_aids = "colour"
    continuous = True

    def __init__(
        self,
        time_limit: float = 2.0,
        evaluations: int | None = None,
        matcher: Matcher | str | None = None,
        threads: int = 1,
        colour: str | None = None,
    ) -> None:
        self._colour = colour
        self._matcher = load_matcher(matcher) if isinstance(matcher, str) else matcher
        self._threads = check_count("threads", threads, 1)
        self._seconds = check_positive("time_limit", time_limit, MAX_SECONDS)
        self._evaluations = (
            None if evaluations is None else check_count("evaluations", evaluations, 1)
        )
        compile_searches()

    def assemble(
        self, puzzle: Puzzle, rng: np.random.Generator, canvas: Canvas | None = None
    ) -> Assembly:
        if canvas is not None and canvas.traced:
            return Assembly(puzzle, self._solve(retraced(canvas), precision_of(canvas)).poses)
        return self._solve(puzzle)

    def reset(self, puzzle: Puzzle, canvas: Canvas, rng: np.random.Generator) -> None:
        self._canvas = canvas
        self._plan: list[tuple[int, Array]] = []
        self._expected: list[Pose | None] = []

    def act(self, obs: Observation, assembly: Assembly) -> Array:
        if list(assembly.poses) != self._expected:
            canvas, middle = self._canvas, self._canvas.resolution // 2
            # Each loose fragment must be placed, so one with no pose goes to the middle.
            plan = {
                index: canvas.action(index, pose) if pose else canvas.pack(index, middle, middle)
                for index, pose in enumerate(self._completed(assembly).poses)
                if assembly.poses[index] is None
            }
            plan = plan if canvas.continuous else self._nudged(assembly, plan)
            self._plan = list(plan.items())
        (fragment, action), self._expected = self._plan.pop(0), list(assembly.poses)
        self._expected[fragment] = self._canvas.pose(action)
        return action

    def _solve(self, puzzle: Puzzle, precision: float = 0.0) -> Assembly:
        answer = solve(
            puzzle,
            self._seconds,
            evaluations=self._evaluations,
            matcher=self._matcher,
            precision=precision,
            threads=self._threads,
            colour=self._colour,
            least_confidence=0,  # Agents are ranked by their right seams alone.
        )
        if answer.interrupted:
            raise KeyboardInterrupt
        return replace(answer, puzzle=puzzle)  # It is judged on the outlines that it was given.

    def _completed(self, start: Assembly) -> Assembly:
        """The whole puzzle's answer if it agrees with what is placed; else that of what is left."""
        puzzle = start.puzzle
        whole = self._solve(puzzle)
        joined = Assembly(puzzle, [a or b for a, b in zip(start.poses, whole.poses, strict=True)])
        if not any(start.poses) or joined.iou > whole.iou - _ROUNDING_LOSS:
            return joined
        left = polygonal(
            self._canvas.target.difference(union_of([shape for shape in start.placed if shape]))
        )
        if left.area < 1e-3 * self._canvas.target.area:
            return joined
        loose = [index for index, pose in enumerate(start.poses) if pose is None]
        fragments = [puzzle.fragments[index] for index in loose]
        faces = puzzle.faces and [puzzle.faces[index] for index in loose]
        smaller = Puzzle(left, fragments, puzzle.rotations, puzzle.flips, faces=faces)
        rest = iter(self._solve(smaller).poses)
        other = Assembly(puzzle, [pose or next(rest) for pose in start.poses])
        return max(joined, other, key=lambda assembly: assembly.iou)

    def _nudged(self, start: Assembly, plan: dict[int, Array]) -> dict[int, Array]:
        """Nudge one fragment at a time, with all the others in place, while that gains IoU."""
        canvas = self._canvas
        deadline = time.perf_counter() + (np.inf if self._evaluations else self._seconds / 2)
        poses = [pose or canvas.pose(plan[i]) for i, pose in enumerate(start.poses)]
        settled = 0
        for fragment in list(plan) * _PASSES:
            if settled == len(plan) or time.perf_counter() > deadline:
                break
            tried = np.tile(plan[fragment], (len(_NUDGES), 1))
            tried[:, 1:3] = (tried[:, 1:3] + _NUDGES).clip(0, canvas.resolution - 1)
            others = Assembly(canvas.puzzle, [*poses[:fragment], None, *poses[fragment + 1 :]])
            best = canvas.score(others, tried).round(12).argmax()
            plan[fragment], poses[fragment] = tried[best], canvas.pose(tried[best])
            settled = 1 if best else settled + 1
        return plan
