"""`shape-assembly tiles`."""

from dataclasses import dataclass, replace
from pathlib import Path

import tyro

from ..evaluation.protocols import PROTOCOLS, run_protocol, summary_cells
from ..internal.checks import check_choice
from ..internal.progress import waiting


@dataclass(frozen=True, kw_only=True)
class TilesFlags:
    """Cut pictures into tiles as the papers do, and print an agent's accuracy.

    Example: shape-assembly tiles pictures/ --protocols plain,eroded-7
    """

    pictures: tyro.conf.Positional[Path]
    """A folder of whole pictures, or one picture."""
    agent: str = "solver"
    """A one-shot agent: a name, or module:Class."""
    protocols: str = "plain,turned,eroded-7,eroded-14,gaps-3x3"
    """Any of these, worn-1 and worn-2, with commas."""
    hide_outline: bool = False
    """Give the agent no frame. There is then no direct accuracy."""


def run(options: TilesFlags) -> None:
    names = list(dict.fromkeys(map(str.strip, options.protocols.split(","))))
    for name in names:
        check_choice("protocol", name, tuple(PROTOCOLS))
    for name in names:  # Each row is printed at once, so a stopped run keeps those it finished.
        protocol = replace(PROTOCOLS[name], frame=not options.hide_outline)
        with waiting(f"Playing {name}"):
            cells = summary_cells(list(run_protocol(options.agent, options.pictures, protocol)))
        if name == names[0]:
            print(f"{'Protocol':10}", *(f"{heading:>13}" for heading in cells))
        print(f"{name:10}", *(f"{cell:>13}" for cell in cells.values()), flush=True)
