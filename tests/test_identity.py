"""Stored results are reused only for an agent that is known to be the same."""

import json
import re
import shutil
import subprocess
import sys
import threading
from functools import lru_cache
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, STORED, complaint

from shape_assembly_env import Pose, evaluate, make_agent
from shape_assembly_env.evaluation import identity
from shape_assembly_env.evaluation.identity import agent_digest
from shape_assembly_env.evaluation.registry import BUILT_IN
from shape_assembly_env.evaluation.result import load_results

SHIFTS = np.zeros(2)
RESULTS = Path("run/results.jsonl")


@lru_cache
def shifted(x, y):
    return Pose(x + SHIFTS[0], y + SHIFTS[1])


class Mine:
    """Changes as it plays."""

    def __init__(self, extra=None):
        self.layers, self.extra = {"first": [np.zeros(2)]}, extra
        self.notes, self.lock = [], threading.Lock()

    def assemble(self, puzzle, rng):
        self.notes.append((puzzle, rng))
        return [shifted(*self.layers["first"][0]) for _ in puzzle.fragments]


def times(agent, **arguments):
    """Equal only if the results were read from the folder, and not played again."""
    comparison = evaluate([agent], **{"episodes": 2, "num_fragments": 4, **arguments}, out="run")
    return [result.seconds for result in comparison.results]


def refused():
    return pytest.raises(ValueError, match="from other code, options or weights")


@pytest.mark.parametrize("build", [Mine, lambda: make_agent("frn")], ids=["own", "frn"])
def test_an_agent_object_resumes_whether_it_is_fresh_or_has_played(build, capsys):
    agent = build()
    first = times(agent)
    assert "Reusing" not in capsys.readouterr().err
    for again in (agent, build(), agent):
        assert times(again, episodes=3)[:2] == first
    assert "Reusing 2 of 3 results" in capsys.readouterr().err


def test_an_array_that_changes_after_play_makes_another_agent():
    times(agent := Mine())
    agent.layers["first"][0][1] = 0.5
    with refused():
        times(agent)


def test_so_does_an_array_that_its_functions_read(monkeypatch):
    times(Mine())
    monkeypatch.setitem(globals(), "SHIFTS", np.ones(2))
    with refused():
        times(Mine())


def test_what_only_pickle_knows_how_to_save_is_the_same_each_time():
    first, again, other = (Mine([re.compile(text), np.sqrt]) for text in "aab")
    assert agent_digest(first) == agent_digest(again) != agent_digest(other)


def test_an_agent_whose_state_is_hidden_needs_an_identity():
    hidden = Mine(number for number in range(3))
    times(hidden)
    with refused():
        times(Mine(number for number in range(3)))
    hidden.identity = "mine"
    first, other = times(hidden, remeasure=True), Mine()
    other.identity = "mine"
    assert times(other) == first


def test_other_options_weights_functions_or_files_make_another_agent():
    tuned = make_agent("vgan")
    next(tuned.network.parameters()).data += 1
    extras = [1, 2, {"a"}, {"b"}, lambda: 1, lambda: 2, np.eye(2), np.eye(2).ravel(), Path("w")]
    agents = [*map(Mine, extras), make_agent("vgan"), tuned, "sa", "sa(evaluations=128)", "greedy"]
    agents += [make_agent("sa", evaluations=count) for count in (128, 256)]
    digests = list(map(agent_digest, agents))
    assert digests == list(map(agent_digest, agents))
    Path("w").write_text("weights")
    assert len({*digests, agent_digest(Mine(Path("w")))}) == len(agents) + 1


def test_a_named_agent_is_the_same_in_a_new_process_until_what_it_uses_changes():
    files = {
        "helper.py": "STEP = 1",
        "late.py": "STEP = 1",
        "table.txt": "1",
        "mine.py": """
import helper, numpy as np
class Mine:
    def __init__(self):
        self.table, self.names = np.loadtxt(".".join(["table", "txt"])), {"a", "b", "c", "d"}
    def assemble(self, puzzle, rng):
        import late
        return helper.STEP + late.STEP
""",
    }
    code = "from shape_assembly_env.evaluation.identity import *; print(agent_digest('mine:Mine'))"

    def digest(changed=None):
        for name, text in files.items():
            Path(name).write_text(text + "0" * (name == changed))
        return subprocess.check_output([sys.executable, "-B", "-c", code])

    first = digest()
    assert digest() == first
    assert first not in map(digest, ("helper.py", "late.py", "table.txt"))


def test_the_solver_is_known_by_its_source_and_weights(monkeypatch):
    def digests_if_changed(changed):
        def digest(path):
            return real(path) + b"!" * (bool(changed) and Path(path).resolve() == changed)

        monkeypatch.setattr(identity, "file_digest", digest)
        identity.our_digest.cache_clear()
        return agent_digest("solver"), agent_digest("greedy")

    real = lru_cache(None)(identity.file_digest)
    solver, greedy = digests_if_changed(None)
    sources = [*(ROOT / "agents/solver").rglob("tuning.py"), ROOT / "agents/solver/agent.py"]
    sources.append(ROOT / "agents/matcher/inference.py")
    try:
        for changed in [*sources, ROOT / "agents/weights/matcher.safetensors"]:
            changed_solver, same_greedy = digests_if_changed(changed)
            assert changed_solver != solver and same_greedy == greedy, changed
    finally:
        identity.our_digest.cache_clear()
    assert len(set(map(agent_digest, BUILT_IN))) == len(BUILT_IN)


def test_a_changed_agent_is_refused_until_it_is_measured_again(monkeypatch):
    first = evaluate("random,oracle", episodes=2, out="run")
    monkeypatch.setattr(identity, "our_digest", lambda _: b"edited")
    assert "random from other code" in complaint("compare --target square --out run")
    again = evaluate("random", episodes=1, out="run", remeasure=True)
    assert load_results(RESULTS) == [*first.results[2:], *again.results]


def rewritten(**changes):
    records = [json.loads(line) | changes for line in RESULTS.read_text().splitlines()]
    RESULTS.write_text("".join(f"{json.dumps(record)}\n" for record in records))


def test_results_with_a_short_digest_resume_only_if_the_agent_plays_as_it_did():
    first = times(Mine())
    rewritten(agent_digest="0123456789abcdef")
    changed = Mine()
    changed.layers["first"][0] += 1
    with refused():
        times(changed)
    agent = Mine()
    assert times(agent) == times(agent) == first
    assert len(agent.notes) == 2  # It was checked once.


def test_so_do_those_of_a_built_in_agent():
    shutil.copytree(STORED / "comparison-3", "run")
    rewritten(poses=[None] * 4)
    with refused():
        times("random")
