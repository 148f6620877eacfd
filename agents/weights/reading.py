"""Reading a file of weights, which needs no torch."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
import safetensors

from shape_assembly_env.internal.storage import check_format, errors_at

FORMAT = 1
RECORD_KEY = "shape_assembly"
_REMEDY = "Use a file that `shape-assembly train` or `save_network` wrote, or copy it again."


def shipped(agent: str) -> Path:
    return Path(__file__).with_name(f"{agent}.safetensors")


def read_weights(
    path: Path, framework: Literal["numpy", "pt"], *agents: str
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The tensors and their record, once they are known to be whole and made for one of `agents`.

    An agent's name stands for its shipped weights. A bare state dict, as safetensors itself saves
    it, is taken to be of the first agent's shipped network.
    """
    path = _file_named(path)
    try:
        with safetensors.safe_open(path, framework) as file:
            text, names = (file.metadata() or {}).get(RECORD_KEY), file.keys()
            tensors = {name: file.get_tensor(name) for name in names}
        record = None if text is None else dict(json.loads(text))
    except (safetensors.SafetensorError, ValueError, TypeError) as error:
        raise ValueError(
            f"{path} is damaged or holds no weights of ours ({error}). {_REMEDY}"
        ) from None
    if record is None:
        return tensors, _record_of_state_dict(*agents)
    with errors_at(path):
        check_format(record["format"], FORMAT, "weights")
        if record["sha256"] != checksum(tensors):
            raise ValueError(f"The file is damaged: its checksum does not match. {_REMEDY}")
        if agents and record["agent"] not in agents:
            raise ValueError(f"These weights are for the agent {record['agent']}, not {agents[0]}.")
    return tensors, record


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
    return {"agent": agents[0], "network": read_weights(shipped(agents[0]), "numpy")[1]["network"]}


def checksum(tensors: Mapping[str, Any]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(np.asarray(tensors[name]).tobytes())
    return digest.hexdigest()
