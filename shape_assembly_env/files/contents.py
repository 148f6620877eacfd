"""What a file holds, before anyone has decided which shape is the target."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from shapely import LineString

from ..face import Face
from ..geometry import Shape
from ..internal.arrays import Floats
from ..puzzle import Pose, Rotations
from ..scans.scan import Scan

ROLES = ("target", "fragment")


@dataclass(frozen=True, eq=False)
class Source:
    """The element of a file that something was drawn by.

    `name` is its id, or else its number in the file. `aliases` are its labels, groups, layers and
    colours. `stroke` and `fill` tell pens and paints apart, and are None where there is none.
    `from_file` is the (3, 3) matrix that was applied to each (x, y, 1) as written in the file.
    """

    name: str = ""
    aliases: frozenset[str] = frozenset()
    role: str | None = None
    stroke: str | None = None
    fill: str | None = None
    from_file: Floats = field(default_factory=lambda: np.eye(3))

    @property
    def label(self) -> str:
        if not self.name:
            return "a region between lines"
        return f"shape {self.name if self.name.replace('.', '').isdigit() else repr(self.name)}"

    @property
    def painted(self) -> bool:
        """False in the formats that have no paint, such as GeoJSON."""
        return self.stroke is not None or self.fill is not None

    @property
    def only_filled(self) -> bool:
        return self.stroke is None and self.fill is not None


@dataclass(frozen=True, eq=False)
class Figure:
    """A closed shape, y up. With a `fault`, it may be set aside, but is refused as a fragment."""

    shape: Shape
    source: Source = field(default_factory=Source)
    properties: dict[str, Any] = field(default_factory=dict)
    solution: Pose | None = None
    fault: str = ""
    face: Face | None = None


@dataclass(frozen=True, eq=False)
class Line:
    """An open line, y up."""

    shape: LineString
    source: Source


Drawn = Figure | Line


def by_kind(drawn: Sequence[Drawn]) -> tuple[list[Figure], list[Line]]:
    return [d for d in drawn if isinstance(d, Figure)], [d for d in drawn if isinstance(d, Line)]


class Unused(NamedTuple):
    """Something visible that is no part of the puzzle, and why, in a few words."""

    drawn: Drawn
    reason: str


@dataclass(frozen=True)
class Drawing:
    """`rotations` and `flips` are None where the file does not say how fragments may move.

    `no_target` says that every shape is a fragment and that nobody knows the outline.
    `shuffled` says that the fragments fill the target, but not in their true places.
    `properties` belong to the whole, and `notes` name what the reader had to leave out or mend.
    """

    figures: Sequence[Figure]
    lines: Sequence[Line] = ()
    place: str = ""
    name: str = ""
    rotations: Rotations | None = None
    flips: bool | None = None
    no_target: bool = False
    properties: dict[str, Any] = field(default_factory=dict)
    notes: Sequence[str] = ()
    scan: Scan | None = None
    shuffled: bool = False
