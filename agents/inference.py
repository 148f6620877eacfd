"""How the learned agents run their networks."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from shape_assembly_env import Canvas, Explanation, NotApplicable
from shape_assembly_env.internal.arrays import Array, Flags, Ints, Observation


@contextmanager
def inference_only() -> Iterator[None]:
    """No gradients, and one thread, so that scores do not depend on the number of workers."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.inference_mode():
            yield
    finally:
        torch.set_num_threads(threads)


def tensor_for(network: nn.Module, array: Array) -> Tensor:
    return torch.tensor(array, device=next(network.parameters()).device)


def tensors_for(network: nn.Module, arrays: Observation) -> dict[str, Tensor]:
    return {name: tensor_for(network, array) for name, array in arrays.items()}


def check_resolution(agent: str, trained_at: int, resolution: int) -> None:
    if resolution != trained_at:
        raise NotApplicable(
            f"These {agent} weights are for resolution {trained_at}, not {resolution}. "
            f"Use that, or run `shape-assembly train {agent} --resolution {resolution}`."
        )


class ArgmaxAgent:
    """Decodes logits over candidates, each a fragment in one orientation, and over pixels."""

    obs_type = "pixels"
    reads = "pixels"
    _canvas: Canvas

    def explain(self) -> Explanation:
        side = self._canvas.resolution
        selection = self._selection.double().softmax(0).view(-1, self._canvas.orientations).sum(1)
        placement = self._placement.double().softmax(0).view(side, side)
        return Explanation(selection.cpu().numpy(), placement.cpu().numpy())

    def _present(self, obs: Observation) -> Flags:
        """(1, candidates): whether each one's fragment is still to be placed."""
        available = obs["available"][None, : len(self._canvas.puzzle.fragments)] > 0
        return available.repeat(self._canvas.orientations, 1)

    def _argmax_action(self, selection: Tensor, placement: Tensor) -> Ints:
        """The likeliest action. The logits are kept for `explain`."""
        self._selection, self._placement = selection.flatten(), placement.flatten()
        fragment, orientation = divmod(int(selection.argmax()), self._canvas.orientations)
        row, column = divmod(int(placement.argmax()), self._canvas.resolution)
        return self._canvas.pack(fragment, row, column, orientation)
