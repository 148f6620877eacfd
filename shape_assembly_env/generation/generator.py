"""New puzzles for a scenario, each a pure function of one row of uniforms."""

import numpy as np
import shapely
from shapely import Polygon

from ..arrays import Floats
from ..canvas import FREE_ROTATION_STEPS, side_for
from ..geometry import Shape, box_centre, is_plain, longer_side, ring_of
from ..kernels.cutting import UNIFORMS_PER_CUT, cut_target, new_cut_rings
from ..kernels.resetting import Recipe, read_draw
from ..puzzle import Assembly, Puzzle, Rotations
from .cuts import cut_by_chords, cut_voronoi, follows_paper, most_vertices
from .damage import distort, erode
from .scramble import scramble
from .settings import GeneratorSettings
from .targets import read_targets

DEFAULT_FRAGMENTS = 8
_TRIES = 100


class Generator:
    """Cuts the scenario's targets. `recipe` lets the kernels do it alone, where they can."""

    def __init__(self, settings: GeneratorSettings) -> None:
        self._settings = settings
        self._targets = read_targets(settings.target)
        self.num_fragments = count = int(settings.num_fragments or DEFAULT_FRAGMENTS)
        self._turns: Rotations = (
            "free" if settings.rotations == "free" else int(settings.rotations or 1)
        )
        self.rotations = FREE_ROTATION_STEPS if self._turns == "free" else self._turns
        self.flips = bool(settings.flips)
        damaged = settings.missing + settings.eroded + settings.distorted
        if settings.missing >= count or damaged > count:
            raise ValueError(
                f"missing, eroded and distorted add up to {damaged} of {count} fragments. A "
                "fragment takes one kind of damage, and one must remain: raise num_fragments."
            )
        self.plain = all(map(is_plain, self._targets))
        self.max_vertices = max(most_vertices(t, settings.cuts, count) for t in self._targets)
        # The last uniform seeds whatever needs an open-ended number of them.
        self.draw_size = 1 + 2 * count + UNIFORMS_PER_CUT * (count - 1) + 1
        self.recipe = self._recipe()

    def generate(self, draw: Floats) -> Assembly:
        """The solution, and within it the puzzle, that `draw_size` uniforms stand for."""
        for_target, for_scrambling, for_cuts = read_draw(draw, self.num_fragments)
        target = self._targets[int(for_target * len(self._targets))]
        middle, size = box_centre(target), longer_side(target)
        fragments = self._fragments(
            shapely.transform(target, lambda p: (p - middle) / size), for_cuts
        )
        fragments = [
            shapely.transform(fragment, lambda p: p * size + middle) for fragment in fragments
        ]
        scrambled = scramble(fragments, self._turns, self.flips, for_scrambling)
        if self._settings.eroded or self._settings.distorted:
            scrambled = [each for each in scrambled if each.origin >= self._settings.missing]
        kept = scrambled[: self.num_fragments - self._settings.missing]
        puzzle = Puzzle(target, [each.shape for each in kept], self._turns, self.flips)
        return Assembly(puzzle, [each.pose for each in kept])

    def _fragments(self, target: Shape, uniforms: Floats) -> list[Shape]:
        rng = np.random.default_rng(int(uniforms[-1] * 2**53))
        for _ in range(_TRIES):
            fragments = self._damage(self._cut(target, uniforms, rng), rng)
            if fragments and (not self.plain or all(map(self._fits_spaces, fragments))):
                return fragments
            uniforms = rng.random(len(uniforms))
        raise ValueError(
            f"{_TRIES} tries gave no puzzle with whole fragments. "
            "Try a plainer target, other cuts or less damage."
        )

    def _fits_spaces(self, fragment: Shape) -> bool:
        return (
            is_plain(fragment)
            and int(shapely.get_num_coordinates(fragment)) - 1 <= self.max_vertices
        )

    def _cut(self, target: Shape, uniforms: Floats, rng: np.random.Generator) -> list[Shape]:
        cuts = self._settings.cuts
        if follows_paper(target, cuts):
            ring = ring_of(target)
            cut = new_cut_rings(self.num_fragments, len(ring))
            cut_target(ring, cuts == "mondrian", uniforms, cut)
            return [Polygon(cut.rings[i, :size]) for i, size in enumerate(cut.sizes)]
        if cuts == "voronoi":
            return cut_voronoi(target, self.num_fragments, rng)
        return cut_by_chords(target, self.num_fragments, rng, cuts == "mondrian")

    def _damage(self, fragments: list[Shape], rng: np.random.Generator) -> list[Shape]:
        """Shuffled so that the missing come first, then the eroded and the distorted."""
        settings = self._settings
        if not (settings.eroded or settings.distorted):
            return fragments
        fragments = [fragments[index] for index in rng.random(len(fragments)).argsort()]
        first_distorted = settings.missing + settings.eroded
        for index in range(settings.missing, first_distorted):
            fragments[index] = erode(fragments[index], settings.damage)
        for index in range(first_distorted, first_distorted + settings.distorted):
            dented = distort(fragments[index], settings.damage, rng)
            if dented is None:
                return []
            fragments[index] = dented
        return fragments

    def _recipe(self) -> Recipe | None:
        settings = self._settings
        compiled = all(follows_paper(target, settings.cuts) for target in self._targets)
        if not compiled or self._turns == "free" or settings.eroded or settings.distorted:
            return None
        rings = [(ring_of(t) - box_centre(t)) / side_for(t, self.rotations) for t in self._targets]
        padded = np.zeros((len(rings), self.max_vertices, 2))
        for row, ring in zip(padded, rings, strict=True):
            row[: len(ring)] = ring
        sizes = np.array([len(ring) for ring in rings])
        return Recipe(padded, sizes, settings.cuts == "mondrian", int(settings.missing))
