import os
import re
import signal
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
import torch
from helpers import ROOT, command, complaint
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from shape_assembly_agents import Curriculum
from shape_assembly_agents.colour import training as colour_training
from shape_assembly_agents.frn import training as frn_training
from shape_assembly_agents.matcher.training import MatcherTraining
from shape_assembly_agents.training import loop, machine
from shape_assembly_agents.vgan.training import VganLearner
from shape_assembly_agents.weights.reading import shipped
from shape_assembly_agents.weights.store import load_tensors, save_tensors
from shape_assembly_env import evaluate, make_agent
from shape_assembly_env.evaluation import trial
from shape_assembly_env.evaluation.registry import AGENTS, TRAINERS
from shape_assembly_env.internal.storage import locked

LEARNED_AGENTS = [name for name in TRAINERS if name in AGENTS and name != "frn-join"]
BRIEFLY = "--num-fragments 4 --validations 1 --validation-puzzles 2 --checkpoint-minutes 1e-9"
SMALL = {
    "frn-paper": "--episodes 2 --resolution 32",
    "frn": "--episodes 2 --mistakes 1 --resolution 32",
    "frn-fit": "--episodes 2 --resolution 32",
    "ppo": "--num-envs 2 --resolution 32",
    "vgan": "--examples 8",
    "frn-vertex": "--episodes 2",
    "ppo-vertex": "--num-envs 2",
    "frn-join": "--cuts fracture --pool-size 2 --pool pool",
    "matcher": "--batch-size 1",
    "colour": "--learning-rate 1e-3",
    "finder": "--crops 1 --strips 2",
}
# Short runs on easy puzzles, and an IoU that lies well between before and after.
IMPROVING = {
    "frn-paper": ("--num-fragments 2 --resolution 32 --episodes 4 --updates 30", 0.7),
    "frn": ("--num-fragments 2 --resolution 32 --episodes 4 --updates 20", 0.7),
    "frn-fit": ("--num-fragments 4 --resolution 64 --episodes 2 --updates 20", 0.93),
    "ppo": ("--num-fragments 4 --resolution 32 --num-envs 16 --updates 12", 0.6),
    "vgan": ("--num-fragments 2 --examples 200 --learning-rate 1e-3 --updates 200", 0.75),
    "frn-vertex": ("--num-fragments 4 --episodes 8 --batch-size 8 --updates 5", 0.85),
    "ppo-vertex": ("--num-fragments 3 --num-envs 16 --batch-size 16 --updates 10", 0.85),
    "frn-join": (
        "--num-fragments 6 --cuts fracture --chips 0.02 --pool-size 6 --pool pool --updates 20",
        0.7,
    ),
    "matcher": ("--num-fragments 4 --cuts fracture --updates 30", 0.1),
    "colour": ("--learning-rate 8e-3 --updates 20", 0.33),
    "finder": ("--num-fragments 4 --picture generated --crops 2 --strips 8 --updates 80", 0.245),
}


generated_pictures = cache(colour_training.generated_pictures)


@pytest.fixture(autouse=True)
def _without_needless_work(monkeypatch):
    """These tests read no score but the IoU, and the colour network's pictures never change."""
    monkeypatch.setattr(trial, "with_true_scores", lambda result, solution: result)
    monkeypatch.setattr(colour_training, "generated_pictures", generated_pictures)


def score_in(record):
    measures = {"frn-join": "assembled"} | dict.fromkeys(LEARNED_AGENTS, "iou")
    return record["score"][measures.get(record["agent"], "accuracy")]


def tensors_in(folder):
    return load_tensors(Path(folder, "weights.safetensors"))[0]


@pytest.mark.parametrize("name", TRAINERS)
def test_training_improves_the_agent(name, monkeypatch):
    def idle(run, rank):
        run.state.updates += 1
        return {}

    options, between = IMPROVING[name]
    line = f"train {name} {options} --validations 1 --validation-puzzles 12"
    command(f"{line} --out after")
    monkeypatch.setattr(loop._Run, "update", idle)
    command(f"{line} --updates 1 --out before")
    before, after = (
        score_in(load_tensors(Path(out, "weights.safetensors"))[1]) for out in ("before", "after")
    )
    assert before < between < after


