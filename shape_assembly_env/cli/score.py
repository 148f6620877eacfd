"""`shape-assembly score`."""

from dataclasses import dataclass
from pathlib import Path

import tyro

from ..evaluation.result import SCORING, load_results, save_results
from ..evaluation.resuming import check_settings
from ..evaluation.runner import RESULTS_FILE, Comparison
from ..evaluation.submissions import submitted_results
from ..evaluation.trial import rescored
from ..internal.progress import waiting
from ..internal.storage import check_writable, locked
from .compare import report
from .export import TaskFlags

_USUAL_FOLDER = Path("results")


@dataclass(frozen=True, kw_only=True)
class ScoreFlags(TaskFlags):
    """Score a file of poses for the puzzles that `export` wrote, and report as `compare` does.

    Example: shape-assembly score --task many-bsp-v3 poses.jsonl
    """

    poses: tyro.conf.Positional[Path]
    """JSON Lines, with a puzzle's name and its poses on each; or the answers of `solve`."""
    name: str | None = None
    """The method's name in the table; the file's unless given."""
    out: Path | None = None
    """The folder for results and report; one under results/ unless given."""


def run(options: ScoreFlags) -> None:
    scenario, label = options.scenario(), options.name or options.poses.stem
    check_writable((options.out or _USUAL_FOLDER) / RESULTS_FILE)
    with waiting("Scoring"):
        results = list(submitted_results(scenario, options.poses, label))
    out = options.out or _USUAL_FOLDER / f"{scenario.name}-{results[0].agent_digest[:8]}"
    with locked(out):
        path = out / RESULTS_FILE
        check_settings(path, stored := load_results(path) if path.exists() else [], results)
        others = [
            each if each.scoring == SCORING else rescored(each, *scenario.setup(each.index))
            for each in stored
            if each.agent != label
        ]
        results = others + results
        save_results(path, results)
        report(Comparison(results, [scenario]), out)
