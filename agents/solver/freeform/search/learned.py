"""Growth and large neighbourhood search, in which the join network chooses the joins.

It plays by the rules of the join environment, and judges a position by the number of seams that
the network expects to be right. It knows no target, so growth by evidence fills any.
"""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
import scipy

from shape_assembly_env.internal.arrays import Floats
from shape_assembly_env.joining import rules
from shape_assembly_env.joining.observing import Observer
from shape_assembly_env.joining.prepared import prepare

from ....frn_join.inference import JoinScorer, Prediction, shipped_join_model
from ....frn_join.moves import make_joins, undo_doubtful_joins
from ...transforms import identities
from ..matching.problem import Problem
from ..matching.ranking import as_joins, widened
from .state import SearchState

MOST_FRAGMENTS = 100  # It learned on up to 80.
_LEAST_LOGIT = -2.0  # A less likely join is not made.
_SURE_LOGIT = 2.0  # One pass makes several joins if they reach this,
_JOINS_AT_ONCE = 4  # or are nearly as likely as its best,
_NEARLY = 0.5  # within this.
_NOISE = 1.0  # Regrowth adds Gumbel noise to the logits, on a scale of up to this.
_TEMPERATURE = 0.5  # A try that expects about so many seams fewer is still taken up.
_PATIENCE_EACH = 3  # It ends after so many vain tries in a row, for each doubtful join.
_MATCH_COST, _PASS_COST, _NODE_COST, _JOIN_COST = 0.04, 2.0, 0.004, 0.6  # in evaluations


class _Rated(NamedTuple):
    position: rules.Position
    prediction: Prediction
    right_seams: float  # as the network expects


class LearnedSearch:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._noise = noise = widened(problem.noise)
        self._candidates = found = problem.candidates(problem.proposals, noise)
        apart, target = problem.assumptions.constraints.apart, problem.outlines.target
        pairs = found[["first", "second"]].tolist()
        self._between = found = found[[pair not in apart and target not in pair for pair in pairs]]
        prepared = prepare(problem.scaling.puzzle, as_joins(problem, noise, found).matches())
        self._start, self._observe = rules.start(prepared), Observer(prepared)
        self._scorer = JoinScorer(shipped_join_model(), self._observe(self._start))
        problem.budget.spend(_MATCH_COST * len(found))
        self._required = np.zeros(len(found), bool)  # The likeliest of each must-link pair.
        for pair in problem.assumptions.constraints.together:
            if len(own := np.flatnonzero((self._scorer.builder.pairs == pair).all(1))):
                self._required[own[self._scorer.first.join_logits[own].argmax()]] = True

    def improvements(self) -> Iterator[SearchState]:
        """Greedy growth from nothing, and then ever better states, until many tries find none."""
        best = current = self._grown(self._start, np.zeros(len(self._between)))
        yield self._state_of(best)
        rng, gained_at = np.random.Generator(np.random.PCG64(0)), 0
        for tries in count():
            doubts = int(
                np.sum(best.prediction.join_logits[best.prediction.graph.made] < _SURE_LOGIT)
            )
            doubts += len(np.unique(best.position.groups)) - 1
            if tries - gained_at >= _PATIENCE_EACH * doubts:
                return
            noise = _NOISE * rng.random() * rng.gumbel(size=len(self._between))
            trial = self._grown(
                undo_doubtful_joins(current.position, current.prediction, rng), noise
            )
            if trial.right_seams > current.right_seams - _TEMPERATURE * rng.exponential():
                current = trial
            if trial.right_seams > best.right_seams + _TEMPERATURE:
                best, gained_at = trial, tries
                yield self._state_of(best)

    def _grown(self, position: rules.Position, noise: Floats) -> _Rated:
        while True:
            prediction = self._scorer(self._observe(position))
            self._problem.budget.spend(_PASS_COST + _NODE_COST * len(prediction.join_logits))
            graph, made = prediction.graph, len(position.made)
            logits = np.where(self._required[graph.nodes], np.inf, prediction.join_logits)
            if logits[~graph.satisfied].max(initial=-np.inf) < _LEAST_LOGIT:
                return _Rated(position, prediction, self._right_seams(prediction))
            scores = logits + noise[graph.nodes]
            least = min(_SURE_LOGIT, scores[~graph.satisfied].max() - _NEARLY)
            position = make_joins(position, prediction, scores, _JOINS_AT_ONCE, least)
            self._problem.budget.spend(_JOIN_COST * (len(position.made) - made))

    def _right_seams(self, prediction: Prediction) -> float:
        """A seam may have several candidates, of which the likeliest counts."""
        graph, seams = prediction.graph, np.zeros((len(self._start.groups),) * 2)
        pairs = self._scorer.builder.pairs[graph.nodes[graph.satisfied]]
        np.maximum.at(
            seams, tuple(pairs.T), scipy.special.expit(prediction.right_logits[graph.satisfied])
        )
        return float(seams.sum())

    def _state_of(self, rated: _Rated) -> SearchState:
        """Both searches centre the fragments alike."""
        problem, position, graph = self._problem, rated.position, rated.prediction.graph
        bodies, fragments = len(problem.outlines.bodies), len(position.groups)
        labels, poses = np.arange(bodies), identities(bodies)
        _, up, shift = ((1, 1j) @ position.poses[:, :2]).T
        labels[:fragments], mirrors = position.groups, np.sign(np.linalg.det(position.poses))
        shift /= position.prepared.frames[0, 0, 0] * problem.scaling.unit
        poses[:fragments] = np.column_stack([shift, -1j * up, mirrors])
        state = SearchState(problem, self._noise, labels, poses).remeasured(self._noise)
        state.use(self._candidates)
        if problem.outlines.target >= 0:
            state.grow()
        state.rated = self._between.copy()
        state.rated["evidence"] = self._scorer.first.join_logits
        state.rated["evidence"][graph.nodes[graph.satisfied]] = rated.prediction.join_logits[
            graph.satisfied
        ]
        return state
