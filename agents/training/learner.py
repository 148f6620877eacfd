"""What the built-in trainers share: checked options, a first network, and its optimiser."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Generic, TypeVar

import torch
from torch import Tensor, nn

from shape_assembly_env.internal.checks import check_count, check_positive

from ..weights.store import Network, load_weights
from .config import Training
from .curriculum import Curriculum
from .machine import mixed_precision

_WARM_UP = 0.02  # as a share of the run
_MOMENTUM = 0.95
_WEIGHT_DECAY = 0.02
_NARROWEST_HIDDEN = 16  # Narrower matrices are those of inputs and heads, which suit AdamW.


@dataclass(frozen=True, kw_only=True)
class NetworkTraining(Training):
    """Options of type int must be 1 or more, unless `minimums` says otherwise."""

    minimums: ClassVar[Mapping[str, int]] = {}

    learning_rate: float = 4e-3
    """The peak rate."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive("learning_rate", self.learning_rate)
        for name in (each.name for each in fields(self) if each.type is int):
            check_count(name, getattr(self, name), {"seed": 0, **self.minimums}.get(name, 1))

    def initial_network(self, kind: Callable[[Any], Network], sizes: type, *others: str) -> Network:
        """A new network, or the one in `start_from`, which may be of this agent or the `others`."""
        return load_weights(self.start_from or kind(sizes()), kind, sizes, self.name, *others)


Options = TypeVar("Options", bound=NetworkTraining)


@dataclass(eq=False)
class NetworkLearner(Generic[Options, Network]):
    """Trains one network with an `Optimiser`. Subclasses add `update`, and a way to validate."""

    config: Options
    curriculum: Curriculum
    device: torch.device
    network: Network

    def __post_init__(self) -> None:
        self.network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.trained: nn.Module = self.network
        self.optimiser = Optimiser(self.network.parameters(), self.config.learning_rate)
        self.optimisers = self.optimiser.parts


class Optimiser:
    """Muon for the matrices and AdamW for the rest, which are the `parts` to checkpoint."""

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
        # A short warm-up, then a linear decay to 0.
        factor = min(0.05 + progress / _WARM_UP, 1.0) * max(0.0, 1 - progress)
        for part in self.parts:
            part.param_groups[0]["lr"] = self._rate * factor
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
                update = _orthogonalise(parameter.grad.lerp(momentum, _MOMENTUM).flatten(1))
                parameter.mul_(1 - rate * _WEIGHT_DECAY)
                length = 0.2 * rate * max(update.shape) ** 0.5
                parameter.sub_(update.view_as(parameter), alpha=length)


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps, which bring every singular value near 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalise(matrix.T).T
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    with mixed_precision(matrix.device):
        for _ in range(5):
            gram = matrix @ matrix.T
            polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
            matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix
