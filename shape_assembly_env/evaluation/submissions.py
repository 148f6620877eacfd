"""Tasks that are solved by outside programs: exporting the inputs, and scoring a file of poses."""

import hashlib
import io
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..canvas import Canvas
from ..files.saving import check_puzzle_path, save_puzzles
from ..internal.storage import check_format, errors_at, read_bytes, write_file
from ..internal.wording import counted
from ..puzzle import Pose, Puzzle
from .harness import check_turns, given_puzzle
from .result import Result
from .scenario import Scenario
from .trial import Trial, play_trial

FORMAT = 1
_EXAMPLE = '{"puzzle": NAME, "poses": [{"x": 0.5, "y": 0.2, "angle": 90}, null, ...]}'
Poses = tuple[Pose | None, ...]


def export_inputs(scenario: Scenario, path: Path) -> list[Path]:
    """Write just what an agent is given, and return the files."""
    check_puzzle_path(path, scenario.episodes)
    names = list(_indices_by_name(scenario))
    canvases = [scenario.canvas(index) for index in range(scenario.episodes)]
    given = [given_puzzle(canvas, scenario.conditions) for canvas in canvases]
    save_puzzles(path, [replace(each, name=name) for each, name in zip(given, names, strict=True)])
    if not scenario.conditions.pixels_only:
        return [path]
    write_file(path.with_suffix(".npz"), _pictures(names, canvases))
    return [path, path.with_suffix(".npz")]


def submitted_results(scenario: Scenario, path: Path, label: str) -> Iterator[Result]:
    """Yield a result for each of the task's puzzles. Those missing from the file fail."""
    answers, digest = _read_poses(scenario, path), hashlib.sha256(read_bytes(path)).hexdigest()[:16]
    for index in range(scenario.episodes):
        blank = scenario.blank_result(index, label, digest)
        agent, (arguments, seed) = _Submitted(answers.get(index)), scenario.setup(index)
        result = play_trial(Trial(agent, arguments, seed, blank, scenario.conditions))
        if index not in answers:
            result = replace(result, note=f"{path.name} has no poses for some of the puzzles.")
        yield replace(result, seconds=math.nan, cpu_seconds=None, processor="")


@dataclass(frozen=True)
class _Submitted:
    poses: Poses | None

    def assemble(self, puzzle: Puzzle, rng: np.random.Generator) -> Poses:
        if self.poses is None:
            raise LookupError
        return self.poses


def _indices_by_name(scenario: Scenario) -> dict[str, int]:
    """Opaque names for the puzzles, which hide their seeds and differ by task and split."""
    texts = (f"{scenario.name} {scenario.split} {index}" for index in range(scenario.episodes))
    return {hashlib.sha256(text.encode()).hexdigest()[:12]: i for i, text in enumerate(texts)}


def _pictures(names: list[str], canvases: list[Canvas]) -> bytes:
    np.savez_compressed(
        buffer := io.BytesIO(),
        format=FORMAT,
        names=names,
        target=[canvas.target_picture() for canvas in canvases],
        fragments=[list(map(each.picture, range(len(each.puzzle.fragments)))) for each in canvases],
        centre=[canvas.centre for canvas in canvases],
        side=[canvas.side for canvas in canvases],
    )
    return buffer.getvalue()


def _read_poses(scenario: Scenario, path: Path) -> dict[int, Poses]:
    indices, answers = _indices_by_name(scenario), dict[int, Poses]()
    content = read_bytes(path)
    with errors_at(path):
        text = content.decode(json.detect_encoding(content))
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if not line.strip():
            continue
        with errors_at(f"{path}, line {number}"):
            name, poses = _parsed(line)
            if name not in indices:
                raise ValueError(
                    f"No puzzle among {scenario.name}'s {counted(len(indices), 'puzzle')} of the "
                    f"{scenario.split} split is named {name!r}. Give the --task, --split and "
                    "--episodes of the export."
                )
            if indices[name] in answers:
                raise ValueError(f"An earlier line has poses for {name} too. Keep one.")
            canvas = scenario.canvas(indices[name])
            if len(poses) != len(canvas.puzzle.fragments):
                raise ValueError(
                    f"It has {counted(len(poses), 'pose')} for {len(canvas.puzzle.fragments)} "
                    "fragments. Give null for one that is not placed."
                )
            check_turns(poses, canvas, scenario.conditions)
            answers[indices[name]] = poses
    if not answers:
        raise ValueError(f"{path} holds no poses. Each line should be {_EXAMPLE}.")
    return answers


def _parsed(line: str) -> tuple[str, Poses]:
    """The puzzle's name and poses, from a line of poses or an answer that `solve` wrote."""
    try:
        record = json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"This is not JSON ({error.msg}). Each line is {_EXAMPLE}.") from None
    if isinstance(record, dict) and "answer" in record and "features" in record:
        described = [feature["properties"] for feature in record["features"]]
        poses = [each["pose"] for each in described if each["role"] == "fragment"]
        record = {"puzzle": record["puzzle"]["name"], "poses": poses}
    if not isinstance(record, dict) or not isinstance(record.get("poses"), list):
        raise ValueError(f"Each line must be {_EXAMPLE}.")
    check_format(record.get("format", FORMAT), FORMAT, "poses")
    return str(record["puzzle"]), tuple(map(_pose, range(len(record["poses"])), record["poses"]))


def _pose(fragment: int, given: Any) -> Pose | None:
    with errors_at(f"fragment {fragment}"):
        if given is None:
            return None
        if not isinstance(given, dict) or not {"x", "y"} <= set(given) <= {*vars(Pose(0, 0))}:
            raise ValueError(f"A pose has x, y and perhaps angle and flip, not {given!r:.80}.")
        if any(isinstance(given.get(name), bool) for name in ("x", "y", "angle")):
            raise ValueError("A pose's x, y and angle must be numbers.")
        return Pose(**given)
