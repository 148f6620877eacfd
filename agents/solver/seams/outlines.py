"""Fragments as the seam search sees them: samples, corners and distances.

A body is a fragment, or the target turned inside out, which is then the last body.
"""

from typing import NamedTuple

import numpy as np
import shapely

from shape_assembly_env.arrays import Array, Floats
from shape_assembly_env.geometry import Shape

from ...matcher.inference import Matcher
from ..budget import Budget
from . import tuning
from .corrections import NO_CORRECTIONS
from .distance import Distances, distances_of
from .features import CORNER, POINT, SAMPLE, matcher_points, samples_and_corners
from .prints import NO_PRINTS, Prints
from .rings import SECTORS, Ring, rings_of
from .sides import NO_TILES, Tiles
from .vectors import Vectors, vectors_of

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
    cores: Array  # (bodies, CORES) complex
    distances: Distances
    points: Array  # of POINT, ring after ring
    vectors: Vectors  # of those
    target: int  # its body, or -1
    step: float  # between the allowed turns, in radians; 0 if any is allowed
    prints: Prints = NO_PRINTS
    repeated: Floats = np.zeros((0, SECTORS))  # (bodies, SECTORS) twins' evidence per length
    tiles: Tiles = NO_TILES
    corrections: Array = NO_CORRECTIONS

    @property
    def has_colour(self) -> bool:
        return len(self.prints.usual) > 0

    @property
    def shapes_repeat(self) -> bool:
        """Then a seam's evidence is only what its rivals lack."""
        return bool(self.tiles.pitch or len(self.repeated))


def outlines_of(
    fragments: list[Shape],
    target: Shape | None,
    step: float,
    flips: bool,
    matcher: Matcher | None,
    budget: Budget,
) -> tuple[Outlines, list[list[Ring]]]:
    """From shapes that are centred on the origin, where a typical fragment has an area of 1."""
    shapes = fragments if target is None else [*fragments, target]
    target_body = -1 if target is None else len(fragments)
    bodies, cores = np.zeros(len(shapes), BODY), np.zeros((len(shapes), tuning.CORES), complex)
    rings, samples, corners, steps, count = [], [], [], [], 0
    for index, (shape, body) in enumerate(zip(shapes, bodies, strict=True)):
        budget.check()
        body["size"] = 1.0 if index == target_body else shape.area**0.5
        body["thickness"] = 2 * shape.area / shape.length
        own_size = min(body["size"], 1.0)
        rings.append(rings_of(shape, own_size, index == target_body))
        for ring in rings[-1]:
            own_samples, own_corners = samples_and_corners(ring, own_size, shape.length)
            own_samples["step"] += count
            steps.append(matcher_points(ring, index, count))
            count += ring.steps
            samples.append(own_samples)
            corners.append(own_corners)
            body["samples"] += len(own_samples)
            body["corners"] += len(own_corners)
        points = np.concatenate([ring.points for ring in rings[-1]])
        body["radius"] = np.abs(points).max()
        body["middle"], body["along"], body["across"] = _rectangle(points)
        body["width"] = 2 * min(abs(body["along"]), abs(body["across"]))
        cores[index] = _cores(shape)
    bodies["first_sample"] = bodies["samples"].cumsum() - bodies["samples"]
    bodies["first_corner"] = bodies["corners"].cumsum() - bodies["corners"]
    if all(ring.is_polygon for own in rings for ring in own):
        matcher = None  # Their corners say exactly all that it could tell.
    outlines = Outlines(
        bodies,
        np.concatenate(samples, dtype=SAMPLE),
        np.concatenate(corners, dtype=CORNER),
        cores,
        distances_of(rings, bodies["size"].clip(max=1), target_body, budget),
        np.concatenate(steps, dtype=POINT),
        vectors_of([each["place"] for each in steps], matcher, flips, budget),
        target_body,
        step,
    )
    return outlines, rings


def _rectangle(points: Array) -> tuple[complex, complex, complex]:
    rectangle = shapely.oriented_envelope(shapely.linestrings(points.real, points.imag))
    corners = shapely.get_coordinates(rectangle)[:3] @ (1, 1j)
    first, second, third = corners[0], corners[1], corners[-1]
    return (first + third) / 2, (second - first) / 2, (third - second) / 2


def _cores(shape: Shape) -> Array:
    """Points well inside the shape, spread over it."""
    rough = shape.simplify(tuning.FATAL_DEPTH * shape.area**0.5)
    inner = rough.buffer(-shape.area / shape.length, quad_segs=1)
    points = shapely.get_coordinates([shape.point_on_surface(), inner]) @ (1, 1j)
    chosen = np.linspace(0, len(points) - 1, tuning.CORES, endpoint=False).astype(int)
    return np.asarray(points[chosen])
