"""One agent's result on one puzzle, and the JSON Lines file of results."""

import json
import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from ..internal.storage import append_line, check_format, read_records, write_file
from ..puzzle import Pose

# Format 2 added `in_place` and `recall`, format 3 `aids`, format 4 all up to `in_task`, and format
# 5 the rest.
FORMAT = 5
# The version of the rules in `scores`. Results of an older version are scored again.
SCORING = 2
# JSON writes NaN as null.
_MAY_BE_NAN = ("iou", "coverage", "seconds")
_MAY_HAVE_NO_CASES = ("precision", "recall", "assembled", "position", "neighbour_f1")
ResultKey = tuple[str, str, int]
Status = Literal["played", "failed", "not applicable"]


@dataclass(frozen=True, kw_only=True)
class Result:
    """How one agent did on puzzle number `index` of a scenario.

    It has every field of `Score`, each `None` where no solution is known, and NaN if it has no
    cases. `settings` are the environment's arguments and the seed. An agent that failed keeps the
    scores that it had reached, and `note` says what went wrong.

    With the outline hidden, `iou` and `coverage` are NaN. `seconds` is the agent's wall time,
    and `cpu_seconds` is its whole process's CPU time on the `processor`. `in_task` says that the
    scenario is a task, and `printed` that its puzzles have faces and solutions. `scoring` is the
    version of the rules by which the result was scored.
    """

    agent: str
    agent_digest: str
    reads: str = ""
    aids: str = ""
    scenario: str
    settings: dict[str, Any]
    index: int
    puzzle: str = ""
    status: Status = "played"
    note: str = ""
    iou: float = 0.0
    coverage: float = 0.0
    is_success: bool = False
    seconds: float = 0.0
    poses: tuple[Pose | None, ...] = ()
    in_place: float | None = None
    recall: float | None = None
    overlap: float | None = None
    precision: float | None = None
    translation: float | None = None
    rotation: float | None = None
    assembled: float | None = None
    position: float | None = None
    neighbour_f1: float | None = None
    cpu_seconds: float | None = None
    processor: str = ""
    in_task: bool = False
    printed: bool = False
    scoring: int = SCORING

    @property
    def key(self) -> ResultKey:
        """The scenario, agent and index, which no other result of a comparison shares."""
        return self.scenario, self.agent, self.index

    @property
    def outline_hidden(self) -> bool:
        """Whether the agent was given no target, so that its assembly may lie anywhere."""
        return bool(self.settings.get("hide_outline"))


def append_result(path: Path, result: Result) -> None:
    append_line(path, _line(result))


def save_results(path: Path, results: Iterable[Result]) -> None:
    write_file(path, "".join(f"{_line(result)}\n" for result in results))


def load_results(path: Path) -> list[Result]:
    return read_records(path, _result)


def _line(result: Result) -> str:
    record = asdict(result)
    blank = (name for name in _MAY_BE_NAN + _MAY_HAVE_NO_CASES if math.isnan(record[name] or 0))
    return json.dumps({"format": FORMAT, **record, **dict.fromkeys(blank)})


def _result(record: dict[str, Any]) -> Result:
    check_format(record.pop("format"), FORMAT, "results")
    poses = tuple(None if pose is None else Pose(**pose) for pose in record.pop("poses"))
    was_scored = record.setdefault("scoring", 1) > 1 and record.get("in_place") is not None
    nullable = _MAY_BE_NAN + (_MAY_HAVE_NO_CASES if was_scored else ())
    record |= {name: math.nan for name in nullable if record.get(name, 0) is None}
    return Result(**record, poses=poses)
