"""Ways in which two bodies might meet: arcs of the same shape, and corners that go together."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from shape_assembly_env.arrays import Array, Flags, Floats, Ints

from ..budget import Budget
from . import tuning
from .outlines import Outlines, Ring

PROPOSAL = np.dtype(
    [
        ("first", np.int64),  # The lower of the two bodies, so never the target.
        ("second", np.int64),
        ("motion", complex, 3),  # that takes the first into the second's frame
        ("mismatch", float),  # from 0, for the likeliest, to about 1
        ("reach", float),  # how far off the motion may be, noise apart
    ]
)
# Between two readings of the clock.
_AT_ONCE, _CORNER_PAIRS_AT_ONCE = 4096, 2**17


def propose(
    outlines: Outlines,
    rings: list[list[Ring]],
    used: Ints,
    flips: bool,
    corners: bool,
    budget: Budget,
) -> Array:
    """Distinct proposals, likeliest first, for the sectors not among each body's `used`."""
    found = [np.empty(0, PROPOSAL)]
    for side in (1, -1) if flips else (1,):
        found += _from_arcs(outlines, rings, used, side, budget)
        found += _from_corners(outlines, used, side, budget) if corners else []
    budget.check()
    return distinct(np.concatenate(found), outlines)


def distinct(
    proposals: Array, outlines: Outlines, order: Ints | None = None, fineness: int = 1
) -> Array:
    """The first in `order` of each set of like motions. The order is by mismatch unless given."""
    cells = tuning.SAME_PLACE / fineness * outlines.bodies["size"].clip(max=1)
    order = proposals["mismatch"].argsort(kind="stable") if order is None else order
    first, second, (shift, turn, side) = (
        proposals["first"],
        proposals["second"],
        proposals["motion"].T,
    )
    cell = np.minimum(cells[first], cells[second])
    keys = np.zeros(len(proposals), np.int64)
    angle = np.angle(turn) / tuning.SAME_ANGLE * fineness
    for part in (first, second, side.real, shift.real / cell, shift.imag / cell, angle):
        keys = keys * 1_000_003 + np.rint(part).astype(np.int64)
    return proposals[order[np.sort(np.unique(keys[order], return_index=True)[1])]]


def _is_free(used: Ints, bodies: Ints | int, sectors: Ints) -> Flags:
    return np.asarray(used[bodies] >> sectors & 1 == 0)


def _mirrored(points: Array, side: int) -> Array:
    return points if side > 0 else -points.conj()


