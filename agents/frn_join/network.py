"""The network's parameters in torch, for training."""

from typing import Any

import torch
from torch import Tensor, nn

from .graph import FEATURES, LOOP_FEATURES, Graph
from .propagation import RELATIONS, JoinConfig, propagate
from .sparse import Sparse, times

_FIRST_LOGIT = -2.0  # Few candidates are true.


class JoinNetwork(nn.Module):
    def __init__(self, config: JoinConfig) -> None:
        super().__init__()
        self.config, width, channels = config, config.width, config.channels
        received = channels * sum(RELATIONS[each] for each in config.relations)

        def each_round(inputs: int, outputs: int) -> nn.ModuleList:
            return nn.ModuleList(nn.Linear(inputs, outputs) for _ in range(config.rounds))

        self.stem, self.embedding = nn.Linear(FEATURES, 2 * width), nn.Linear(2 * width, width)
        self.send = each_round(width, channels * len(config.relations))
        self.closure = each_round(LOOP_FEATURES, channels)
        self.mix, self.back = each_round(width + received, width), each_round(width, width)
        self.head = nn.Linear(width, 3)
        nn.init.constant_(self.head.bias[:2], _FIRST_LOGIT)

    def forward(self, graph: Graph) -> Tensor:
        """As `propagate`."""
        dense = {
            name: torch.from_numpy(getattr(graph, name)).to(self.head.bias.device)
            for name in ("features", "loop_features")
        }
        weights, graph = dict(self.named_parameters()), graph._replace(**dense)  # type: ignore[arg-type]
        return propagate(weights, self.config, graph, torch, _SparseProduct.apply)  # type: ignore[no-any-return]


class _SparseProduct(torch.autograd.Function):
    """It is computed on the CPU, wherever the network is."""

    @staticmethod
    def forward(context: Any, dense: Tensor, matrix: Sparse) -> Tensor:
        context.matrix = matrix
        return _product(dense, matrix)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return _product(gradients[0], context.matrix.transposed), None


def _product(dense: Tensor, matrix: Sparse) -> Tensor:
    return torch.from_numpy(times(dense.numpy(force=True), matrix)).to(dense.device)
