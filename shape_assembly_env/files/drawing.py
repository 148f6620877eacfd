"""What a file holds, before anyone has decided which shape is the target."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from shapely import LineString

from ..geometry import Shape, checked_shape, tidied
from ..puzzle import Pose, Rotations
from ..scan import Scan

ROLES = ("target", "fragment")
PIXELS_PER_UNIT = {"px": 1, "pt": 96 / 72, "pc": 16, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4}


@dataclass(frozen=True)
class Figure:
    """A closed shape, y up."""

    shape: Shape
    properties: dict[str, Any]
    role: str | None = None
    solution: Pose | None = None

    def is_called(self, name: str) -> bool:
        return any(str(self.properties.get(key, "")) == name for key in ("id", "name"))


@dataclass(frozen=True)
class Drawing:
    """`rotations` and `flips` are None where the file does not say how pieces may move."""

    place: str
    name: str
    figures: Sequence[Figure]
    lines: Sequence[LineString] = ()
    rotations: Rotations | None = None
    flips: bool | None = None
    unit: str | None = None
    no_target: bool = False  # The file says that nobody knows the outline.
    properties: dict[str, Any] = field(default_factory=dict)  # of the whole, where it has no target
    scan: Scan | None = None


def checked_figure(
    shape: object,
    number: int,
    properties: dict[str, Any],
    role: str | None,
    solution: Pose | None = None,
) -> Figure:
    shape = checked_shape(shape, label_for(number, properties))
    return Figure(tidied(shape), properties, role, solution)


def label_for(number: int, properties: dict[str, Any]) -> str:
    name = properties.get("id", properties.get("name"))
    return f"Shape {number}" if name is None else f"Shape {name!r}"
