"""Stopping and resuming: a run's whole state in the weights' own format, saved between updates.

Each update seeds its generators from the run's seed and its own number, so that number is all the
random state there is.
"""

import hashlib
import json
import signal
from collections import defaultdict
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from pathlib import Path
from types import FrameType
from typing import Any

import torch
from torch import Tensor

from shape_assembly_env.internal.launch import on_signals, raise_interrupt

from ..weights.store import load_tensors, restore, save_tensors
from .config import Learning


@dataclass
class RunState:
    updates: int = 0
    seconds: float = 0.0
    validations: int = 0
    best_iou: float = -1.0  # the best validation score, by whichever measure


def save_checkpoint(path: Path, learner: Learning, state: RunState, run: dict[str, Any]) -> None:
    tensors = {f"trained/{name}": value for name, value in learner.trained.state_dict().items()}
    for number, optimiser in enumerate(learner.optimisers):
        for parameter, moments in optimiser.state_dict()["state"].items():
            tensors |= {f"{number}/{parameter}/{name}": value for name, value in moments.items()}
    record = {"agent": run["agent"], "run": run, "run_digests": _digests(run)}
    save_tensors(path, tensors, record | {"standing": asdict(state)})


def _digests(run: dict[str, Any]) -> dict[str, str]:
    """A record keeps no folders, so these tell two paths that end alike from each other."""
    texts = {name: json.dumps(value, sort_keys=True) for name, value in run.items()}
    return {name: hashlib.sha256(text.encode()).hexdigest()[:8] for name, text in texts.items()}


def load_checkpoint(path: Path, learner: Learning, run: dict[str, Any]) -> RunState:
    if not path.exists():
        raise ValueError(f"There is no checkpoint {path} to resume. Leave out --resume to begin.")
    tensors, record = load_tensors(path)
    if "run" not in record:
        raise ValueError(f"{path} holds weights alone. Give it as --start-from, in another --out.")
    if "run_digests" in record:
        stored, wanted = record["run_digests"], _digests(dict.fromkeys(record["run"]) | run)
    else:  # An older checkpoint, which has its paths whole.
        stored, wanted = record["run"], run
    changes = [name for name, value in stored.items() if wanted.get(name) != value]
    if changes:
        raise ValueError(
            f"{path} is of a run with other settings ({', '.join(changes)}). "
            "Resume with the same ones, or choose another --out."
        )
    restore(learner.trained, _with_prefix(tensors, "trained/"))
    for number, optimiser in enumerate(learner.optimisers):
        states: dict[int, dict[str, Tensor]] = defaultdict(dict)
        parameters = [p for group in optimiser.param_groups for p in group["params"]]
        for index, parameter in enumerate(parameters):
            for name, tensor in _with_prefix(tensors, f"{number}/{index}/").items():
                # Fused optimisers need their state laid out in memory as the parameter is. Even a
                # step count is copied, or it would keep the whole file mapped.
                like = parameter if tensor.shape == parameter.shape else tensor
                states[index][name] = torch.empty_like(like).copy_(tensor)
        optimiser.load_state_dict({**optimiser.state_dict(), "state": dict(states)})
    return RunState(**record["standing"])


def _with_prefix(tensors: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {key.removeprefix(prefix): tensors[key] for key in tensors if key.startswith(prefix)}


class StopRequest:
    """Defers Ctrl-C and SIGTERM until a checkpoint. A second signal interrupts at once."""

    def __init__(self) -> None:
        self.signal: int | None = None

    def listening(self) -> AbstractContextManager[None]:
        """Take over both signals."""
        # A shell's background job ignores Ctrl-C. None is a handler that we could not restore.
        both = signal.SIGINT, signal.SIGTERM
        left_alone = signal.SIG_IGN, None
        return on_signals((n for n in both if signal.getsignal(n) not in left_alone), self._receive)

    def _receive(self, number: int, frame: FrameType | None) -> None:
        repeated = self.signal is not None
        self.signal = number
        if repeated:
            raise_interrupt(frame)
