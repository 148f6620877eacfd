"""What commands print and write, where the output or the disk is awkward."""

import errno
import io
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from helpers import command, complaint
from PIL import Image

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
