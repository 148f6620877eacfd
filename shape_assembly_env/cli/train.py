"""`shape-assembly train`."""

import pkgutil
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, make_dataclass
from typing import Any

from ..evaluation.registry import TRAINERS, TRAINING_LOOP
from ..internal.checks import check_choice
from .flags import ScenarioFlags, parse

_EXAMPLE = "Example: shape-assembly train {} --minutes 10 --target hexagon --out runs/hexagon"


@dataclass(frozen=True)
class _Actions:
    """Which environment to train for."""

    continuous: bool = False
    """Train and validate for ShapeAssemblyContinuous-v0, which allows --rotations free."""
    task: str | None = None
    """Train on a task of the open suite, and keep the weights that score best on it."""


def run(words: Sequence[str]) -> None:
    if not words or words[0] in ("-h", "--help"):
        print(f"usage: shape-assembly train {{{','.join(TRAINERS)}}} [OPTIONS]\n")
        print(f"Train an agent or a network. Each has its own --help.\n\n{_EXAMPLE.format('frn')}")
        return
    name = words[0]
    check_choice("learned agent", name, tuple(TRAINERS))
    training = pkgutil.resolve_name(TRAINERS[name])
    groups = [("training", training), ("actions", _Actions), ("scenario", ScenarioFlags)]
    description = f"{training.__doc__}\n\n{_EXAMPLE.format(name)}"
    options: Any = parse(
        make_dataclass("Options", groups), f"train {name}", words[1:], description=description
    )
    command = shlex.join(["shape-assembly", "train", *words])
    train = pkgutil.resolve_name(TRAINING_LOOP)
    arguments = options.scenario.arguments() | {"continuous": options.actions.continuous}
    task = options.actions.task
    weights = train(options.training, arguments | ({"task": task} if task else {}), command)
    print(f"Wrote {weights}.")
