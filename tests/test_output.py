"""What commands print and write, where the output or the disk is awkward."""

import errno
import io
import sys
import threading
from pathlib import Path

import pytest
from helpers import command

from shape_assembly_env import progress
from shape_assembly_env.storage import append_line, replacing, write_file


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
    with named as failure, replacing(Path("out.txt")):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert failure.value.errno == errno.ENOSPC
