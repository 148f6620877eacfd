"""Data augmentation: cuts and wear that the environment lacks.

Rings are finely sampled complex points, in sizes of a typical fragment.
"""

from collections.abc import Callable

import numpy as np
import shapely
from scipy.spatial import KDTree

from shape_assembly_env import Assembly, Puzzle
from shape_assembly_env.geometry import polygons_of, ring_of
from shape_assembly_env.internal.arrays import Array, Floats

from ..finder.photos.textures import log_uniform
from .points import resampled

# Shares of the puzzles:
_BENT = 0.5
_DAMAGED = 0.75  # of those that are not worn already
_KNOBBED = 0.3  # of those that `augmented` changes. They are bent half as often.
_TRACED = 0.1
_WORN_AREA = 0.93  # Fragments are worn if they cover less than this share of their target.
_FINE_STEP = 1 / 80
_DETAIL = 1e-3
Change = Callable[[Array], Array]


def augmented(solution: Assembly, rng: np.random.Generator) -> Assembly:
    """With its fragments warped and worn, and no target. A worn one is left as it is."""
    puzzle, poses = solution.puzzle, list(filter(None, solution.poses))
    if has_wear(solution) or puzzle.faces or len(poses) < len(puzzle.fragments):
        return solution
    unit = np.sqrt(shapely.area(puzzle.fragments)).mean()
    rings = [ring_of(polygons_of(shape)[0]) @ (1, 1j) / unit for shape in solution.placed if shape]
    if is_knobbed := rng.random() < _KNOBBED:
        rings = _knobbed([resampled(ring, _FINE_STEP) for ring in rings], rng)
    rings = augmented_rings(rings, len(rings), False, rng, _BENT / (1 + is_knobbed))
    fragments = []
    for ring, pose in zip(rings, poses, strict=True):
        crossed = shapely.Polygon(unit * np.column_stack([ring.real, ring.imag]))
        parts = polygons_of(shapely.make_valid(crossed.simplify(_DETAIL * unit)))
        fragments.append(pose.inverse().apply(max(parts, key=lambda part: part.area)))
    return Assembly(Puzzle(None, fragments, puzzle.rotations, puzzle.flips), poses)


def has_wear(solution: Assembly) -> bool:
    fragments, target = solution.puzzle.fragments, solution.puzzle.target
    return target is not None and shapely.area(fragments).sum() < _WORN_AREA * target.area


def augmented_rings(
    rings: list[Array], fragments: int, is_worn: bool, rng: np.random.Generator, bent: float = _BENT
) -> list[Array]:
    """The rings after the first `fragments` are the target's, which does not wear."""
    shares = (bent / 2, 0, _TRACED) if is_worn else (bent, _DAMAGED, _TRACED)
    is_bent, is_damaged, is_traced = rng.random(3) < shares
    if is_bent or is_damaged:
        rings = [resampled(ring, _FINE_STEP) for ring in rings]
    if is_bent:
        rings = _bent(rings, rng)
    if is_damaged:
        rings[:fragments] = map(_random_damage(rng), rings[:fragments])
    return list(map(_random_tracing(rng), rings)) if is_traced else rings


def _bent(rings: list[Array], rng: np.random.Generator) -> list[Array]:
    """All rings under one warp, which makes waves, tears or coastlines of their seams.

    It is a chain of shears, each of which keeps areas and can be undone, so no outlines cross.
    """
    places = np.concatenate(rings).astype(np.complex64)
    longest = log_uniform(rng, 0.6, 3.0)
    shortest = log_uniform(rng, 0.1, longest)
    slope, smoothness = log_uniform(rng, 0.12, 0.8), rng.uniform(0, 0.6)
    for wave in np.geomspace(longest, shortest, 14):
        way, number = complex(np.exp(2j * np.pi * rng.random())), 2 * np.pi / float(wave)
        height = float(slope * (wave / longest) ** smoothness / number)
        across = (places * way.conjugate()).imag
        places += way * height * np.sin(number * across + 2 * np.pi * rng.random())
    return _as_rings(places.astype(complex), rings)


