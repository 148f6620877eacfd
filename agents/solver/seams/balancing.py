"""Where a die repeats, how likely each candidate is among its rivals, and among the loops.

Many partners then fit a stretch of outline, and a seam proves only as much as it leads them by.
This is to any outlines what `beliefs` is to tiles.
"""

import numpy as np
import scipy

from shape_assembly_env.arrays import Array, Floats, Ints

from . import tuning
from .motions import chained_all, undone_all
from .rings import SECTORS

_PATH = np.dtype(
    [
        ("start", np.int64),
        ("before", np.int64),  # the last body but one
        ("end", np.int64),
        ("motion", complex, 3),  # from the start's frame to the end's
        ("chance", float),
        ("way", complex),  # where its first step led, in the start's frame
    ]
)


def balanced(
    candidates: Array, bodies: int, supports: Floats | float = 0.0
) -> tuple[Floats, Floats]:
    """The evidence per length that twins reach in each sector, and each candidate's lead over it.

    Sinkhorn's method makes each sector's chances add up to 1, but for a rim's, which has no mate.
    """
    bits = np.array([candidates["first_sectors"], candidates["second_sectors"]])
    end, row, sector = np.nonzero(bits[..., None] >> np.arange(SECTORS) & 1)
    cell = np.array([candidates["first"], candidates["second"]])[end, row] * SECTORS + sector
    covers = scipy.sparse.csr_array(
        (np.ones(len(row)), (row, cell)), (len(candidates), bodies * SECTORS)
    )
    evidence, lengths = (
        candidates["evidence"] + supports,
        candidates["length"].clip(tuning.SHORTEST_SIDE),
    )
    shares, rates = lengths / covers.sum(1).clip(1), np.zeros(bodies * SECTORS)
    np.maximum.at(rates, cell, (evidence / lengths)[row])
    least = tuning.LEAST_REPEATED * np.median(rates)
    step = 1 / tuning.TWIN_TRUST / np.quantile(lengths, 0.9)
    rates = rates.clip(least)
    for _ in range(tuning.TWIN_BALANCINGS):
        chances = np.exp(tuning.TWIN_TRUST * (evidence - shares * (covers @ rates)))
        rates = (rates + step * np.log(chances @ covers + tuning.NO_TWIN)).clip(least)
    return rates.reshape(bodies, SECTORS), evidence - shares * (covers @ rates)


def believed(candidates: Array, bodies: int) -> Floats:
    """Each one's lead, once the loops of three or four likely seams that it closes count too."""
    supports = np.zeros(len(candidates))
    for _ in range(tuning.TWIN_ROUNDS):
        chances = np.exp(tuning.TWIN_TRUST * balanced(candidates, bodies, supports)[1].clip(max=0))
        loops = _closings(candidates, chances, bodies)
        supports += np.log1p(loops / tuning.OPEN_TWIN_LOOP).sum(0) / tuning.TWIN_TRUST
        supports /= 2
    return balanced(candidates, bodies, supports)[1]


def _closings(candidates: Array, chances: Floats, bodies: int) -> Floats:
    """(2, candidates) the chance of a path of likely seams to the same pose, on either hand."""
    likely, odds = candidates[chances > tuning.LIKELY_TWIN], chances[chances > tuning.LIKELY_TWIN]
    steps = np.zeros(2 * len(likely), _PATH)
    steps["start"] = steps["before"] = np.append(likely["first"], likely["second"])
    steps["end"], steps["chance"] = np.append(likely["second"], likely["first"]), np.tile(odds, 2)
    steps["motion"] = np.concatenate([likely["motion"], undone_all(likely["motion"])])
    steps["way"] = undone_all(steps["motion"])[:, 0]
    paths = steps = steps[steps["start"].argsort(kind="stable")]
    poses = _as_points(candidates["first"], candidates["second"], candidates["motion"])
    tree, loops = scipy.spatial.KDTree(poses), np.zeros((2, len(candidates)))
    for _ in range(2):
        paths = _longer(paths, steps, bodies)
        ends = _as_points(paths["start"], paths["end"], paths["motion"])
        distances, closed = tree.query(ends, distance_upper_bound=tuning.SAME_LOOP)
        found, closed = paths[np.isfinite(distances)], np.asarray(closed)[np.isfinite(distances)]
        is_left = (found["way"] * undone_all(found["motion"])[:, 0].conj()).imag > 0
        np.add.at(loops, (is_left.astype(int), closed), found["chance"])
    return loops.clip(max=1)


def _longer(paths: Array, steps: Array, bodies: int) -> Array:
    """By each of the sorted steps that leads on to a new body, while the path stays likely."""
    firsts = np.searchsorted(steps["start"], np.arange(bodies + 1))
    counts = np.diff(firsts)[paths["end"]]
    path = np.repeat(np.arange(len(paths)), counts)
    step = firsts[paths["end"][path]] + np.arange(len(path)) - (counts.cumsum() - counts)[path]
    chances, ends = paths["chance"][path] * steps["chance"][step], steps["end"][step]
    kept = (ends != paths["before"][path]) & (ends != paths["start"][path])
    kept &= chances > tuning.LIKELY_TWIN / 10
    longer = paths[path[kept]]
    longer["before"] = longer["end"]
    longer["end"], longer["chance"] = ends[kept], chances[kept]
    longer["motion"] = chained_all(longer["motion"], steps["motion"][step[kept]])
    return np.asarray(longer)


def _as_points(first: Ints, second: Ints, motions: Array) -> Floats:
    return np.column_stack([first, second, motions.real, motions.imag[:, :2]])
