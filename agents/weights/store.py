"""Tensors and a JSON record in one safetensors file. Nothing is pickled."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import safetensors
import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from shape_assembly_env.storage import check_format, located, replacing

FORMAT = 1
WeightsPath = str | os.PathLike[str] | None
Network = TypeVar("Network", bound=nn.Module)
_KEY = "shape_assembly"
_REMEDY = "Use a file that `shape-assembly train` wrote, or copy it again."


def shipped(agent: str) -> Path:
    return Path(__file__).with_name(f"{agent}.safetensors")


def save_tensors(path: Path, tensors: Mapping[str, Tensor], record: Mapping[str, Any]) -> None:
    plain = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    text = json.dumps({**record, "format": FORMAT, "sha256": _digest(plain)})
    with replacing(path) as temporary:
        temporary.touch()
        usual_mode = temporary.stat().st_mode
        try:
            save_file(plain, temporary, {_KEY: text})  # As bytes first, it takes thrice the memory.
        except safetensors.SafetensorError as error:
            raise OSError(str(error)) from None
        temporary.chmod(usual_mode)  # safetensors leaves it to its owner alone.


def load_tensors(path: Path, agent: str | None = None) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The tensors and their record, once they are known to be whole and made for `agent`."""
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path}. Check the path of the weights.")
    try:
        with safetensors.safe_open(path, "pt") as file:
            record = dict(json.loads((file.metadata() or {})[_KEY]))
            names = file.keys()
            tensors = {name: file.get_tensor(name) for name in names}
    except (safetensors.SafetensorError, KeyError, ValueError, TypeError) as error:
        raise ValueError(
            f"{path} is damaged or holds no weights of ours ({error}). {_REMEDY}"
        ) from None
    with located(path):
        check_format(record["format"], FORMAT, "weights")
        if record["sha256"] != _digest(tensors):
            raise ValueError(f"The file is damaged: its checksum does not match. {_REMEDY}")
        if agent not in (None, record["agent"]):
            raise ValueError(f"These weights are for the agent {record['agent']}, not {agent}.")
    return tensors, record


def load_network(
    agent: str, weights: WeightsPath | Network, build: Callable[[dict[str, Any]], Network]
) -> Network:
    """The shipped network, the one in a file, or the one given. `build` takes its config."""
    if isinstance(weights, nn.Module):
        return weights
    path = shipped(agent) if weights is None else Path(weights)
    tensors, record = load_tensors(path, agent)
    with located(path), torch.random.fork_rng(devices=[]):
        network = build(record["network"])
        restore(network, tensors)
    return network.eval()


def restore(network: nn.Module, tensors: Mapping[str, Tensor]) -> None:
    wanted = {name: tensor.shape for name, tensor in network.state_dict().items()}
    if wanted != {name: tensor.shape for name, tensor in tensors.items()}:
        raise ValueError(
            "The tensors do not fit the network. Give the weights.safetensors of a run with the "
            "same network options, not a checkpoint."
        )
    network.load_state_dict(tensors)


def _digest(tensors: Mapping[str, Tensor]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(tensors[name].numpy().tobytes())
    return digest.hexdigest()