def _knobbed(rings: list[Array], rng: np.random.Generator) -> list[Array]:
    """All rings under one warp, which gives their seams knobs, as a random-cut jigsaw has.

    Two eddies that turn against each other push a knob through between them. They keep areas.
    """
    places = np.concatenate(rings)
    owners = np.arange(len(rings)).repeat([len(ring) for ring in rings])
    tree = KDTree(np.column_stack([places.real, places.imag]) + np.abs(places).max() + 1)
    radius, twist, spacing = rng.uniform(0.1, 0.19), rng.uniform(1.3, 2.5), rng.uniform(2.6, 4.5)
    tangents = np.exp(1j * np.angle(np.roll(places, -1) - places))
    middles, is_taken = places.copy(), np.zeros(len(places), bool)
    for point in rng.permutation(np.arange(0, len(places), 8)):
        if is_taken[point] or np.ptp(owners[tree.query(tree.data[point], 4)[1]]) == 0:
            continue  # Too near to another knob, or on the rim.
        is_taken[tree.query_ball_point(tree.data[point], spacing * radius)] = True
        own, way = radius * rng.uniform(0.8, 1.2), rng.choice([-1, 1])
        near = tree.query_ball_point(tree.data[point], 5 * own)
        moved = places[near]
        for side in (-1, 1) * 3:
            centre = middles[point] + own * tangents[point] * (0.8 * side - 0.5j * way)
            angles = side * way * twist / 3 * np.exp(-(np.abs((moved - centre) / own) ** 2) / 1.5)
            moved = centre + (moved - centre) * np.exp(1j * angles)
        places[near] = moved
    return _as_rings(places, rings)


def _as_rings(places: Array, rings: list[Array]) -> list[Array]:
    """The warped points of these rings, evenly spaced again."""
    parts = np.split(places, np.cumsum([len(ring) for ring in rings])[:-1])
    return [resampled(ring, _FINE_STEP) for ring in parts]


def _random_damage(rng: np.random.Generator) -> Change:
    """One way of wearing and measuring, for all the fragments of a puzzle."""
    blur = sometimes(rng, 0.35, 0.005, 0.06)
    fatness = sometimes(rng, 0.4, 0.003, 0.035) * rng.choice([-1, -1, 1])
    jitter, jitter_length = sometimes(rng, 0.5, 0.001, 0.015), log_uniform(rng, 0.01, 0.4)
    bite, bite_length = sometimes(rng, 0.7, 0.025, 0.1), log_uniform(rng, 0.02, 0.12)
    bites_each = log_uniform(rng, 0.15, 1.2) / bite_length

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
        scale = min(1.0, len(ring) * _FINE_STEP / 2)
        return np.asarray(ring - 1j * scale * outwards * np.exp(1j * np.angle(chords)))

    return damaged


def _random_tracing(rng: np.random.Generator) -> Change:
    """Marching squares over coarse pixels, and then Douglas and Peucker's simplification."""
    pixel, stair = log_uniform(rng, 1 / 70, 1 / 16), rng.choice([0.1, 0.3, 0.7, 1.0])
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


def viewed(ring: Array, strength: float, rng: np.random.Generator) -> Array:
    """With a slight scale and stretch, as a tilted camera gives."""
    scale, *stretch = rng.normal(0, strength, 3)
    return np.asarray((1 + scale) * ring + complex(*stretch) / 2 * ring.conj())


def _crossings(ring: Array) -> Floats:
    """(K, 2) the middles of the sides of the unit cells that the ring passes through."""
    cells = np.floor(np.column_stack([ring.real, ring.imag]))
    following = np.roll(cells, -1, axis=0)
    return np.asarray(((cells + following + 1) / 2)[(cells != following).any(1)])


def _bites(count: int, density: float, length: float, rng: np.random.Generator) -> Floats:
    """The depth at each of a ring's points, of up to about 1."""
    along, perimeter = np.arange(count) * _FINE_STEP, count * _FINE_STEP
    shape = (rng.poisson(density * perimeter), 1)
    apart = (along - rng.uniform(0, perimeter, shape)) % perimeter - perimeter / 2
    profiles = 1 - np.abs(apart / (length * rng.uniform(0.5, 2, shape))) ** rng.uniform(1, 3, shape)
    return np.asarray((profiles * rng.uniform(0.2, 1, shape)).max(0, initial=0))


def _blurred(values: Array, length: float) -> Array:
    frequencies = 2 * np.pi * np.fft.fftfreq(len(values), _FINE_STEP)
    length = min(length, len(values) * _FINE_STEP / 25)
    return np.asarray(np.fft.ifft(np.fft.fft(values) * np.exp(-((frequencies * length) ** 2) / 2)))


def sometimes(rng: np.random.Generator, probability: float, least: float, most: float) -> float:
    return log_uniform(rng, least, most) * (rng.random() < probability)
