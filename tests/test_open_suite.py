"""The open suite's frozen puzzles, its ranking, and the scripts that keep its tables."""

import csv
import importlib
from pathlib import Path

import numpy as np
import pytest
import shapely
from helpers import ROOT, command, complaint

from shape_assembly_env import Assembly, Pose, Puzzle
from shape_assembly_env.evaluation.open_tasks import PUZZLES, SECONDS, TASKS
from shape_assembly_env.evaluation.scenario import Scenario
from shape_assembly_env.evaluation.table import as_csv

# If one of these changes, the task needs a new version in its name. Never record one again.
FINGERPRINTS = {
    "pixels-bsp-v1": -1.54783308,
    "worn-crossing-v1": 14.56307119,
    "pixels-voronoi-v1": -6.66573852,
    "pixels-jigsaw-v1": -8.14552712,
    "no-outline-bsp-v1": -5.26811254,
    "worn-bsp-v1": -5.26811254,
    "no-outline-fracture-v1": 9.98375985,
}


def fingerprint(scenario):
    """A number and no hash, so that a last bit that differs on another processor does not count."""
    solutions = [scenario.entry(index).solution for index in range(PUZZLES)]
    shapes = [shape for each in solutions for shape in (*each.puzzle.fragments, *each.placed)]
    coordinates = shapely.get_coordinates(shapes).ravel()
    return coordinates @ np.sin(np.arange(len(coordinates)))


@pytest.fixture
def benchmark_script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module


def test_the_tasks_are_frozen():
    found = {}
    for name, task in TASKS.items():
        scenario = Scenario(name, task.arguments)
        conditions = scenario.conditions
        assert conditions.time_limit == SECONDS == 10
        assert conditions.pixels_only == name.startswith("pixels") != conditions.continuous
        assert conditions.hide_outline == name.startswith("no-outline")
        found[name] = fingerprint(scenario)
    assert found == pytest.approx(FINGERPRINTS, abs=1e-6)
    assert "fixes its own" in complaint("compare --suite open --time-limit 60")
    assert "fixes its own" in complaint("compare --suite open --seed 1")


def test_agents_are_ranked_by_recall_and_join_the_stored_rows(benchmark_script, monkeypatch):
    monkeypatch.setattr("shape_assembly_env.cli.compare.write_report", write_table_only)
    command("compare --suite open --agents random,oracle --episodes 1 --out run")
    script, stored = benchmark_script("open_suite"), Path("open.csv")
    rows = script.rows_in(Path("run/table.csv"))
    assert [row["agent"] for row in rows] == ["oracle", "random"] * len(TASKS)
    with stored.open("w", newline="") as file:
        earlier = [rows[0].values(), (rows[0] | {"agent": "other"}).values()]
        csv.writer(file).writerows([rows[0], *earlier])
    script.add_rows(Path("run/table.csv"), stored)
    agents = [row["agent"] for row in script.rows_in(stored)]
    with_outline = sum(not name.startswith("no-outline") for name in TASKS)
    counts = [agents.count(name) for name in ("other", "oracle", "random")]
    assert counts == [1, len(TASKS), with_outline]


def write_table_only(comparison, out, published):
    """Drawing the report would take most of the test's time."""
    (out / "table.csv").write_text(as_csv(comparison.summary))


def test_misfit_tells_the_truth_from_a_packing_of_the_same_iou(benchmark_script):
    misfit = benchmark_script("misfit").misfit
    halves = [shapely.box(0.1, 0.1, 0.9, 0.9), shapely.box(1.1, 0.1, 1.9, 0.9)]
    puzzle = Puzzle(shapely.box(0, 0, 2, 1), halves)
    even, pushed, half = (
        Assembly(puzzle, [Pose(0, 0), second]) for second in (Pose(0, 0), Pose(0.08, 0), None)
    )
    assert pushed.iou == pytest.approx(even.iou)
    misfits = [misfit(each, tolerance=0.21) for each in (even, pushed, half)]
    assert misfits == pytest.approx([0, 2 / 8, 5 / 8], abs=0.01)
