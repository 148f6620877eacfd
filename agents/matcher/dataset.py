"""A solved puzzle as points with their true mates, varied in ways that the environment lacks.

Rings are finely sampled complex points, in sizes of a typical fragment.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from shape_assembly_env import Assembly, Puzzle
from shape_assembly_env.geometry import polygons_of, ring_of
from shape_assembly_env.internal.arrays import Array, Floats, Ints

from ..finder.photos.textures import log_uniform
from .points import STEP, Points, resampled

# Shares of the puzzles:
_BENT = 0.5
_DAMAGED = 0.75  # of those that are not worn already
_TRACED = 0.1
_WITH_TARGET = 0.2
_INCOMPLETE = 0.3  # These also stand for strangers, which have no mates either.
_WORN_AREA = 0.93  # Fragments are worn if they cover less than this share of their target.
# A mate is the nearest point that faces a point, across a gap of up to this width.
_WIDEST_GAP = 0.25
_NEAREST_TRIED = 14
_FINE_STEP = 1 / 80
_DETAIL = 1e-3
Change = Callable[[Array], Array]


class Sample(NamedTuple):
    points: Points
    asked: Ints  # (Q,) some of the points
    mates: Ints  # (Q,) of those, or -1


def sample_of(solution: Assembly, questions: int, rng: np.random.Generator) -> Sample:
    shapes = [part for shape in solution.placed if shape for part in polygons_of(shape)]
    unit = np.sqrt(shapely.area(shapes)).mean() * np.exp(rng.normal(0, 0.15))
    if rng.random() < _INCOMPLETE:
        kept = max(2, round(len(shapes) * rng.uniform(0.6, 1)))
        shapes = [shapes[index] for index in rng.permutation(len(shapes))[:kept]]
    outlines = [ring_of(shape) for shape in shapes]
    if solution.puzzle.target is not None and rng.random() < _WITH_TARGET:
        outlines += [ring_of(part, True) for part in polygons_of(solution.puzzle.target)]
    rings = [outline @ (1, 1j) / unit for outline in outlines]
    rings = _varied(rings, len(shapes), _is_worn(solution), rng)
    rings = [resampled(ring, STEP, rng.random()) for ring in rings]
    in_place, tilt = Points(rings), _sometimes(rng, 0.2, 0.003, 0.02)
    asked = rng.permutation(len(in_place))[:questions]
    viewed = Points([_viewed(ring, tilt, rng) for ring in rings])
    return Sample(viewed, asked, _mates(in_place, asked))


def varied(solution: Assembly, rng: np.random.Generator) -> Assembly:
    """With its fragments varied as a sample's are, and no target. A worn one is left as it is."""
    puzzle, poses = solution.puzzle, list(filter(None, solution.poses))
    if _is_worn(solution) or puzzle.faces or len(poses) < len(puzzle.fragments):
        return solution
    unit = np.sqrt(shapely.area(puzzle.fragments)).mean()
    rings = [ring_of(polygons_of(shape)[0]) @ (1, 1j) / unit for shape in solution.placed if shape]
    fragments = []
    for ring, pose in zip(_varied(rings, len(rings), False, rng), poses, strict=True):
        crossed = shapely.Polygon(unit * np.column_stack([ring.real, ring.imag]))
        parts = polygons_of(shapely.make_valid(crossed.simplify(_DETAIL * unit)))
        fragments.append(pose.inverse().apply(max(parts, key=lambda part: part.area)))
    return Assembly(Puzzle(None, fragments, puzzle.rotations, puzzle.flips), poses)


def _is_worn(solution: Assembly) -> bool:
    fragments, target = solution.puzzle.fragments, solution.puzzle.target
    return target is not None and shapely.area(fragments).sum() < _WORN_AREA * target.area


def _varied(
    rings: list[Array], fragments: int, is_worn: bool, rng: np.random.Generator
) -> list[Array]:
    """The rings after the first `fragments` are the target's, which does not wear."""
    shares = (_BENT / 2, 0, _TRACED) if is_worn else (_BENT, _DAMAGED, _TRACED)
    is_bent, is_damaged, is_traced = rng.random(3) < shares
    if is_bent or is_damaged:
        rings = [resampled(ring, _FINE_STEP) for ring in rings]
    if is_bent:
        rings = _bent(rings, rng)
    if is_damaged:
        rings[:fragments] = map(_random_damage(rng), rings[:fragments])
    return list(map(_random_tracing(rng), rings)) if is_traced else rings


def _mates(points: Points, asked: Ints) -> Ints:
    places, tangents = points.places, points.tangents()
    # Clear of 0, where the tree recurses for ever if denormal numbers are flushed, as in training.
    flat = np.column_stack([places.real, places.imag]) + 1 + np.abs(places).max()
    near = np.asarray(KDTree(flat).query(flat[asked], _NEAREST_TRIED)[1])
    offsets = (places[near] - places[asked, None]) * tangents[asked, None].conj()
    faces = (tangents[near] * tangents[asked, None].conj()).real < -0.3
    faces &= points.ring[near] != points.ring[asked, None]
    # Beside a junction, the nearest point may lie diagonally across it.
    faces &= (np.abs(offsets) < _WIDEST_GAP) & (np.abs(offsets.real) < STEP + np.abs(offsets.imag))
    return np.where(faces.any(1), near[np.arange(len(asked)), faces.argmax(1)], -1)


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
    parts = np.split(places.astype(complex), np.cumsum([len(ring) for ring in rings])[:-1])
    return [resampled(ring, _FINE_STEP) for ring in parts]


def _random_damage(rng: np.random.Generator) -> Change:
    """One way of wearing and measuring, for all the fragments of a puzzle."""
    blur = _sometimes(rng, 0.35, 0.005, 0.06)
    fatness = _sometimes(rng, 0.4, 0.003, 0.035) * rng.choice([-1, -1, 1])
    jitter, jitter_length = _sometimes(rng, 0.5, 0.001, 0.015), log_uniform(rng, 0.01, 0.4)
    bite, bite_length = _sometimes(rng, 0.7, 0.025, 0.1), log_uniform(rng, 0.02, 0.12)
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


def _viewed(ring: Array, strength: float, rng: np.random.Generator) -> Array:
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


def _sometimes(rng: np.random.Generator, chance: float, least: float, most: float) -> float:
    return log_uniform(rng, least, most) * (rng.random() < chance)
