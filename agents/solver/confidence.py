"""The probability that a seam is right, from the features that its search measured.

Each search has a perceptron of one hidden layer. benchmarks/fit_confidence.py fits them all.
"""

from functools import cache

import numpy as np
import scipy

from shape_assembly_env.answer import SURE_CONFIDENCE
from shape_assembly_env.internal.arrays import Array, Floats, Ints

from ..weights.reading import read_weights, shipped

_LEAST_SURE = 0.98  # Of seams above this, 99% are right. The rest are kept below "sure",
_UNCHANGED = 0.85  # which lowers those above this a little.
_LEAST_SURE_FREEFORM = 0.99  # Blocks with straight cuts can change places, and show no sign of it.


def probabilities(source: str, features: Floats, pairs: Ints, weights: Floats) -> Floats:
    """(S,) from the (S, F) features of the seams between these (S, 2) fragments.

    A seam is also judged by the means, under the weights, of its fragments' seams and of all.
    """
    if not len(pairs):
        return np.zeros(0)
    weights, seams = weights + 1e-9, np.arange(len(pairs)).repeat(2)
    incidence = scipy.sparse.csr_array((weights[seams], (pairs.ravel(), seams)))
    around = incidence @ features / incidence.sum(1).clip(1e-9)[:, None]
    overall = np.broadcast_to(weights @ features / weights.sum(), features.shape)
    return predict(source, np.hstack([features, around[pairs].mean(1), overall]))


def predict(source: str, inputs: Floats) -> Floats:
    """Inputs beyond the range that it was fitted on count as at its bounds."""
    low, high, hidden, bias, output = (
        _shipped_weights()[f"{source}.{name}"]
        for name in ("low", "high", "hidden", "bias", "output")
    )
    activations = np.tanh(inputs.clip(low, high) @ hidden + bias)
    found = scipy.special.expit(activations @ output[1:] + output[0])
    least = _LEAST_SURE_FREEFORM if source == "freeform" else _LEAST_SURE
    lowered = np.interp(found, (0, _UNCHANGED, least), (0, _UNCHANGED, SURE_CONFIDENCE))
    return np.asarray(np.where(found > least, found, np.nextafter(lowered, 0)))


@cache
def _shipped_weights() -> dict[str, Array]:
    return read_weights(shipped("confidence"), "numpy", "confidence")[0]
