"""The kernels without a compiler, and without room for a cache."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from shape_assembly_env.generation.settings import CUTS

PLAY = """
import json
from shape_assembly_env import ShapeAssemblyVectorEnv

found = []
for scenario in {scenarios}:
    envs = ShapeAssemblyVectorEnv(2, num_fragments=3, resolution=16, rotations=3, **scenario)
    envs.reset(seed=0)
    for fragment in (0, 1, 2, 0, 1):
        obs, rewards, *_ = envs.step([[fragment, 5 + fragment, 9, 1]] * 2)
        found += [*rewards.tolist(), *(int(each.sum()) for each in obs.values())]
"""
REPORT = "print(json.dumps(found))"
KERNELS = """
from shape_assembly_env.internal import compiling
import numpy as np

@compiling.tight_kernel
def last_of(values):
    return compiling.rows(values, 1, 3)[1]

@compiling.kernel
def twice(count):
    return 2 * last_of(np.arange(count))

print(twice(5))
"""
PRINTED = {
    "picture": "generated",
    "picture_size": 16,
    "chips": 0.03,
    "obs_type": "colour",
    "reward_type": "in_place",
}


def run(code, **variables):
    Path("script.py").write_text(code)
    done = subprocess.run(
        [sys.executable, "-B", "-W", "error", "script.py"],
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done


def test_episodes_are_the_same_without_the_compiler():
    code, here = PLAY.format(scenarios=[*({"cuts": cuts} for cuts in CUTS), PRINTED]), {}
    exec(code, here)
    found = json.loads(run(code + REPORT, NUMBA_DISABLE_JIT="1").stdout)
    assert found == pytest.approx(here["found"], abs=1e-9)


@pytest.mark.skipif(os.name != "posix", reason="It limits the size of files.")
def test_a_full_disk_only_costs_the_cache():
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (512, 512))\n"
    done = run(full + KERNELS, NUMBA_CACHE_DIR="cache")
    assert done.stdout.split() == ["4"]
    assert done.stderr.count("no room for compiled code in cache") == 1
    assert run(KERNELS, NUMBA_CACHE_DIR="cache").stderr == ""


def test_the_solver_runs_without_the_compiler():
    code = (
        "from shape_assembly_agents import solve; from shape_assembly_env import load_puzzles; "
        "print(solve(load_puzzles('tangram')[0]).iou)"
    )
    assert float(run(code, NUMBA_DISABLE_JIT="1").stdout) > 0.999
