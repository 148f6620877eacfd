"""An assembly against the truth. IoU only measures packing; these measure what is right."""

from dataclasses import dataclass

import numpy as np

from ..puzzle import Assembly
from .alignment import IN_PLACE_IOU, best_alignment
from .arrangement import arrangement_of, arrangements_of
from .contacts import neighbours_among
from .pairs import pair_scores, pairs_in


@dataclass(frozen=True)
class Score:
    """How near an assembly is to its puzzle's true one.

    `overlap` is the mean IoU of each fragment with its true place, and `in_place` is the share of
    fragments for which that IoU is above 0.5.

    `precision` is the share of the assembly's neighbouring pairs that are right, and `recall` is
    the share of the true pairs that it has right. A pair is right if the two are true neighbours
    and, with either held in its true place, the other has an IoU above 0.8 with its own.

    `translation` is the mean distance of a fragment's centroid from its true place, as a share of
    the longer side of the target, or of the true assembly if there is no target. `rotation` is the
    mean error of its angle, in degrees. A fragment that is not placed has errors of 1 and 180, and
    one that is wrongly mirrored has a rotation error of 180.
    """

    overlap: float
    in_place: float
    precision: float
    recall: float
    translation: float
    rotation: float


def score(assembly: Assembly, solution: Assembly) -> Score:
    """Score `assembly` against the true `solution` of the same fragments.

    Nothing that cannot be known is punished: the target's symmetries, congruent fragments in each
    other's places, a fragment's own symmetries and, if the assembly's puzzle has no target, any
    rigid motion of the whole. The alignment that puts most fragments in place is taken, so a stray
    fragment costs only itself. Fragments that the solution leaves out can only be wrong neighbours.
    """
    if not isinstance(solution, Assembly) or not any(solution.poses):
        raise ValueError("score needs a solution: an Assembly with the fragments' true poses.")
    if assembly.puzzle.fragments != solution.puzzle.fragments:
        raise ValueError("The assembly and the solution are of different fragments.")
    found, truth = arrangements_of(assembly, solution)
    errors = best_alignment(found, truth, assembly.puzzle.target)
    return Score(
        float(errors.ious.mean()),
        float(np.mean(errors.ious > IN_PLACE_IOU)),
        *pair_scores(found, truth),
        float(errors.translations.mean()),
        float(errors.rotations.mean()),
    )


def neighbours(assembly: Assembly) -> list[tuple[int, int]]:
    """The pairs of fragments that lie side by side, as `score` counts them, the lower index first.

    Two are neighbours if their outlines face each other along a tenth of the smaller one's size,
    the root of its area. The gap may be 0.15 of a typical size, or three times the usual gap.
    """
    if not any(assembly.poses):
        return []
    arrangement = arrangement_of(assembly)
    fragments, pairs = arrangement.kinds.tolist(), pairs_in(neighbours_among(arrangement.outlines))
    return sorted((fragments[first], fragments[second]) for first, second in pairs)
