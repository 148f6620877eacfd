"""What the actions do. The rules know nothing of Gymnasium, nor of the solution."""

from dataclasses import dataclass, replace

import numpy as np

from ..drawing.layout import shelved
from ..internal.arrays import Flags, Floats, Ints
from ..puzzle import Pose
from .fitting import FITS, MOST_OVERLAP, OVERLAP, Prepared, add_fits, icp_equations

_ICP_STEPS = 2
_GAPS = np.linspace(0, 0.2, 11)
_RIGID = 1e12  # The stiffness that keeps a fragment from turning.
_SPACING = 1.5  # Groups lie too far apart to be neighbours.
_ASPECT = 1.5


@dataclass(frozen=True, eq=False)
class Position:
    """An action gives a new one, and never changes the old one's arrays."""

    prepared: Prepared
    gap: float  # the usual width of a seam
    groups: Ints  # (N,) the lowest fragment of each one's group
    poses: Floats  # (N, 3, 3) from each fragment's frame to its group's
    fits: Floats  # (K, FITS) zeros for a candidate within one group
    made: tuple[int, ...] = ()  # the candidates that hold the groups together

    @property
    def may_join(self) -> Flags:
        first, second = self.groups[self.prepared.candidates.pairs.T]
        return np.asarray((first != second) & (self.fits[:, OVERLAP] <= MOST_OVERLAP))


def start(prepared: Prepared) -> Position:
    """The gap is that at which the likeliest candidates have most contact."""
    count, pairs = len(prepared.frames), prepared.candidates.pairs
    groups, poses = np.arange(count), np.tile(np.eye(3), (count, 1, 1))

    def fits_at(gap: float, ends: Ints) -> Floats:
        add_fits(prepared, groups, poses, gap, ends, fits := np.zeros((len(ends), len(FITS))))
        return fits

    gap = max(_GAPS, key=lambda gap: fits_at(gap, pairs[:count])[:, 0].sum())
    return Position(prepared, gap, groups, poses, fits_at(gap, pairs))


def joined(position: Position, join: int) -> Position:
    """The second's whole group moves to the first's, and ICP shares out the misfit among both."""
    prepared, candidates = position.prepared, position.prepared.candidates
    (first, second), groups, poses = candidates.pairs[join], position.groups, position.poses.copy()
    moved, move = groups == groups[second], poses[first] @ candidates.motions[join]
    poses[moved] = move @ np.linalg.inv(poses[second]) @ poses[moved]
    both, made, gap = moved | (groups == groups[first]), (*position.made, join), position.gap
    members, springs = np.flatnonzero(both), np.array(made)[both[candidates.pairs[made, 0]]]
    for _ in range(_ICP_STEPS):
        equations = icp_equations(prepared, springs, members, poses, gap)
        if not prepared.turns:
            equations[2:-1:3, 2:-1:3] += _RIGID * np.eye(len(members))
        steps = np.linalg.solve(equations[:, :-1], equations[:, -1])
        cos, sin, gap = np.cos(steps[2::3]), np.sin(steps[2::3]), gap + steps[-1]
        poses[members, :2, :2] = np.array([[cos, sin], [-sin, cos]]).T @ poses[members, :2, :2]
        poses[members, :2, 2] += steps[:-1].reshape(-1, 3)[:, :2]
    # A candidate of either group has been measured against that one, and lacks only the other.
    others = np.where(both, groups[first] + groups[second] - groups, groups)
    are_first, are_second = both[candidates.pairs.T]
    ends, fits = others[candidates.pairs] * (are_first != are_second)[:, None], position.fits.copy()
    fits[are_first & are_second] = 0
    add_fits(prepared, groups, poses, position.gap, ends, fits)
    return Position(prepared, position.gap, np.where(both, members[0], groups), poses, fits, made)


def without_fragment(position: Position, fragment: int) -> Position:
    """Its joins are undone, so its group may fall into several."""
    pairs = position.prepared.candidates.pairs
    return without_joins(
        position, [join for join in position.made if fragment in pairs[join].tolist()]
    )


def without_joins(position: Position, joins: list[int]) -> Position:
    pairs, groups = position.prepared.candidates.pairs, np.arange(len(position.groups))
    made = tuple(join for join in position.made if join not in joins)
    for first, second in pairs[list(made)].tolist():
        low, high = sorted((groups[first], groups[second]))
        groups[groups == high] = low
    was_cut = np.isin(position.groups, position.groups[pairs[joins, 0]])
    stale = was_cut[pairs[:, :1]] | was_cut[pairs[:, 1:]]
    fits = position.fits * ~stale
    add_fits(position.prepared, groups, position.poses, position.gap, groups[pairs] * stale, fits)
    return replace(position, groups=groups, fits=fits, made=made)


def laid_out(position: Position) -> list[Pose]:
    """In the puzzle's units, with the groups in rows, the largest first."""
    outlines, frames = position.prepared.shapes.points, position.prepared.frames
    poses = position.poses.copy()
    points = poses[:, :2, :2] @ np.stack([outlines.real, outlines.imag], 1)
    lows, highs = points.min(2) + poses[:, :2, 2], points.max(2) + poses[:, :2, 2]
    labels, counts = np.unique(position.groups, return_counts=True)
    groups = position.groups == labels[np.argsort(-counts, kind="stable"), None]
    lows = np.array([lows[each].min(0) for each in groups])
    highs = np.array([highs[each].max(0) for each in groups])
    sizes = highs - lows + _SPACING
    corners = shelved(sizes, max(sizes[:, 0].max(), (_ASPECT * sizes.prod(1).sum()) ** 0.5))
    shifts = corners * (1, -1) - np.column_stack([lows[:, 0], highs[:, 1]])
    poses[:, :2, 2] += shifts[groups.argmax(0)]
    return [
        Pose(x, y, np.degrees(np.arctan2(-back, cos)) % 360, across * cos < back * up)
        for (across, back, x), (up, cos, y), _ in (poses @ frames / frames[0, 0, 0]).tolist()
    ]
