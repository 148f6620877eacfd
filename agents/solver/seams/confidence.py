"""How sure each seam is."""

import numpy as np
from scipy.special import expit

from shape_assembly_env.arrays import Array, Flags, Floats

from . import tuning
from .groups import Groups
from .loops import firmest_paths, loop_strengths


def confidences(groups: Groups) -> Floats:
    """From 0 to 1. One for each seam."""
    seams, firmness = groups.seams, _firmness(groups)
    # A seam or a fragment that is not much larger than the noise has no sure pose in any case.
    sizes = groups.outlines.bodies["size"]
    spans = np.minimum(seams["length"], np.minimum(sizes[seams["first"]], sizes[seams["second"]]))
    precision = tuning.SPAN_WEIGHT * np.log(
        1e-9 + spans / (tuning.EVEN_SPAN * groups.noise.tolerance)
    )
    return np.asarray(expit(np.minimum(firmness - tuning.EVEN_ODDS, precision)))


def pruned(groups: Groups) -> Groups:
    """Without the joins that are better not made if no target says that all belongs together."""
    groups = groups.copy()
    while len(groups.cut(_unfounded(groups))):
        pass  # What was cut is now a rival, and may cast doubt on more.
    return groups


def _unfounded(groups: Groups) -> Flags:
    if groups.noise.straight_trust < 1:  # Even a stranger's best fit beats its second best.
        return np.asarray(_firmness(groups) < tuning.EVEN_ODDS)
    # A small polygon has little evidence to give, and the best place that is left is usually right.
    chance = _chance_evidence(groups)
    return np.asarray(
        np.maximum(groups.seams["evidence"] - chance, _loop_supports(groups, chance)) <= 0
    )


def _firmness(groups: Groups) -> Floats:
    """Two fragments are held as firmly as the weakest seam on the best path between them."""
    seams, chance = groups.seams, _chance_evidence(groups)
    alone = np.minimum(seams["lead"], join_evidence(seams) - chance)
    alone[seams["length"] == 0] = -np.inf
    supports = np.maximum(alone, _loop_supports(groups, np.maximum(chance, groups.cost)))
    return firmest_paths(seams, supports, len(groups.table.group))


def join_evidence(seams: Array) -> Floats:
    """A join's strongest seam is borne out by all that the join made, and any other by itself.

    The others may touch a part that was only loosely attached, and came along for the ride.
    """
    join, evidence = seams["join"], seams["evidence"]
    together = np.bincount(join, evidence, 1)
    strongest = np.full(len(together), -np.inf)
    np.maximum.at(strongest, join, evidence)
    own = np.minimum(evidence, together[join])
    return np.where(join > 0, np.where(evidence == strongest[join], together[join], own), 0)


def _loop_supports(groups: Groups, chance: Floats) -> Floats:
    strengths = loop_strengths(groups.seams, len(groups.table.group))
    return np.where(strengths > 0, strengths - tuning.LOOP_DISCOUNT * chance, -np.inf)


def _chance_evidence(groups: Groups) -> Floats:
    """For each seam, what its fragments reach with wrong partners: the lower of their best."""
    candidates, table, seams = groups.candidates, groups.table, groups.seams
    first, second = candidates["first"], candidates["second"]
    (shift, turn, side), (own_shift, own_turn, _) = table.poses[second].T, table.poses[first].T
    to_shift, to_turn = candidates["motion"].T[:2]
    # Where each candidate would put its first body, against where that lies.
    shift = shift + turn * np.where(side.real > 0, to_shift, -to_shift.conj())
    turn = turn * np.where(side.real > 0, to_turn, to_turn.conj())
    apart = np.abs(shift - own_shift) + np.abs(turn - own_turn)
    wrong = (table.group[first] != table.group[second]) | (apart > tuning.SAME_JOIN)
    wrong &= second != groups.outlines.target  # Whose symmetries are no rivals.
    best = np.zeros(len(table.group))
    for ends in (first, second):
        np.maximum.at(best, ends[wrong], candidates["evidence"][wrong])
    on_target = seams["second"] == groups.outlines.target
    of_second = np.where(on_target, np.inf, best[seams["second"]])
    return np.asarray(np.minimum(best[seams["first"]], of_second))


def is_complete(groups: Groups) -> bool:
    """Whether all is in one group, and every seam is sure."""
    touching = groups.seams["length"] > 0
    return groups.count == 1 and bool(
        (expit(_firmness(groups) - tuning.EVEN_ODDS)[touching] >= tuning.SURE).all()
    )
