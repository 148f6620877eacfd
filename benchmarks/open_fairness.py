"""Whether the open suite's true assemblies fit better than the wrong ones that agents found.

If a wrong one fitted as well, no agent could be blamed for choosing it. This reads the assemblies
that `python benchmarks/open_suite.py` left in results/open-v3, and plays nothing. `--episodes N`
reads only the first puzzles of each task. Tasks that have not been played are left out.
"""

import argparse
import math

import numpy as np
from misfit import misfit
from open_suite import comparisons
from recording import record

from shape_assembly_env import Assembly, get_task
from shape_assembly_env.canvas import diameter
from shape_assembly_env.evaluation.harness import given_puzzle
from shape_assembly_env.evaluation.result import load_results
from shape_assembly_env.evaluation.runner import RESULTS_FILE
from shape_assembly_env.evaluation.tasks import scenario_of

# An assembly with more of the true neighbours than this is the truth, give or take a fragment.
RIGHT = 0.9
# In pixels. Tracing moves each of two outlines by up to a half, and rounding moves them apart.
PIXEL_TOLERANCE = 1.5
# In depths of `chips`: how far an edge recedes on average, and then a bite of average depth.
BITE = 1.5


def tolerance_of(task, canvas):
    """The widest gap that a true seam should have. Both of its sides are worn."""
    size = math.sqrt(canvas.target.area / task.arguments["num_fragments"])
    wear = task.arguments.get("noise", 0) * diameter(canvas.target)
    wear += task.arguments.get("chips", 0) * BITE * size
    pixel = canvas.side / canvas.resolution if "pixels_only" in task.conditions else 0
    return 2 * wear + PIXEL_TOLERANCE * pixel


def misfits(task, truth, wrong):
    """The truth's and the best wrong assembly's, judged on what agents are given."""
    scenario = scenario_of(task, truth.settings["split"])
    canvas = scenario.canvas(truth.index)
    puzzle, tolerance = given_puzzle(canvas, scenario.conditions), tolerance_of(task, canvas)
    of_truth, *of_wrong = (
        misfit(Assembly(puzzle, each.poses), tolerance) for each in (truth, *wrong)
    )
    return of_truth, min(of_wrong)


def row(task, results):
    """Over the puzzles that the solver got wrong: weaker agents alone are too easily beaten."""
    # With only pixels, the oracle's is the truth as pixel actions can play it.
    truths = {result.index: result for result in results if result.agent == "oracle"}
    wrong = [each for each in results if each.agent != "oracle" and each.assembled < RIGHT]
    missed = sorted({each.index for each in wrong if each.agent.startswith("solver")} & set(truths))
    if not missed:
        return None
    truth, best = np.transpose(
        [
            misfits(task, truths[index], [e for e in wrong if e.index == index and e.poses])
            for index in missed
        ]
    )
    wins = f"{(truth < best).sum()} of {len(missed)}"
    return f"`{task.name}`", f"{truth.mean():.1%}", f"{best.mean():.1%}", wins


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--episodes", type=int, default=100)
    episodes, rows = parser.parse_args().episodes, []
    for _, name, folder in comparisons("open-v3", tasks=None):
        if (path := folder / RESULTS_FILE).exists():
            results = [each for each in load_results(path) if each.index < episodes]
            rows.append(row(get_task(name), results))
    heading = ("Task", "Misfit of the truth", "Of the best wrong assembly", "Truth fits better")
    record("open_fairness", heading, list(filter(None, rows)))
