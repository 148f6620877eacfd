"""One target's fragments, cut, damaged and worn, as they lie in it.

Kernels make the paper's cuts, the curved ones and all wear. shapely makes other straight cuts and
damage. Fragments stay rings, which the kernels load quickly, unless one has holes or damage.
"""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
import shapely
from shapely import Polygon

from ..canvas import diameter, side_for
from ..geometry import Shape, box_centre, is_convex, is_plain, longer_side, ring_of
from ..internal.arrays import Array, Floats
from ..kernels.streams import generator_of, seeded_stream, stream_of
from .compiled import straight
from .compiled.chips import chipped
from .compiled.fracture import cut_fracture
from .compiled.jigsaw import cut_jigsaw
from .compiled.noise import worn
from .compiled.outlines import Rings
from .compiled.tracing import TRACED_VERTICES
from .own_cuts import checked_cut, cut_function
from .seeding import FOR_CHIPS, seed_of, seeded_rng
from .settings import CUTS, GeneratorSettings
from .with_shapely import cut_by_chords, cut_voronoi, distort, erode, follows_paper, with_outlines

# The cuts that only kernels make, each with the most vertices that it adds to the target's.
_KERNEL_CUTS: dict[object, tuple[Callable[[Floats, int, Array], Rings | None], int]] = {
    "crossing": (straight.cut_crossing, straight.CROSSING_VERTICES),
    "fracture": (cut_fracture, TRACED_VERTICES),
    "jigsaw": (cut_jigsaw, TRACED_VERTICES),
    "tiles": (straight.cut_tiles, 0),
}
# The allowance for a custom cut function. `max_vertices` can raise it.
_CUSTOM_CUT_VERTICES = 32
_TRIES = 100


