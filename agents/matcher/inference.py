"""What a matcher is, and ours in NumPy, since torch takes longer to import than to solve with."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np

from shape_assembly_env.internal.arrays import Array, Floats

from ..weights.reading import read_weights, shipped
from .points import Points

EPSILON = 1e-5


class Matcher(Protocol):
    """Anything that says which points of a puzzle's outlines belong together.

    It is called with a list of outlines. Each is (n, 2) points about 1/20 apart, with the inside on
    its left, scaled so that a typical fragment has an area of 1. Holes run clockwise, and so does
    the target, if there is one. A large puzzle comes in parts of about 3,000 points, from several
    threads at once.

    It returns vectors (P, 2 D) and no-match logits (P,), for the P points in order. A point with
    the vector (a1, b1) scores a1 . b2 + b1 . a2 with another, and its logit for having no mate.
    The softmax of its scores gives the probability that each is its mate.
    """

    def __call__(self, outlines: Sequence[Floats]) -> tuple[Array, Array]: ...


class TrainedMatcher:
    """A `Matcher` from the weights that `shape-assembly train matcher` writes."""

    def __init__(self, weights: dict[str, Array], dilations: Sequence[int]) -> None:
        self._weights, self._dilations = weights, dilations

    def __call__(self, outlines: Sequence[Floats]) -> tuple[Array, Array]:
        points = Points([outline @ (1, 1j) for outline in outlines])
        hidden = self._layer("stem", points.features())
        for block, dilation in enumerate(self._dilations):
            if block == len(self._dilations) // 2:
                hidden += self._layer("context", _normalised(hidden).clip(min=0).mean(0))
            taps = points.ahead(np.array([0, dilation, -dilation])).T
            around = _normalised(hidden)[taps].reshape(len(points), -1)
            hidden += self._layer(f"back.{block}", self._layer(f"mix.{block}", around).clip(min=0))
        output = self._layer("head", _normalised(hidden))
        return output[:, :-1], output[:, -1]

    def _layer(self, name: str, inputs: Array) -> Array:
        outputs: Array = inputs @ self._weights[f"{name}.weight"].T
        outputs += self._weights.get(f"{name}.bias", 0)
        return outputs


@cache
def shipped_matcher() -> Matcher:
    return load_matcher(shipped("matcher"))


def load_matcher(path: str | os.PathLike[str] = "matcher") -> Matcher:
    """The matcher in a file of weights, or by default the shipped one. It needs no torch."""
    weights, record = read_weights(Path(path), "numpy", "matcher")
    dilations = record.get("network", {}).get("dilations", ())
    if f"back.{len(dilations) - 1}.weight" not in weights:
        raise ValueError(f"{path} holds no matcher. Give the weights of `train matcher`.")
    return TrainedMatcher(weights, dilations)


def _normalised(hidden: Array) -> Array:
    centred: Array = hidden - hidden.mean(1, keepdims=True)
    centred /= np.sqrt(np.einsum("ij,ij->i", centred, centred) / hidden.shape[1] + EPSILON)[:, None]
    return centred
