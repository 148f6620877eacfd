"""Candidates: proposals that are aligned and scored, and the best of them for each sector."""

import numpy as np

from shape_assembly_env.internal.arrays import Array, Flags
from shape_assembly_env.internal.compiling import kernel

from ...budget import Budget
from ...transforms import load, store
from ..geometry.icp import WIDEST_STRIDE, align_pair
from ..geometry.noise import with_tolerance
from ..geometry.outlines import collide
from ..geometry.rings import SECTORS, count_sectors
from ..scoring.contact import CONTACT_COST, Model, Terms, coarse_score, contact_of
from .proposals import PROPOSAL, distinct

CANDIDATE = np.dtype(
    [
        ("first", np.int64),
        ("second", np.int64),
        ("transform", complex, 3),
        ("evidence", float),
        ("terms", float, len(Terms._fields)),
        ("length", float),
        ("first_sectors", np.int64),
        ("second_sectors", np.int64),
        ("middle", complex),  # of the contact, in the second body's frame
    ]
)
_COARSE_TOLERANCE = 1 / 8  # Of a proposal's reach, for a first look at it.
_AT_ONCE = 250  # Proposals between two readings of the clock.


def score_proposals(model: Model, proposals: Array, budget: Budget) -> Array:
    """The distinct candidates that they lead to, if those have evidence, best first."""
    candidates = np.zeros(len(proposals), CANDIDATE)

    def score(part: slice) -> None:
        _align_and_score(model, proposals[part], candidates[part])

    budget.in_parts(score, len(proposals), _AT_ONCE, CONTACT_COST)
    candidates = candidates[candidates["evidence"] > 0]
    # Aligned transforms are precise, so they are told apart more finely.
    return distinct(candidates, model.outlines, -candidates["evidence"], fineness=2)


def as_proposals(candidates: Array) -> Array:
    """To align them again, under other noise."""
    proposals = np.zeros(len(candidates), PROPOSAL)
    for name in ("first", "second", "transform"):
        proposals[name] = candidates[name]
    return proposals


def shortlist(candidates: Array, each: int) -> Array:
    """Of ranked candidates, those among the `each` best for their sectors of either body."""
    return candidates[_are_among_best(candidates, 1 + candidates["second"].max(initial=0), each)]


@kernel
def _align_and_score(model: Model, proposals: Array, candidates: Array) -> None:
    outlines, noise, equations = model.outlines, model.noise, np.empty((3, 4))
    last_reach = 2 * noise.tolerance
    for i in range(len(proposals)):
        proposal, candidate = proposals[i], candidates[i]
        first, second = pair = proposal["first"], proposal["second"]
        pose, reach = load(proposal["transform"]), max(proposal["reach"], 2 * last_reach)
        if collide(outlines, first, second, pose, reach):
            continue
        if proposal["reach"] > 0:  # Most runs are wrong, and a coarse score shows it.
            coarse = with_tolerance(noise, max(noise.tolerance, reach * _COARSE_TOLERANCE))
            reaches = reach, 2 * coarse.tolerance
            pose = align_pair(outlines, coarse, pair, pose, reaches, WIDEST_STRIDE, equations)
            if coarse_score(model, coarse, first, second, pose) < 0:
                continue
            reach = max(coarse.tolerance, last_reach)
        pose = align_pair(outlines, noise, pair, pose, (reach, last_reach), 1, equations)
        contact = contact_of(model, first, second, pose)
        candidate["first"], candidate["second"] = pair
        candidate["evidence"], candidate["middle"] = contact.evidence, contact.middle
        candidate["first_sectors"] = contact.first_sectors
        candidate["second_sectors"] = contact.second_sectors
        candidate["length"] = contact.length
        for term, evidence in enumerate(contact.terms):
            candidate["terms"][term] = evidence
        store(pose, candidate["transform"])


@kernel
def _are_among_best(candidates: Array, bodies: int, each: int) -> Flags:
    better, kept = np.zeros((bodies, SECTORS), np.int64), np.zeros(len(candidates), np.bool_)
    for i, candidate in enumerate(candidates):
        for body, sectors in (
            (candidate["first"], candidate["first_sectors"]),
            (candidate["second"], candidate["second_sectors"]),
        ):
            total = 0
            for sector in range(SECTORS):
                if sectors >> sector & 1:
                    total += better[body, sector]
                    better[body, sector] += 1
            kept[i] |= total < each * count_sectors(sectors)
    return kept
