"""Muon for the matrices and AdamW for the rest, under one schedule."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

_WARM_UP = 0.02


def rate_factor(progress: float) -> float:
    """A short warm-up, then a straight fall to nothing."""
    return min(0.05 + progress / _WARM_UP, 1.0) * max(0.0, 1 - progress)


class Optimiser:
    """Steps on a loss, with gradients clipped. `parts` are the optimisers to checkpoint."""

    def __init__(self, parameters: Iterable[nn.Parameter], rate: float) -> None:
        self._rate = rate
        self._parameters = list(parameters)
        hidden = [p for p in self._parameters if p.ndim > 1 and min(_matrix(p).shape) >= 16]
        others = [p for p in self._parameters if not any(p is h for h in hidden)]
        # torch's Muon takes matrices only, so it steps on flat views of the convolutions.
        self._views = [(parameter, _matrix(parameter.detach())) for parameter in hidden]
        self.parts: list[torch.optim.Optimizer] = [
            torch.optim.Muon(
                [view for _, view in self._views],
                rate,
                weight_decay=0.02,
                adjust_lr_fn="match_rms_adamw",
            ),
            torch.optim.AdamW(others, rate, weight_decay=0.0, fused=True),
        ]

    def step(self, loss: Tensor, progress: float) -> None:
        for parameter in self._parameters:
            parameter.grad = None
        loss.backward()
        nn.utils.clip_grad_norm_(self._parameters, 1.0)
        for parameter, view in self._views:
            view.grad = None if parameter.grad is None else _matrix(parameter.grad)
        for part in self.parts:
            part.param_groups[0]["lr"] = self._rate * rate_factor(progress)
            part.step()


def _matrix(tensor: Tensor) -> Tensor:
    """The tensor's own memory, as one row per entry of its first axis."""
    return tensor.as_strided((len(tensor), tensor[0].numel()), (tensor[0].numel(), 1))
