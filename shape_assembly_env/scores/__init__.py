"""Scores of an assembly against the solution. IoU alone measures only how well it packs."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..internal.checks import check_count
from ..matching import Match, of_each_fragment, ranked_matches
from ..puzzle import Assembly, Pose, Puzzle
from .alignment import IN_PLACE_IOU, Errors, anchored_position, best_alignment
from .arrangement import arrangement_in, arrangement_of, arrangements_of
from .congruence import kinds_of
from .contacts import neighbours_among
from .gaps import contracted, gaps_of, pairs_in
from .pairs import clear_flags, pair_scores, right_pairs


@dataclass(frozen=True)
class Score:
    """The scores of an assembly against its puzzle's solution.

    `overlap` is the mean IoU of each fragment with its true place, and `in_place` is the share of
    fragments for which that IoU is above 0.5.

    `precision` is the share of the assembly's neighbouring pairs that are right, and `recall` is
    the share of the true pairs that it has right. A pair is right if the two are true neighbours
    and, with either held in its true place, the other has an IoU above 0.8 with its own. Any
    part of the gap between two worn fragments may be closed, since nobody can know what they lost.

    `translation` is the mean distance of a fragment's centroid from its true place, as a share of
    the longer side of the target, or of the true assembly if there is no target. `rotation` is the
    mean error of its angle, in degrees. A fragment that is not placed has errors of 1 and 180, and
    one that is wrongly mirrored has a rotation error of 180.

    `assembled` is `recall`, counting only fragments that lie at least four fifths clear of all
    others and, where there is a target, at least four fifths inside it. A heap cannot earn it.

    `position` and `neighbour_f1` follow the RePAIR benchmark. With the largest fragment held in its
    true place, `position` is the share of the others' area that lies in their own. `neighbour_f1`
    is the F1 of which fragments lie side by side, in any way, with a pair weighted by its area.

    A score of no cases is NaN, such as `recall` if the truth has no neighbours, or `precision` if
    the assembly has none.
    """

    overlap: float
    in_place: float
    precision: float
    recall: float
    translation: float
    rotation: float
    assembled: float = math.nan
    position: float = math.nan
    neighbour_f1: float = math.nan


def score(assembly: Assembly, solution: Assembly) -> Score:
    """Score `assembly` against the true `solution` of the same fragments.

    Differences that no solver could know are ignored: the target's symmetries, `twins` in each
    other's places, and a fragment's own symmetries. With no target, so are any rigid transform of
    the whole and the closing of its gaps. The alignment that puts most fragments in place is used,
    so a stray fragment costs only itself. Fragments that the solution leaves out can only be wrong
    neighbours. A fragment with a face is out of place if it is turned by over 22.5 degrees.
    """
    if not isinstance(solution, Assembly) or not any(solution.poses):
        raise ValueError("score needs a solution: an Assembly with the fragments' true poses.")
    if assembly.puzzle.fragments != solution.puzzle.fragments:
        raise ValueError("The assembly and the solution are of different fragments.")
    found, truth = arrangements_of(assembly, solution)
    pairs, closed = pair_scores(found, truth, clear_flags(assembly))
    errors = best_alignment(found, truth, assembly.puzzle.target)
    # A target tells how wide the gaps must be for the fragments to be in their places.
    if assembly.puzzle.target is None and (tighter := contracted(truth, closed)) is not truth:
        errors = max(errors, best_alignment(found, tighter, None), key=Errors.rank)
    return Score(
        overlap=float(errors.ious.mean()),
        in_place=float(np.mean(errors.ious > IN_PLACE_IOU)),
        translation=float(errors.translations.mean()),
        rotation=float(errors.rotations.mean()),
        position=anchored_position(found, truth),
        **pairs._asdict(),
    )


def assembled_share(assembly: Assembly, solution: Assembly) -> float:
    """`score(assembly, solution).assembled`, computed in half the time, with 0 for NaN."""
    scores, _ = pair_scores(*arrangements_of(assembly, solution), clear_flags(assembly))
    return 0.0 if math.isnan(scores.assembled) else scores.assembled


class Twin(NamedTuple):
    """Which fragment another is a copy of, and in which poses.

    `original` is the first fragment that is indistinguishable from this one, perhaps itself.
    `motions` are all the allowed rigid transforms that lay the original on it. For an original they
    are its symmetries, with the identity first.
    """

    original: int
    motions: tuple[Pose, ...]


def twins(puzzle: Puzzle) -> list[Twin]:
    """Find the fragments that are interchangeable, and return a `Twin` for each fragment.

    Their shapes must be congruent to an IoU of 0.998, and their faces must agree to a root mean
    square of 2 levels out of 255.
    """
    kinds, originals, found = kinds_of(puzzle), dict[int, int](), []
    for index, (kind, onto) in enumerate(zip(kinds.of_fragment, kinds.to_fragment, strict=True)):
        form = kinds.forms[kind]
        motions = (form.centring.followed_by(turn).followed_by(onto) for turn in form.symmetries)
        found.append(Twin(originals.setdefault(kind, index), tuple(motions)))
    return found


def neighbours(assembly: Assembly) -> list[tuple[int, int]]:
    """The pairs of fragments that lie side by side, as `score` counts them, the lower index first.

    Two are neighbours if their outlines face each other along a tenth of the smaller one's size,
    the root of its area. The gap may be 0.15 of a typical size, or three times the median gap.
    Fragments that are all more than 1.25 sizes apart have no neighbours.
    """
    if not any(assembly.poses):
        return []
    arrangement = arrangement_of(assembly)
    fragments = arrangement.kinds.tolist()
    pairs = pairs_in(neighbours_among(arrangement.outlines)[0])
    return sorted((fragments[first], fragments[second]) for first, second in pairs)


def recall_at(matches: Iterable[Match], solution: Assembly, k: int) -> float:
    """Recall@k: the share of each fragment's true neighbours that its `k` likeliest matches have.

    A match counts only if its pose is right, by the rule of `Score.precision`. A fragment has
    several neighbours, so a small `k` cannot reach 1. It is NaN if there are no true neighbours.
    """
    if not isinstance(solution, Assembly) or not any(solution.poses):
        raise ValueError("recall_at needs a solution: an Assembly with the fragments' true poses.")
    puzzle, kinds = solution.puzzle, kinds_of(solution.puzzle)
    truth = arrangement_in(enumerate(solution.poses), kinds, 1.0)
    gaps, right = gaps_of(truth), 0
    placed = [fragment for fragment, pose in enumerate(solution.poses) if pose]
    degrees = np.bincount(np.ravel([*gaps.pairs]).astype(int), minlength=len(placed))
    ranked = ranked_matches(puzzle, lambda _: matches)
    best = of_each_fragment(ranked, puzzle, check_count("k", k, 1))
    for fragment, degree in zip(placed, degrees.tolist(), strict=True):
        laid = [(fragment, Pose(0, 0)), *((each.second, each.pose) for each in best[fragment])]
        found = arrangement_in(laid, kinds, 1.0)
        pairs = {(0, other) for other in range(1, len(laid))}
        right += min(degree, len(right_pairs(found, pairs, truth, gaps, gaps.pairs)))
    return right / (2 * len(gaps.pairs)) if gaps.pairs else math.nan
