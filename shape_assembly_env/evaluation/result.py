"""One agent's result on one puzzle, and the JSON Lines file that keeps them."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from ..puzzle import Pose
from ..storage import append_line, check_format, read_records

FORMAT = 1
Status = Literal["played", "failed", "not applicable"]


@dataclass(frozen=True, kw_only=True)
class Result:
    """An agent that failed keeps the scores it had reached, and `note` says what went wrong."""

    agent: str
    agent_digest: str
    reads: str = ""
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

    @property
    def key(self) -> tuple[str, str, int]:
        return self.scenario, self.agent, self.index


def append_result(path: Path, result: Result) -> None:
    append_line(path, json.dumps({"format": FORMAT, **asdict(result)}))


def load_results(path: Path) -> list[Result]:
    return read_records(path, _result)


def _result(record: dict[str, Any]) -> Result:
    check_format(record.pop("format"), FORMAT, "results")
    poses = tuple(None if pose is None else Pose(**pose) for pose in record.pop("poses"))
    return Result(**record, poses=poses)
