import csv
import io
import re
import runpy
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, STORED, command, complaint, solution_of
from PIL import Image
from scipy import stats

from shape_assembly_env import Assembly, Pose, PuzzleSet, evaluate, score
from shape_assembly_env.evaluation import table
from shape_assembly_env.evaluation.result import load_results
from shape_assembly_env.evaluation.suites import SUITES
from shape_assembly_env.evaluation.summary import grouped
from shape_assembly_env.internal.storage import locked
from shape_assembly_env.pages.report import write_report
from shape_assembly_env.pages.report.figures import paired_differences

AGENTS = ["random", "sa(evaluations=128)", "greedy"]
HOSTILE = '=1+1 <script>x</script> | $a_b$ \\input{x} & "q"\n\x1b[31m 日本'


class Faulty:
    obs_type, solution = "pixels", "untouched"

    def __init__(self, action):
        self.action = action

    def reset(self, puzzle, canvas, rng):
        assert self.solution == "untouched"

    def act(self, obs, assembly):
        return [0, 64, 64] if obs["available"][0] else self.action()


class Counting:
    """Plays the fragments in order, and changes as it does."""

    obs_type = "pixels"

    def __init__(self, row=64):
        self.row, self.notes, self.lock = row, [], threading.Lock()

    def reset(self, puzzle, canvas, rng):
        self.notes.append(puzzle)

    def act(self, obs, assembly):
        return [obs["available"].argmax(), self.row, 64]


class Playing:
    obs_type = "pixels"

    def __init__(self, assembly):
        self.poses = assembly.poses

    def reset(self, puzzle, canvas, rng):
        self.canvas = canvas

    def act(self, obs, assembly):
        fragment = obs["available"].argmax()
        return self.canvas.action(fragment, self.poses[fragment])


def agent_with_a_large_array():
    """Its class is local, so that it travels to workers that cannot import this file."""

    class Scribbler:
        obs_type = "pixels"

        def __init__(self):
            self.scratch = np.zeros(2**18)  # 2 MiB: joblib shares arrays above 1.

        def reset(self, puzzle, canvas, rng):
            self.scratch[:] = 64

        def act(self, obs, assembly):
            return [obs["available"].argmax(), *self.scratch[:2]]

    return Scribbler()


def outcomes(comparison):
    return [(result.key, result.iou, result.poses) for result in comparison.results]


def test_the_summary_follows_from_the_results():
    comparison = evaluate("greedy", episodes=12)
    ious, (row,) = [result.iou for result in comparison.results], comparison.summary
    low, high = stats.t.interval(0.95, 11, np.mean(ious), stats.sem(ious))
    assert [row.iou - row.iou_margin, row.iou + row.iou_margin] == pytest.approx([low, high])
    assert [comparison.assembly(result).iou for result in comparison.results] == pytest.approx(ious)
    assert comparison.results[0].settings["split"] == "test"


def test_a_faulty_agent_is_recorded_and_the_run_goes_on():
    agents = {
        "raises": Faulty(lambda: 1 / 0),
        "strays": Faulty(lambda: [9, 9, 9]),
        "fine": "random",
    }
    raises, strays, fine = evaluate(agents, episodes=2).summary
    assert (raises.failed, strays.failed, fine.failed) == (2, 2, 0)
    assert "ZeroDivisionError" in raises.note and "fragment 0-7" in strays.note
    assert "2 (2 failed)" in table.as_markdown([raises])


def test_scores_do_not_depend_on_the_number_of_workers():
    agents = [*AGENTS, agent_with_a_large_array()]
    alone = evaluate(agents, episodes=3)
    assert outcomes(evaluate(agents, episodes=3, jobs=2)) == outcomes(alone)
    assert not any(row.failed for row in alone.summary)
    with pytest.raises(ValueError, match="Counting cannot be sent to another process"):
        evaluate([Counting()], episodes=3, jobs=2)


@pytest.mark.filterwarnings("ignore")  # Ray's own.
def test_a_ray_cluster_gives_the_same_scores(tmp_path, monkeypatch):
    # With no such file, Ray asks cloud metadata services where it runs, even with statistics off.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Loopback only, on any system.
    from ray.cluster_utils import Cluster

    agents = ["random", agent_with_a_large_array()]
    cluster = Cluster(True, head_node_args={"num_cpus": 1, "include_dashboard": False})
    try:
        assert cluster.address.startswith("127.0.0.1:")
        on_ray = evaluate(agents, episodes=3, ray=cluster.address)
    finally:
        cluster.shutdown()
    assert outcomes(on_ray) == outcomes(evaluate(agents, episodes=3))


def test_a_killed_run_goes_on_and_refuses_other_settings():
    whole, path = evaluate("random", episodes=4, out="run"), Path("run/results.jsonl")
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(lines[:2]) + lines[2][:50])
    resumed = evaluate("random", episodes=4, out="run")
    assert resumed.results[:2] == whole.results[:2]  # Their times too: they were not played again.
    assert outcomes(resumed) == outcomes(whole) and len(load_results(path)) == 4
    with pytest.raises(ValueError, match=r"other settings \(rotations\)"):
        evaluate("random", episodes=4, out="run", rotations=2)