@pytest.mark.parametrize("name", TRAINERS)
def test_an_interrupted_run_resumes_to_the_same_weights(name, monkeypatch):
    line = f"train {name} {SMALL[name]} {BRIEFLY} --updates 4"
    command(f"{line} --out whole")
    update, begun = loop._Run.update, []

    def interrupted(run, rank):
        begun.append(run.state.updates)
        if begun == [0, 1, 2]:
            raise KeyboardInterrupt
        return update(run, rank)

    monkeypatch.setattr(loop._Run, "update", interrupted)
    with pytest.raises(SystemExit, match="130"):
        command(f"{line} --out parts")
    assert "Add --resume" in complaint(f"{line} --out parts")
    assert "other settings (seed)" in complaint(f"{line} --out parts --resume --seed 1")
    command(f"{line} --out parts --resume")
    assert begun == [0, 1, 2, 2, 3]  # A run that began again would reach the same weights too.
    torch.testing.assert_close(tensors_in("parts"), tensors_in("whole"), atol=0, rtol=0)

    record = load_tensors(Path("whole/weights.safetensors"))[1]
    assert record["command"] == f"shape-assembly {line} --out whole"
    assert record["trained_on"][0]["num_fragments"] == 4
    assert record["format"] == 1 and record["commit"] and 0 < score_in(record) <= 1


@pytest.mark.parametrize("name", LEARNED_AGENTS)
def test_every_trainer_takes_continuous_actions(name, capsys):
    turns = "" if name == "vgan" else "--rotations free --resolution 32"
    command(f"train {name} {SMALL[name]} {BRIEFLY} --updates 1 --continuous {turns} --out run")
    (trained_on,) = load_tensors(Path("run/weights.safetensors"))[1]["trained_on"]
    assert trained_on["continuous"] and "weights.safetensors" in capsys.readouterr().out
    assert "Add --continuous" in complaint(f"train {name} --rotations free")


VGAN = (
    "train vgan --examples 8 --num-fragments 2 --updates 4 --validations 1 --validation-puzzles 2"
)


@pytest.fixture(scope="module")
def whole_run(tmp_path_factory):
    command(f"{VGAN} --out {(folder := tmp_path_factory.mktemp('whole'))}")
    return tensors_in(folder)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, "130"), (signal.SIGTERM, "143")])
@pytest.mark.parametrize(("during", "updates"), [("update", 1), ("agent", 4)])
def test_a_signal_saves_whole_updates(
    number, status, during, updates, whole_run, monkeypatch, capsys
):
    """The learner's `agent` is asked for in a validation."""
    method, handler = getattr(VganLearner, during), signal.getsignal(number)

    def signalled(*arguments):
        signal.raise_signal(number)
        return method(*arguments)

    with monkeypatch.context() as patch, pytest.raises(SystemExit, match=status):
        patch.setattr(VganLearner, during, signalled)
        command(f"{VGAN} --out parts")
    assert "Add --resume" in capsys.readouterr().err and signal.getsignal(number) is handler
    assert load_tensors(Path("parts/checkpoint.safetensors"))[1]["standing"]["updates"] == updates
    command(f"{VGAN} --out parts --resume")
    torch.testing.assert_close(tensors_in("parts"), whole_run, atol=0, rtol=0)


def test_a_validation_that_is_cut_short_is_made_on_resuming(whole_run, monkeypatch):
    def pressed_twice(learner):
        signal.raise_signal(signal.SIGINT)
        signal.raise_signal(signal.SIGINT)

    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="130"):
        patch.setattr(VganLearner, "agent", pressed_twice)
        command(f"{VGAN} --out parts")
    assert not Path("parts/weights.safetensors").exists()
    monkeypatch.delattr(VganLearner, "update")  # No update was lost.
    command(f"{VGAN} --out parts --resume")
    torch.testing.assert_close(tensors_in("parts"), whole_run, atol=0, rtol=0)


