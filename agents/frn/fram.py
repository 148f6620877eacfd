"""The Fragment Relation Attention Module, and the plainer poolings that it generalises."""

import torch
from torch import Tensor, nn

from shape_assembly_env.internal.checks import check_choice

AGGREGATIONS = ("fram", "mean", "max", "none")


class Fram(nn.Module):
    """H = MH(X, X, X), stacked, then h = MH(1, H, H): the paper's Section 3.

    The other aggregations keep the layers' perceptrons and drop their attention.
    """

    def __init__(
        self, width: int, hidden: int, heads: int, layers: int, aggregation: str = "fram"
    ) -> None:
        super().__init__()
        check_choice("aggregation", aggregation, AGGREGATIONS)
        self.aggregation = aggregation
        attends = aggregation == "fram"
        self.layers = nn.ModuleList(_Layer(width, hidden, heads, attends) for _ in range(layers))
        self.pool = nn.MultiheadAttention(width, heads, batch_first=True) if attends else None
        # Without these two norms, training diverges within minutes.
        self.stack_norm, self.pool_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, tokens: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """(B, N, D) tokens and their (B, N) mask, to related tokens and a (B, D) summary."""
        for layer in self.layers:
            tokens = layer(tokens, present)
        related = self.stack_norm(tokens)
        return related, self.pool_norm(self._summarise(related, present))

    def _summarise(self, tokens: Tensor, present: Tensor) -> Tensor:
        mask = present[..., None]
        if self.pool is not None:
            query = torch.ones_like(tokens[:, :1])
            pooled: Tensor = self.pool(query, tokens, tokens, ~present, need_weights=False)[0]
            return pooled[:, 0]
        if self.aggregation == "mean":
            return (tokens * mask).sum(1) / mask.sum(1)
        if self.aggregation == "max":
            return tokens.masked_fill(~mask, -torch.inf).amax(1)
        return torch.zeros_like(tokens[:, 0])

    def attention(self, tokens: Tensor, present: Tensor) -> Tensor:
        """(B, layers, heads, N, N) how much each token, a row, attends to each other one."""
        if self.aggregation != "fram":
            raise ValueError(f"The aggregation {self.aggregation!r} has no attention.")
        weights = []
        for layer in self.layers:
            assert isinstance(layer, _Layer) and layer.attention is not None
            normed = layer.attention_norm(tokens)
            outputs = layer.attention(normed, normed, normed, ~present, average_attn_weights=False)
            weights.append(outputs[1])
            tokens = layer(tokens, present)
        return torch.stack(weights, 1)


class _Layer(nn.Module):
    def __init__(self, width: int, hidden: int, heads: int, attends: bool) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm(width) if attends else nn.Identity()
        self.attention = nn.MultiheadAttention(width, heads, batch_first=True) if attends else None
        self.perceptron = nn.Sequential(nn.LayerNorm(width), perceptron(width, hidden, width))

    def forward(self, tokens: Tensor, present: Tensor) -> Tensor:
        if self.attention is not None:
            normed = self.attention_norm(tokens)
            tokens = tokens + self.attention(normed, normed, normed, ~present, False)[0]
        updated: Tensor = tokens + self.perceptron(tokens)
        return updated


def perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))
