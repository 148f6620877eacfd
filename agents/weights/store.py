"""Tensors and a JSON record in one safetensors file. Nothing is pickled."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping
from dataclasses import asdict, is_dataclass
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
_REMEDY = "Use a file that `shape-assembly train` or `save_network` wrote, or copy it again."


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


def load_tensors(path: Path, *agents: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The tensors and their record, once they are known to be whole and made for one of `agents`.

    An agent's name stands for its shipped weights. A bare state dict, as safetensors itself saves
    it, is taken to be of the first agent's shipped network.
    """
    path = _file_named(path)
    try:
        with safetensors.safe_open(path, "pt") as file:
            text, names = (file.metadata() or {}).get(_KEY), file.keys()
            tensors = {name: file.get_tensor(name) for name in names}
        record = None if text is None else dict(json.loads(text))
    except (safetensors.SafetensorError, ValueError, TypeError) as error:
        raise ValueError(
            f"{path} is damaged or holds no weights of ours ({error}). {_REMEDY}"
        ) from None
    if record is None:
        return tensors, _record_of_state_dict(*agents)
    with located(path):
        check_format(record["format"], FORMAT, "weights")
        if record["sha256"] != _digest(tensors):
            raise ValueError(f"The file is damaged: its checksum does not match. {_REMEDY}")
        if agents and record["agent"] not in agents:
            raise ValueError(f"These weights are for the agent {record['agent']}, not {agents[0]}.")
    return tensors, record


def load_weights(
    weights: WeightsPath | Network, build: Callable[[dict[str, Any]], Network], *agents: str
) -> Network:
    """The network given, the one in a file, or the first agent's own. `build` takes its config."""
    if isinstance(weights, nn.Module):
        return weights
    path = shipped(agents[0]) if weights is None else Path(weights)
    tensors, record = load_tensors(path, *agents)
    with located(path), torch.random.fork_rng(devices=[]):
        network = build(record["network"])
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


def _file_named(path: Path) -> Path:
    if path.is_file():
        return path
    names = sorted(file.stem for file in Path(__file__).parent.glob("*.safetensors"))
    if str(path) not in names:
        raise FileNotFoundError(
            f"There is no file {path}. Give the path of weights, or one of {', '.join(names)}."
        )
    return shipped(str(path))


def _record_of_state_dict(*agents: str) -> dict[str, Any]:
    if not agents:
        return {"agent": None}
    return {"agent": agents[0], "network": load_tensors(shipped(agents[0]))[1]["network"]}


def _digest(tensors: Mapping[str, Tensor]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(tensors[name].numpy().tobytes())
    return digest.hexdigest()
