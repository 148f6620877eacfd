"""A puzzle as the kernels see it: the target and the fragments, each a run of convex parts."""

from typing import NamedTuple

from ..internal.arrays import Floats, Ints
from ..internal.compiling import rows, tight_kernel, view_kernel
from .rings import orient_ring, ring_area, turn

TARGET = 0


class Parts(NamedTuple):
    """Shapes, each as convex parts. Shape 0 is the target, and shape i + 1 is fragment i."""

    points: Floats  # (P, 2) the parts' rings, one after another
    part_starts: Ints  # (parts + 1,) into points
    shape_starts: Ints  # (shapes + 1,) into parts


@tight_kernel
def parts_of(shapes: Parts, shape: int) -> range:
    return range(shapes.shape_starts[shape], shapes.shape_starts[shape + 1])


@view_kernel
def part_ring(shapes: Parts, part: int) -> Floats:
    return rows(shapes.points, shapes.part_starts[part], shapes.part_starts[part + 1])


@view_kernel
def shape_points(shapes: Parts, shape: int) -> Floats:
    first, last = shapes.shape_starts[shape], shapes.shape_starts[shape + 1]
    return rows(shapes.points, shapes.part_starts[first], shapes.part_starts[last])


@tight_kernel
def shape_area(shapes: Parts, shape: int) -> float:
    area = 0.0
    for part in parts_of(shapes, shape):
        area += ring_area(part_ring(shapes, part))
    return area


@tight_kernel
def orient(shapes: Parts, shape: int, degrees: float, flip: bool, out: Parts) -> None:
    """Write one shape, mirrored and turned, into its place in `out`."""
    cos, sin = turn(degrees)
    for part in parts_of(shapes, shape):
        orient_ring(part_ring(shapes, part), cos, sin, flip, part_ring(out, part))