def test_a_folder_that_is_in_use_is_refused_and_left_alone():
    with locked(Path("run")):
        assert "Another run is using run" in complaint("compare --agents random --out run")
        with pytest.raises(ValueError, match="Another run is using run"):
            evaluate("random", out="run")
    assert not Path("run/results.jsonl").exists()
    assert len(evaluate("random", episodes=1, out="run").results) == 1


def test_scores_against_the_solution_reach_every_table():
    solution = solution_of(num_fragments=4)
    strayed = Assembly(solution.puzzle, [Pose(-0.3, -0.3), *solution.poses[1:]])
    agents = {"right": "oracle", "stray": Playing(strayed)}
    puzzles = PuzzleSet([solution.puzzle] * 2, [solution, None])
    comparison = evaluate(agents, puzzles=puzzles)
    recall = score(strayed, solution).recall
    assert 0 < recall < 1
    assert [(result.in_place, result.recall) for result in comparison.results] == [
        (1, 1), (None, None), (0.75, recall), (None, None)
    ]  # fmt: skip
    write_report(comparison, "out")
    assert f"| 75.0% | {recall:.1%} |" in Path("out/table.md").read_text()
    assert rf"& 75.0\% & {100 * recall:.1f}\% &" in Path("out/table.tex").read_text()
    assert "<td>75.0%</td>" in Path("out/report.html").read_text(encoding="utf-8")
    heading, _, stray = csv.reader(io.StringIO(Path("out/table.csv").read_text()))
    assert heading[11:17] == ["note", "published", "in_place", "recall", "recall_margin", "aids"]
    assert stray[13:15] == ["0.75", str(recall)]


def test_a_published_method_of_others_has_its_own_row_also_in_the_manual(monkeypatch):
    published = SUITES["hard"].published
    summary = [replace(evaluate("oracle", episodes=1).summary[0], agent="frn-fit")]
    heading, *rows = table.cells(summary, published)
    column = heading.index("Published")
    assert [(row[1], row[column]) for row in rows] == [("frn-fit", ""), ("FAN", "0.882")]

    hard = runpy.run_path(str(ROOT / "docs" / "fill_tables.py"))["hard"]
    Path("hard.csv").write_text(table.as_csv(summary, published))
    monkeypatch.setitem(hard.__globals__, "RESULTS", Path())
    assert re.search(r"\| square \| 0.882 \| 0.9\d+ \|\n$", hard())


def test_stored_results_of_format_1_open_whole():
    (result,) = load_results(STORED / "results-1.jsonl")
    assert (result.agent, result.settings["num_fragments"], len(result.poses)) == ("oracle", 2, 2)
    assert 0.98 < result.iou < 1


def test_compare_cuts_tiles_from_the_square_unless_told_otherwise():
    command("compare --cuts tiles --num-fragments 4 --agents oracle --episodes 1 --out run")
    assert [result.scenario for result in load_results(Path("run/results.jsonl"))] == ["square"]


def test_compare_prints_the_table_and_writes_the_report(capsys):
    Path("mine.py").write_text("from shape_assembly_baselines.greedy import Greedy as Mine")
    command("compare --suite paper --agents vgan,mine:Mine --episodes 2 --out run")
    assert re.search(
        r"square +vgan +polygons +teacher +2 +0\.\d+ ± [\d.]+ +0\.5615", capsys.readouterr().out
    )
    assert "| pentagon | vgan | polygons | teacher | 0 | N/A |" in Path("run/table.md").read_text()
    with Image.open("run/gallery.png") as gallery:
        assert gallery.height > 500
    page = Path("run/report.html").read_text()
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)"', page))


def test_paired_differences_use_the_shared_puzzles():
    groups = grouped(evaluate("random,greedy", episodes=4).results)
    worse, better = groups["square", "random"][:3], groups["square", "greedy"]
    (difference,) = paired_differences({"random": worse, "greedy": better})
    assert difference[:3] == ("greedy", "random", 3)
    assert difference.mean == pytest.approx(
        np.mean([b.iou - w.iou for b, w in zip(better[:3], worse, strict=True)])
    )


def test_users_names_stay_text_in_every_format():
    puzzle = replace(solution_of().puzzle, name=HOSTILE)
    write_report(evaluate({HOSTILE: "random"}, puzzles=[puzzle]), Path())
    text = {path.suffix: path.read_text() for path in Path().glob("[tr]*")}
    assert list(csv.reader(io.StringIO(text[".csv"])))[1][1].startswith("'=1+1")
    assert "<script>" not in text[".html"] and "&lt;script&gt;" in text[".html"]
    assert r"\<script\>x\</script\> \| \$a\_b\$" in text[".md"] and "\x1b" not in text[".md"]
    assert r"\$a\_b\$ \textbackslash{}input\{x\} \&" in text[".tex"]


def test_puzzles_and_assemblies_draw_themselves_in_a_notebook():
    solution = solution_of()
    sizes = [Image.open(io.BytesIO(each._repr_png_())).size for each in (solution.puzzle, solution)]
    assert sizes == [(768, 384), (384, 384)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("compare --agents nobody", "Unknown agent"),
        ("compare --target blob", "Unknown target"),
        ("compare --resolution 63", "even"),
        ("compare --puzzles absent.jsonl", "There is no file"),
        ("compare --suite hard --cuts voronoi", "Give one"),
        ("generate -o many.geojson --count 2", ".jsonl"),
        ("train sa", "Unknown learned agent"),
    ],
)
def test_bad_commands_get_one_line(line, cause):
    assert cause in complaint(line)
