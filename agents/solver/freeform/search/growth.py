"""Greedy growth: which join to make next, and which scores that join puts out of date."""

import math

import numpy as np

from shape_assembly_env.arrays import Array, Flags, Floats, Ints
from shape_assembly_env.compiling import tight_kernel

from ..geometry.outlines import Outlines
from .joins import Groups, are_rivals, touching

SMALL_GROUP = 24  # In a group of up to so many, any change may matter to every member.
_GAIN_SHARE = 0.25  # A join's priority is its margin over its rivals, plus this share of its gain.
_SHORTLIST = 48  # Only so many of the joins that gain most are compared by that.


@tight_kernel
def best_join(groups: Groups, candidates: Array, gains: Floats, ranked: Ints) -> int:
    """Of the candidates `ranked` by their gains, the one to join by."""
    best, best_priority = 0, -math.inf
    for index in ranked[:_SHORTLIST]:
        priority = (1 + _GAIN_SHARE) * gains[index]
        if priority <= best_priority:
            break
        for other in ranked:
            if are_rivals(groups, candidates[index], candidates[other]):
                priority -= gains[other]
                break
        if priority > best_priority:
            best, best_priority = index, priority
    return best


def around(outlines: Outlines, groups: Groups, bodies: Ints) -> Flags:
    """The fragments that one new neighbour could touch together with one of these bodies."""
    own = np.unique(bodies[bodies != outlines.target])[:, None]
    centres, radii = groups.poses[:, 0], outlines.bodies["radius"]
    near = np.abs(centres[own] - centres) < radii[own] + radii
    return np.asarray((near & (groups.label[own] == groups.label)).any(0))


def outdated(
    outlines: Outlines, groups: Groups, candidates: Array, moved: Ints, ends: Ints
) -> Flags:
    """The candidates whose scores may have changed, after a join made seams between `ends`."""
    members, target = groups.label == groups.label[moved[0]], outlines.target
    is_small = np.count_nonzero(members) <= SMALL_GROUP
    changed = members.copy() if is_small else around(outlines, groups, ends)
    changed[moved] = True
    if target < 0 or not members[target] or is_small or len(moved) > 1:
        changed[outlines.fragments :] = members[outlines.fragments :]
        return touching(candidates, changed)
    # One fragment came into the target. The single ones that would land far from it are spared.
    changed[target], radii, first = False, outlines.bodies["radius"], candidates["first"]
    apart = np.abs(candidates["transform"][:, 0] - groups.poses[moved, 0])
    is_spared = (apart > radii[first] + radii[moved]) & (groups.sizes[groups.label[first]] == 1)
    return np.asarray(touching(candidates, changed) | (candidates["second"] == target) & ~is_spared)
