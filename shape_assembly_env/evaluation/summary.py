"""Means of results, by scenario and agent."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .result import Result


@dataclass(frozen=True)
class Summary:
    """Means over the `puzzles` that the agent could play, failed ones included; NaN if none.

    `iou_margin` is half the width of the mean's 95% interval, and `coverage_95` is the share of
    puzzles covered to 0.95 or more. `in_place` and `recall` are means over the puzzles whose
    solution is known, and `recall_margin` is to the latter what `iou_margin` is to `iou`. With the
    outline hidden, the scores of packing are NaN.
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


def grouped(results: Sequence[Result]) -> dict[tuple[str, str], list[Result]]:
    """By scenario and agent, in the order of their first results."""
    groups = defaultdict(list)
    for result in results:
        groups[result.scenario, result.agent].append(result)
    return dict(groups)


def ranked_by_recall(results: Sequence[Result]) -> list[Result]:
    """Those of the agent with the highest mean first, and of agents that could not play last."""
    groups = grouped(results).values()
    ranked = sorted(groups, key=lambda group: -np.nan_to_num(summarise(group).recall, nan=-1))
    return [result for group in ranked for result in group]


def scored(results: Sequence[Result]) -> list[Result]:
    """Those of the puzzles that the agent could play, whether it failed or not."""
    return [result for result in results if result.status != "not applicable"]


def margin(values: Sequence[float]) -> float:
    """Half the width of Student's 95% interval for the mean."""
    from scipy.special import stdtrit  # Slow to import, and the environment does not need it.

    if len(values) < 2:
        return math.nan
    return float(stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1) / math.sqrt(len(values)))


def summarise(group: Sequence[Result]) -> Summary:
    played = scored(group)
    packed = [result for result in played if not result.outline_hidden]
    recalls = [result.recall for result in played if result.recall is not None]

    def mean(values: Sequence[float]) -> float:
        return float(np.mean(values)) if values else math.nan

    return Summary(
        scenario=group[0].scenario,
        agent=group[0].agent,
        reads=group[0].reads,
        puzzles=len(played),
        failed=sum(result.status == "failed" for result in played),
        iou=mean([result.iou for result in packed]),
        iou_margin=margin([result.iou for result in packed]),
        coverage=mean([result.coverage for result in packed]),
        coverage_95=mean([result.coverage >= 0.95 for result in packed]),
        success_rate=mean([result.is_success for result in packed]),
        seconds=mean([result.seconds for result in played]),
        note=next((result.note for result in group if result.note), ""),
        in_place=mean([result.in_place for result in played if result.in_place is not None]),
        recall=mean(recalls),
        recall_margin=margin(recalls),
        aids=next((result.aids for result in group if result.aids), ""),
    )