def _from_arcs(
    outlines: Outlines, rings: list[list[Ring]], used: Ints, side: int, budget: Budget
) -> Iterator[Array]:
    left = tuning.ARC_BUDGET
    for length in tuning.ARC_LENGTHS:
        if left <= 0:
            return
        arcs, bodies = _bent_arcs(rings, used, length, budget)
        left -= len(arcs)
        if len(arcs) < 2:
            continue
        # A neighbour runs along the same seam the other way, unless it is mirrored.
        asking = _mirrored(arcs[::2, ::-side], side)
        known, sought = _in_own_frame(arcs), _in_own_frame(asking)
        sample = known[:: 1 + len(known) // _AT_ONCE]
        axes = np.linalg.svd(sample - sample.mean(0), full_matrices=False)[2][
            : tuning.ARC_DIMENSIONS
        ].T
        tree = KDTree(known @ axes, balanced_tree=False)
        partners = min(len(arcs), int(np.clip(tuning.ARC_PAIRS // len(arcs), *tuning.ARC_PARTNERS)))
        found = []
        for start in range(0, len(asking), _AT_ONCE // partners):
            budget.check()
            rows = np.arange(start, min(start + _AT_ONCE // partners, len(asking)))
            nearest = tree.query(sought[rows] @ axes, partners, eps=tuning.NEAREST_SLACK)[1].ravel()
            rows = rows.repeat(partners)
            own, other = asking[rows], arcs[nearest]
            own_middle, other_middle = own.mean(1), other.mean(1)
            own, other = own - own_middle[:, None], other - other_middle[:, None]
            turn = np.exp(1j * np.angle((other * own.conj()).sum(1)))
            miss = np.abs(own * turn[:, None] - other).mean(1)
            mismatch = miss / _bend(sought[rows])
            pairs = bodies[::2][rows], bodies[nearest]
            found.append(
                _proposals(
                    outlines,
                    pairs,
                    (own_middle, other_middle),
                    turn,
                    side,
                    mismatch,
                    tuning.FIRST_REACH * min(1.0, length),
                )
            )
        yield distinct(np.concatenate(found), outlines)


def _bent_arcs(
    rings: list[list[Ring]], used: Ints, length: float, budget: Budget
) -> tuple[Array, Ints]:
    """(A, ARC_POINTS) points of the free arcs that are not straight, and the body of each."""
    arcs, bodies = [np.empty((0, tuning.ARC_POINTS), complex)], [np.empty(0, np.int64)]
    step, offsets = (
        min(tuning.ARC_STEP, length / tuning.LEAST_ARC_STEPS),
        np.linspace(0, length, tuning.ARC_POINTS),
    )
    for body, own in enumerate(rings):
        budget.check()
        for ring in own:
            if ring.along[-1] > length and len(ring.points) > tuning.POLYGON_VERTICES + 1:
                along = np.arange(0, ring.along[-1], step)[:, None] + offsets
                free = _is_free(used, body, ring.sector_at(along[:, 2:-2])).all(1)
                points = ring.at(along[free])
                arcs.append(points[_bend(_in_own_frame(points)) > tuning.LEAST_BEND * length])
                bodies.append(np.full(len(arcs[-1]), body))
    return np.concatenate(arcs), np.concatenate(bodies)


def _in_own_frame(arcs: Array) -> Floats:
    """(A, 2 ARC_POINTS) x and y by turns, about the arc's middle and along its general way."""
    centred = arcs - arcs.mean(1, keepdims=True)
    way = centred @ np.linspace(-1, 1, tuning.ARC_POINTS)
    return np.ascontiguousarray(centred * np.exp(-1j * np.angle(way))[:, None]).view(float)


def _bend(described: Floats) -> Floats:
    return np.asarray(np.abs(described[:, 1::2]).mean(1))


def _from_corners(outlines: Outlines, used: Ints, side: int, budget: Budget) -> Iterator[Array]:
    """Corner on corner, with an edge of each along the other's."""
    corners, bodies = outlines.corners, np.arange(len(used)).repeat(outlines.bodies["corners"])
    for own_edge, other_edge in (
        [("ahead", "behind")] if side > 0 else [("ahead",) * 2, ("behind",) * 2]
    ):
        own_free = np.flatnonzero(_is_free(used, bodies, corners[f"{own_edge}_sector"]))
        other_free = np.flatnonzero(_is_free(used, bodies, corners[f"{other_edge}_sector"]))
        if not len(own_free) or not len(other_free):
            continue
        other = corners[other_free]
        wanted = np.clip(tuning.CORNER_PAIRS // len(own_free), *tuning.CORNER_PARTNERS)
        partners = min(len(other), int(wanted))
        for rows in np.array_split(
            own_free, 1 + len(own_free) * len(other) // _CORNER_PAIRS_AT_ONCE
        ):
            budget.check()
            own = corners[rows, None]
            turns = other[other_edge] * _mirrored(own[own_edge], side).conj()
            angles = own["angle"] + other["angle"]
            lengths = own[f"{own_edge}_length"], other[f"{other_edge}_length"]
            # Their angles make a straight line or a full turn, or their edges are as long.
            closing = np.minimum(np.abs(angles - np.pi), np.abs(angles - 2 * np.pi))
            mismatch = _unlikeness(closing / tuning.ANGLE_CHANCE)
            mismatch *= _unlikeness(
                np.abs(lengths[0] - lengths[1]) / (tuning.CORNER_CHANCE * np.maximum(*lengths))
            )
            if outlines.step:
                off = np.abs(_off_step(turns, outlines.step))
                mismatch = np.where(
                    off < tuning.OFF_STEP, mismatch * _unlikeness(off / tuning.OFF_STEP), np.inf
                )
            mismatch[
                (bodies[rows, None] == bodies[other_free])
                | (angles > 2 * np.pi + tuning.ANGLE_CHANCE)
            ] = np.inf
            column = mismatch.argpartition(partners - 1, axis=1)[:, :partners].ravel()
            row = np.arange(len(rows)).repeat(partners)
            pairs = bodies[rows[row]], bodies[other_free[column]]
            points = _mirrored(own["point"][row, 0], side), other["point"][column]
            yield _proposals(
                outlines,
                pairs,
                points,
                turns[row, column],
                side,
                np.sqrt(mismatch[row, column]),
                0.0,
            )


def _unlikeness(miss: Floats) -> Floats:
    return np.asarray(np.clip(miss, 1e-9, 1))


def _off_step(turns: Array, step: float) -> Floats:
    return np.asarray((np.angle(turns) + step / 2) % step - step / 2)


def _proposals(
    outlines: Outlines,
    pairs: tuple[Ints, Ints],
    points: tuple[Array, Array],
    turn: Array,
    side: int,
    mismatch: Floats,
    reach: float,
) -> Array:
    """Motions that take each of the first points, mirrored already, onto the second."""
    possible = (pairs[0] != pairs[1]) & np.isfinite(mismatch)
    if outlines.step:
        off = _off_step(turn, outlines.step)
        turn, possible = turn * np.exp(-1j * off), possible & (np.abs(off) < tuning.OFF_STEP)
    shift, backwards = points[1] - turn * points[0], pairs[0] > pairs[1]
    back_turn = turn.conj() if side > 0 else turn
    proposals = np.empty(len(turn), PROPOSAL)
    proposals["first"], proposals["second"] = np.minimum(*pairs), np.maximum(*pairs)
    proposals["motion"][:, 0] = np.where(backwards, -back_turn * _mirrored(shift, side), shift)
    proposals["motion"][:, 1] = np.where(backwards, back_turn, turn)
    proposals["motion"][:, 2], proposals["mismatch"], proposals["reach"] = side, mismatch, reach
    return proposals[possible]  # type: ignore[no-any-return]
