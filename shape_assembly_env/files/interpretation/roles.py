"""One way to read a drawing: what becomes of every shape in it, and how a person is told."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
import shapely

from ...geometry import polygons_of
from ...internal.wording import counted, listed
from ..contents import Figure, Line, Unused
from .layout import Layout, area_of

# The share of its length along which a box part or a bar runs in two directions at right angles.
_SQUARE_SIDED = 0.85
# In radians, times four, so that all four directions fall together.
_SQUARE_SLACK = 0.02
ARTWORK = "lying across others, as artwork"
MARK = "lying on a piece or the target"


class Evidence(IntEnum):
    """What speaks for a reading, strongest first."""

    EQUAL_AREAS = 0
    ASSEMBLED = 1
    EQUAL_AREAS_AS_DRAWN = 2  # with every shape counted, even those on top of each other
    SIMILAR_AREAS = 3
    ASSEMBLED_WITH_GAPS = 4
    NONE = 5


@dataclass(frozen=True)
class Roles:
    """`why` says how the target is known. `holes` are yet to be cut out of the figures.

    `outlines` are figures that make up the target, without being it. `as_drawn` says that
    every closed shape in the file plays, just as it is. `cuts` are the lines that made fragments.
    """

    target: Figure | None
    fragments: Sequence[Figure]
    why: str = ""
    evidence: Evidence = Evidence.NONE
    holes: dict[Figure, list[Figure]] = field(default_factory=dict)
    outlines: Sequence[Figure] = ()
    as_drawn: bool = False
    cuts: Sequence[Line] = ()
    unused: Sequence[Unused] = ()

    @property
    def share(self) -> float:
        """The fragments' area, as a share of the target's."""
        assert self.target is not None
        return sum(map(self._area, self.fragments)) / self._area(self.target)

    @property
    def misfit(self) -> float:
        return abs(self.share - 1)

    def _area(self, figure: Figure) -> float:
        return figure.shape.area - area_of(self.holes.get(figure, []))


def is_square_sided(figure: Figure) -> bool:
    """As bars and the walls of a box are, finger joints and all."""
    outline = max(polygons_of(figure.shape), key=lambda part: part.area).exterior
    x, y = np.diff(shapely.get_coordinates(outline), axis=0).T
    lengths, directions = np.hypot(x, y), np.exp(4j * np.arctan2(y, x))
    square = abs(directions - directions[lengths.argmax()]) < _SQUARE_SLACK
    return bool(lengths[square].sum() > _SQUARE_SIDED * lengths.sum())


def unused_figures(roles: Roles, layout: Layout) -> list[Unused]:
    holes = [hole for found in roles.holes.values() for hole in found]
    playing = {*filter(None, [roles.target]), *roles.fragments, *roles.outlines, *holes}
    unused = [Unused(f, ARTWORK) for f in layout.artwork if f not in playing]

    def visit(figure: Figure, reason: str) -> None:
        if figure in playing:
            reason = MARK
        elif playing.intersection(layout.all_on(figure)):
            unused.append(Unused(figure, "being only the page, a frame or an outline"))
        else:
            unused.append(Unused(figure, reason))
        for inner in layout.contents(figure):
            visit(inner, reason)

    for body in layout.bodies:
        visit(body, "lying beside the puzzle")
    return unused


def account(roles: Roles) -> str:
    """So many fragments, this target, and so many set aside, with the reasons."""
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
