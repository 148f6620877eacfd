"""The groups and seams of what the exact search has placed."""

import numpy as np
import scipy

from shape_assembly_env import Answer, Assembly, Seam, neighbours

from . import tuning


def answer_of(assembly: Assembly, finished: bool) -> Answer:
    pairs, count = neighbours(assembly), len(assembly.poses)
    first, second = np.array(pairs, np.int64).reshape(-1, 2).T
    links = scipy.sparse.coo_array((np.ones(len(pairs)), (first, second)), (count, count))
    number, names = scipy.sparse.csgraph.connected_components(links, directed=False)
    groups = [tuple(np.flatnonzero(names == name).tolist()) for name in range(number)]
    confidence = tuning.FINISHED_CONFIDENCE if finished else tuning.UNFINISHED_CONFIDENCE
    return Answer(
        assembly.puzzle,
        assembly.poses,
        groups=tuple(sorted(groups, key=len, reverse=True)),
        seams=tuple(Seam(pair, confidence) for pair in pairs),
    )
