"""What commands print and write, where the output or the disk is awkward."""

import errno
import io
import os
import re
import signal
import subprocess
import sys
import threading
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import command, complaint
from PIL import Image

from shape_assembly_env import Answer, Pose, Seam
from shape_assembly_env.evaluation.registry import SOLVER
from shape_assembly_env.internal import progress
from shape_assembly_env.internal.storage import append_line, atomic_write, write_file


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_a_name_that_the_output_cannot_encode_is_escaped(encoding, monkeypatch):
    stdout, stderr = (io.TextIOWrapper(io.BytesIO(), encoding) for _ in range(2))
    monkeypatch.setattr(sys, "stdout", stdout)
    monkeypatch.setattr(sys, "stderr", stderr)
    command("generate --count 1 -o ж.jsonl")
    stdout.flush()
    assert stdout.buffer.getvalue().strip() == rb"Wrote 1 puzzle to \u0436.jsonl."


def test_long_work_says_so_in_a_pipe(monkeypatch):
    written = threading.Event()

    class Pipe(io.StringIO):
        def flush(self):
            if self.getvalue():
                written.set()

    monkeypatch.setattr(sys, "stderr", pipe := Pipe())
    monkeypatch.setattr(progress, "FIRST_LINE_SECONDS", 0.01)
    with progress.waiting("Compiling"):
        written.wait(30)
    assert pipe.getvalue().startswith("Compiling (")


@pytest.mark.parametrize("write", [write_file, append_line])
@pytest.mark.parametrize("path", ["file/out.txt", "folder"])
def test_a_failed_write_names_its_path(write, path):
    Path("file").touch()
    Path("folder").mkdir()
    with pytest.raises(OSError, match=f"^Could not write {path}: "):
        write(Path(path), "text")
    assert sorted(each.name for each in Path().iterdir()) == ["file", "folder"]


def test_a_full_disk_is_named_and_keeps_its_error_number():
    named = pytest.raises(OSError, match=r"Could not write out\.txt: No space")
    with named as failure, atomic_write(Path("out.txt")):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert failure.value.errno == errno.ENOSPC


def test_a_shuffled_mosaic_is_restored_pixel_for_pixel():
    down, across = np.indices((3 * 28, 4 * 28))
    waves = 127 + 120 * np.sin(across / 9 + down / 14)
    whole = np.dstack([2 * across, 3 * down, waves]).astype(np.uint8)
    tiles = whole.reshape(3, 28, 4, 28, 3).swapaxes(1, 2).reshape(12, 28, 28, 3)
    shuffled = np.random.default_rng(0).permutation(tiles).reshape(3, 4, 28, 28, 3).swapaxes(1, 2)
    Image.fromarray(shuffled.reshape(whole.shape)).save("shuffled.png")
    command("solve shuffled.png --tile 28 -o whole.png")
    with Image.open("whole.png") as restored:
        assert np.array_equal(restored.convert("RGB"), whole)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("solve tangram --clean -o out.png", "these are blank"),
        ("solve sheet --clean -o out.html", "ends in .png"),
        ("solve sheet --clean", "Add -o"),
    ],
)
def test_a_clean_picture_needs_faces_and_a_png(line, cause):
    assert cause in complaint(line)


def solving_by(monkeypatch, function):
    monkeypatch.setattr(SOLVER.replace(":", "."), lambda puzzle, *_, **__: function(puzzle))


def unjoined(puzzle, **how):
    alone = tuple((index,) for index in range(len(puzzle.fragments)))
    return Answer(puzzle, [Pose(0, 0)] * len(alone), groups=alone, **how)


@pytest.mark.parametrize("cause", ["interrupted", "out_of_time"])
def test_an_answer_that_was_cut_short_replaces_no_file(cause, monkeypatch, capsys):
    solving_by(monkeypatch, lambda puzzle: unjoined(puzzle, **{cause: True}))
    Path("out.svg").write_text("good")
    for _ in range(2):
        with pytest.raises(SystemExit) if cause == "interrupted" else nullcontext():
            command("solve tangram -o out.svg")
    assert Path("out.svg").read_text() == "good" and "Kept out.svg" in capsys.readouterr().out
    assert all("<svg" in Path(f"out-unfinished-{number}.svg").read_text() for number in (1, 2))


def test_an_answer_that_is_finished_or_leaves_no_doubt_replaces_the_file(monkeypatch):
    whole = {"groups": (tuple(range(7)),), "seams": (Seam((0, 1), 1),), "out_of_time": True}
    for solver in (unjoined, lambda puzzle: replace(unjoined(puzzle), **whole)):
        solving_by(monkeypatch, solver)
        Path("out.svg").write_text("old")
        command("solve tangram --target none -o out.svg")
        assert "<svg" in Path("out.svg").read_text()


def test_sigterm_between_puzzles_keeps_the_old_answers_and_the_new(monkeypatch):
    def solver(puzzle):
        if puzzle.name.endswith("1"):
            assert callable(signal.getsignal(signal.SIGTERM))  # Or it would end the tests.
            signal.raise_signal(signal.SIGTERM)
        return unjoined(puzzle)

    command("generate --count 2 -o two.jsonl")
    solving_by(monkeypatch, solver)
    Path("out.jsonl").write_text("good")
    with pytest.raises(SystemExit, match="130"):
        command("solve two.jsonl -o out.jsonl")
    assert Path("out.jsonl").read_text() == "good"
    assert len(Path("out-unfinished-1.jsonl").read_text().splitlines()) == 1
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


@pytest.mark.parametrize(
    ("line", "work"),
    [
        ("solve sheet -o shut/a.png", "cli.flags.load_readings"),
        ("show sheet -o shut/a.png", "cli.flags.load_readings"),
        ("generate -o shut/a.jsonl", "cli.generate.Scenario"),
        ("compare --agents random --out shut", "cli.compare.play_trials"),
        ("export --task many-bsp-v3 -o shut/a.jsonl", "cli.export.export_inputs"),
        ("score --task many-bsp-v3 a.jsonl --out shut", "cli.score.submitted_results"),
    ],
)
def test_a_read_only_folder_is_refused_before_the_work(line, work, monkeypatch):
    def refusing(path, *others, real=os.open, **more):  # Permissions would not stop root.
        if Path(path).parent.name == "shut" and not Path(path).exists():
            raise PermissionError(errno.EACCES, "Permission denied")
        return real(path, *others, **more)

    Path("shut").mkdir()
    Path("shut/.lock").touch()
    monkeypatch.setattr(os, "open", refusing)
    monkeypatch.setattr(f"shape_assembly_env.{work}", lambda *_, **__: pytest.fail("It began."))
    assert re.search("Could not write shut.*Permission denied", complaint(line))


RETURNING_RECORDS = """
import collections, ctypes, numba, numpy as np
from shape_assembly_env.internal.launch import safe_interrupts

press_ctrl_c = ctypes.CFUNCTYPE(None)(("PyErr_SetInterrupt", ctypes.pythonapi))
Pair, RECORD = collections.namedtuple("Pair", "a b"), np.dtype([("x", float)])

@numba.njit
def kernel():
    press_ctrl_c()
    return Pair(np.zeros(1, RECORD), np.zeros(2))

try:
    with safe_interrupts():
        print(len(kernel()))
except KeyboardInterrupt:
    print("interrupted")
"""


def test_ctrl_c_while_a_kernel_returns_is_no_crash():
    done = subprocess.run([sys.executable, "-c", RETURNING_RECORDS], capture_output=True)
    assert (done.returncode, done.stdout.split()) == (0, [b"interrupted"])
