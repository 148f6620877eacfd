"""The shapes and lines in a file, before the target and the fragments are chosen."""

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
    """The element of a file that a shape or line came from.

    `name` is its id, or else its number in the file. `aliases` are its labels, groups, layers and
    colours. `stroke` (its "pen") and `fill` identify its paints, and are None where it has none.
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
class Region:
    """A closed shape, y up. `fault` is the error to raise if it is chosen as part of the puzzle."""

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


Drawn = Region | Line


def by_kind(drawn: Sequence[Drawn]) -> tuple[list[Region], list[Line]]:
    return [d for d in drawn if isinstance(d, Region)], [d for d in drawn if isinstance(d, Line)]


class Unused(NamedTuple):
    """Something visible that is no part of the puzzle, and why, in a few words."""

    drawn: Drawn
    reason: str


@dataclass(frozen=True)
class Drawing:
    """The contents of one puzzle's file, in any format.

    `rotations` and `flips` are None where the file does not give them. `no_target` means that every
    shape is a fragment. `shuffled` means that the fragments fill the target, but not in their true
    places. `place` starts error messages, and `notes` say what the reader skipped or repaired.
    """

    regions: Sequence[Region]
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
