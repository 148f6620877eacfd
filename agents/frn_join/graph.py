"""An observation as a graph, whose nodes are candidates and whose relations are sparse matrices."""

from typing import NamedTuple

import numpy as np

from shape_assembly_env.internal.arrays import Array, Flags, Floats, Ints, Observation
from shape_assembly_env.joining.observing import FEATURES as OBSERVED
from shape_assembly_env.joining.prepared import POINTS
from shape_assembly_env.matching import MOST_SCORES

from . import contacts
from .cycles import ERRORS, Loops, allies_of, loops_of, misfits_of
from .sparse import Sparse, sparse

FEATURES = MOST_SCORES + contacts.FEATURES + 2 + 15
LOOP_FEATURES = 2 * ERRORS
_SHORTLIST_EACH = 28  # candidates for each fragment
_SEAMS_BONUS = 3.0  # One that would now make several seams has this added to its prior there.
_SATISFIED_MISFIT = 0.3  # A candidate is satisfied if its fragments lie this near to it.
_ALLY_MISFIT = 0.2  # An ally that is this far off counts half.
_BIN = 2  # Rivals are counted on stretches of so many points.
_FITS = [OBSERVED.index(name) for name in ("contact", "seams", "overlap", "slack", "depth")]
_FIT_SCALES = np.array([0.5, 2, 0.1, 0.3, 0.02])


class Graph(NamedTuple):
    """For its M nodes, T loops, B stretches of outline and N groups."""

    nodes: Ints  # (M,) candidates
    satisfied: Flags  # (M,) whether its two fragments lie so already. The others may be made
    made: Flags  # (M,)
    features: Array  # (FEATURES, M)
    claims: Sparse  # (2 M, B) the stretches that either side of a node lies on
    claim_means: Sparse  # (B, 2 M) averages over those
    loops: Sparse  # (M, T)
    loop_ends: Sparse  # (T, 2 M) the loops at either end of a node's seam
    loop_features: Array  # (LOOP_FEATURES, T)
    allies: Sparse  # (M, M)
    group_means: Sparse  # (M, N) averages over the nodes that a group satisfies
    groups: Sparse  # (N, M) those of a node's two fragments