class Cutter:
    """Cuts `unit`, which is the target centred and scaled so that its longer side is 1.

    The `uniforms` of its methods are those of the paper's cuts, then one that seeds all the rest.
    """

    def __init__(self, target: Shape, settings: GeneratorSettings, rotations: int) -> None:
        self.target, self._settings = target, settings
        self.middle, self.size = box_centre(target), longer_side(target)
        self.unit = self._to_unit(target)
        self.scale = 1 / side_for(self.unit, rotations)  # From its longer side to its canvas's.
        self._area = self.unit.area
        self.custom = None if settings.cuts in CUTS else cut_function(settings.cuts)
        self._name = cuts = "" if self.custom else str(settings.cuts)
        if cuts == "tiles" and not follows_paper(self.unit, "mondrian"):
            raise ValueError(
                'cuts="tiles" needs an upright rectangle as its target. For other shapes, '
                '"mondrian" cuts along the axes, and "jigsaw" cuts in rows.'
            )
        if cuts in _KERNEL_CUTS and not is_plain(target):
            raise ValueError(
                f'cuts="{cuts}" needs a target of one outline with no holes. '
                'Use "bsp" or "voronoi", or your own function.'
            )
        self.follows_paper = follows_paper(self.unit, cuts)
        self._convex, self._plain = is_convex(self.unit), is_plain(self.unit)
        self._depth = float(settings.noise) * diameter(self.unit) if settings.noise else 0.0
        self._damage_counts = int(settings.missing), int(settings.eroded), int(settings.distorted)
        self.damages = bool(settings.eroded or settings.distorted)
        self.wears = bool(self.damages or settings.noise or settings.chips)

    @cached_property
    def ring(self) -> Floats:
        return ring_of(self.unit)

    def vertex_limit(self, count: int) -> int:
        """The most that the target or one of `count` fragments of it can have, before chips."""
        sides = int(shapely.get_num_coordinates(self.target)) - 1
        if self.custom:
            return sides + _CUSTOM_CUT_VERTICES
        if self._name in _KERNEL_CUTS:
            return sides + _KERNEL_CUTS[self._name][1]
        if self.follows_paper:
            return sides
        if self._name == "voronoi":
            return sides + (count - 1) * (1 if is_convex(self.target) else 2)
        return sides + (count - 1).bit_length()  # A chord adds one at most, in each round.

    def rings(self, count: int, uniforms: Floats) -> Rings | None:
        """The fragments of `unit`, if they can be cut as rings."""
        stream = seeded_stream(seed_of(uniforms))
        rings = None if self.damages else self._cut_rings(count, uniforms, stream)
        return self._wear(count, stream, uniforms)(rings) if rings and self.wears else rings

    def fragments(self, count: int, uniforms: Floats, limit: int | None) -> list[Shape]:
        """The fragments in the target's units. With `limit`, each is a ring of no more points."""
        if self._name == "tiles" and not self.wears:  # Scaling would round each tile differently.
            return _polygons(straight.cut_tiles(ring_of(self.target), count))
        rings = self.rings(count, uniforms)
        shapes = _polygons(rings) if rings else self.by_shapely(count, uniforms, limit)
        return list(shapely.transform(shapes, lambda points: points * self.size + self.middle))

    def by_shapely(self, count: int, uniforms: Floats, limit: int | None) -> list[Shape]:
        """Cut, damage and wear `unit` with shapely, retrying until the fragments are valid."""
        rng = seeded_rng(seed_of(uniforms))
        for _ in range(_TRIES):
            fragments = self._damaged(self._cut(count, uniforms, rng), rng)
            if fragments and (limit is None or all(_fits(each, limit) for each in fragments)):
                if self._depth or self._settings.chips:
                    wear = self._wear(count, stream_of(rng), uniforms)
                    return [with_outlines(each, wear) for each in fragments]
                return fragments
            uniforms = rng.random(len(uniforms))
        raise ValueError(
            f"{_TRIES} tries gave no puzzle with whole fragments. "
            "Try a plainer target, other cuts or less damage."
        )

    def _wear(self, count: int, stream: Array, uniforms: Floats) -> Callable[[Rings], Rings]:
        """A function that applies noise, continuing the cuts' `stream`, and then chips."""
        chips, size = float(self._settings.chips), math.sqrt(self._area / count)
        for_chips = seeded_stream(seed_of(uniforms, FOR_CHIPS))

        def wear(rings: Rings) -> Rings:
            rings = worn(rings, self._depth, stream) if self._depth else rings
            return chipped(rings, chips, size, for_chips) if chips else rings

        return wear

    def _cut_rings(self, count: int, uniforms: Floats, stream: Array) -> Rings | None:
        if self.follows_paper:
            return straight.cut_as_paper(self.ring, count, self._name == "mondrian", uniforms)
        if (self._name == "voronoi" and self._convex) or (self._name == "bsp" and self._plain):
            cells = self._cut(count, uniforms, rng := generator_of(stream))
            stream[:] = stream_of(rng)
            return _as_rings(cells) if all(map(is_plain, cells)) else None
        if self._name not in _KERNEL_CUTS:
            return None
        for _ in range(_TRIES):
            if rings := _KERNEL_CUTS[self._name][0](self.ring, count, stream):
                return rings
        raise ValueError(
            f'{_TRIES} tries with cuts="{self._name}" did not give {count} whole fragments. '
            "Try a plainer target, or another number."
        )

    def _cut(self, count: int, uniforms: Floats, rng: np.random.Generator) -> list[Shape]:
        if self.custom:
            return [
                self._to_unit(each) for each in checked_cut(self.custom, self.target, count, rng)
            ]
        if self.follows_paper or self._name in _KERNEL_CUTS:
            stream = stream_of(rng)
            rings = self._cut_rings(count, uniforms, stream)
            rng.bit_generator.state = generator_of(stream).bit_generator.state  # Go on from there.
            assert rings
            return _polygons(rings)
        if self._name == "voronoi":
            return cut_voronoi(self.unit, count, rng)
        return cut_by_chords(self.unit, count, rng, self._name == "mondrian")

    def _damaged(self, fragments: list[Shape], rng: np.random.Generator) -> list[Shape]:
        """Shuffled so that the missing come first, then the eroded and the distorted."""
        if not self.damages:
            return fragments
        (missing, eroded, distorted), share = self._damage_counts, float(self._settings.damage)
        fragments = [fragments[index] for index in rng.random(len(fragments)).argsort()]
        for index in range(missing, missing + eroded):
            fragments[index] = erode(fragments[index], share)
        for index in range(missing + eroded, missing + eroded + distorted):
            dented = distort(fragments[index], share, rng)
            if dented is None:
                return []
            fragments[index] = dented
        return fragments

    def _to_unit(self, shape: Shape) -> Shape:
        return shapely.transform(shape, lambda points: (points - self.middle) / self.size)


def _polygons(rings: Rings) -> list[Shape]:
    return [Polygon(ring) for ring in np.split(rings.points, rings.starts[1:-1])]


def _as_rings(polygons: list[Shape]) -> Rings:
    rings = list(map(ring_of, polygons))
    return Rings(np.concatenate(rings), np.cumsum([0, *map(len, rings)]))


def _fits(fragment: Shape, limit: int) -> bool:
    return is_plain(fragment) and int(shapely.get_num_coordinates(fragment)) - 1 <= limit
