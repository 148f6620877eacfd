"""The command as a process: interrupted as it starts, and killed as it works."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="It sends signals.")

# Presses Ctrl-C from inside the import of a library, where no timing is needed.
PRESS = """
import os, signal, sys
sys.addaudithook(
    lambda event, details: event == "import" and details[0] == {module!r}
    and os.kill(os.getpid(), signal.SIGINT)
)
"""
SCRIPT = "from shape_assembly_env.cli import main\nmain()\n"
STALLING = """
import os, pathlib, time

class Agent:
    def assemble(self, puzzle, rng):
        pathlib.Path(f"worker-{os.getpid()}").touch()
        time.sleep(600)
"""


def with_this_folder_on_the_path():
    return os.environ | {"PYTHONPATH": os.pathsep.join([str(Path.cwd()), *sys.path])}


def interrupted_at(module, *words):
    Path("sitecustomize.py").write_text(PRESS.format(module=module))
    line = [sys.executable, *words]
    return subprocess.run(line, env=with_this_folder_on_the_path(), capture_output=True, text=True)


@pytest.mark.parametrize("module", ["numpy", "tyro"])
@pytest.mark.parametrize("program", [["shape-assembly"], ["-m", "shape_assembly_env"]])
def test_ctrl_c_as_the_command_starts_ends_it_quietly(program, module):
    Path("shape-assembly").write_text(SCRIPT)
    ended = interrupted_at(module, *program, "compare")
    assert (ended.returncode, ended.stderr) == (130, "")


def test_a_program_that_imports_the_package_keeps_its_own_ctrl_c():
    program = "try:\n    import shape_assembly_env\nexcept KeyboardInterrupt:\n    print('mine')"
    assert interrupted_at("gymnasium", "-c", program).stdout == "mine\n"


@pytest.mark.parametrize("ending", ["kill -9", "Ctrl-C"])
def test_workers_end_with_the_comparison(ending):
    Path("stalling.py").write_text(STALLING)
    words = "-m shape_assembly_env compare --agents stalling:Agent --episodes 2 --jobs 2"
    with subprocess.Popen(
        [sys.executable, *words.split()],
        env=with_this_folder_on_the_path(),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as run:
        while len(list(Path().glob("worker-*"))) < 2 and run.poll() is None:
            time.sleep(0.1)
        if ending == "Ctrl-C":
            os.killpg(run.pid, signal.SIGINT)
        else:
            run.kill()
        try:
            output, _ = run.communicate(timeout=120)  # The pipe closes when the last worker ends.
        except subprocess.TimeoutExpired:
            os.killpg(run.pid, signal.SIGKILL)
            raise
    assert run.returncode == (130 if ending == "Ctrl-C" else -9) and "Traceback" not in output
