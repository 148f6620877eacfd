"""Tensors and a JSON record in one safetensors file. Nothing is pickled."""

import json
import os
import shlex
from collections.abc import Callable, Mapping
from dataclasses import asdict, is_dataclass
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors.torch import save
from torch import Tensor, nn

from shape_assembly_env.internal import wording
from shape_assembly_env.internal.storage import errors_at, write_file

from .reading import FORMAT, RECORD_KEY, checksum, read_weights, shipped

WeightsPath = str | os.PathLike[str] | None
Network = TypeVar("Network", bound=nn.Module)


def save_tensors(path: Path, tensors: Mapping[str, Tensor], record: Mapping[str, Any]) -> None:
    plain = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    text = json.dumps(without_folders({**record, "format": FORMAT, "sha256": checksum(plain)}))
    write_file(path, save(plain, {RECORD_KEY: text}))


def load_tensors(path: Path, *agents: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    return read_weights(path, "pt", *agents)


def load_weights(
    weights: WeightsPath | Network, kind: Callable[[Any], Network], sizes: type, *agents: str
) -> Network:
    """The network given, the one in a file, or the first agent's own. `sizes` is its config."""
    if isinstance(weights, nn.Module):
        return weights
    path = shipped(agents[0]) if weights is None else Path(weights)
    tensors, record = load_tensors(path, *agents)
    with errors_at(path), torch.random.fork_rng(devices=[]):
        network = kind(sizes(**record["network"]))
        restore(network, tensors)
    return network.eval()


def sizes_of(network: nn.Module) -> dict[str, Any]:
    """What a record keeps of a network's `config`."""
    sizes: Any = getattr(network, "config", None)
    return asdict(sizes) if is_dataclass(type(sizes)) else {}


def restore(network: nn.Module, tensors: Mapping[str, Tensor]) -> None:
    wanted = {name: tensor.shape for name, tensor in network.state_dict().items()}
    if wanted != {name: tensor.shape for name, tensor in tensors.items()}:
        raise ValueError(
            "The tensors do not fit the network. Give weights, not a checkpoint, of a network of "
            "the same sizes. `save_network` saves the sizes with the weights."
        )
    network.load_state_dict(tensors)


def without_folders(value: Any, key: str = "") -> Any:
    """JSON in which each path from outside the working folder is cut down to ".../name".

    Weights are passed on, so their record must not tell of the folders on their maker's machine.
    """
    if isinstance(value, dict):
        return {name: without_folders(each, name) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [without_folders(each) for each in value]
    if not isinstance(value, str):
        return value
    if key != "command":
        return wording.without_folders(value)
    try:
        words = shlex.split(value)
    except ValueError:  # From Python, it can be any text.
        words = value.split()
    shortened = without_folders(words)
    return value if shortened == words else shlex.join(shortened)
