"""How outlines lie against each other: for the features of candidates, and for ICP."""

from typing import NamedTuple

import numpy as np

from ..internal.arrays import Array, Floats, Ints
from ..internal.compiling import kernel, tight_kernel

REACH = 0.3  # Points that are further from an outline are not looked up.
CELLS = 32
FITS = ("contact", "seams", "overlap", "slack", "depth")
OVERLAP = FITS.index("overlap")
MOST_OVERLAP = 0.3
_TOLERANCE = 0.04  # A point that misses the usual gap by this much counts half.
_DEEP = 0.1  # A point that is further inside a fragment overlaps it.
_FACING = 0.8  # The cosine from which normals are opposed, or alike.
_STRIDE = 2  # Only every so many points are looked up.
_LEAST_SEAM = 0.15
_STIFFNESS = 2.5  # Each spring of a join pulls as so many points of contact do.
_DAMPING = 0.05


class Shapes(NamedTuple):
    points: Array  # (N, P) complex, evenly spaced round each outline
    normals: Array  # (N, P) complex, outwards
    lengths: Floats  # (N,) of the outlines
    radii: Floats  # (N,)
    scales: Array  # (N,) complex: cells to a unit along x and y, in a box that includes the reach
    nearest: Array  # (N, CELLS, CELLS) the point nearest to each cell of the box, or -1


class Candidates(NamedTuple):
    pairs: Ints  # (K, 2)
    motions: Floats  # (K, 3, 3) that take the second into the first's frame
    scores: Array  # (K, 1 + MOST_SCORES) the confidence, and the arcsinh of each score


class Prepared(NamedTuple):
    shapes: Shapes
    candidates: Candidates
    frames: Floats  # (N, 3, 3) from each fragment's given coordinates to its own frame
    colours: Array  # (N, P, 3) from 0 to 1, or zeros if there are no faces
    turns: bool  # whether fragments may turn by any angle


Affine = tuple[complex, complex, complex]  # the columns of its matrix


@kernel
def add_fits(
    prepared: Prepared, groups: Ints, poses: Floats, gap: float, ends: Ints, fits: Floats
) -> None:
    """Add to (K, FITS) how two groups would meet, if each candidate moved the second to the first.

    `ends` (K, 2) names the groups. A candidate that names one group twice is passed over.
    """
    shapes, joins = prepared.shapes, prepared.candidates
    members, starts = np.argsort(groups), np.bincount(groups + 1).cumsum()
    for join in range(len(ends)):
        fixed, moving, fit = ends[join, 0], ends[join, 1], fits[join]
        if fixed == moving or fit[OVERLAP] > MOST_OVERLAP:
            continue
        move = compose(load(poses, joins.pairs[join, 0]), load(joins.motions, join))
        move = compose(move, invert(load(poses, joins.pairs[join, 1])))
        for i in range(starts[moving], starts[moving + 1]):
            own, pose = members[i], compose(move, load(poses, members[i]))
            for j in range(starts[fixed], starts[fixed + 1]):
                other, held = members[j], load(poses, members[j])
                is_near = _are_near(shapes, own, other, pose[2] - held[2])
                if is_near and fit[OVERLAP] <= MOST_OVERLAP:
                    _add_pair(shapes, own, other, compose(invert(held), pose), gap, fit)


@kernel
def icp_equations(
    prepared: Prepared, made: Ints, members: Ints, poses: Floats, gap: float
) -> Floats:
    """Point-to-plane normal equations of one group, with their right side as a last column.

    The unknowns are each member's x, y and angle, and then the change of the gap that all share.
    The joins that were `made` act as springs, or fragments would slide along straight seams.
    """
    shapes, joins, size = prepared.shapes, prepared.candidates, 3 * len(members) + 1
    equations = _DAMPING * np.eye(size, size + 1)
    for a, own in enumerate(members):
        for b, other in enumerate(members):
            pose, held = load(poses, own), load(poses, other)
            if a == b or not _are_near(shapes, own, other, pose[2] - held[2]):
                continue
            motion = compose(invert(held), pose)
            for point in range(0, shapes.points.shape[1], _STRIDE):
                distance, facing, normal = _look_up(shapes, own, point, other, motion)
                if facing > _FACING:
                    arm, miss = turn(pose, shapes.points[own, point]), gap - distance
                    arms, way = (arm, arm + pose[2] - held[2]), turn(held, normal)
                    _add_residual(
                        equations, (a, b), arms, way, miss, 1.0, _closeness(miss / 2) ** 2
                    )
    for join in made:
        other, own = joins.pairs[join, 0], joins.pairs[join, 1]
        pose, held = load(poses, own), load(poses, other)
        wanted = compose(held, load(joins.motions, join))
        slots = np.searchsorted(members, own), np.searchsorted(members, other)
        for point in shapes.points[own, :: 8 * _STRIDE]:
            arm = turn(pose, point)
            off = apply(wanted, point) - arm - pose[2]
            arms = arm, arm + pose[2] - held[2]
            for way in (1 + 0j, 1j):
                _add_residual(equations, slots, arms, way, dot(off, way), 0.0, _STIFFNESS)
    return equations


