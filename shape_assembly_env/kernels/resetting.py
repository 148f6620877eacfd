"""From a draw to a puzzle, cut by the paper's rule (Algorithm 2 and Appendix A) and scrambled.

`generation.generator` makes the same puzzles as polygons, from the same draw. A draw is a row of
uniforms: one for the target, N to shuffle, N to orient, then those of the cuts.
"""

from typing import NamedTuple

import numpy as np

from ..internal.arrays import Floats, Ints
from ..internal.compiling import kernel, rows, tight_kernel
from .actions import decode_orientation
from .boards import BoardView, RuleSet
from .rings import centre, copy_points, orient_ring, ring_area, turn, write_padded
from .shapes import TARGET, part_ring

# The first uniform's leading bits choose the target, and those after this many the count.
_TARGET_BITS = 24
UNIFORMS_PER_CUT = 4
# Scrambled coordinates are multiples of this share of the puzzle's size. The rounding errors of a
# fragment grow with its distance from the origin, so its last bits would tell where it lay.
GRID = 2.0**-44


class CutRings(NamedTuple):
    """Convex rings. The paper's rule never gives one more vertices than the target has."""

    rings: Floats  # (N + 1, V, 2); the last is spare
    sizes: Ints  # (N,)
    areas: Floats  # (N,)


class CutSpec(NamedTuple):
    """What the step kernel needs to cut puzzles by the paper's rule."""

    targets: Floats  # (T, V, 2) centred rings
    sizes: Ints  # (T,)
    mondrian: bool
    missing: int


@tight_kernel
def drawn_count(uniform: float, least: int, most: int) -> int:
    """A draw's number of fragments, from its first uniform."""
    scaled = uniform * (1 << _TARGET_BITS)
    return least + int((scaled - int(scaled)) * (most - least + 1))


@tight_kernel
def cut_puzzle(
    board: BoardView, rules: RuleSet, spec: CutSpec, draw: Floats, cut: CutRings, order: Ints
) -> None:
    """Put the draw's shapes on the board, each as one part."""
    count, given = board.stats["cut_into"], board.given
    kept = board.stats["fragments"] = count - spec.missing
    index = int(draw[0] * len(spec.sizes))
    target = rows(spec.targets[index], 0, spec.sizes[index])
    cut_target(target, count, spec.mondrian, rows(draw, 1 + 2 * count, len(draw)), cut)
    shuffle(rows(draw, 1, 1 + count), rows(order, 0, count))
    for shape in range(len(order) + 1):
        if shape > kept:
            for vertex in range(board.outlines.shape[1]):
                board.outlines[shape, vertex, 0] = board.outlines[shape, vertex, 1] = 0
            continue
        source = target
        if shape != TARGET:
            source = rows(cut.rings[order[shape - 1]], 0, cut.sizes[order[shape - 1]])
        given.shape_starts[shape + 1] = shape + 1
        given.part_starts[shape + 1] = given.part_starts[shape] + len(source)
        ring = part_ring(given, shape)
        if shape == TARGET:
            copy_points(source, ring)
        else:
            uniform = draw[count + shape]
            degrees, flip = random_turn(uniform, rules.rotations, rules.flips, rules.free)
            scramble_ring(source, degrees, flip, 1.0, cut.rings[-1], ring)
        if not rules.pixels:
            write_padded(ring, board.outlines[shape])


@kernel
def new_cut_rings(count: int, vertices: int) -> CutRings:
    return CutRings(np.empty((count + 1, vertices, 2)), np.empty(count, np.int64), np.empty(count))


@tight_kernel
def cut_target(
    target: Floats, wanted: int, mondrian: bool, uniforms: Floats, cut: CutRings
) -> None:
    """Halve every fragment in every round; a last, partial round takes the largest first."""
    copy_points(target, cut.rings[0])
    cut.sizes[0] = len(target)
    count = 1
    while count < wanted:
        before = count
        for fragment in range(before):
            cut.areas[fragment] = ring_area(rows(cut.rings[fragment], 0, cut.sizes[fragment]))
        for rank in range(min(before, wanted - before)):
            fragment = rank if 2 * before <= wanted else _take_largest(rows(cut.areas, 0, before))
            own = rows(uniforms, UNIFORMS_PER_CUT * (count - 1), UNIFORMS_PER_CUT * count)
            _halve(cut, fragment, count, mondrian, own)
            count += 1


