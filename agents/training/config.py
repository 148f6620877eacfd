"""The options that every trainer has, and what a trainer gives the loop."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Protocol, runtime_checkable

import numpy as np
import torch
from torch import nn

from shape_assembly_env import Agent
from shape_assembly_env.internal.checks import check_count, check_positive

from .curriculum import Curriculum


class Learning(Protocol):
    """What every learner has, however it is validated."""

    @property
    def network(self) -> nn.Module:
        """What the weights file holds. If it has a dataclass `config`, that is recorded too."""

    @property
    def trained(self) -> nn.Module:
        """What a checkpoint holds: the network, and any helper that learns beside it."""

    @property
    def optimisers(self) -> Sequence[torch.optim.Optimizer]:
        """The optimisers whose state a checkpoint holds."""

    def update(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        """Learn a little, `progress` (0 to 1) into the budget, and return metrics to log."""


class Learner(Learning, Protocol):
    """A network and the way that it learns. `train` does the rest.

    The three properties may be plain attributes. examples/own_learner.py is a whole learner.
    If the network is no agent, give `validate()` in place of `agent`. It returns a score from 0 to
    1 for each scenario, and the attribute `measure` names that score.
    """

    def agent(self) -> Agent:
        """An agent that plays the network as it is."""


@runtime_checkable
class SelfValidating(Learning, Protocol):
    """A learner that scores itself. On a task, its `agent` plays instead."""

    measure: str

    def validate(self) -> list[float]:
        """The `measure` on each scenario's validation puzzles, from 0 to 1. Higher is better."""


@dataclass(frozen=True, kw_only=True)
class Training:
    """The options of a run of `train`. Subclass it and write `learner` to train your own.

    A subclass may add options as dataclass fields, and may set three class attributes. `name` names
    the default folder and marks the weights. `default_scenarios` lists the environment's arguments
    to train on when `train` is given none. `distributes` says that the learner shares its gradients
    under `torchrun`.
    """

    name: ClassVar[str] = "learner"
    default_scenarios: ClassVar[Sequence[dict[str, Any]]] = ({},)
    distributes: ClassVar[bool] = False

    out: Path | None = None
    """The folder for weights, checkpoint and TensorBoard curves; runs/NAME by default."""
    minutes: float = 30
    """The time budget. The learning rate's schedule spans it."""
    updates: int | None = None
    """A budget in updates instead, which makes a run repeat exactly."""
    resume: bool = False
    """Go on from the folder's checkpoint."""
    start_from: Path | None = None
    """Weights to begin with, instead of random ones: a file, or an agent's name for its own."""
    seed: int = 0
    """Decides the first weights and the puzzles."""
    device: str = "cpu"
    """cpu, cuda or cuda:N."""
    threads: int = 1
    """Threads for torch on the CPU."""
    checkpoint_minutes: float = 2
    """How often to write a checkpoint."""
    validations: int = 10
    """How many times to validate. The best network so far is kept as the weights."""
    validation_puzzles: int = 50
    """Puzzles of each scenario in a validation."""

    def __post_init__(self) -> None:
        for name in ("out", "start_from"):  # From Python, they may come as text.
            if getattr(self, name) is not None:
                object.__setattr__(self, name, Path(getattr(self, name)))
        for name in ("minutes", "checkpoint_minutes"):
            check_positive(name, getattr(self, name))
        for name in ("threads", "validations", "validation_puzzles"):
            check_count(name, getattr(self, name), 1)
        check_count("seed", self.seed, 0)
        if self.updates is not None:
            check_count("updates", self.updates, 1)

    def learner(self, curriculum: Curriculum, device: torch.device) -> Learner | SelfValidating:
        """A new learner on `device`, which draws its training puzzles from `curriculum`."""
        raise NotImplementedError("Subclass Training, and write its method learner.")
