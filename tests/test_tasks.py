"""A task through each of its doors, and played elsewhere."""

import csv
import json
from dataclasses import asdict, fields, replace
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import shapely
from helpers import command, complaint, solution_of

from shape_assembly_agents.solver import agent as solver_agent
from shape_assembly_env import (
    Assembly,
    NotApplicable,
    Pose,
    PuzzleSource,
    Score,
    Task,
    evaluate,
    get_task,
    load_puzzles,
    make_agent,
    score,
)
from shape_assembly_env.evaluation.result import load_results
from shape_assembly_env.evaluation.tasks import TASK_SUITES

V2 = [task.name for task in TASK_SUITES["open-v2"]]
V3 = [task.name for task in TASK_SUITES["open-v3"]]
WORN = "--task worn-bsp-v2 --episodes 2"


class Watching:
    def __init__(self):
        self.seen = []

    def assemble(self, puzzle, rng):
        self.seen.append(puzzle)
        return [None] * len(puzzle.fragments)


def without_matching(task):
    """Options that spare a join environment its search for candidates, by far its slowest part."""
    return {"matches": lambda puzzle: []} if task.environment == "ShapeAssemblyJoin-v0" else {}


def written(path, *records):
    Path(path).write_text("".join(f"{json.dumps(record)}\n" for record in records))


def true_poses(name="worn-bsp-v2"):
    command(f"export --task {name} --episodes 2 -o inputs.jsonl")
    pairs = zip(
        load_puzzles("inputs.jsonl"), get_task(name).puzzles("test", 2).solutions, strict=True
    )
    return [{"puzzle": p.name, "poses": list(map(asdict, truth.poses))} for p, truth in pairs]


@pytest.mark.parametrize(
    ("name", "split"),
    [
        *((name, "test") for name in V2 + V3),
        ("unseen-cuts-v3", "validation"),
        ("worn-tiles-v2", "train"),
    ],
)
def test_a_task_has_the_same_puzzles_through_every_door(name, split):
    task, agent = get_task(name), Watching()
    puzzles, env = task.puzzles(split, 2), task.make_env(split, **without_matching(task))
    comparison = evaluate([agent], task=name, split=split, episodes=2)
    command(f"export --task {name} --split {split} --episodes 2 -o inputs.jsonl")
    exported, data = load_puzzles("inputs.jsonl"), task.data(split, batch_size=2)
    batch = data[0]
    for index, truth in enumerate(puzzles.solutions):
        assert comparison.solution(comparison.results[index]) == truth
        env.reset(seed=index if split == "train" else None)
        is_hidden = task.environment == "ShapeAssemblyJoin-v0"
        assert is_hidden == ("hide_outline" in task.conditions and name.endswith("v3"))
        assert env.unwrapped.puzzle == (
            replace(truth.puzzle, target=None) if is_hidden else truth.puzzle
        )
        given, read = agent.seen[index], exported[index]
        assert (given.fragments == truth.puzzle.fragments) != name.startswith("pixels")
        assert shapely.equals(given.fragments, read.fragments).all()
        assert (
            (read.target is None) == (given.target is None) == ("hide_outline" in task.conditions)
        )
        assert read.faces == given.faces == truth.puzzle.faces
        for key, values in data.inputs(given).items():
            np.testing.assert_allclose(values[0], batch[key][index], atol=1e-5)


@pytest.mark.parametrize("name", [*V3, *(name.replace("-v3", "-easy-v3") for name in V3)])
def test_a_tasks_id_opens_its_puzzles(name):
    task = get_task(name)
    for split, options in (("train", {}), ("test", {"split": "test"})):
        env = gym.make(f"ShapeAssembly/{name}", **options, **without_matching(task))
        env.reset(seed=1)
        assert env.unwrapped.solution.poses == task.puzzles(split, 2).solutions[1].poses
    assert ("easy" in name) == (len(env.unwrapped.puzzle.fragments) == 8)


