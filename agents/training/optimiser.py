"""Muon for the matrices and AdamW for the rest, under one schedule."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from .machine import mixed_precision

_WARM_UP = 0.02
_MOMENTUM = 0.95
_WEIGHT_DECAY = 0.02
_NARROWEST_HIDDEN = 16  # Narrower matrices are those of inputs and heads, which suit AdamW.


def rate_factor(progress: float) -> float:
    """A short warm-up, then a straight fall to nothing."""
    return min(0.05 + progress / _WARM_UP, 1.0) * max(0.0, 1 - progress)


class Optimiser:
    """Steps on a loss, with gradients clipped. `parts` are the optimisers to checkpoint."""

    def __init__(self, parameters: Iterable[nn.Parameter], rate: float) -> None:
        self._rate = rate
        self._parameters = list(parameters)
        hidden = [each for each in self._parameters if _is_hidden_matrix(each)]
        others = [each for each in self._parameters if not _is_hidden_matrix(each)]
        self.parts: list[torch.optim.Optimizer] = [
            Muon(hidden, {"lr": rate}),
            torch.optim.AdamW(others, rate, weight_decay=0.0, fused=True),
        ]

    def step(self, loss: Tensor, progress: float) -> None:
        for parameter in self._parameters:
            parameter.grad = None
        loss.backward()
        nn.utils.clip_grad_norm_(self._parameters, 1.0)
        for part in self.parts:
            part.param_groups[0]["lr"] = self._rate * rate_factor(progress)
            part.step()


def _is_hidden_matrix(parameter: nn.Parameter) -> bool:
    return parameter.ndim > 1 and min(parameter.flatten(1).shape) >= _NARROWEST_HIDDEN


class Muon(torch.optim.Optimizer):
    """Nesterov momentum, orthogonalised, and scaled to step as far as AdamW (Jordan et al., 2024).

    torch's own always works in bfloat16, which processors without it run many times more slowly.
    """

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        rate = self.param_groups[0]["lr"]
        for parameter in self.param_groups[0]["params"]:
            if parameter.grad is not None:
                state = self.state[parameter]
                if not state:
                    state["momentum"] = torch.zeros_like(parameter)
                momentum = state["momentum"].lerp_(parameter.grad, 1 - _MOMENTUM)
                update = _orthogonalised(parameter.grad.lerp(momentum, _MOMENTUM).flatten(1))
                parameter.mul_(1 - rate * _WEIGHT_DECAY)
                parameter.sub_(
                    update.view_as(parameter), alpha=0.2 * rate * max(update.shape) ** 0.5
                )


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps, which bring every singular value near 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    with mixed_precision(matrix.device):
        for _ in range(5):
            gram = matrix @ matrix.T
            polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
            matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix
