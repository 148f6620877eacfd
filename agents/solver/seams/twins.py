"""Seams that other fragments would make as well, as where a jigsaw's die repeats.

In a large puzzle, many a seam has a look-alike by chance, and the loops that the seam closes tell
the two apart. A twin is a look-alike that closes a loop too: the same move makes a second seam.
"""

import numpy as np
import scipy

from shape_assembly_env.arrays import Array, Flags, Ints

from . import tuning
from .groups import Groups
from .motions import moved_all, undone_all
from .rings import SECTORS

_ENDS = ("first", "second")


def are_twinned(groups: Groups) -> Flags:
    """For each seam. Where twins are the rule, those that fit a little worse count too."""
    seams, bodies, rivals = groups.seams, len(groups.table.group), groups.rivals()
    rivals = rivals[rivals["evidence"] > tuning.LEAST_TWIN_EVIDENCE]
    alike = rivals[_match(rivals, seams, bodies, tuning.TWIN_SHARE)]
    twins = alike[_close_loops(groups, alike)]
    twinned = ~_match(seams, twins, bodies, 1 / tuning.TWIN_SHARE, both=True)
    if twinned.sum() > tuning.MANY_TWINS * len(seams):
        return ~_match(seams, rivals, bodies, 1 / tuning.LOOSE_TWIN_SHARE, both=True)
    return twinned


def _match(own: Array, others: Array, bodies: int, share: float, both: bool = False) -> Flags:
    """Which of `own` have this share of the best evidence of `others`, on one stretch or `both`."""
    best = np.zeros((bodies, SECTORS))
    for end in _ENDS:
        row, sector = np.nonzero(_as_flags(others[f"{end}_sectors"]))
        np.maximum.at(best, (others[end][row], sector), others["evidence"][row])
    matches = []
    for end in _ENDS:
        stretch, enough = _as_flags(own[f"{end}_sectors"]), share * best[own[end]]
        beaten = stretch & (enough > own["evidence"][:, None].clip(0))
        matches.append(2 * beaten.sum(1) <= stretch.sum(1))
    return np.asarray(np.all(matches, 0) if both else np.any(matches, 0))


def _close_loops(groups: Groups, rivals: Array) -> Flags:
    """Which rivals move their fragments as another does, near by."""
    if len(rivals) < 2:
        return np.zeros(len(rivals), bool)
    poses, group = groups.table.poses, groups.table.group
    # Each is taken both ways: its first body moves to its second, and the second to the first.
    forwards = groups.moves(rivals)
    moves = np.concatenate([forwards, undone_all(forwards)])
    movers, anchors = (np.concatenate([rivals[a], rivals[b]]) for a, b in (_ENDS, _ENDS[::-1]))
    old = poses[movers, 0]
    new = moved_all(moves, old)
    tree = scipy.spatial.KDTree(np.column_stack([old.real, old.imag, new.real, new.imag]))
    one, other = tree.query_pairs(tuning.TWIN_REACH, output_type="ndarray").T
    apart = np.abs(moved_all(moves[one], old[other]) - new[other])
    apart += np.abs(moves[one, 1:] - moves[other, 1:]).sum(1)
    agree = (apart < tuning.SAME_JOIN) & (group[movers[one]] == group[movers[other]])
    agree &= group[anchors[one]] == group[anchors[other]]
    agree &= (movers[one] != movers[other]) | (anchors[one] != anchors[other])
    return np.isin(np.arange(len(rivals)), np.append(one[agree], other[agree]) % len(rivals))


def _as_flags(sectors: Ints) -> Flags:
    return np.asarray(sectors[:, None] >> np.arange(SECTORS) & 1, bool)
