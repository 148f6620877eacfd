"""Where an environment's puzzles come from: a generator, or a given set."""

import hashlib
import json
import math
import os
from typing import Any

import numpy as np
import shapely

from ..canvas import FREE_ROTATION_STEPS, Canvas, rotation_steps
from ..files import load_puzzles
from ..generation.generator import PuzzleGenerator
from ..generation.seeding import seeded_rng
from ..generation.settings import Counts, checked_counts
from ..generation.targets import read_targets
from ..geometry import is_plain
from ..internal.arrays import Floats
from ..internal.checks import check_choice, check_count
from ..internal.limits import MAX_ROTATIONS
from ..puzzle import Assembly, Puzzle, puzzle_digest, required_target, shapes_of
from ..puzzle_set import PuzzleEntry, PuzzleSet
from .settings import SPLITS, Settings

_NOT_PLAIN = (
    'obs_type="vertices" cannot show shapes with holes or in several parts. Use obs_type="pixels".'
)
# `describe` omits these unless set, so that results stored before they existed still match.
_DESCRIBED_IF_SET = ("noise", "max_vertices", "chips", "picture", "picture_size")


class PuzzleSource:
    """The puzzles that an environment with these keyword arguments plays, without the environment.

    `num_fragments`, `max_vertices`, `rotations`, `flips`, `orientations` and `resolution` are the
    sizes that every one of its puzzles fits. `free` says that continuous actions may turn fragments
    by any angle. `rotations` is then the number of steps that agents which choose pixels get.
    """

    def __init__(self, **arguments: Any) -> None:
        self.settings = settings = Settings(**arguments)
        self.resolution = settings.resolution
        self.free = settings.rotations == "free"
        self.generator: PuzzleGenerator | None = None
        self.given = PuzzleSet([])
        if settings.puzzles is None:
            self.generator = generator = PuzzleGenerator(
                settings, settings.split, settings.resolution
            )
            self.counts = generator.counts
            self.max_vertices = int(settings.max_vertices or generator.max_vertices)
            if self.max_vertices < generator.max_vertices and not generator.custom:
                raise ValueError(
                    f"These cuts can give a shape {generator.max_vertices} vertices, so "
                    f"max_vertices cannot be {self.max_vertices}. Raise it, or leave it out."
                )
            self.rotations, self.flips = generator.rotations, generator.flips
            self.draw_size = generator.draw_size
            if settings.obs_type == "vertices" and not generator.plain:
                raise ValueError(_NOT_PLAIN)
        else:
            if "split" in arguments:
                refuse_split_of_given_puzzles()
            self.given = puzzles = as_puzzle_set(settings.puzzles)
            self.counts = checked_counts(
                settings.num_fragments or max(len(puzzle.fragments) for puzzle in puzzles)
            )
            self.max_vertices = settings.max_vertices or max(map(_most_vertices, puzzles))
            steps = FREE_ROTATION_STEPS if self.free else settings.rotations
            if steps is None:
                steps = math.lcm(*map(rotation_steps, puzzles))
                self.free = any(puzzle.rotations == "free" for puzzle in puzzles)
            self.rotations = check_count("The puzzles' common rotations", steps, 1, MAX_ROTATIONS)
            needs_flips = any(puzzle.flips for puzzle in puzzles)
            self.flips = needs_flips if settings.flips is None else bool(settings.flips)
            self.draw_size = 1
        self.num_fragments = self.counts.most
        self.orientations = self.rotations * (2 if self.flips else 1)
        for puzzle in self.given:
            self._check_fit(puzzle)

    def seeded(self, seed: int | None) -> np.random.Generator:
        """The random generator for a seed. Each split has its own streams."""
        split = SPLITS.index(self.settings.split)
        return seeded_rng(np.random.SeedSequence(seed, spawn_key=(split,)))

    def entry_for(self, draw: Floats, count: int | None = None) -> PuzzleEntry:
        """The puzzle for a draw of `draw_size` uniforms, cut into `count` fragments if given."""
        if self.generator is None:
            return self.given.entry(given_index(self, draw))
        solution = self.generator.generate(draw, count or self.counts.drawn(draw[0]))
        if self.generator.custom:
            self._check_fit(solution.puzzle)
        return PuzzleEntry(solution.puzzle, solution)

    def next_entry(self, rng: np.random.Generator) -> PuzzleEntry:
        """Draw the next puzzle from `rng`, with its solution if that is known."""
        return self.entry_for(rng.random(self.draw_size))

    def describe(self) -> dict[str, Any]:
        """The arguments that affect puzzles or scores, as JSON. Given puzzles become a hash."""
        settings = self.settings
        description = {
            name: value
            for name, value in vars(settings).items()
            if name not in ("obs_type", "render_mode") and (value or name not in _DESCRIBED_IF_SET)
        }
        if self.generator:
            description |= self.generator.describe(self.seeded(0).random(self.draw_size))
        targets = [settings.target] if isinstance(settings.target, str) else settings.target
        if not isinstance(targets, list | tuple) or not all(isinstance(t, str) for t in targets):
            description["target"] = [target.wkt for target in read_targets(settings.target)]
        if self.given:
            digests = b"".join(map(puzzle_digest, self.given))
            description["puzzles"] = hashlib.sha256(digests).hexdigest()[:16]
        return dict(json.loads(json.dumps(description, default=lambda number: number.item())))

    def chosen(self, options: dict[str, Any] | None) -> PuzzleEntry | None:
        """The puzzle in a reset's options, with its solution if that is given or in the set."""
        for name in options or ():
            check_choice("reset option", name, ("puzzle", "num_fragments"))
        if not options or "puzzle" not in options:
            return None
        puzzle = options["puzzle"]
        if isinstance(puzzle, Assembly):
            _check_complete(puzzle)
            self._check_fit(puzzle.puzzle)
            return PuzzleEntry(puzzle.puzzle, puzzle)
        if not isinstance(puzzle, Puzzle):
            raise ValueError(
                f"The option puzzle must be a Puzzle or an Assembly, not {type(puzzle).__name__}."
            )
        self._check_fit(puzzle)
        for index, given in enumerate(self.given):
            if given is puzzle:
                return self.given.entry(index)
        return PuzzleEntry(puzzle, None)

    def _check_fit(self, puzzle: Puzzle) -> None:
        required_target(puzzle, "The environment")
        needs = []
        if len(puzzle.fragments) > self.num_fragments:
            needs.append(f"num_fragments={len(puzzle.fragments)}")
        steps = 1 if puzzle.rotations == "free" else puzzle.rotations
        if self.settings.rotations != "free" and self.rotations % steps:
            needs.append(f"rotations={puzzle.rotations}")
        if puzzle.flips and not self.flips:
            needs.append("flips=True")
        if self.settings.obs_type == "vertices":
            if not all(map(is_plain, shapes_of(puzzle))):
                raise ValueError(_NOT_PLAIN)
            if _most_vertices(puzzle) > self.max_vertices:
                needs.append(f"max_vertices={_most_vertices(puzzle)}")
        if needs:
            raise ValueError(
                f"The puzzle{f' {puzzle.name!r}' if puzzle.name else ''} does not fit this "
                f"environment's spaces: it needs {' and '.join(needs)}. "
                "An environment made with puzzles=... alone sizes itself to them."
            )


