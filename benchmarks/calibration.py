"""Whether the confidences of `solve` and of `matches` are probabilities, over the open suite.

Example: python benchmarks/calibration.py. It takes about five minutes on one core.
"""

from dataclasses import replace
from itertools import chain, pairwise

import numpy as np
from judging import SURE, calibration_error, judged_matches, judged_seams, sure_and_right
from recording import record

from shape_assembly_agents import matches, solve
from shape_assembly_env.evaluation.tasks import TASK_SUITES

PUZZLES, EVALUATIONS = 6, 5000
LEAST_MATCH = 0.05  # The thousands below this would hide any error among the rest.
BOUNDS = (0, 0.3, 0.5, 0.7, SURE, 1.01)


def judged(task):
    seams, candidates = [], []
    for truth in task.puzzles("test", PUZZLES).solutions:
        hides = task.conditions.get("hide_outline")
        puzzle = replace(truth.puzzle, target=None) if hides else truth.puzzle
        seams += judged_seams(solve(puzzle, evaluations=EVALUATIONS, threads=1), truth)
        likely = [each for each in matches(puzzle) if each.confidence >= LEAST_MATCH]
        candidates += judged_matches(likely, truth)
    return seams, candidates


def row(name, seams, candidates):
    errors = (f"{calibration_error(each):.3f}" for each in (seams, candidates))
    return name, f"{len(seams):,}", next(errors), sure_and_right(seams), next(errors)


if __name__ == "__main__":
    tasks = {f"`{task.name}`": judged(task) for task in TASK_SUITES["open-v3"]}
    tasks["All"] = [list(chain(*each)) for each in zip(*tasks.values(), strict=True)]
    heading = "Task", "Seams", "Calibration error", "Sure seams right", "Error of `matches`"
    record("calibration", heading, [row(name, *each) for name, each in tasks.items()])
    confidences, right = np.array(tasks["All"][0]).T
    rows = []
    for low, high in pairwise(BOUNDS):
        some = (low <= confidences) & (confidences < high)
        means = (f"{each[some].mean():.1%}" for each in (confidences, right))
        rows.append((f"{low} to {min(high, 1)}", f"{some.sum():,}", *means))
    record("confidence", ("Confidence", "Seams", "Their mean", "Right"), rows)
