"""Choosing among many thousands of actions, for SB3 policies."""

import torch
from torch import Tensor


def pick(log_chances: Tensor, likeliest: bool) -> Tensor:
    if likeliest:
        return log_chances.argmax(1)
    # Inverting the running sum needs one random number a row, where multinomial needs one an entry.
    sums = log_chances.exp().cumsum(1)
    return torch.searchsorted(sums, (1 - torch.rand_like(sums[:, -1:])) * sums[:, -1:])[:, 0]


def at(values: Tensor, indices: Tensor) -> Tensor:
    return values.gather(1, indices[:, None])[:, 0]
