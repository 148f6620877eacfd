"""How the learned agents run their networks."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from shape_assembly_env import Assembly, Canvas, Explanation, NotApplicable
from shape_assembly_env.internal.arrays import Array, Flags, Ints, Observation, Picture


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


class ArgmaxAgent(ABC):
    """Plays the likeliest candidate, a fragment in one orientation, at its likeliest pixel."""

    obs_type = "pixels"
    reads = "pixels"
    _canvas: Canvas

    @abstractmethod
    def _logits(self, remaining: Picture, present: Flags) -> tuple[Tensor, Tensor]:
        """For a batch of one state: the candidates' logits, and the likeliest one's over pixels."""

    def act(self, obs: Observation, assembly: Assembly) -> Ints:
        canvas = self._canvas
        available = obs["available"][None, : len(canvas.puzzle.fragments)] > 0
        with inference_only():
            logits = self._logits(obs["remaining"], available.repeat(canvas.orientations, 1))
        self._selection, self._placement = map(torch.flatten, logits)
        fragment, orientation = divmod(int(self._selection.argmax()), canvas.orientations)
        row, column = divmod(int(self._placement.argmax()), canvas.resolution)
        return canvas.pack(fragment, row, column, orientation)

    def explain(self) -> Explanation:
        side = self._canvas.resolution
        selection = self._selection.double().softmax(0).view(-1, self._canvas.orientations).sum(1)
        placement = self._placement.double().softmax(0).view(side, side)
        return Explanation(selection.cpu().numpy(), placement.cpu().numpy())