def test_a_join_tasks_id_offers_the_default_matches():
    obs, _ = gym.make("ShapeAssembly/crumbled-fracture-easy-v3").reset(seed=0)
    assert obs["mask"].sum() > 8


def test_a_tasks_id_makes_batches_and_copies_and_takes_no_other_puzzles():
    name = "ShapeAssembly/worn-crossing-easy-v3"
    env = gym.make(name, split="test", render_mode="rgb_array", obs_type="vertices")
    obs, _ = env.reset()
    assert env.render().ndim == 3
    np.testing.assert_equal(gym.make(env.spec).reset()[0], obs)
    batch, _ = gym.make_vec(name, 2, split="test", obs_type="vertices").reset(seed=0)
    np.testing.assert_equal({key: values[0] for key, values in batch.items()}, obs)
    with pytest.raises(ValueError, match="Leave out noise"):
        gym.make(name, noise=0)


@pytest.mark.parametrize("split", ["train", "validation"])
def test_only_the_test_split_has_the_unseen_cuts_and_wear(split):
    task = get_task("unseen-cuts-v3")
    seen, unseen = (PuzzleSource(**task.arguments_for(each)).settings for each in (split, "test"))
    assert (seen.cuts, seen.chips, unseen.cuts, unseen.noise) == ("fracture", 0, "jigsaw", 0)
    assert seen.noise and unseen.chips
    assert task.make_env(split).action_space == task.make_env("test").action_space


def test_the_splits_differ_and_the_environment_goes_round_a_tasks_puzzles():
    task = replace(get_task("worn-bsp-v2"), episodes=10)
    assert len({task.puzzles(split, 1)[0] for split in ("train", "validation", "test")}) == 3
    env = task.make_env("test", obs_type="vertices")
    env.reset(seed=9)
    env.reset()
    assert env.unwrapped.puzzle == task.puzzles()[0]


@pytest.mark.parametrize("continuous", [False, True])
def test_your_own_task_keeps_its_conditions_through_every_door(continuous):
    task = Task("mine", {"num_fragments": 3}, {"continuous": continuous, "hide_outline": False}, 2)
    assert task.make_env().unwrapped.continuous == continuous
    assert task.data("test")[0]["target_mask"].any()


def test_a_task_that_is_named_twice_counts_once():
    command("compare --task worn-bsp-v2,worn-bsp-v2 --episodes 1 --agents glue --out run")
    assert len(load_results(Path("run/results.jsonl"))) == 1


def test_compare_plays_a_task_and_ranks_a_heap_by_what_is_assembled(capsys):
    command(f"compare {WORN} --split validation --agents glue,oracle --out run")
    assert "Assembled" in capsys.readouterr().out
    with Path("run/table.csv").open() as file:
        best, heap = csv.DictReader(file)
    assert (best["agent"], best["assembled"], heap["ranked_by"]) == ("oracle", "1.0", "assembled")
    assert float(heap["recall"]) > 0.15 > 0.1 > float(heap["assembled"])
    interval = f"{float(heap['assembled']):.1%} ± {float(heap['assembled_margin']):.1%}"
    for name in ("table.md", "report.html"):
        assert interval in Path("run", name).read_text(encoding="utf-8")
    record = json.loads(Path("run/results.jsonl").read_text().splitlines()[0])
    truth = get_task("worn-bsp-v2").puzzles("validation", 1).solutions[0]
    scores = score(Assembly(truth.puzzle, [Pose(**pose) for pose in record["poses"]]), truth)
    assert {field.name: record[field.name] for field in fields(Score)} == asdict(scores)
    assert record["format"] == 5 and record["cpu_seconds"] > 0 and record["processor"]


@pytest.mark.parametrize("scenario", [{}, {"num_fragments": 1}, {"cuts": "jigsaw", "rotations": 4}])
def test_the_gluing_rule_follows_the_puzzles_rules(scenario):
    assert evaluate("glue", episodes=2, split="validation", **scenario).summary[0].failed == 0
    halves = solution_of(num_fragments=2, rotations="free")
    poses = make_agent("glue").assemble(halves.puzzle, None)
    assert shapely.union_all(Assembly(halves.puzzle, poses).placed).area == pytest.approx(
        1, abs=0.01
    )


