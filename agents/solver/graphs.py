"""Graphs whose nodes are numbered from 0, and whose edges are (E, 2) pairs of nodes."""

from typing import NamedTuple

import numpy as np
import scipy

from shape_assembly_env.internal.arrays import Floats, Ints
from shape_assembly_env.internal.compiling import kernel, tight_kernel


class Strengths(NamedTuple):
    """How firmly each edge is held by the others. Each is (E,)."""

    loop: Floats  # the least weight on the best loop through it; 0 if no loop is all positive
    cut: Floats  # the weight between the two subtrees that it joins; -inf off the spanning forest
    widest_path: Floats  # the least weight on the best path between its nodes, which may be itself


def components(pairs: Ints, nodes: int) -> Ints:
    """Each node's connected component, numbered in the order of their lowest nodes."""
    graph = scipy.sparse.csr_array((np.ones(len(pairs)), tuple(pairs.T)), (nodes, nodes))
    return np.asarray(scipy.sparse.csgraph.connected_components(graph, directed=False)[1], np.int64)


@kernel
def strengths_of(pairs: Ints, weights: Floats, nodes: int) -> Strengths:
    """By Kruskal's maximum spanning forest: each edge that it rejects closes a loop in it."""
    loop, cut, widest = np.zeros(len(pairs)), np.full(len(pairs), -np.inf), weights.copy()
    parent, parent_edge = np.full(nodes, -1), np.full(nodes, -1)
    for edge in np.argsort(-weights):
        first, node, weight = pairs[edge, 0], pairs[edge, 1], weights[edge]
        _make_root(parent, parent_edge, first)
        root = node
        while parent[root] >= 0:
            root = parent[root]
        if root != first:
            parent[first], parent_edge[first], cut[edge] = node, edge, weight
            continue
        loop[edge], widest[edge] = max(weight, 0.0), np.inf
        while node != first:
            on_loop, node = parent_edge[node], parent[node]
            loop[on_loop] = max(loop[on_loop], weight)
            cut[on_loop] += weight
            widest[edge] = min(widest[edge], weights[on_loop])
    return Strengths(loop, cut, widest)


@tight_kernel
def _make_root(parent: Ints, parent_edge: Ints, node: int) -> None:
    below, edge = -1, -1
    while node >= 0:
        above, next_edge = parent[node], parent_edge[node]
        parent[node], parent_edge[node] = below, edge
        below, edge, node = node, next_edge, above
