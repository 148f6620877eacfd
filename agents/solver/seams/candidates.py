"""Proposals that are settled and weighed, and the best of them for each stretch of outline."""

import numpy as np

from shape_assembly_env.arrays import Array, Flags
from shape_assembly_env.compiling import kernel, tight_kernel

from ..budget import Budget
from . import tuning
from .contact import collides, contact_of, glance
from .motions import load, store
from .noise import Noise, with_tolerance
from .outlines import Outlines
from .proposals import PROPOSAL, distinct
from .rings import SECTORS
from .settling import settled_pair

CANDIDATE = np.dtype(
    [
        ("first", np.int64),
        ("second", np.int64),
        ("motion", complex, 3),
        ("evidence", float),
        ("length", float),
        ("first_sectors", np.int64),
        ("second_sectors", np.int64),
        ("middle", complex),  # of the contact, in the second body's frame
    ]
)
# Proposals that are settled between two readings of the clock.
_AT_ONCE = 250


def weighed(outlines: Outlines, noise: Noise, proposals: Array, budget: Budget) -> Array:
    """The distinct candidates that the proposals settle into, if they have evidence, best first."""
    candidates = np.zeros(len(proposals), CANDIDATE)

    def weigh(part: slice) -> None:
        _settle_and_weigh(outlines, noise, proposals[part], candidates[part])

    budget.in_parts(weigh, len(proposals), _AT_ONCE, tuning.FIT_COST)
    return ranked(outlines, candidates[candidates["evidence"] > 0])


def ranked(outlines: Outlines, candidates: Array) -> Array:
    """Distinct and best first. Settled motions are precise, so they are told apart more finely."""
    return distinct(candidates, outlines, np.argsort(-candidates["evidence"], kind="stable"), 2)


def as_proposals(candidates: Array) -> Array:
    """To settle them again, under other noise."""
    proposals = np.zeros(len(candidates), PROPOSAL)
    for name in ("first", "second", "motion"):
        proposals[name] = candidates[name]
    return proposals


def shortlisted(outlines: Outlines, candidates: Array, each: int) -> Array:
    """Of ranked candidates, those among the `each` best for their stretch of either body."""
    return candidates[_are_among_best(candidates, len(outlines.bodies), each)]


@tight_kernel
def count_bits(bits: int) -> int:
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


@kernel
def _settle_and_weigh(
    outlines: Outlines, noise: Noise, proposals: Array, candidates: Array
) -> None:
    equations, last_reach = np.empty((3, 4)), 2 * noise.tolerance
    for i in range(len(proposals)):
        first, second, motion = (
            proposals[i]["first"],
            proposals[i]["second"],
            load(proposals[i]["motion"]),
        )
        reach = max(proposals[i]["reach"], 2 * last_reach)
        if collides(outlines, first, second, motion, tuning.FATAL_DEPTH + reach):
            continue
        if proposals[i]["reach"] > 0:  # Most runs are wrong, and a rough look shows it.
            rough = with_tolerance(noise, max(noise.tolerance, reach * tuning.ROUGHNESS))
            reaches = reach, 2 * rough.tolerance
            motion = settled_pair(
                outlines, rough, (first, second), motion, reaches, tuning.ROUGH_STRIDE, equations
            )
            if glance(outlines, rough, first, second, motion) < 0:
                continue
            reach = max(rough.tolerance, last_reach)
        motion = settled_pair(
            outlines, noise, (first, second), motion, (reach, last_reach), 1, equations
        )
        contact, candidate = contact_of(outlines, noise, first, second, motion), candidates[i]
        candidate["first"], candidate["second"] = first, second
        candidate["evidence"], candidate["middle"] = contact.evidence, contact.middle
        candidate["length"], candidate["first_sectors"] = contact.length, contact.first_sectors
        candidate["second_sectors"] = contact.second_sectors
        store(motion, candidate["motion"])


@kernel
def _are_among_best(candidates: Array, bodies: int, each: int) -> Flags:
    better, kept = np.zeros((bodies, SECTORS), np.int64), np.zeros(len(candidates), np.bool_)
    for i in range(len(candidates)):
        candidate = candidates[i]
        for body, sectors in (
            (candidate["first"], candidate["first_sectors"]),
            (candidate["second"], candidate["second_sectors"]),
        ):
            total = 0
            for sector in range(SECTORS):
                if sectors >> sector & 1:
                    total += better[body, sector]
                    better[body, sector] += 1
            kept[i] |= total < each * count_bits(sectors)
    return kept
