"""`shape-assembly export`."""

from dataclasses import dataclass
from pathlib import Path

from ..evaluation.scenario import Scenario
from ..evaluation.submissions import export_inputs
from ..evaluation.tasks import get_task, scenario_of
from ..internal.progress import waiting
from ..internal.storage import check_writable
from .flags import OutFlag


@dataclass(frozen=True, kw_only=True)
class TaskFlags:
    """Which puzzles."""

    task: str
    """The task's name, such as many-bsp-v3."""
    split: str = "test"
    """train, validation or test."""
    episodes: int | None = None
    """Only so many puzzles; the task's own number unless given."""

    def scenario(self) -> Scenario:
        return scenario_of(get_task(self.task), self.split, self.episodes)


@dataclass(frozen=True, kw_only=True)
class ExportFlags(TaskFlags):
    """Write what an agent is given of a task's puzzles, without solutions, for `score`.

    Example: shape-assembly export --task many-bsp-v3 -o inputs.jsonl
    """

    out: OutFlag[Path]
    """A .jsonl file. A pixel task's pictures go beside it, in a .npz file."""


def run(options: ExportFlags) -> None:
    check_writable(options.out)
    with waiting("Cutting the puzzles"):
        written = export_inputs(options.scenario(), options.out)
    print(f"Wrote {' and '.join(map(str, written))}.")