@tight_kernel
def _add_residual(
    equations: Floats,
    slots: tuple[int, int],
    arms: tuple[complex, complex],
    way: complex,
    miss: float,
    gaps: float,
    weight: float,
) -> None:
    """Ask a point, at these arms from two members, to move by `miss` against the second."""
    a, b, last = 3 * slots[0], 3 * slots[1], len(equations)
    places = (a, a + 1, a + 2, b, b + 1, b + 2, last - 1, last)
    spin, counter = dot(1j * arms[0], way), dot(1j * arms[1], way)
    terms = (way.real, way.imag, spin, -way.real, -way.imag, -counter, -gaps, miss)
    for i in range(7):
        for j in range(8):
            equations[places[i], places[j]] += weight * terms[i] * terms[j]


@tight_kernel
def _add_pair(
    shapes: Shapes, own: int, other: int, motion: Affine, gap: float, fit: Floats
) -> None:
    if shapes.lengths[own] > shapes.lengths[other]:  # The smaller may lie wholly within the other.
        own, other, motion = other, own, invert(motion)
    count, overlapping = shapes.points.shape[1] // _STRIDE, 0
    contact, length = 0.0, shapes.lengths[own] / count
    for point in range(count):
        distance, facing, _ = _look_up(shapes, own, _STRIDE * point, other, motion)
        if distance >= REACH:
            continue
        overlapping += distance < -_DEEP or (distance < _DEEP and facing < -_FACING)
        fit[4] += length * max(0.0, -distance)
        if facing > _FACING:
            closeness = _closeness(distance - gap)
            contact += length * closeness
            fit[3] += length * (1 - closeness)
    fit[0], fit[2] = fit[0] + contact, max(fit[2], overlapping / count)
    fit[1] += contact > _LEAST_SEAM


@tight_kernel
def _look_up(
    shapes: Shapes, own: int, point: int, other: int, motion: Affine
) -> tuple[float, float, complex]:
    """How far a moved point is outside the other, how squarely it faces it, and that normal."""
    place, scale = apply(motion, shapes.points[own, point]), shapes.scales[other]
    x, y = place.real * scale.real + CELLS / 2, place.imag * scale.imag + CELLS / 2
    nearest = shapes.nearest[other, int(x), int(y)] if 0 <= x < CELLS and 0 <= y < CELLS else -1
    if nearest < 0:
        return REACH, 0.0, 0j
    normal = shapes.normals[other, nearest]
    facing = -dot(turn(motion, shapes.normals[own, point]), normal)
    return dot(place - shapes.points[other, nearest], normal), facing, normal


@tight_kernel
def _closeness(miss: float) -> float:
    return 1 / (1 + (miss / _TOLERANCE) ** 2)


@tight_kernel
def _are_near(shapes: Shapes, own: int, other: int, apart: complex) -> bool:
    return bool(dot(apart, apart) < (shapes.radii[own] + shapes.radii[other]) ** 2)


@tight_kernel
def dot(first: complex, second: complex) -> float:
    return first.real * second.real + first.imag * second.imag


@tight_kernel
def load(matrices: Floats, index: int) -> Affine:
    x, y = matrices[index, 0], matrices[index, 1]
    return complex(x[0], y[0]), complex(x[1], y[1]), complex(x[2], y[2])


@tight_kernel
def turn(motion: Affine, vector: complex) -> complex:
    return motion[0] * vector.real + motion[1] * vector.imag


@tight_kernel
def apply(motion: Affine, point: complex) -> complex:
    return turn(motion, point) + motion[2]


@tight_kernel
def compose(left: Affine, right: Affine) -> Affine:
    return turn(left, right[0]), turn(left, right[1]), apply(left, right[2])


@tight_kernel
def invert(motion: Affine) -> Affine:
    across, up = complex(motion[0].real, motion[1].real), complex(motion[0].imag, motion[1].imag)
    return across, up, -turn((across, up, 0j), motion[2])
