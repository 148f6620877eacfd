"""How the learned agents run their networks."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from shape_assembly_env import Canvas, NotApplicable
from shape_assembly_env.arrays import Array


@contextmanager
def playing() -> Iterator[None]:
    """No gradients, and one thread, so that scores do not depend on the number of workers."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.no_grad():
            yield
    finally:
        torch.set_num_threads(threads)


def tensor_for(network: nn.Module, array: Array) -> Tensor:
    return torch.tensor(array, device=next(network.parameters()).device)


def check_resolution(agent: str, trained_at: int, canvas: Canvas) -> None:
    if canvas.resolution != trained_at:
        raise NotApplicable(
            f"These {agent} weights are for resolution {trained_at}, not {canvas.resolution}. "
            f"Use that, or run `shape-assembly train {agent} --resolution {canvas.resolution}`."
        )
