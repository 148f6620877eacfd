"""The relation network over corners.

It compares each corner of a loose fragment with each corner of the gap. Every corner gathers what
its comparisons found, FRAM relates all the corners, and each pair is then scored again.

B counts states, F the fragments' corners, G the gap's, P the pairs of all states, D the width.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..frn.fram import Fram, perceptron
from .board import FACTS, HEADING, LEAST_TOLERANCE, SIDES, TURNS

_DIFFERENCES = HEADING + 2  # The headings of both edges, which the last column and the turn give.
_NO_MOVE = -1e9  # Finite, so that a softmax over padding alone is no NaN.


@dataclass(frozen=True)
class CornerConfig:
    """The sizes of a `CornerNetwork`. `aggregation` is "fram", "mean", "max" or "none"."""

    width: int = 64
    hidden: int = 128
    heads: int = 2
    layers: int = 1
    aggregation: str = "fram"


class CornerOutputs(NamedTuple):
    """`logits` is (B, F, G, 3), for each move. `values` (B,) is the IoU that is still to gain.

    `attention` is (B, layers, heads, F + G, F + G), if it was asked for.
    """

    logits: Tensor
    values: Tensor
    attention: Tensor | None


class CornerNetwork(nn.Module):
    """The network of `frn-vertex` and `ppo-vertex`. It reads turns, edge lengths and areas."""

    def __init__(self, config: CornerConfig = CornerConfig()) -> None:
        super().__init__()
        self.config = config
        width = config.width
        self.fragment_encoder = perceptron(HEADING + FACTS, width, width)
        self.gap_encoder = perceptron(HEADING + FACTS, width, width)
        self.differences = nn.Linear(3 * _DIFFERENCES, width)
        self.comparer = nn.Sequential(nn.ReLU(), nn.Linear(width, width), nn.ReLU())
        self.first_score = nn.Linear(width, 1)
        self.fram = Fram(width, config.hidden, config.heads, config.layers, config.aggregation)
        self.context = nn.Linear(width, width, bias=False)
        self.rivalry = nn.Linear(width + 2, width)
        self.second_score = nn.Sequential(nn.ReLU(), perceptron(width, width // 2, SIDES))
        self.critic = perceptron(width + FACTS, width, 1)

    def forward(self, obs: Mapping[str, Tensor], attention: bool = False) -> CornerOutputs:
        """From a batch of `CornerActions`' observations. Rows of zeros are padding."""
        corners = torch.cat([obs["fragment_corners"], obs["gap_corners"]], 1)
        split = obs["fragment_corners"].shape[1]
        present = corners[..., 0] > 0
        inputs = _normalise_corners(corners, _normalise_facts(obs["facts"]))
        tokens = torch.cat(
            [self.fragment_encoder(inputs[:, :split]), self.gap_encoder(inputs[:, split:])], 1
        ).flatten(0, 1)

        is_pair = present[:, :split, None] & present[:, None, split:]
        states, rows, columns = is_pair.nonzero(as_tuple=True)
        starts = states * present.shape[1]
        ends = [starts + rows, starts + split + columns]  # Each pair's two tokens.
        own, gap = (corners.flatten(0, 1).index_select(0, end) for end in ends)
        differences = _differences(own - gap, obs["facts"][:, :1].index_select(0, states))
        pairs = self.comparer(self.differences(differences) + _sum_ends(tokens, ends))
        first = self.first_score(pairs)

        # A dual softmax: over the pairs that share its fragment's corner, and then its gap's.
        table = first.new_full(is_pair.shape, _NO_MOVE).masked_scatter(is_pair, first)
        shares = [table.softmax(axis).masked_select(is_pair)[:, None] for axis in (2, 1)]
        for end, share in zip(ends, shares, strict=True):
            tokens = tokens.index_add(0, end, share * pairs)
        tokens = tokens.unflatten(0, present.shape)
        related, summary = self.fram(tokens, present)

        context = _sum_ends(self.context(related).flatten(0, 1), ends)
        second = self.second_score(self.rivalry(torch.cat([pairs, *shares], 1)) + context)
        logits = first.new_full((*is_pair.shape, SIDES), _NO_MOVE)
        logits[states, rows, columns] = first + second

        correction = self.critic(torch.cat([summary, _normalise_facts(obs["facts"])], 1))[:, 0]
        # The loose fragments' area is the most that they can add.
        values = obs["facts"][:, 2] * (1 + correction / 10)
        weights = self.fram.attention(tokens, present) if attention else None
        return CornerOutputs(logits, values, weights)

    def logits(self, obs: Mapping[str, Tensor]) -> Tensor:
        """The logits of `forward` alone."""
        return self.forward(obs).logits

    def loss(self, lessons: Mapping[str, Tensor]) -> Tensor:
        """The negative log-probability of a right move, on a batch from `corner_lessons`.

        Any right move will do, so the network learns to begin where it is surest.
        """
        log_probs = self.logits(lessons).flatten(1).log_softmax(1)
        return -(log_probs + lessons["log_weights"].flatten(1)).logsumexp(1).mean()


def _sum_ends(tokens: Tensor, ends: list[Tensor]) -> Tensor:
    return tokens.index_select(0, ends[0]) + tokens.index_select(0, ends[1])


def _normalise_facts(facts: Tensor) -> Tensor:
    step, tolerance, loose, gap = facts.unbind(1)
    return torch.stack([step / torch.pi, (tolerance / LEAST_TOLERANCE).log() / 4, loose, gap], 1)


def _normalise_corners(corners: Tensor, facts: Tensor) -> Tensor:
    """The heading is left out, so that nothing depends on how a fragment arrives turned."""
    turns, lengths = corners[..., TURNS], corners[..., TURNS.stop : HEADING]
    repeated = facts[:, None].expand(-1, corners.shape[1], -1)
    return torch.cat([turns - 1, (lengths + 0.05).log(), repeated], 2)


def _differences(plain: Tensor, steps: Tensor) -> Tensor:
    """(P, 3 differences). Equal and nearly equal differ most, so each is shown on three scales."""
    leaving = plain[:, HEADING]
    headings = torch.stack([leaving, leaving - plain[:, 0]], 1)
    # What is left between the edges' directions after the nearest allowed turn.
    askew = torch.where(steps > 0, headings - (headings / steps).round() * steps, 0)
    plain = torch.cat([plain[:, :HEADING], askew], 1)
    logarithm = (plain.abs() + LEAST_TOLERANCE).log()
    return torch.cat([plain.clamp(-2, 2) / 2, (10 * plain).tanh(), logarithm / 3 + 0.5], 1)