class GraphBuilder:
    """All that stays the same throughout an episode, from any of its observations."""

    def __init__(self, obs: Observation) -> None:
        pairs = obs["pairs"].reshape(-1, 2).astype(np.int64)
        self.count = count = np.count_nonzero(pairs.any(1))
        self.fragments = int(np.count_nonzero(obs["groups"]))
        motions = obs["motions"].reshape(-1, 2, 3)[:count].astype(float)
        backwards = pairs[:count, 0] > pairs[:count, 1]
        turns = motions[backwards, :, :2].swapaxes(1, 2)
        motions[backwards] = np.dstack([turns, -turns @ motions[backwards, :, 2:]])
        self.pairs, self._motions = np.sort(pairs[:count]), motions
        outlines = obs["outlines"].astype(float).view(complex).reshape(-1, POINTS, 2)
        found = contacts.contacts_of(outlines, self.pairs, motions)
        self._ends = np.ascontiguousarray(found.ends[:, 1])
        none = np.zeros((0, 3), np.int64)
        loops = loops_of(self.pairs, motions, found, POINTS) if count else (none, none, none)
        self._loops = Loops(*loops)
        self._spans = found.spans
        perimeters = np.abs(np.diff(outlines[..., 0])).sum(1)
        scores = obs["features"].reshape(-1, len(OBSERVED))[:count, 1 : 1 + MOST_SCORES]
        sizes = np.log(np.sort(perimeters[self.pairs]) / 4)
        self._features = np.hstack([scores / 2, found.features.clip(-5, 5), sizes])

    def graph(self, obs: Observation, prior: Floats | None = None) -> Graph:
        """With no `prior`, of all candidates. With their logits, of those that matter now."""
        groups = obs["groups"][: self.fragments].astype(np.int64) - 1
        poses = obs["poses"].reshape(-1, 2, 3).astype(float)
        observed = obs["features"].reshape(-1, len(OBSERVED))[: self.count]
        made, fits = observed[:, OBSERVED.index("made")] > 0, observed[:, _FITS]
        misfits = misfits_of(self.pairs, self._motions, self._ends, poses)
        satisfied = made | np.equal(*groups[self.pairs.T]) & (misfits < _SATISFIED_MISFIT)
        allowed = obs["mask"][: self.count] > 0
        if prior is None:
            allowed = ~satisfied
        elif allowed.sum() > (most := _SHORTLIST_EACH * self.fragments):
            has_more_seams = observed[:, OBSERVED.index("seams")] > 1
            priority = np.where(allowed, prior + _SEAMS_BONUS * has_more_seams, -np.inf)
            allowed = priority >= np.partition(priority, -most)[-most]
        nodes = np.flatnonzero(satisfied | allowed)
        count, satisfied, made, pairs = len(nodes), satisfied[nodes], made[nodes], self.pairs[nodes]
        claims, claim_means = self._claims_of(nodes)
        is_joined = np.bincount(claims.columns, satisfied[claims.rows // 2], claims.shape[1]) > 0
        joined = is_joined.reshape(self.fragments, -1).mean(1)
        sizes = np.bincount(groups)[groups]
        state = [
            np.full(count, prior is None),
            np.zeros(count) if prior is None else prior[nodes] / 4,
            np.full(count, np.mean(sizes > 1)),
            satisfied,
            made,
            satisfied * misfits[nodes] / _ALLY_MISFIT,
            np.arcsinh(fits[nodes] / _FIT_SCALES),
            np.log(np.sort(sizes[pairs])) / 2,
            2 * np.sort(joined[pairs]),
        ]
        own, each = groups[pairs], np.arange(count)
        shares = satisfied / np.bincount(own[:, 0], satisfied).clip(1)[own[:, 0]]
        return Graph(
            nodes,
            satisfied,
            made,
            np.column_stack([self._features[nodes], *state]).astype(np.float32).T,
            claims,
            claim_means,
            *self._loops_among(nodes),
            self._allies_among(nodes, ~satisfied & (sizes[pairs] > 1).any(1), groups, poses),
            sparse(each, own[:, 0], (count, len(groups)), shares),
            sparse(own.ravel(), each.repeat(2), (len(groups), count)),
        )

    def _claims_of(self, nodes: Ints) -> tuple[Sparse, Sparse]:
        starts, lengths = self._spans[nodes].reshape(-1, 2).T
        sides, offsets = np.nonzero(np.arange(0, POINTS, _BIN) < lengths[:, None])
        points = self.pairs[nodes].ravel()[sides] * POINTS
        bins = (points + (starts[sides] + _BIN * offsets) % POINTS) // _BIN
        shape = len(starts), self.fragments * POINTS // _BIN
        means = sparse(sides, bins, shape, 1 / np.bincount(sides)[sides])
        return sparse(sides, bins, shape), means.transposed

    def _loops_among(self, nodes: Ints) -> tuple[Sparse, Sparse, Array]:
        places = np.full(self.count, -1)
        places[nodes] = np.arange(len(nodes))
        members = places[self._loops.members]
        kept = np.flatnonzero((members[:, 0] | members[:, 1] | members[:, 2]) >= 0)
        members, loops = members[kept].ravel(), np.arange(len(kept)).repeat(3)
        ends = 2 * members + self._loops.ends[kept].ravel()
        errors = 5 * self._loops.errors[kept]
        return (
            sparse(members, loops, (len(nodes), len(kept))),
            sparse(loops, ends, (len(kept), 2 * len(nodes))),
            np.hstack([errors.clip(max=3), np.log(errors + 0.05)]).astype(np.float32).T,
        )

    def _allies_among(self, nodes: Ints, may_have: Flags, groups: Ints, poses: Floats) -> Sparse:
        places = np.flatnonzero(may_have)
        own = nodes[places]
        allies, misfits = allies_of(
            self.pairs[own], self._motions[own], self._ends[own], groups, poses
        )
        weights, allies = 0.5 ** ((misfits / _ALLY_MISFIT) ** 2), places[allies]
        shape = len(nodes), len(nodes)
        return sparse(allies.ravel(), allies[:, ::-1].ravel(), shape, weights.repeat(2))
