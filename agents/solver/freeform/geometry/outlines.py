"""The bodies as the kernels see them: samples, corners and distance fields."""

from typing import NamedTuple

import numpy as np
import shapely

from shape_assembly_env.geometry import Shape
from shape_assembly_env.internal.arrays import Array, Record
from shape_assembly_env.internal.compiling import tight_kernel

from ...budget import Budget
from ...transforms import Transform, apply, dot, invert, rotate, squared
from .distance import Distances, distances_of, gap_at
from .rings import CORNER, POINT, SAMPLE, Ring, matcher_points, rings_of, samples_and_corners

_FATAL_DEPTH = 0.05  # A core this deep in another body, beyond the noise, rules a join out.
_CORES = 6  # Points deep inside each body, which find gross overlap quickly.
BODY = np.dtype(
    [
        ("middle", complex),  # of the least rectangle around it,
        ("along", complex),  # and from there to the middles of two of its sides
        ("across", complex),
        ("width", float),  # of that rectangle
        ("radius", float),
        ("size", float),
        ("thickness", float),  # twice its area over its perimeter
        *((name, np.int64) for name in ("first_sample", "samples", "first_corner", "corners")),
    ]
)


class Outlines(NamedTuple):
    bodies: Array  # of BODY
    samples: Array  # of SAMPLE, body after body
    corners: Array  # of CORNER, body after body
    cores: Array  # (bodies, _CORES) complex
    distances: Distances
    points: Array  # of POINT, ring after ring
    target: int  # its body, which is the last; or -1
    turn_step: float  # between the allowed turns, in radians; 0 if any is allowed

    @property
    def fragments(self) -> int:
        return len(self.bodies) - (self.target >= 0)


def outlines_of(
    fragments: list[Shape], target: Shape | None, turn_step: float, budget: Budget
) -> tuple[Outlines, list[list[Ring]]]:
    """From shapes that are centred on the origin, where a typical fragment has an area of 1."""
    shapes = fragments if target is None else [*fragments, target]
    target_body = -1 if target is None else len(fragments)
    bodies, cores = np.zeros(len(shapes), BODY), np.zeros((len(shapes), _CORES), complex)
    rings, samples, corners, points, count = [], [], [], [], 0
    for index, (shape, body) in enumerate(zip(shapes, bodies, strict=True)):
        budget.check()
        body["size"] = 1.0 if index == target_body else shape.area**0.5
        body["thickness"] = 2 * shape.area / shape.length
        own_size = min(body["size"], 1.0)
        rings.append(rings_of(shape, own_size, index == target_body))
        for ring in rings[-1]:
            own_samples, own_corners = samples_and_corners(ring, own_size, shape.length)
            own_samples["position"] += count
            points.append(matcher_points(ring, index, count))
            count += ring.steps
            samples.append(own_samples)
            corners.append(own_corners)
            body["samples"] += len(own_samples)
            body["corners"] += len(own_corners)
        vertices = np.concatenate([ring.points for ring in rings[-1]])
        body["radius"] = np.abs(vertices).max()
        rectangle = shapely.oriented_envelope(shapely.linestrings(vertices.real, vertices.imag))
        first, second, third = shapely.get_coordinates(rectangle)[:3][[0, 1, -1]] @ (1, 1j)
        body["middle"] = (first + third) / 2
        body["along"], body["across"] = (second - first) / 2, (third - second) / 2
        body["width"] = 2 * min(abs(body["along"]), abs(body["across"]))
        cores[index] = _cores(shape)
    bodies["first_sample"] = bodies["samples"].cumsum() - bodies["samples"]
    bodies["first_corner"] = bodies["corners"].cumsum() - bodies["corners"]
    outlines = Outlines(
        bodies,
        np.concatenate(samples, dtype=SAMPLE),
        np.concatenate(corners, dtype=CORNER),
        cores,
        distances_of(rings, bodies["size"].clip(max=1), target_body, budget),
        np.concatenate(points, dtype=POINT),
        target_body,
        turn_step,
    )
    return outlines, rings


@tight_kernel
def corners_of(body: Record) -> tuple[int, int]:
    """The range of its rows in `Outlines.corners`."""
    return body["first_corner"], body["first_corner"] + body["corners"]


@tight_kernel
def are_apart(own: Record, other: Record, transform: Transform, margin: float) -> bool:
    """Whether an axis separates the two bodies' rectangles by more than `margin`."""
    along, across = rotate(transform, own["along"]), rotate(transform, own["across"])
    axes = along, across, other["along"], other["across"]
    apart = apply(transform, own["middle"]) - other["middle"]
    for axis in axes:
        gap = abs(dot(apart, axis))
        for half_side in axes:
            gap -= abs(dot(half_side, axis))
        if gap > 0 and gap * gap > margin * margin * squared(axis):
            return True
    return False


@tight_kernel
def collide(
    outlines: Outlines, first: int, second: int, transform: Transform, slack: float
) -> bool:
    """Whether a core of either body lies too deep in the other, even if it moved by `slack`."""
    back, depth = invert(transform), _FATAL_DEPTH + slack
    for core in range(_CORES):
        point = apply(transform, outlines.cores[first, core])
        if gap_at(outlines.distances, second, point, 0.0)[0] < -depth:
            return True
        point = apply(back, outlines.cores[second, core])
        if second != outlines.target and gap_at(outlines.distances, first, point, 0.0)[0] < -depth:
            return True
    return False


def _cores(shape: Shape) -> Array:
    rough = shape.simplify(_FATAL_DEPTH * shape.area**0.5)
    inner = rough.buffer(-shape.area / shape.length, quad_segs=1)
    points = shapely.get_coordinates([shape.point_on_surface(), inner]) @ (1, 1j)
    return np.asarray(points[np.linspace(0, len(points) - 1, _CORES, endpoint=False).astype(int)])
