"""Whether the open suite's true arrangements fit better than the wrong ones that agents found.

If a wrong one fitted as well, no agent could be blamed for choosing it. This reads the assemblies
that `python benchmarks/open_suite.py` left in results/open.
"""

from collections import defaultdict

import numpy as np
from misfit import misfit
from open_suite import FOLDER
from recording import record

from shape_assembly_env import Assembly
from shape_assembly_env.canvas import diameter
from shape_assembly_env.evaluation.result import load_results
from shape_assembly_env.evaluation.seat import given_puzzle
from shape_assembly_env.evaluation.tasks import TASK_SUITES, scenario_of

# An assembly with more of the true neighbours than this is the truth, give or take a fragment.
RIGHT_RECALL = 0.9
# In pixels. Tracing moves each of two outlines by up to a half, and rounding moves them apart.
PIXEL_TOLERANCE = 1.5


def misfits(scenario, index, results):
    """The truth's and the best wrong assembly's, judged on the shapes that agents are given."""
    canvas = scenario.canvas(index)
    puzzle = given_puzzle(canvas, scenario.conditions)
    # Both sides of a seam are worn.
    tolerance = 2 * scenario.arguments.get("noise", 0) * diameter(canvas.target)
    if scenario.conditions.pixels_only:
        tolerance += PIXEL_TOLERANCE * canvas.side / canvas.resolution
    # With only pixels, the truth too is taken as pixel actions can play it.
    (truth,) = (result.poses for result in results if result.agent == "oracle")
    wrong = [
        each.poses
        for each in results
        if each.agent not in ("oracle", "glue") and each.recall < RIGHT_RECALL
    ]
    of_truth, *of_wrong = (misfit(Assembly(puzzle, poses), tolerance) for poses in (truth, *wrong))
    return of_truth, min(of_wrong, default=np.nan)


def row(task, results):
    name, scenario, by_puzzle = task.name, scenario_of(task), defaultdict(list)
    for result in results:
        if result.scenario == name and result.poses:
            by_puzzle[result.index].append(result)
    pairs = np.array([misfits(scenario, *each) for each in by_puzzle.items()])
    truth, wrong = pairs[~np.isnan(pairs[:, 1])].T
    wins = f"{(truth < wrong).sum()} of {len(truth)}"
    return f"`{name}`", f"{truth.mean():.1%}", f"{wrong.mean():.1%}", wins


if __name__ == "__main__":
    results = load_results(FOLDER / "results.jsonl")
    heading = ("Task", "Unmatched in the truth", "In the best wrong assembly", "Truth fits better")
    record("open_fairness", heading, [row(task, results) for task in TASK_SUITES["open"]])
