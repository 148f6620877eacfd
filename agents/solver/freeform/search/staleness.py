"""Which scores of candidates a join or a cut puts out of date."""

import numpy as np

from shape_assembly_env.internal.arrays import Array, Flags, Ints

from ..geometry.outlines import Outlines
from .joins import Groups, touching

SMALL_GROUP = 24  # In a group of up to so many, any change may matter to every member.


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
