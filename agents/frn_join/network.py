"""The network's parameters in torch, for training."""

from typing import Any

import torch
from torch import Tensor, nn

from ..training.replay import on_device
from .graph import FEATURES, LOOP_FEATURES, Graph
from .inference import JoinModel, join_model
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
        if not len(graph.nodes):  # Some puzzles have no candidates.
            return self.head.bias[:, None][:, :0]
        weights, graph = dict(self.named_parameters()), on_device(graph, self.head.bias.device)
        return propagate(weights, self.config, graph, torch, _SparseProduct.apply)  # type: ignore[no-any-return]

    def in_numpy(self) -> JoinModel:
        """On the CPU, it shares the parameters' memory."""
        weights = {name: each.numpy(force=True) for name, each in self.named_parameters()}
        return join_model(weights, self.config)


class _SparseProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, dense: Tensor, matrix: Sparse) -> Tensor:
        context.matrix = matrix
        return _product(dense, matrix)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return _product(gradients[0], context.matrix.transposed), None


def _product(dense: Tensor, matrix: Any) -> Tensor:
    rows, columns, values, shape = matrix
    if dense.is_cpu:  # Our kernel is many times faster there.
        arrays = Sparse(rows.numpy(), columns.numpy(), values.numpy(), shape)
        return torch.from_numpy(times(dense.numpy(force=True), arrays))
    terms = dense.T.contiguous().index_select(0, rows) * values[:, None]
    return dense.new_zeros(shape[1], len(dense)).index_add_(0, columns, terms).T
