"""`shape-assembly train`."""

import pkgutil
import shlex
from collections.abc import Sequence
from dataclasses import make_dataclass
from typing import Any

from ..checks import check_choice
from ..evaluation.registry import TRAINERS, TRAINING_LOOP
from .flags import ScenarioFlags, parse

_EXAMPLE = "Example: shape-assembly train {} --minutes 10 --target hexagon --out runs/hexagon"


def run(words: Sequence[str]) -> None:
    if not words or words[0] in ("-h", "--help"):
        print(f"usage: shape-assembly train {{{','.join(TRAINERS)}}} [OPTIONS]\n")
        print(f"Train a learned agent. Each has its own --help.\n\n{_EXAMPLE.format('frn')}")
        return
    name = words[0]
    check_choice("learned agent", name, tuple(TRAINERS))
    training = pkgutil.resolve_name(TRAINERS[name])
    both = make_dataclass("Options", [("training", training), ("scenario", ScenarioFlags)])
    description = f"{training.__doc__}\n\n{_EXAMPLE.format(name)}"
    options: Any = parse(both, f"train {name}", words[1:], description=description)
    command = shlex.join(["shape-assembly", "train", *words])
    train = pkgutil.resolve_name(TRAINING_LOOP)
    weights = train(options.training, options.scenario.arguments(), command)
    print(f'Try it: shape-assembly compare --agents "greedy,{name}(weights={weights})"')
