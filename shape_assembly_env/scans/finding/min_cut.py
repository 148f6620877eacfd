"""The cheapest way to divide some pixels in two (Boykov and Jolly's graph cut)."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from ...arrays import Array, Flags

# Four of a pixel's eight neighbours, and what parting from each adds to a boundary's length.
_NEIGHBOURS = (((0, 1), 0.4), ((1, 0), 0.4), ((1, 1), 0.3), ((1, -1), 0.3))
# scipy's flows are whole numbers.
_UNITS = 1000
_INSIDE, _OUTSIDE = 0, 1


def cheapest_region(inside: Flags, undecided: Flags, gains: Array, tolls: Array) -> Flags:
    """`inside`, and those `undecided` pixels that make the region worth most.

    It earns its pixels' `gains`, which may be negative, and pays `tolls` along its boundary.
    """
    count = int(undecided.sum())
    nodes = np.where(inside, _INSIDE, _OUTSIDE).astype(np.int32)
    own = np.arange(2, count + 2, dtype=np.int32)
    nodes[undecided] = own
    gain, toll = gains[undecided], tolls[undecided]
    from_inside, to_outside = gain.clip(0), (-gain).clip(0)
    rows, columns = np.nonzero(undecided)
    nodes, tolls = np.pad(nodes, 1, mode="edge"), np.pad(tolls, 1, mode="edge")
    links = []
    for (down, across), length in _NEIGHBOURS:
        for sign in (1, -1):
            beside = rows + 1 + sign * down, columns + 1 + sign * across
            other, cost = nodes[beside], length * np.minimum(toll, tolls[beside])
            from_inside += cost * (other == _INSIDE)
            to_outside += cost * (other == _OUTSIDE)
            free = (other > _OUTSIDE) & (other != own)
            links.append((own[free], other[free], cost[free]))
    net = from_inside - to_outside
    links.append((np.full_like(own, _INSIDE), own, net.clip(0)))
    links.append((own, np.full_like(own, _OUTSIDE), (-net).clip(0)))
    starts, ends, costs = map(np.concatenate, zip(*links, strict=True))
    capacities = (costs * _UNITS).round().astype(np.int32)
    graph = csr_array((capacities, (starts, ends)), shape=(count + 2, count + 2))
    graph.eliminate_zeros()
    spare = graph - maximum_flow(graph, _INSIDE, _OUTSIDE).flow
    reached = np.zeros(count + 2, bool)
    reached[breadth_first_order(spare > 0, _INSIDE, return_predecessors=False)] = True
    return np.asarray(reached[nodes[1:-1, 1:-1]])
