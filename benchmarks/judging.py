"""Which seams of an answer are right, and how well its confidences foretold that."""

import numpy as np

from shape_assembly_env import Assembly
from shape_assembly_env.answer import SURE_CONFIDENCE as SURE
from shape_assembly_env.joining.prepared import prepare
from shape_assembly_env.joining.truth import truth_of
from shape_assembly_env.scores.arrangement import arrangement_of
from shape_assembly_env.scores.gaps import gaps_of
from shape_assembly_env.scores.pairs import RIGHT_PAIR_IOU, right_pairs

BINS = 10


def judged_seams(answer, truth):
    """Each confidence, and whether its seam joins true neighbours in their true relative pose."""
    if not (seams := answer.seams):
        return []
    found, true = arrangement_of(Assembly(truth.puzzle, answer.poses)), arrangement_of(truth)
    places = {fragment: place for place, fragment in enumerate(found.kinds.tolist())}
    pairs, gaps = [tuple(map(places.get, seam.fragments)) for seam in seams], gaps_of(true)
    right = right_pairs(found, set(pairs), true, gaps, gaps.pairs)
    return [(seam.confidence, pair in right) for seam, pair in zip(seams, pairs, strict=True)]


def judged_matches(found, truth):
    """The same for candidate joins, by the join environment's quick estimate of the IoU."""
    ious = truth_of(prepare(truth.puzzle, found), truth).ious
    return [(each.confidence, iou > RIGHT_PAIR_IOU) for each, iou in zip(found, ious, strict=True)]


def calibration_error(judged):
    """The expected calibration error, over ten bins of equal width."""
    confidences, right = np.array(judged, float).reshape(-1, 2).T
    bins = np.minimum(BINS * confidences, BINS - 1).astype(int)
    return np.abs(np.bincount(bins, confidences - right)).sum() / max(1, len(right))


def sure_and_right(judged):
    sure = [right for confidence, right in judged if confidence >= SURE]
    return f"{sum(sure):,} of {len(sure):,}"
