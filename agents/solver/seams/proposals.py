"""Proposals: ways in which two bodies might meet."""

import numpy as np

from shape_assembly_env.arrays import Array, Flags, Floats, Ints

from . import tuning
from .outlines import Outlines

PROPOSAL = np.dtype(
    [
        ("first", np.int64),  # The lower of the two bodies, so never the target.
        ("second", np.int64),
        ("motion", complex, 3),  # that takes the first into the second's frame
        ("mismatch", float),  # from 0, for the likeliest, to about 1
        ("reach", float),  # how far off the motion may be, noise apart
    ]
)


def distinct(
    proposals: Array, outlines: Outlines, order: Ints | None = None, fineness: int = 1
) -> Array:
    """The first in `order` of each set of like motions. The order is by mismatch unless given."""
    cells = tuning.SAME_PLACE / fineness * outlines.bodies["size"].clip(max=1)
    order = proposals["mismatch"].argsort(kind="stable") if order is None else order
    first, second = proposals["first"], proposals["second"]
    shift, turn, side = proposals["motion"].T
    cell = np.minimum(cells[first], cells[second])
    keys = np.zeros(len(proposals), np.int64)
    angle = np.angle(turn) / tuning.SAME_ANGLE * fineness
    for part in (first, second, side.real, shift.real / cell, shift.imag / cell, angle):
        keys = keys * 1_000_003 + np.rint(part).astype(np.int64)
    return proposals[order[np.sort(np.unique(keys[order], return_index=True)[1])]]


def is_free(used: Ints, bodies: Ints | int, sectors: Ints) -> Flags:
    return np.asarray(used[bodies] >> sectors & 1 == 0)


def mirrored(points: Array, side: int) -> Array:
    return points if side > 0 else -points.conj()


def off_step(turns: Array, step: float) -> Floats:
    return np.asarray((np.angle(turns) + step / 2) % step - step / 2)


def laid_together(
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
        off = off_step(turn, outlines.step)
        turn, possible = turn * np.exp(-1j * off), possible & (np.abs(off) < tuning.OFF_STEP)
    shift, backwards = points[1] - turn * points[0], pairs[0] > pairs[1]
    back_turn = turn.conj() if side > 0 else turn
    proposals = np.empty(len(turn), PROPOSAL)
    proposals["first"], proposals["second"] = np.minimum(*pairs), np.maximum(*pairs)
    proposals["motion"][:, 0] = np.where(backwards, -back_turn * mirrored(shift, side), shift)
    proposals["motion"][:, 1] = np.where(backwards, back_turn, turn)
    proposals["motion"][:, 2], proposals["mismatch"], proposals["reach"] = side, mismatch, reach
    return proposals[possible]  # type: ignore[no-any-return]
