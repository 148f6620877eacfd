"""The metrics that tables, charts and captions show, and their means by scenario and agent."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from .result import Result


class ScoreColumn(NamedTuple):
    heading: str
    style: str
    measure: Callable[[Result], float | None]
    needs_outline: bool = False

    def of(self, result: Result) -> float:
        """The metric's value for a result, or NaN if it is not known."""
        value = None if self.needs_outline and result.outline_hidden else self.measure(result)
        return math.nan if value is None else float(value)

    def text(self, mean: float, margin: float = math.nan) -> str:
        return "" if math.isnan(mean) else with_margin(mean, margin, self.style)


# By the names of `Summary`'s fields.
METRICS = {
    "iou": ScoreColumn("IoU", ".3f", attrgetter("iou"), needs_outline=True),
    "assembled": ScoreColumn("Assembled", ".1%", attrgetter("assembled")),
    "in_place": ScoreColumn("In place", ".1%", attrgetter("in_place")),
    "recall": ScoreColumn("Recall", ".1%", attrgetter("recall")),
    "position": ScoreColumn("Position", ".3f", attrgetter("position")),
    "neighbour_f1": ScoreColumn("Neighbour F1", ".3f", attrgetter("neighbour_f1")),
    "coverage": ScoreColumn("Coverage", ".3f", attrgetter("coverage"), needs_outline=True),
    "coverage_95": ScoreColumn("Cov@0.95", ".0%", lambda r: r.coverage >= 0.95, needs_outline=True),
    "success_rate": ScoreColumn("Success", ".0%", attrgetter("is_success"), needs_outline=True),
    "seconds": ScoreColumn("Seconds", ".3f", attrgetter("seconds")),
    "cpu_seconds": ScoreColumn("CPU seconds", ".2f", attrgetter("cpu_seconds")),
}
# The columns after the ranking score, when ranking by IoU and when ranking by `assembled`.
BESIDE_IOU = ("in_place", "recall", "coverage", "coverage_95", "success_rate", "seconds")
BESIDE_TRUTH = ("recall", "in_place", "position", "neighbour_f1", "iou", "seconds", "cpu_seconds")


def ranking_score(result: Result) -> str:
    """The name of the ranking metric. Not IoU for printed tiles, which pack in any order."""
    return "assembled" if result.in_task or result.outline_hidden or result.printed else "iou"


def with_margin(mean: float, margin: float, style: str = ".3f") -> str:
    if math.isnan(mean):
        return "N/A"
    return format(mean, style) + ("" if math.isnan(margin) else f" ± {margin:{style.lstrip('+')}}")


def caption(result: Result) -> str:
    """Two scores to put under a picture of the assembly."""
    metrics = [METRICS[ranking_score(result)], METRICS["in_place"]]
    texts = {each.heading: each.text(each.of(result)).replace(".0%", "%") for each in metrics}
    return ", ".join(f"{heading} {text}" for heading, text in texts.items() if text)


@dataclass(frozen=True)
class Summary:
    """One agent's mean scores in one scenario: a row of the table.

    Means are over the `puzzles` that it could play, failed ones included, and NaN if there are
    none. In a task every puzzle counts, and `not_applicable` says how many scored 0 for that
    reason. A margin is half the width of a 95% interval. `coverage_95` is the share of puzzles
    covered to 0.95 or more. Scores that need a solution skip the puzzles where they are unknown.
    With the outline hidden, IoU, coverage and success are NaN. `ranked_by` names the ranking score.
    """

    scenario: str
    agent: str
    reads: str
    puzzles: int
    failed: int
    iou: float
    iou_margin: float
    coverage: float
    coverage_95: float
    success_rate: float
    seconds: float
    note: str
    in_place: float = math.nan
    recall: float = math.nan
    recall_margin: float = math.nan
    aids: str = ""
    ranked_by: str = "iou"
    assembled: float = math.nan
    assembled_margin: float = math.nan
    position: float = math.nan
    neighbour_f1: float = math.nan
    cpu_seconds: float = math.nan
    not_applicable: int = 0


def grouped(results: Sequence[Result]) -> dict[tuple[str, str], list[Result]]:
    """By scenario and agent, in the order of their first results."""
    groups = defaultdict(list)
    for result in results:
        groups[result.scenario, result.agent].append(result)
    return dict(groups)


def scored(results: Sequence[Result]) -> list[Result]:
    """The results that count: all in a task, and elsewhere those that the agent could play."""
    return [result for result in results if result.in_task or result.status != "not applicable"]


def margin(values: Sequence[float]) -> float:
    """Half the width of Student's 95% interval for the mean."""
    from scipy.special import stdtrit  # Slow to import, and the environment does not need it.

    if len(values) < 2:
        return math.nan
    return float(stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1) / math.sqrt(len(values)))


def summarise(group: Sequence[Result]) -> Summary:
    first, played, metrics = group[0], scored(group), dict[str, Any]()
    for name, metric in METRICS.items():
        known = [value for value in map(metric.of, played) if not math.isnan(value)]
        metrics[name] = float(np.mean(known)) if known else math.nan
        if f"{name}_margin" in Summary.__annotations__:
            metrics[f"{name}_margin"] = margin(known)
    return Summary(
        first.scenario,
        first.agent,
        first.reads,
        puzzles=len(played),
        failed=sum(result.status == "failed" for result in played),
        note=next((result.note for result in group if result.note), ""),
        aids=next((result.aids for result in group if result.aids), ""),
        ranked_by=ranking_score(first),
        not_applicable=sum(result.status == "not applicable" for result in played),
        **metrics,
    )