def test_the_advice_for_a_folder_never_goes_in_a_circle():
    assert "Leave out --resume" in complaint(f"{VGAN} --resume")
    command(VGAN)
    Path("runs/vgan/checkpoint.safetensors").unlink()
    for line in (VGAN, f"{VGAN} --resume"):
        assert "another --out" in complaint(line) and "--resume" not in complaint(line)


def test_a_folder_that_is_in_use_is_refused():
    with locked(Path("runs/vgan")):
        assert "Another run is using" in complaint(VGAN)


def test_a_checkout_without_git_still_names_its_release(monkeypatch):
    Path(".git").mkdir()
    monkeypatch.setattr(machine, "__file__", str(Path("agents/training/machine.py").resolve()))
    monkeypatch.setenv("PATH", "")
    assert machine.source_commit().startswith("release 0.")


def test_saved_weights_get_the_permissions_of_any_other_file(request):
    before = os.umask(0o022)  # Under 077, a private temporary file would look like any other.
    request.addfinalizer(lambda: os.umask(before))
    save_tensors(Path("weights"), {"bias": torch.zeros(2)}, {})
    Path("other").touch()
    assert Path("weights").stat().st_mode == Path("other").stat().st_mode


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_resumed_run_lets_go_of_its_checkpoint(monkeypatch):
    line, mapped = f"train frn {BRIEFLY} --updates 1 --episodes 1", []
    command(line)
    monkeypatch.setattr(
        loop._Run, "train_as_main", lambda run: mapped.append(Path("/proc/self/maps").read_text())
    )
    command(f"{line} --resume")
    assert str(Path("runs/frn/checkpoint.safetensors").resolve()) not in mapped[0]


def test_the_paper_preset_learns(monkeypatch):
    narrower = replace(frn_training.PAPER_NETWORK, width=32, hidden=96)  # The real ones take long.
    monkeypatch.setattr(frn_training, "PAPER_NETWORK", narrower)
    options = "--num-fragments 1 --updates 4 --validations 1 --validation-puzzles 1"
    command(f"train frn --preset paper {options}")
    losses = [
        event.value for event in EventAccumulator("runs/frn").Reload().Scalars("placement_loss")
    ]
    assert losses[-1] < losses[0] - 1
    assert make_agent("frn", weights="runs/frn/weights.safetensors").network.config.hidden == 96


def test_a_users_file_trains_if_it_has_solutions():
    command("generate --count 4 --cuts voronoi --num-fragments 3 --rotations 2 -o own.jsonl")
    command("train frn --puzzles own.jsonl --updates 1 --episodes 2")
    (row,) = evaluate("frn(weights=runs/frn/weights.safetensors)", puzzles="own.jsonl").summary
    assert (row.puzzles, row.failed) == (4, 0)
    Path("own.jsonl").write_text(Path("own.jsonl").read_text().replace('"solution"', '"guess"'))
    assert "puzzle 1 has none" in complaint("train frn --puzzles own.jsonl --out other")


@pytest.mark.parametrize(
    ("name", "start"),
    [("frn", "frn"), ("ppo", "frn"), ("ppo-vertex", "frn-vertex"), ("frn-vertex", "ppo-vertex")],
)
def test_a_run_starts_from_shipped_weights_by_name(name, start):
    few = "--num-envs 2" if name.startswith("ppo") else "--episodes 2"
    options = f"{few} --updates 1 --learning-rate 1e-5 --validation-puzzles 4 --target square"
    command(f"train {name} --start-from {start} {options} --out run")
    record = load_tensors(Path("run/weights.safetensors"))[1]
    assert record["score"]["iou"] > 0.9 and record["started_from"]["agent"] == start


