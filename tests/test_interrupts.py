"""Ctrl-C that arrives while compiled code runs."""

import ctypes
from pathlib import Path

import numba
import numpy as np
import pytest
from helpers import command, solution_of

from shape_assembly_agents import solve
from shape_assembly_agents.solver import strategy
from shape_assembly_agents.training import loop
from shape_assembly_env import evaluate, make_agent
from shape_assembly_env.compiling import plain_interrupts

press_ctrl_c = ctypes.CFUNCTYPE(None)(("PyErr_SetInterrupt", ctypes.pythonapi))


@numba.njit(nogil=True)
def kernel_under_ctrl_c():
    press_ctrl_c()
    return np.zeros(1), np.zeros(2)


def interrupted(*_):
    return kernel_under_ctrl_c()


def test_the_solver_still_answers(monkeypatch):
    monkeypatch.setattr(strategy._Attempt, "run", interrupted)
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


def test_other_system_errors_pass():
    with pytest.raises(SystemError, match="unrelated"), plain_interrupts():
        raise SystemError("unrelated")
