"""Telling a jigsaw whose die repeats from other pieces that have many false mates.

Worn sherds have those too, but their edges have no knobs. Among twins such contacts count for
nothing, so to weigh sherds as twins would lose most of their true seams.
"""

import numpy as np

from shape_assembly_env.arrays import Array, Floats
from shape_assembly_env.compiling import kernel

from ..budget import Budget
from . import tuning
from .candidates import as_proposals, shortlisted, weighed
from .noise import Noise
from .outlines import Outlines
from .rings import SECTORS


def does_die_repeat(outlines: Outlines, noise: Noise, candidates: Array, budget: Budget) -> bool:
    """Whether the usual stretch has a knob, which wrong partners fit nearly as well as its best."""
    among, bodies = candidates[candidates["second"] != outlines.target], len(outlines.bodies)
    best, rival = _ranked_rates(among, bodies)
    has_seam = best > np.median(best) / 2
    if not has_seam.any() or np.median(rival[has_seam] / best[has_seam]) <= tuning.REPEATING:
        return False
    as_twins = outlines._replace(repeated=np.zeros((bodies, SECTORS)))
    probes = as_proposals(shortlisted(outlines, among, 1)[: tuning.KNOB_PROBES])
    return len(weighed(as_twins, noise, probes, budget)) > tuning.KNOBBED * len(probes)


@kernel
def _ranked_rates(candidates: Array, bodies: int) -> Floats:
    """(2, bodies, SECTORS) the evidence for each sector of its best candidate, and of a rival."""
    rates, seen = np.zeros((2, bodies, SECTORS)), np.zeros((bodies, SECTORS), np.int64)
    for candidate in candidates:
        for body, sectors in (
            (candidate["first"], candidate["first_sectors"]),
            (candidate["second"], candidate["second_sectors"]),
        ):
            for sector in range(SECTORS):
                if sectors >> sector & 1:
                    if seen[body, sector] in (0, tuning.RIVAL_RANK):
                        rate = candidate["evidence"] / candidate["length"]
                        rates[min(1, seen[body, sector]), body, sector] = rate
                    seen[body, sector] += 1
    return rates
