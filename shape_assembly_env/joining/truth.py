"""The solution's part: rewards along the way, and a teacher. No observation depends on it."""

from typing import NamedTuple

import numpy as np
import shapely

from ..internal.arrays import Array, Floats, Ints
from ..internal.compiling import kernel
from ..puzzle import Assembly, Pose
from ..scores.arrangement import arrangement_of
from ..scores.gaps import closings_of, gaps_of
from ..scores.pairs import RIGHT_PAIR_IOU
from .fitting import Prepared, Shapes, apply, compose, dot, invert, load, turn
from .prepared import matrices_of
from .rules import Position, joined

_LEAST_TRUE_IOU = 0.3  # ICP may yet mend a join that is this near to the truth.
_TRIED = 12  # The teacher tries so many of the truest candidates.


class Truth(NamedTuple):
    pairs: Ints  # (2 S, 2) the true neighbours, each pair one way round and then the other
    motions: Floats  # (2 S, 3, 3) that take the second into the first's frame
    closings: Array  # (2 S, 2) complex moves of the second, any part of which is right too
    areas: Floats  # (N,)
    ious: Floats  # (K,) of each candidate with the truth, or 0 if its pair is no true one


def truth_of(prepared: Prepared, solution: Assembly) -> Truth:
    arrangement, candidates = arrangement_of(solution), prepared.candidates
    gaps = gaps_of(arrangement)
    ways = [way for pair in sorted(gaps.pairs) for way in (pair, pair[::-1])]
    pairs = arrangement.kinds[np.array(ways, int).reshape(-1, 2)]
    poses = matrices_of([pose or Pose(0, 0) for pose in solution.poses])
    backs = prepared.frames @ np.linalg.inv(poses)
    moves = np.reshape([closings_of(arrangement, gaps, *way) for way in ways], (-1, 2))
    closings = (1, 1j) @ (backs[pairs[:, 0], :2, :2] @ np.stack([moves.real, moves.imag], 1))
    areas = shapely.area(solution.puzzle.fragments) * prepared.frames[0, 0, 0] ** 2
    motions = backs[pairs[:, 0]] @ np.linalg.inv(backs)[pairs[:, 1]]
    truth = Truth(pairs, motions, closings, areas, np.zeros(len(candidates.pairs)))
    joins, rows = np.nonzero((candidates.pairs[:, None] == pairs).all(2))
    held = np.tile(np.eye(3), (len(rows), 1, 1))
    truth.ious[joins] = _ious(truth, prepared.shapes, rows.copy(), held, candidates.motions[joins])
    return truth


def lying_ious(truth: Truth, position: Position) -> Floats:
    """(S,) how near each true pair lies to the truth, or 0 if it is in two groups."""
    first, second = position.groups[truth.pairs[::2].T]
    rows, ious = 2 * np.flatnonzero(first == second), np.zeros(len(first))
    poses = position.poses[truth.pairs[rows].T]
    ious[first == second] = _ious(truth, position.prepared.shapes, rows, *poses)
    return ious


def right_share(truth: Truth, position: Position) -> float:
    """A quick estimate of `assembled`, which knows nothing of twins or of overlap."""
    are_right = lying_ious(truth, position) > RIGHT_PAIR_IOU
    return np.count_nonzero(are_right) / max(1, len(are_right))


def true_action(truth: Truth, position: Position, first_removal: int) -> int | None:
    """Undo a wrong join, or else make the true one that gains most. None if there is neither."""
    made, pairs = np.array(position.made, int), position.prepared.candidates.pairs
    are_wrong = truth.ious[made] <= _LEAST_TRUE_IOU
    if suspects := pairs[made[are_wrong]].ravel().tolist():
        right = pairs[made[~are_wrong]].ravel().tolist()
        return first_removal + int(min(suspects, key=right.count))
    ious = truth.ious * position.may_join
    best = [join for join in np.argsort(-ious)[:_TRIED].tolist() if ious[join] > _LEAST_TRUE_IOU]
    return max(best, key=lambda join: right_share(truth, joined(position, join)), default=None)


@kernel
def _ious(truth: Truth, shapes: Shapes, rows: Ints, firsts: Floats, seconds: Floats) -> Floats:
    """Of these true pairs in these poses. As in `score`, either fragment may be the held one.

    To first order, a fragment that moves loses just the area that its outline sweeps.
    """
    ious = np.zeros(len(rows))
    for i in range(len(rows)):
        motion = compose(invert(load(firsts, i)), load(seconds, i))
        for row, found in ((rows[i], motion), (rows[i] ^ 1, invert(motion))):
            true, moved = load(truth.motions, row), truth.pairs[row, 1]
            error = found[0] - true[0], found[1] - true[1], found[2] - true[2]
            for closing in truth.closings[row]:
                share = min(1.0, max(0.0, dot(error[2], closing) / (dot(closing, closing) + 1e-12)))
                swept = 0.0
                for k, point in enumerate(shapes.points[moved]):
                    offset = apply(error, point) - share * closing
                    swept += abs(dot(offset, turn(true, shapes.normals[moved, k])))
                swept *= shapes.lengths[moved] / shapes.points.shape[1] / 2
                ious[i] = max(ious[i], (truth.areas[moved] - swept) / (truth.areas[moved] + swept))
    return ious
