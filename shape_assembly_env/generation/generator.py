"""New puzzles for a scenario, each a pure function of a row of uniforms and a number of fragments.

The row has one uniform for the target, N to shuffle, N to orient, then those of the cuts. A puzzle
of fewer fragments reads only the row's beginning.
"""

import hashlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ..canvas import FREE_ROTATION_STEPS, side_for
from ..face import Face
from ..geometry import box_centre, is_plain, ring_of
from ..internal.arrays import Floats
from ..kernels.resetting import UNIFORMS_PER_CUT, CutSpec
from ..puzzle import Assembly, Puzzle, Rotations, puzzle_digest
from .compiled.chips import CHIPPED_VERTICES
from .compiled.loading import Scrambling, scrambled_rings
from .compiled.outlines import Rings
from .cutter import Cutter
from .own_cuts import function_name
from .printing.printer import Printer
from .scramble import scramble
from .seeding import FOR_PICTURE, FOR_TARGET, seed_of
from .settings import Counts, GeneratorSettings, checked_counts
from .targets import ANY_OUTLINE, random_outline, read_targets

DEFAULT_FRAGMENTS = 8


class RingPuzzle(NamedTuple):
    """A puzzle as rings, in sides of its canvas."""

    rings: Rings  # the target, then each fragment, all centred
    placements: Floats  # (N, 4) the x, y, degrees and flip that put each fragment back
    print_faces: Callable[[], list[Face]] | None  # renders the faces, which is slow


class PuzzleGenerator:
    """Generates a scenario's puzzles. `spec` is set if the step kernel can cut them by itself."""

    def __init__(
        self, settings: GeneratorSettings, split: str = "train", resolution: int = 0
    ) -> None:
        self._settings, self.printer = settings, None
        if settings.picture is not None:
            self.printer = Printer(settings.picture, split, settings.picture_size, resolution)
        self.counts = self.checked_counts(settings.num_fragments or DEFAULT_FRAGMENTS)
        self.num_fragments = self.counts.most
        free = settings.rotations == "free"
        self.rotations = FREE_ROTATION_STEPS if free else int(settings.rotations or 1)
        self._turns: Rotations = "free" if free else self.rotations
        self.flips = bool(settings.flips)
        targets = read_targets(settings.target)
        self.cutters = [Cutter(target, settings, self.rotations) for target in targets]
        self.plain = all(is_plain(cutter.target) for cutter in self.cutters)
        self.custom = self.cutters[0].custom
        self.max_vertices = self._vertex_limit(self.num_fragments)
        self.max_vertices += CHIPPED_VERTICES if settings.chips else 0
        self.draw_size = draw_size(self.num_fragments)
        self.spec = self._cut_spec()
        self._how = Scrambling(self.rotations, self.flips, free, int(settings.missing))

    def checked_counts(self, given: object) -> Counts:
        """Parse `num_fragments`, and check that its minimum covers all damaged fragments."""
        settings, counts = self._settings, checked_counts(given)
        damaged = settings.missing + settings.eroded + settings.distorted
        if settings.missing >= counts.least or damaged > counts.least:
            raise ValueError(
                f"missing, eroded and distorted add up to {damaged} of {counts.least} fragments. A "
                "fragment takes one kind of damage, and one must remain: raise num_fragments."
            )
        return counts

    def generate(self, draw: Floats, count: int) -> Assembly:
        """The solved assembly for a draw. Its `puzzle` is the scrambled puzzle."""
        cutter, for_scrambling, for_cuts = self.split_draw(draw, count)
        limit = self._vertex_limit(count) if self.plain and not self.custom else None
        fragments = cutter.fragments(count, for_cuts, limit)
        scrambled = scramble(fragments, self._turns, self.flips, for_scrambling)
        if cutter.damages:
            scrambled = [each for each in scrambled if each.origin >= self._settings.missing]
        kept = scrambled[: count - self._settings.missing]
        shapes, poses, faces = [each.shape for each in kept], [each.pose for each in kept], None
        if self.printer:
            seed = seed_of(for_cuts, FOR_PICTURE)
            faces = self.printer.faces(cutter.target, count, seed, shapes, poses)
        return Assembly(Puzzle(cutter.target, shapes, self._turns, self.flips, faces=faces), poses)

    def ring_puzzle(self, draw: Floats, count: int) -> RingPuzzle | None:
        """The same puzzle as rings, if the kernels can make it."""
        cutter, for_scrambling, for_cuts = self.split_draw(draw, count)
        cut = cutter.rings(count, for_cuts)
        if cut is None:
            return None
        scale = cutter.scale
        rings, placements = scrambled_rings(cutter.ring, cut, scale, self._how, for_scrambling)
        if self.printer is None:
            return RingPuzzle(rings, placements, None)
        seed = seed_of(for_cuts, FOR_PICTURE)
        arguments = (cutter.target, count, seed, rings, placements, scale)
        return RingPuzzle(rings, placements, partial(self.printer.ring_faces, *arguments))

    def describe(self, draw: Floats) -> dict[str, str]:
        """Names and hashes of the user's functions and photos, which change when those do."""
        functions = {"cuts": self.custom, "picture": self.printer and self.printer.function}
        description: dict[str, str] = {}
        for name, function in functions.items():
            if function:  # An edit changes its puzzles, but not its name.
                digest = puzzle_digest(self.generate(draw, self.num_fragments).puzzle).hex()[:16]
                description |= {name: function_name(function), f"{name}_digest": digest}
        if self.printer and self.printer.photos:
            digests = "".join(photo.digest for photo in self.printer.photos)
            description["picture"] = hashlib.sha256(digests.encode()).hexdigest()[:16]
        return description

    def split_draw(self, draw: Floats, count: int) -> tuple[Cutter, Floats, Floats]:
        """The cutter of the draw's target, and the uniforms for scrambling and for cutting."""
        cutter, cuts_start = self.cutters[int(draw[0] * len(self.cutters))], 1 + 2 * count
        if cutter.target is ANY_OUTLINE:
            target = random_outline(seed_of(draw[:1], FOR_TARGET))
            cutter = Cutter(target, self._settings, self.rotations)
        return cutter, draw[1:cuts_start], draw[cuts_start : draw_size(count)]

    def _vertex_limit(self, count: int) -> int:
        return max(cutter.vertex_limit(count) for cutter in self.cutters)

    def _cut_spec(self) -> CutSpec | None:
        settings, targets = self._settings, [cutter.target for cutter in self.cutters]
        if self.printer or not all(each.follows_paper and not each.wears for each in self.cutters):
            return None
        rings = [(ring_of(t) - box_centre(t)) / side_for(t, self.rotations) for t in targets]
        padded = np.zeros((len(rings), self.max_vertices, 2))
        for row, ring in zip(padded, rings, strict=True):
            row[: len(ring)] = ring
        sizes = np.array([len(ring) for ring in rings])
        return CutSpec(padded, sizes, settings.cuts == "mondrian", int(settings.missing))


def draw_size(count: int) -> int:
    # The last uniform seeds whatever needs an open-ended number of them.
    return 1 + 2 * count + UNIFORMS_PER_CUT * (count - 1) + 1
