"""How long a new installation takes to give its first results, while numba compiles."""

import os
import subprocess
import sys
import tempfile
import time

from recording import record

STARTS = {
    "The first step": (
        "import gymnasium, shape_assembly_env; env = gymnasium.make('ShapeAssembly-v0'); "
        "env.reset(); env.step([0, 1, 1])"
    ),
    "The first solved tangram": (
        "from shape_assembly_agents import solve; from shape_assembly_env import load_puzzles; "
        "assert solve(load_puzzles('tangram')[0]).iou > 0.999"
    ),
}


def cold_and_warm(code):
    """The seconds of a first process, with nothing compiled yet, and of a second."""
    with tempfile.TemporaryDirectory() as empty:
        variables = {**os.environ, "NUMBA_CACHE_DIR": empty}
        seconds = []
        for _ in range(2):
            began = time.perf_counter()
            subprocess.run([sys.executable, "-c", code], check=True, cwd=empty, env=variables)
            seconds.append(time.perf_counter() - began)
        return seconds


if __name__ == "__main__":
    heading, rows = ["From import to", "Seconds, the first time", "Seconds, afterwards"], []
    for name, code in STARTS.items():
        cold, warm = cold_and_warm(code)
        rows.append([name, f"{cold:.1f}", f"{warm:.1f}"])
    record("cold_start", heading, rows)