def test_in_a_task_a_puzzle_that_is_not_applicable_counts_as_0():
    task = get_task("worn-bsp-v2")
    truth = task.puzzles("test", 1).solutions[0]

    class Choosy:
        def assemble(self, puzzle, rng):
            if puzzle != truth.puzzle:
                raise NotApplicable("Too hard.")
            return truth.poses

    for _ in ("played", "read from the folder"):
        comparison = evaluate([Choosy()], task=task, episodes=2, out="run")
        (row,) = comparison.summary
        assert (row.puzzles, row.not_applicable, row.assembled, row.recall) == (2, 1, 0.5, 0.5)
    assert "2 (1 N/A)" in str(comparison) and comparison.results[1].assembled == 0
    (row,) = evaluate([Choosy()], episodes=2, **task.arguments, **task.conditions).summary
    assert (row.puzzles, row.assembled) == (1, 1)


def test_in_a_task_without_a_clock_the_solver_has_a_budget_of_work(monkeypatch):
    budgets = []

    def solve(puzzle, *_, evaluations, **__):
        budgets.append(evaluations)
        raise NotApplicable("That is all.")

    monkeypatch.setattr(solver_agent, "solve", solve)
    evaluate("solver", task="worn-bsp-v2", episodes=1)
    assert budgets[-1] == 15_000


@pytest.mark.parametrize(
    ("name", "reads", "aids"),
    [
        ("worn-bsp-v2", "polygons", "matcher, search"),
        ("worn-tiles-v2", "polygons, faces", "matcher, search, colour"),
        ("printed-fracture-v2", "fragments, faces", "matcher, search, colour"),
    ],
)
def test_a_row_says_that_faces_were_read_only_if_they_were(name, reads, aids):
    rows = evaluate(["solver(evaluations=1)", Watching()], task=name, episodes=1).results
    assert (rows[0].reads, rows[0].aids) == (reads, aids)
    assert "faces" not in rows[1].reads


@pytest.mark.parametrize("given", [{"seed": 1}, {"noise": 0.1}, {"time_limit": 5}])
def test_a_task_takes_no_other_terms(given):
    with pytest.raises(ValueError, match=f"fixes its own.*Leave out {next(iter(given))}"):
        evaluate("oracle", task="worn-bsp-v2", **given)


def test_a_wrong_name_is_told_the_right_ones_and_a_task_cannot_be_spoilt():
    assert "worn-bsp-v2" in complaint("compare --task worn")
    assert "Give one" in complaint("compare --task worn-bsp-v2 --suite open")
    get_task("worn-bsp-v2").arguments["noise"] = 0
    assert get_task("worn-bsp-v2").arguments["noise"] == 0.005


@pytest.mark.parametrize("name", ["no-outline-bsp-v2", "worn-tiles-v2"])
def test_an_export_gives_nothing_away(name):
    command(f"export --task {name} --episodes 2 -o inputs.jsonl")
    text, puzzles = Path("inputs.jsonl").read_text(), load_puzzles("inputs.jsonl")
    assert list(puzzles.solutions) == [None, None] and '"solution"' not in text
    assert '"seed"' not in text and name not in text
    for puzzle, truth in zip(puzzles, get_task(name).puzzles("test", 2).solutions, strict=True):
        boxes = shapely.bounds(puzzle.fragments)
        assert np.abs(boxes[:, :2] + boxes[:, 2:]).max() < 1e-9  # Each is centred.
        places = shapely.get_coordinates(shapely.centroid(truth.placed))
        assert np.abs(np.corrcoef(range(len(places)), places.T)[0, 1:]).max() < 0.6


