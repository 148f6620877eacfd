"""The solver on worn pieces, with the matcher and without, and how far its confidence holds.

Example: python benchmarks/worn_pieces.py FOLDER. The results' index lists the files; those that
are not somewhere under FOLDER are skipped. It takes about ten minutes on one core.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from chipping import chipped
from judging import calibration_error, judged_seams, sure_and_right
from recording import record

from shape_assembly_agents import solve
from shape_assembly_agents.matcher.points import Points
from shape_assembly_agents.solver.retracing import precision_of, retraced
from shape_assembly_agents.solver.warm_up import compile_searches
from shape_assembly_env import Assembly, Canvas, get_task, load_puzzles, score
from shape_assembly_env.tracing import TracedCanvas

EVALUATIONS, PUZZLES, CHIPPINGS = 10_000, 10, 3
# Without the network, every run takes the whole time, so that column has only the first.
WITHOUT = 1
STRAIGHT = ("pixels-bsp", "pixels-voronoi", "worn-bsp", "no-outline-bsp", "worn-crossing")
CURVED = ("pixels-jigsaw", "no-outline-fracture", "chipped-fracture")


def by_arcs(outlines):
    """A `Matcher` with no network: how alike the arcs round two points are, by least squares."""
    points, steps = Points([outline @ (1, 1j) for outline in outlines]), np.arange(1, 12, 2)
    ahead, behind = (
        (points.places[points.ahead(way * steps)] - points.places) * points.tangents(5).conj()
        for way in (1, -1)
    )
    # From a mate's side, the first of these is the same and the second is its opposite.
    same, opposite = ((ahead + way * behind).T.copy().view(float) / 0.12 for way in (-1, 1))
    norms = -((same**2).sum(1) + (opposite**2).sum(1))[:, None] / 2
    halves = (same + opposite) / 2**0.5, norms, (same - opposite) / 2**0.5, np.ones_like(norms)
    return np.hstack(halves), np.full(len(points), -10.0)


def of_task(name):
    """Each puzzle as an agent is given it, with its precision and its truth."""
    task = get_task(f"{name}-v2")
    for truth in task.puzzles("test", PUZZLES).solutions:
        if task.conditions.get("hide_outline"):
            truth = Assembly(replace(truth.puzzle, target=None), truth.poses)
        if task.conditions.get("pixels_only"):
            canvas = TracedCanvas(Canvas(truth.puzzle))
            yield retraced(canvas), precision_of(canvas), truth
        else:
            yield truth.puzzle, 0.0, truth


def cases(find):
    for name in (*STRAIGHT, *CURVED):
        given = "pixels" if "pixels" in name else "polygons"
        cases = list(of_task(name))
        given += ", no outline" * (cases[0][0].target is None)
        yield f"`{name}-v2`", given, cases, name in CURVED
    for path in (*find("torn-9"), *find("baffler-69.csv")):
        whole = solve(load_puzzles(path)[0], evaluations=EVALUATIONS)
        for share in (0.02, 0.03):
            truths = [chipped(whole, share, seed) for seed in range(CHIPPINGS)]
            name = f"{path.stem}, chipped by {share:.0%}"
            yield name, "polygons, no outline", [(each.puzzle, 0.0, each) for each in truths], True


def played(puzzle, precision, truth, matcher=None):
    began = time.process_time()
    answer = solve(puzzle, evaluations=EVALUATIONS, matcher=matcher, precision=precision, threads=1)
    seconds = time.process_time() - began
    return answer, score(Assembly(truth.puzzle, answer.poses), truth), seconds


if __name__ == "__main__":
    compile_searches()
    rows = []
    for name, given, puzzles, is_curved in cases(Path(sys.argv[1]).rglob):
        answers, scores, seconds = zip(*(played(*each) for each in puzzles), strict=True)
        pairs = zip(answers, puzzles, strict=True)
        judged = [seam for answer, (_, _, truth) in pairs for seam in judged_seams(answer, truth)]
        recalls = [each.recall for each in scores]
        without = [played(*each, by_arcs)[1].recall for each in puzzles[:WITHOUT] if is_curved]
        interval = 1.96 * np.std(recalls, ddof=1) / len(recalls) ** 0.5
        rows.append(
            (
                name,
                given,
                len(puzzles),
                f"{np.mean(recalls):.3f} ± {interval:.3f}",
                f"{np.mean([each.assembled for each in scores]):.3f}",
                f"{np.mean(without):.2f}, against {np.mean(recalls[:WITHOUT]):.2f}"
                if without
                else "",
                sure_and_right(judged),
                f"{calibration_error(judged):.3f}",
                f"{np.median(seconds):.1f}",
            )
        )
        print(*rows[-1], sep=" | ", flush=True)
    heading = ("Pieces", "Given", "Puzzles", "Recall", "Assembled", "Recall without the network")
    record(
        "worn_pieces",
        (*heading, "Sure seams right", "Calibration error", "Median CPU seconds"),
        rows,
    )