def counts_of(source: PuzzleSource, chosen: object = None) -> Counts:
    """The range of fragment counts: a reset's `chosen` one, checked, or else the source's own."""
    if chosen is None:
        return source.counts
    if source.generator is None:
        raise ValueError("Given puzzles keep their fragments. Leave out the option num_fragments.")
    counts = source.generator.checked_counts(chosen)
    if counts.most > source.num_fragments:
        raise ValueError(
            f"The spaces hold {source.num_fragments} fragments, not {counts.most}. "
            f"Make the environment with num_fragments={counts.most}."
        )
    return counts


def given_index(source: PuzzleSource, draw: Floats) -> int:
    """The index of the given puzzle that a draw selects."""
    return int(draw[0] * len(source.given))


def canvas_for(source: PuzzleSource, puzzle: Puzzle) -> Canvas:
    """The canvas on which the source's environments show a puzzle, with pixel actions."""
    return Canvas(puzzle, source.resolution, source.rotations, source.flips)


def _most_vertices(puzzle: Puzzle) -> int:
    """The largest number of vertices of any one shape."""
    return int(shapely.get_num_coordinates(shapes_of(puzzle)).max()) - 1


def _check_complete(assembly: Assembly) -> None:
    if None in assembly.poses:
        placed = sum(pose is not None for pose in assembly.poses)
        raise ValueError(
            f"The Assembly has {placed} of {len(assembly.poses)} fragments placed. An Assembly "
            "stands for the solution, so it cannot be partly placed. Give its .puzzle, or use "
            "get_state and set_state to go on from a position."
        )


def _leaves_a_gap(assembly: Assembly) -> bool:
    """Whether an unplaced fragment could still fit. If not, it may be from another puzzle."""
    target, fragments = assembly.puzzle.target, assembly.puzzle.fragments
    loose = [each.area for each, pose in zip(fragments, assembly.poses, strict=True) if not pose]
    return bool(loose and target and (1 - assembly.coverage) * target.area > min(loose) / 2)


def refuse_split_of_given_puzzles() -> None:
    raise ValueError(
        "split does not divide given puzzles, so training and test would share them. Leave it out, "
        "and make separate sets with load_puzzles(path).divide(0.8, 0.2)."
    )


def as_puzzle_set(puzzles: Any) -> PuzzleSet:
    """Convert a path, a puzzle, a solved assembly or a sequence of those into a `PuzzleSet`."""
    if isinstance(puzzles, str | os.PathLike):
        return load_puzzles(puzzles)
    if not isinstance(puzzles, PuzzleSet):
        given = list(puzzles) if np.iterable(puzzles) else [puzzles]
        solutions = [each if isinstance(each, Assembly) else None for each in given]
        for solution in filter(None, solutions):
            if _leaves_a_gap(solution):
                _check_complete(solution)
        unsolved = [each.puzzle if isinstance(each, Assembly) else each for each in given]
        puzzles = PuzzleSet(unsolved, solutions)
    if not puzzles:
        raise ValueError("puzzles is empty. Give at least one.")
    return puzzles  # type: ignore[no-any-return]
