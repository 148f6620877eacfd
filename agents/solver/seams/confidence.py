"""How sure each seam is."""

import numpy as np
import shapely

from shape_assembly_env.answer import SURE_CONFIDENCE
from shape_assembly_env.arrays import Array, Flags, Floats

from . import tuning
from .corrections import TOGETHER
from .groups import Groups
from .loops import cut_strengths, firmest_paths, loop_strengths
from .motions import moved_all
from .noise import are_worn_curves
from .twins import are_twinned


def confidences(groups: Groups) -> Floats:
    """From 0 to 1, for each seam."""
    if groups.outlines.tiles.pitch:
        odds = _odds_by_print(groups, *tuning.TILE_CONFIDENCE)
    elif groups.outlines.shapes_repeat:
        odds = _odds_by_print(groups, *tuning.TWIN_CONFIDENCE)
    else:
        odds = _odds(groups)
    return np.where(groups.seams["told"] > 0, 1.0, _chance(odds))


def may_be_strangers(groups: Groups) -> bool:
    """Whether worn sherds gave only a few joins and no loop, as those of different pots would."""
    seams, bodies = groups.seams, len(groups.sizes)
    if groups.outlines.target >= 0 or not are_worn_curves(groups.noise):
        return False
    return 2 * groups.count > bodies and not (loop_strengths(seams, bodies) > 0).any()


def _chance(log_odds: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


def _odds_by_print(groups: Groups, own: float, loop: float, offset: float) -> Floats:
    """Where many shapes fit, a seam's evidence is already its lead over them."""
    seams = groups.seams
    odds = own * seams["evidence"] + loop * loop_strengths(seams, len(groups.sizes)) - offset
    # Where two corners merely pass each other, the seams around them decide.
    is_short = seams["length"] < tuning.SHORT_CONTACT
    return np.where(is_short, firmest_paths(seams, odds, len(groups.sizes)), odds)


def _odds(groups: Groups) -> Floats:
    """A logistic model of how firmly and how precisely each seam is held."""
    seams, supports = groups.seams, _supports(groups)
    supports = np.where(are_twinned(groups), supports.clip(max=tuning.EVEN_ODDS), supports)
    firmness = firmest_paths(seams, supports, len(groups.table.group))
    lead = seams["evidence"] - _chance_evidence(groups)
    terms = [np.arcsinh(firmness / 2), np.arcsinh(lead / 2), np.log(_precisions(groups))]
    odds = np.dot(tuning.CONFIDENCE_WEIGHTS, terms) - tuning.CONFIDENCE_OFFSET
    # However precisely it fits, a seam that does not lead its rivals has even odds at best.
    return np.asarray(np.minimum(odds, (firmness - tuning.EVEN_ODDS).clip(0)))


def _precisions(groups: Groups) -> Floats:
    """The thinner fragment in tolerances. One not much thicker than the noise has no sure pose."""
    seams, noise = groups.seams, groups.noise
    thicknesses = groups.outlines.bodies["thickness"][[seams["first"], seams["second"]]]
    shares = np.clip(tuning.MOST_WEAR * thicknesses / max(noise.gap, 1e-9), tuning.LEAST_WEAR, 1)
    tolerances = noise.tolerance * np.sqrt((shares**2).mean(0))
    return np.asarray((thicknesses.min(0) / tolerances).clip(max=tuning.MOST_PRECISION))


def pruned(groups: Groups) -> Groups:
    """Without the joins that are better not made if no target says that all belongs together."""
    groups = groups.copy()
    if _is_compact(groups):
        groups.cut(confidences(groups) < tuning.LEAST_CONFIDENCE)
        return groups
    while len(groups.cut(_unfounded(groups) & (groups.seams["told"] <= 0))):
        pass  # What was cut is now a rival, and may cast doubt on more.
    return groups


def _is_compact(groups: Groups) -> bool:
    """Whether polygons make one group with no gaps or bays, which wrong joins hardly ever do."""
    if groups.noise.straight_trust < 1 or groups.count > 1:
        return False
    points = groups.outlines.points
    places = moved_all(groups.table.poses[points["body"]], points["place"])
    hull = shapely.convex_hull(shapely.linestrings(places.real, places.imag))
    rim = groups.outlines.samples["length"].sum() - 2 * groups.seams["length"].sum()
    return bool(rim < tuning.LONGEST_RIM * shapely.length(hull))


def _unfounded(groups: Groups) -> Flags:
    if groups.outlines.shapes_repeat:
        return np.asarray(groups.seams["evidence"] <= 0)
    if are_worn_curves(groups.noise):  # Many weak seams together can hold what none does alone.
        seams, bodies = groups.seams, len(groups.table.group)
        together = cut_strengths(seams, bodies) - tuning.CUT_LEAD * _chance_evidence(groups)
        supports = np.maximum(together, _supports(groups))
        return np.asarray(firmest_paths(seams, supports, bodies) < tuning.EVEN_ODDS)
    if groups.noise.straight_trust < 1:  # Even a stranger's best fit beats its second best.
        return np.asarray(_firmness(groups) < tuning.EVEN_ODDS)
    # A small polygon has little evidence to give, and the best place that is left is usually right.
    chance = _chance_evidence(groups)
    return np.asarray(
        np.maximum(groups.seams["evidence"] - chance, _loop_supports(groups, chance)) <= 0
    )


def _firmness(groups: Groups) -> Floats:
    """Two fragments are held as firmly as the weakest seam on the best path between them."""
    return firmest_paths(groups.seams, _supports(groups), len(groups.table.group))


def _supports(groups: Groups) -> Floats:
    """How far each seam is ahead of its rivals, by itself or with the loops that it closes."""
    seams, chance = groups.seams, _chance_evidence(groups)
    to_beat = np.maximum(chance, groups.cost)
    alone = np.minimum(seams["lead"], join_evidence(seams) - to_beat)
    alone[seams["length"] == 0] = -np.inf
    supports = np.maximum(alone, _loop_supports(groups, to_beat))
    return np.select([seams["told"] > 0, _are_feeble(groups)], [TOGETHER, -np.inf], supports)


def _are_feeble(groups: Groups) -> Flags:
    """Two rims can be laid together, and close loops, but they fit far worse than true seams."""
    evidence, length = groups.seams["evidence"], groups.seams["length"]
    usual = evidence[length > 0].sum() / max(length.sum(), 1e-9)
    is_curved = groups.noise.straight_trust < 1
    return np.asarray(is_curved & (evidence < tuning.FEEBLE * usual * length))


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
    seams, wrong = groups.seams, groups.rivals()
    best = np.zeros(len(groups.table.group))
    for end in ("first", "second"):
        np.maximum.at(best, wrong[end], wrong["evidence"])
    on_target = seams["second"] == groups.outlines.target
    of_second = np.where(on_target, np.inf, best[seams["second"]])
    return np.asarray(np.minimum(best[seams["first"]], of_second))


def is_complete(groups: Groups) -> bool:
    """Whether all is in one group, and every seam is sure."""
    touching = groups.seams["length"] > 0
    if groups.outlines.shapes_repeat:
        return groups.count == 1 and bool((confidences(groups)[touching] >= SURE_CONFIDENCE).all())
    return groups.count == 1 and bool(
        (_chance(_firmness(groups) - tuning.EVEN_ODDS)[touching] >= SURE_CONFIDENCE).all()
    )