def test_two_gloo_processes_train_one_network():
    line = f"train frn --episodes 2 --resolution 32 {BRIEFLY} --updates 2"
    launch = "-m torch.distributed.run --nproc-per-node 2 --rdzv-backend c10d"
    launch += " --rdzv-endpoint 127.0.0.1:0"
    words = f"{launch} --local-addr 127.0.0.1 -m shape_assembly_env {line} --out two".split()
    loopback = {"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {}
    subprocess.run([sys.executable, *words], check=True, env=os.environ | loopback, timeout=200)
    command(f"{line} --out one")
    one, two = (tensors_in(folder)["selector.0.weight"] for folder in ("one", "two"))
    # The same start, moved by other gradients.
    assert 0 < (one - two).abs().max() < 0.02


@pytest.mark.parametrize("name", LEARNED_AGENTS)
def test_shipped_weights_reach_their_recorded_score(name):
    record = load_tensors(shipped(name))[1]
    agent, score = "frn-fit(beam=1)" if name == "frn-fit" else name, record["score"]
    arguments = record["trained_on"][0] | {"split": "validation"}
    (row,) = evaluate([agent], episodes=score["puzzles"], **arguments).summary
    assert row.iou == pytest.approx(score["by_scenario"][0], abs=0.004)


def test_a_checkout_is_recognised_through_a_link(monkeypatch):
    Path("checkout/agents").mkdir(parents=True)
    git = ["git", "-C", "checkout", "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for words in ("init", "commit --allow-empty --no-gpg-sign -m First", "rev-parse HEAD"):
        printed = subprocess.check_output([*git, *words.split()], text=True)
    Path("linked").symlink_to("checkout/agents")
    monkeypatch.setattr(machine, "__file__", str(Path("linked/training/machine.py").absolute()))
    assert machine.source_commit() == printed[:12]


def test_the_shipped_matcher_reaches_its_recorded_score():
    config = MatcherTraining(start_from="matcher", validation_puzzles=2)
    learner = config.learner(Curriculum({}, config.default_scenarios[:3]), torch.device("cpu"))
    recorded = load_tensors(shipped("matcher"))[1]["score"]["by_scenario"]
    assert learner.validate() == pytest.approx(recorded[:3], abs=0.02)


@pytest.mark.parametrize(
    "name", ["frn-paper", "frn-vertex", "ppo-vertex", "frn-join", "matcher", "finder"]
)
def test_shipped_weights_come_from_a_clean_commit_by_the_manuals_command(name):
    record = load_tensors(shipped(name))[1]
    assert re.fullmatch("[0-9a-f]{12}", record["commit"])
    manual = (ROOT / "docs" / "training.md").read_text(encoding="utf-8")
    row = re.search(rf"^\| `{name}` \|.*", manual, re.MULTILINE)[0]
    for run in filter(None, (record, record.get("started_from"))):
        options = re.sub(r" --(start-from|out) \S+", "", run["command"]).split(" ", 3)[3]
        assert f"`{options}`" in row


def test_unfit_weights_are_refused_with_the_reason():
    data = shipped("vgan").read_bytes()
    Path("flipped").write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    Path("short").write_bytes(data[:-100])
    torch.save({}, "pickled")
    Path("newer").write_bytes(data.replace(b'format\\": 1', b'format\\": 2'))
    tensors, record = load_tensors(shipped("vgan"))
    save_tensors(Path("partial"), dict(list(tensors.items())[1:]), record)
    causes = {"flipped": "checksum", "short": "damaged", "pickled": "no weights of ours"}
    causes |= {"newer": "Upgrade", "partial": "do not fit", shipped("frn"): "for the agent frn"}
    for path, cause in causes.items():
        with pytest.raises(ValueError, match=cause):
            make_agent("vgan", weights=path)
    assert "resolution 128, not 64" in evaluate("frn", resolution=64, episodes=1).summary[0].note


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_a_missing_gpu_is_named():
    assert "Use --device cpu" in complaint("train frn --device cuda")
