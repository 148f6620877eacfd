"""`Roles`, one interpretation of a drawing, and the note that explains it to the user."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
import shapely

from ...geometry import polygons_of
from ...internal.wording import counted, listed
from ..contents import Line, Region, Unused
from .layout import Forest, area_of

# The share of its length along which a box part or a bar runs in two directions at right angles.
_SQUARE_SIDED = 0.85
# In radians, times four, so that all four directions fall together.
_ANGLE_TOLERANCE = 0.02
ARTWORK = "lying across others, as artwork"
MARK = "lying on a piece or the target"


class Evidence(IntEnum):
    """The kinds of evidence for an interpretation, strongest first."""

    EQUAL_AREAS = 0
    ASSEMBLED = 1
    EQUAL_AREAS_AS_DRAWN = 2  # with every shape counted, even those on top of each other
    SIMILAR_AREAS = 3
    ASSEMBLED_WITH_GAPS = 4
    NONE = 5


@dataclass(frozen=True)
class Roles:
    """Which regions are the target and the fragments, and which are unused.

    `why` says how the target was found. `holes` are yet to be cut out of their regions. `outlines`
    make up the target without being it. `as_drawn` means that every closed shape is used without
    cleaning. `cuts` are the lines that made fragments.
    """

    target: Region | None
    fragments: Sequence[Region]
    why: str = ""
    evidence: Evidence = Evidence.NONE
    holes: dict[Region, list[Region]] = field(default_factory=dict)
    outlines: Sequence[Region] = ()
    as_drawn: bool = False
    cuts: Sequence[Line] = ()
    unused: Sequence[Unused] = ()

    @property
    def share(self) -> float:
        """The fragments' area, as a share of the target's."""
        assert self.target is not None
        return sum(map(self._area, self.fragments)) / self._area(self.target)

    @property
    def area_error(self) -> float:
        return abs(self.share - 1)

    def _area(self, region: Region) -> float:
        return region.shape.area - area_of(self.holes.get(region, []))


def is_square_sided(region: Region) -> bool:
    """Whether the outline is mostly rectilinear, like a bar or a finger-jointed wall of a box."""
    outline = max(polygons_of(region.shape), key=lambda part: part.area).exterior
    x, y = np.diff(shapely.get_coordinates(outline), axis=0).T
    lengths, directions = np.hypot(x, y), np.exp(4j * np.arctan2(y, x))
    square = abs(directions - directions[lengths.argmax()]) < _ANGLE_TOLERANCE
    return bool(lengths[square].sum() > _SQUARE_SIDED * lengths.sum())


def unused_regions(roles: Roles, forest: Forest) -> list[Unused]:
    holes = [hole for found in roles.holes.values() for hole in found]
    playing = {*filter(None, [roles.target]), *roles.fragments, *roles.outlines, *holes}
    unused = [Unused(f, ARTWORK) for f in forest.artwork if f not in playing]

    def visit(region: Region, reason: str) -> None:
        if region in playing:
            reason = MARK
        elif playing.intersection(forest.all_on(region)):
            unused.append(Unused(region, "being only the page, a frame or an outline"))
        else:
            unused.append(Unused(region, reason))
        for inner in forest.contents(region):
            visit(inner, reason)

    for root in forest.roots:
        visit(root, "lying beside the puzzle")
    return unused


def describe_roles(roles: Roles) -> str:
    """The note for the user: the number of pieces, the target, and what was left out and why."""
    holes = sum(hole not in roles.fragments for found in roles.holes.values() for hole in found)
    made = [
        *([f"with {counted(holes, 'hole')} drawn separately"] if holes else []),
        *([f"using {counted(len(roles.cuts), 'line')}"] if roles.cuts else []),
    ]
    read = ", ".join([f"Read {counted(len(roles.fragments), 'piece')}", *made]) + "."
    by_reason = defaultdict(list)
    for drawn, reason in roles.unused:
        by_reason["line" if isinstance(drawn, Line) else "shape", reason].append(drawn.source.label)
    listing = "; ".join(
        f"{counted(len(labels), noun)} {reason} ({listed(labels, 3)})"
        for (noun, reason), labels in by_reason.items()
    )
    remedy = f"Set aside: {listing}. --target and --pieces choose otherwise."
    return " ".join(filter(None, [read, roles.why, remedy if roles.unused else ""]))