@tight_kernel
def choose_chord(sides: int, mondrian: bool, uniforms: Floats) -> tuple[int, float, int, float]:
    """Two edges that are not neighbours, each with a share along it from its middle half."""
    first = int(uniforms[0] * sides)
    second = first + 2 + int(uniforms[1] * (sides - 3))
    second -= sides if second >= sides else 0
    along_first = 0.25 + uniforms[2] / 2
    along_second = 1 - along_first if mondrian else 0.25 + uniforms[3] / 2
    return first, along_first, second, along_second


@tight_kernel
def _take_largest(areas: Floats) -> int:
    largest = int(areas.argmax())
    areas[largest] = -1.0
    return largest


@tight_kernel
def _halve(cut: CutRings, fragment: int, new: int, mondrian: bool, uniforms: Floats) -> None:
    ring = rows(cut.rings[len(cut.sizes)], 0, cut.sizes[fragment])
    copy_points(rows(cut.rings[fragment], 0, len(ring)), ring)
    first, along_first, second, along_second = choose_chord(len(ring), mondrian, uniforms)
    start, end = _along(ring, first, along_first), _along(ring, second, along_second)
    if mondrian:  # Exactly axis-aligned, whatever the rounding.
        upright = abs(start[0] - end[0]) < abs(start[1] - end[1])
        end = (start[0], end[1]) if upright else (end[0], start[1])
    cut.sizes[fragment] = _side(ring, first, start, second, end, cut.rings[fragment])
    cut.sizes[new] = _side(ring, second, end, first, start, cut.rings[new])


@tight_kernel
def _along(ring: Floats, edge: int, share: float) -> tuple[float, float]:
    end = edge + 1 if edge + 1 < len(ring) else 0
    return (
        ring[edge, 0] + share * (ring[end, 0] - ring[edge, 0]),
        ring[edge, 1] + share * (ring[end, 1] - ring[edge, 1]),
    )


@tight_kernel
def _side(
    ring: Floats,
    first: int,
    start: tuple[float, float],
    last: int,
    end: tuple[float, float],
    out: Floats,
) -> int:
    """Write the ring from `start` on edge `first` to `end` on edge `last`. Return its size."""
    out[0, 0], out[0, 1] = start
    count, vertex = 1, first
    while vertex != last:
        vertex = vertex + 1 if vertex + 1 < len(ring) else 0
        out[count, 0], out[count, 1] = ring[vertex, 0], ring[vertex, 1]
        count += 1
    out[count, 0], out[count, 1] = end
    return count + 1


@tight_kernel
def shuffle(uniforms: Floats, order: Ints) -> None:
    """Write a random permutation into `order` (Fisher-Yates)."""
    for i in range(len(order)):
        other = int(uniforms[i] * (i + 1))
        order[i] = order[other]
        order[other] = i


@tight_kernel
def random_turn(uniform: float, rotations: int, flips: bool, free: bool) -> tuple[float, bool]:
    """The angle and flip of a fragment's true pose, from one uniform."""
    sides = 1 + flips
    if free:
        degrees = uniform * (360 * sides)
        return (degrees - 360, True) if degrees >= 360 else (degrees, False)
    return decode_orientation(int(uniform * rotations * sides), rotations)


@tight_kernel
def scramble_ring(
    ring: Floats, degrees: float, flip: bool, scale: float, spare: Floats, out: Floats
) -> None:
    """Write the ring with the inverse rotation, centred, scaled, snapped, lowest vertex first."""
    (cos, sin), turned = turn(degrees), rows(spare, 0, len(ring))
    orient_ring(ring, cos, sin if flip else -sin, flip, turned)  # A mirroring is its own inverse.
    centre(turned)
    for i in range(len(turned)):
        for axis in range(2):  # Adding zero clears the sign of a zero.
            turned[i, axis] = np.rint(turned[i, axis] * scale / GRID) * GRID + 0.0
    write_padded(turned, out)
