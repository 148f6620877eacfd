"""Ctrl-C that arrives while compiled code runs, or between its calls."""

import ctypes
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

import numba
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from helpers import command, solution_of

from shape_assembly_agents import solve
from shape_assembly_agents.training import loop
from shape_assembly_env import ShapeAssemblyEnv, ShapeAssemblyVectorEnv, evaluate, make_agent
from shape_assembly_env.internal.compiling import plain_interrupts

press_ctrl_c = ctypes.CFUNCTYPE(None)(("PyErr_SetInterrupt", ctypes.pythonapi))


@numba.njit(nogil=True)
def kernel_under_ctrl_c():
    press_ctrl_c()
    return np.zeros(1), np.zeros(2)


def interrupted(*_):
    return kernel_under_ctrl_c()


def test_the_solver_still_answers(monkeypatch):
    monkeypatch.setattr("shape_assembly_agents.solver.solve._Attempt.run", interrupted)
    assert solve(solution_of().puzzle).interrupted


def test_a_comparison_stops_and_does_not_blame_the_agent(monkeypatch):
    monkeypatch.setattr(type(make_agent("greedy")), "act", interrupted)
    for agent in ("greedy", make_agent("greedy")):  # A named one is warmed up first.
        with pytest.raises(KeyboardInterrupt):
            evaluate([agent], episodes=1)


@pytest.mark.parametrize(("presses", "advice"), [(1, "Add --resume"), (2, "begins again")])
def test_training_saves_unless_ctrl_c_is_pressed_again(presses, advice, monkeypatch, capsys):
    def update(*_):
        for _ in range(presses):
            kernel_under_ctrl_c()
        return {}

    monkeypatch.setattr(loop._Run, "update", update)
    with pytest.raises(SystemExit, match="130"):
        command("train vgan --examples 8")
    assert advice in capsys.readouterr().err
    assert Path("runs/vgan/checkpoint.safetensors").exists() == (presses == 1)


def test_a_reset_raises_it_as_what_it_is(monkeypatch):
    monkeypatch.setattr("shape_assembly_env.generation.cutter.Cutter.rings", interrupted)
    with pytest.raises(KeyboardInterrupt):
        ShapeAssemblyVectorEnv(2, cuts="voronoi").reset()


def test_other_system_errors_pass():
    with pytest.raises(SystemError, match="unrelated"), plain_interrupts():
        raise SystemError("unrelated")


# These only compute new values, so a stop inside one is a stop at the line that called it.
PURE = ("puzzle.py", "face.py", "geometry.py", "congruence.py", "arrangement.py", "alignment.py")


class Interrupter:
    """Raises KeyboardInterrupt before the so-manyth line of the environment's own code."""

    def __init__(self, lines):
        self.left = lines

    def __call__(self, frame, event, _):
        file = frame.f_code.co_filename
        if "shape_assembly_env" not in file or file.endswith(PURE):
            return None
        self.left -= event == "line"
        if self.left < 0:
            raise KeyboardInterrupt
        return self

    def stops(self, call):
        before = sys.gettrace()
        sys.settrace(self)
        try:
            call()
        except KeyboardInterrupt:
            return True
        finally:
            sys.settrace(before)
        return False


def assert_true_to_its_polygons(env, obs, iou):
    assert iou == pytest.approx(env.assembly.iou, abs=1e-9)
    waiting = [pose is None for pose in env.assembly.poses]
    assert obs["available"][: len(waiting)].tolist() == waiting


SMALL = {"num_fragments": 2, "resolution": 16}
SOURCES = [{}, {"cuts": "crossing", "obs_type": "colour", "reward_type": "in_place"}]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("scenario", SOURCES)
def test_a_batch_stopped_at_any_line_goes_on_rightly_or_asks_for_a_reset(
    scenario, mode, threads, eager_threads
):
    envs, fresh = (ShapeAssemblyVectorEnv(2, mode, threads, **SMALL, **scenario) for _ in range(2))
    actions = [[[fragment, 5, 9]] * 2 for fragment in (0, 1, 0, 1, 0, 1, 0)]
    expected = [fresh.reset(seed=0), *map(fresh.step, actions[:3])]
    refusals = 0
    for lines in count(step=3):
        played = [envs.reset(seed=0), *map(envs.step, actions[:3])]
        assert data_equivalence(played, expected)
        if not Interrupter(lines).stops(lambda: [*map(envs.step, actions[:3]), envs.reset()]):
            break
        try:
            for action in actions:
                obs, *_, infos = envs.step(action)
        except ResetNeeded:
            refusals += 1
            with pytest.raises(ResetNeeded, match=r"interrupted.*every environment"):
                envs.reset(options={"reset_mask": np.array([True, False])})
        else:
            last = {"available": obs["available"][1]}
            assert_true_to_its_polygons(envs.envs[1], last, infos["iou"][1])
    assert 10 < refusals < lines / 3


@pytest.mark.parametrize("scenario", SOURCES)
def test_one_environment_stopped_at_any_line_does_so_too(scenario):
    env, given = ShapeAssemblyEnv(**SMALL, **scenario), solution_of(num_fragments=2, cuts="jigsaw")
    env.reset(seed=1)
    env.step([1, 4, 4])
    state, expected = env.get_state(), env.step([0, 9, 9])

    def change():
        env.reset()
        env.step([0, 3, 3])
        env.set_state(state)
        env.reset(options={"puzzle": given})

    for lines in count():
        if not Interrupter(lines).stops(change):
            break
        with suppress(ResetNeeded):
            obs, *_, info = env.step([1, 8, 8])
            assert_true_to_its_polygons(env, obs, info["iou"])
        env.set_state(state)
        assert data_equivalence(env.step([0, 9, 9]), expected)
    assert lines > 100


def test_the_kernel_stays_inside_a_board_whatever_it_is_told():
    envs = ShapeAssemblyVectorEnv(2, **SMALL)
    envs.reset(seed=0)
    episodes, neighbour = envs._episodes, envs.envs[1].get_state()
    for action in [[0, 5, 5]] * 9 + [[7, 5, 5], [-9, 1e18, np.nan]]:
        episodes.step_only(np.array([action] * 2), np.array([True, False]))
    assert episodes.stats["steps"].tolist() == [4, 0]
    assert not episodes.loader.boards.history[1].any()
    wild = np.array([[5, 0, 0, 0, 0], [-1, 0, 0, 0, 0], [0, np.nan, 1e30, 0, 0]])
    assert envs.envs[0].set_state(replace(neighbour, _placements=wild))["available"].all()
    with pytest.raises(ValueError, match="what get_state gave"):
        envs.envs[0].set_state(replace(neighbour, _origin=neighbour._origin + 1))


PRESSED_OFTEN = """
import random, signal
import gymnasium as gym
from shape_assembly_env import ShapeAssemblyVectorEnv

envs = ShapeAssemblyVectorEnv(2048, threads=2, obs_type="vertices")
envs.reset(seed=0)
actions = envs.action_space.sample()
envs.step(actions)
signal.signal(signal.SIGALRM, signal.default_int_handler)
random.seed(0)
for press in range(100):
    try:
        signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-4, 1e-2))
        while True:
            try:
                envs.step(actions)
            except gym.error.ResetNeeded:
                envs.reset()
    except KeyboardInterrupt:
        pass
print("leaving")
"""


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="It needs a timer's signal.")
def test_a_process_whose_threads_were_interrupted_still_exits():
    done = subprocess.run([sys.executable, "-c", PRESSED_OFTEN], capture_output=True, timeout=300)
    assert (done.returncode, done.stdout.strip()) == (0, b"leaving"), done.stderr
