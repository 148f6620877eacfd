"""What was read from pictures of real pieces: frozen data."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from shapely import Polygon

from ..face import Face
from ..puzzle import Properties, Puzzle

SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".bmp", ".webp"),
    *(".heic", ".heif", ".hif", ".avif", ".pdf"),
)
# Written into the pictures that we draw, so that one saved among the scans is not read as a scan.
DRAWN_BY = "Shape Assembly"
LEFT_OUT = "left out by you"

Flaw = Literal["touches another", "faint edge", "in shadow", "in glare", "unclear edge"]
"""Why an outline may be wrong."""


@dataclass(frozen=True)
class Detection:
    """Something in a picture that may be a piece.

    `outline` is in pixels from the upper left corner. `on_border` is the share of it that is the
    picture's edge. `certainty`, from 0 to 1, says how much the thing looks like a piece.
    """

    outline: Polygon
    on_border: float
    certainty: float = 1.0
    flaw: Flaw | None = None


@dataclass(frozen=True)
class SetAside:
    """Something on a sheet that is no fragment, and why, in a few words. `label` names it."""

    outline: Polygon
    reason: str
    label: str = ""


class SheetSource(NamedTuple):
    """The page of a file that a sheet was read from, counted from 0, and its width and height."""

    path: Path
    stamp: tuple[int, int]
    page: int
    pixels: tuple[int, int]


def stamp_of(path: Path) -> tuple[int, int]:
    """It changes when the file does."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class Findings:
    """What one page holds. `detections` are in its own pixels, y up. `notes` tell of short cuts.

    `pixel_size` is in millimetres, if the file gives it. `jpeg` is as in `Sheet`. `spread` is the
    median absolute deviation of the colours between the detections, in levels.
    """

    name: str
    source: SheetSource
    pixel_size: tuple[float, float] | None
    jpeg: bytes = field(repr=False)
    detections: tuple[Detection, ...] = field(repr=False)
    spread: float
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Sheet:
    """One picture. It reaches from (0, 0), its lower left corner, to `size`, in the scan's unit.

    `jpeg` is the picture, upright and no finer than its fragments need. `fragments` are their
    indices in the scan. `source` tells `finished_png` where to find the original pixels.
    """

    name: str
    size: tuple[float, float]
    jpeg: bytes = field(repr=False)
    fragments: range
    set_aside: tuple[SetAside, ...] = field(default=(), repr=False)
    source: SheetSource | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class Scan:
    """The fragments of some sheets, in reading order, each where it lies on its own sheet, y up.

    A fragment's `properties` are its "number", its "sheet", its "doubt" if its outline may be
    wrong, and "built" if it is several joined pieces. `notes` tell a person what was found.
    `faces` has what is printed on each fragment.
    """

    outlines: tuple[Polygon, ...] = field(repr=False)
    properties: tuple[Properties, ...] = field(repr=False)
    unit: Literal["mm", "px"]
    notes: tuple[str, ...]
    sheets: tuple[Sheet, ...]
    faces: tuple[Face, ...] = field(default=(), repr=False)

    def puzzle(self) -> Puzzle:
        """With no target. Each fragment names its sheet, so that `solve` corrects the cameras."""
        properties = [{"unit": self.unit}, *self.properties]
        return Puzzle(None, self.outlines, "free", properties=properties, faces=self.faces or None)
