"""What the world does to outlines and the environment does not. The matcher knows only what it saw.

Rings are finely sampled complex points, in sizes of a typical fragment.
"""

from collections.abc import Callable

import numpy as np
import shapely

from shape_assembly_env.arrays import Array, Floats
from shape_assembly_env.geometry import polygons_of, ring_of

from .points import resampled

FINE_STEP = 1 / 80
Change = Callable[[Array], Array]


def bent(rings: list[Array], rng: np.random.Generator) -> list[Array]:
    """All rings under one warp, which makes waves, tears or coastlines of their seams.

    It is a chain of shears, each of which keeps areas and can be undone, so no outlines cross.
    """
    places = np.concatenate(rings).astype(np.complex64)
    longest = _log_uniform(rng, 0.6, 3.0)
    shortest = _log_uniform(rng, 0.1, longest)
    slope, smoothness = _log_uniform(rng, 0.12, 0.8), rng.uniform(0, 0.6)
    for wave in np.geomspace(longest, shortest, 14):
        way, number = complex(np.exp(2j * np.pi * rng.random())), 2 * np.pi / float(wave)
        height = float(slope * (wave / longest) ** smoothness / number)
        across = (places * way.conjugate()).imag
        places += way * height * np.sin(number * across + 2 * np.pi * rng.random())
    parts = np.split(places.astype(complex), np.cumsum([len(ring) for ring in rings])[:-1])
    return [resampled(ring, FINE_STEP) for ring in parts]


def random_damage(rng: np.random.Generator) -> Change:
    """One way of wearing and measuring, for all the fragments of a puzzle."""
    blur = _sometimes(rng, 0.35, 0.005, 0.06)
    fatness = _sometimes(rng, 0.4, 0.002, 0.025) * rng.choice([-1, -1, 1])
    jitter, jitter_length = _sometimes(rng, 0.5, 0.001, 0.015), _log_uniform(rng, 0.01, 0.4)
    bite, bite_length = _sometimes(rng, 0.55, 0.02, 0.09), _log_uniform(rng, 0.015, 0.12)
    bites_each = _log_uniform(rng, 0.05, 0.9) / bite_length

    def damaged(ring: Array) -> Array:
        ring = _blurred(ring, blur) if blur else ring
        outwards = np.full(len(ring), fatness * rng.uniform(0.6, 1.4))
        if jitter:
            drift = _blurred(rng.normal(size=len(ring)), jitter_length).real
            outwards += jitter * drift / (np.sqrt(np.mean(drift**2)) + 1e-9)
        if bite:
            outwards -= bite * _bites(len(ring), bites_each, bite_length, rng)
        chords = np.roll(ring, -3) - np.roll(ring, 3)
        # A small fragment cannot lose as much as a large one.
        scale = min(1.0, len(ring) * FINE_STEP / 2)
        return np.asarray(ring - 1j * scale * outwards * np.exp(1j * np.angle(chords)))

    return damaged


def random_tracing(rng: np.random.Generator) -> Change:
    """Marching squares over coarse pixels, and then Douglas and Peucker's simplification."""
    pixel, stair = _log_uniform(rng, 1 / 70, 1 / 16), rng.choice([0.1, 0.3, 0.7, 1.0])
    is_upright = rng.random() < 0.7

    def traced(ring: Array) -> Array:
        frame = pixel * (1 if is_upright else np.exp(2j * np.pi * rng.random()))
        shift = complex(*rng.random(2))
        stairs = _crossings(resampled(ring / frame + shift, 0.25))
        if len(stairs) < 8:
            return ring
        parts = polygons_of(shapely.Polygon(stairs).buffer(0))
        if not parts:
            return ring
        outline = polygons_of(max(parts, key=lambda part: part.area).simplify(stair))[0]
        is_hole = (ring.conj() * np.roll(ring, -1)).imag.sum() < 0
        return np.asarray((ring_of(outline, is_hole) @ (1, 1j) - shift) * frame)

    return traced


def random_view(rng: np.random.Generator) -> Change:
    """A slight scale and stretch for each fragment, as a tilted camera gives."""
    strength = _sometimes(rng, 0.2, 0.003, 0.02)

    def viewed(ring: Array) -> Array:
        scale, *stretch = rng.normal(0, strength, 3)
        return np.asarray((1 + scale) * ring + complex(*stretch) / 2 * ring.conj())

    return viewed


def _crossings(ring: Array) -> Floats:
    """(K, 2) the middles of the sides of the unit cells that the ring passes through."""
    cells = np.floor(np.column_stack([ring.real, ring.imag]))
    following = np.roll(cells, -1, axis=0)
    return np.asarray(((cells + following + 1) / 2)[(cells != following).any(1)])


def _bites(count: int, density: float, length: float, rng: np.random.Generator) -> Floats:
    """The depth at each of a ring's points, of up to about 1."""
    along, perimeter = np.arange(count) * FINE_STEP, count * FINE_STEP
    shape = (rng.poisson(density * perimeter), 1)
    apart = (along - rng.uniform(0, perimeter, shape)) % perimeter - perimeter / 2
    profiles = 1 - np.abs(apart / (length * rng.uniform(0.5, 2, shape))) ** rng.uniform(1, 3, shape)
    return np.asarray((profiles * rng.uniform(0.2, 1, shape)).max(0, initial=0))


def _blurred(values: Array, length: float) -> Array:
    frequencies = 2 * np.pi * np.fft.fftfreq(len(values), FINE_STEP)
    length = min(length, len(values) * FINE_STEP / 25)
    return np.asarray(np.fft.ifft(np.fft.fft(values) * np.exp(-((frequencies * length) ** 2) / 2)))


def _sometimes(rng: np.random.Generator, chance: float, least: float, most: float) -> float:
    return _log_uniform(rng, least, most) * (rng.random() < chance)


def _log_uniform(rng: np.random.Generator, least: float, most: float) -> float:
    return float(least * (most / least) ** rng.random())
