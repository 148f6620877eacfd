"""Real dies have fatter knobs, deeper sockets, blunter corners and wavier sides than our cuts."""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.random import Generator

from shape_assembly_env.arrays import Floats
from shape_assembly_env.geometry import polygons_of, ring_of

from ..strips import evenly_spaced, smoothed


class Die(NamedTuple):
    """What one puzzle's pieces have in common. Each does nothing unless it is above 0."""

    knobs: float  # The radius of those that a rectangle is given, as a share of its side.
    rounding: float
    bending: float
    swelling: float


def random_die(rng: Generator) -> Die:
    knobs = rng.uniform(0.1, 0.19) * (rng.random() < 0.93)
    return Die(knobs, rng.uniform(-0.03, 0.03), rng.uniform(-0.02, 0.04), rng.uniform(-0.4, 0.5))


def reshaped(rng: Generator, shape: shapely.Polygon, unit: float, die: Die) -> Floats:
    """(V, 2) round (0, 0). `unit` is a typical fragment's size."""
    middle = shape.centroid.coords[0]
    if die.knobs and shape.area > 0.999 * shape.minimum_rotated_rectangle.area:
        ring = unit * _jigsaw_piece(rng, die.knobs)
    else:
        if die.rounding > 0:
            shape = polygons_of(shape.buffer(die.rounding * unit, quad_segs=2))[0]
        ring = ring_of(shapely.segmentize(shape, unit / 15)) - middle
    if die.bending > 0:
        waves = np.sin(ring @ rng.normal(0, 3.5 / unit, (2, 3)) + rng.uniform(0, 7, 3))
        ring = ring + waves @ rng.normal(0, die.bending * unit, (3, 2))
    radii = np.hypot(*ring.T)[:, None]
    return np.asarray(ring * (radii / radii.mean()) ** max(0, die.swelling))


def _jigsaw_piece(rng: Generator, radius: float) -> Floats:
    """A unit square with knobs and sockets, whose necks may be narrow."""
    sides = []
    for quarter, way in enumerate(rng.choice([-1, 1, 0], 4, p=(0.48, 0.42, 0.1))):
        neck, height = rng.uniform(0.35, 0.85), radius * rng.uniform(0.65, 1.05)
        angles = np.linspace(np.arcsin(neck), 2 * np.pi - np.arcsin(neck), 16)
        head = -radius * np.sin(angles) + 1j * height * (1 - np.cos(angles))
        middle, shoulder = rng.normal(0, 0.035), rng.uniform(-0.07, 0.03)
        knob = np.array([head[0].real, *(head + 1j * rng.uniform(0, 0.06)), head[-1].real])
        path = np.array([-0.5, *(knob + middle + 1j * shoulder), 0.5]).view(float).reshape(-1, 2)
        # There and back, which keeps the corners sharp.
        path = smoothed(evenly_spaced(np.vstack([path, path[-2:0:-1]]), 0.025), 1.2)
        side = path[: len(path) // 2] @ (1, -1j * way) - 0.5j
        sides.append(side * 1j**quarter)
    return np.asarray(np.concatenate(sides).view(float).reshape(-1, 2))