def test_a_pixel_tasks_export_has_its_pictures():
    command("export --task pixels-bsp-v2 --episodes 2 -o inputs.jsonl")
    obs, _ = get_task("pixels-bsp-v2").make_env("test").reset(seed=1)
    with np.load("inputs.npz") as pictures:
        assert pictures["names"][1] == load_puzzles("inputs.jsonl")[1].name
        assert np.array_equal(pictures["fragments"][1], obs["fragments"])
        assert np.array_equal(pictures["target"][1], obs["remaining"][0])


def test_a_file_of_poses_is_scored_in_any_order_and_what_it_leaves_out_counts_as_0(capsys):
    first, second = true_poses()
    written("whole.jsonl", second, first)
    Path("half.jsonl").write_text(f"\r\n{json.dumps(second)}", encoding="utf-8-sig")
    for name in ("whole", "half", "half"):
        command(f"score {WORN} {name}.jsonl --out run")
    scores = [(r.agent, r.status, r.assembled) for r in load_results(Path("run/results.jsonl"))]
    assert scores == [*[("whole", "played", 1)] * 2, ("half", "failed", 0), ("half", "played", 1)]
    assert "half.jsonl has no poses for some" in capsys.readouterr().out
    assert (
        "nan"
        not in Path("run/table.md").read_text() + Path("run/results.jsonl").read_text().lower()
    )


def test_the_answers_of_solve_are_a_file_of_poses():
    command("export --task worn-crossing-v2 --episodes 1 -o inputs.jsonl")
    command("solve inputs.jsonl --time-limit 1 -o answers.jsonl")
    command("score --task worn-crossing-v2 --episodes 1 answers.jsonl --out run")
    features = json.loads(Path("answers.jsonl").read_text())["features"][1:]
    (result,) = load_results(Path("run/results.jsonl"))
    assert [pose and asdict(pose) for pose in result.poses] == [
        f["properties"]["pose"] for f in features
    ]


def test_a_malformed_file_of_poses_is_refused_with_its_line():
    first, second = true_poses()

    def with_pose(pose):
        return json.dumps(second | {"poses": [None, pose, *second["poses"][2:]]})

    causes = {
        json.dumps(second)[:-9]: "not JSON",
        "[1, 2]": "Each line must be",
        json.dumps(first): "An earlier line",
        json.dumps(second | {"puzzle": 1}): "is named '1'",
        json.dumps({"poses": []}): "'puzzle' is missing",
        json.dumps(second | {"poses": [None]}): "1 pose for 32 fragments",
        json.dumps(second | {"format": 2}): "Upgrade",
        with_pose([0, 0, 0]): "fragment 1: A pose has x, y",
        with_pose({"x": 0, "y": 0, "rotation": 9}): "fragment 1: A pose has x, y",
        with_pose({"x": float("nan"), "y": 0}): "fragment 1: A pose's x must be a finite",
        with_pose({"x": "0", "y": 0}): "fragment 1: A pose's x",
        with_pose({"x": 0, "y": True}): "fragment 1: A pose's x, y and angle",
        with_pose({"x": 0, "y": 0, "flip": True}): "mirrored fragment 1",
    }
    for line, cause in causes.items():
        Path("poses.jsonl").write_text(f"{json.dumps(first)}\n\n{line}")
        message = complaint(f"score {WORN} poses.jsonl --out run")
        assert "poses.jsonl, line 3" in message and cause in message
    written("poses.jsonl")
    assert "holds no poses" in complaint(f"score {WORN} poses.jsonl")
    written("poses.jsonl", first)
    assert "validation split" in complaint(f"score {WORN} --split validation poses.jsonl")
    assert not Path("run").exists()


def test_no_door_takes_options_that_would_change_the_puzzles():
    task = get_task("worn-bsp-v2")
    with pytest.raises(ValueError, match="Leave out chips"):
        task.make_env(chips=0.05)
    with pytest.raises(ValueError, match="Leave out seed"):
        task.data("test", seed=5)
