"""The colours and the font of every picture. Gaps, overlap and overhang also differ in pattern."""

import colorsys
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
from PIL import ImageColor

from ..internal.arrays import Floats, Picture

Paint = str | Picture
"""A colour, or a square tile to repeat."""

PAPER = "#f7f5f0"
INK = "#2b2f38"
GAP = "#ffffff"
OVERLAP = "#c81e3c"
OVERHANG = "#1f2430"
# Of doubtful seams and outlines. It is always drawn on a white line, to show on any picture.
DOUBT = "#e8114b"
TILE = 8  # A pattern repeats after this many pixels.
_GOLDEN = (5**0.5 - 1) / 2


def fragment_colour(index: int) -> str:
    """Soft, and unlike those of the next few indices, for any number of fragments."""
    channels = colorsys.hls_to_rgb((0.57 + index * _GOLDEN) % 1, (0.66, 0.74, 0.6)[index % 3], 0.58)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)


def font_path(bold: bool) -> Path:
    """matplotlib's is the same on every system, and has the accents that Pillow's own lacks."""
    font = f"matplotlib/mpl-data/fonts/ttf/DejaVuSans{'-Bold' * bold}.ttf"
    return Path(str(distribution("matplotlib").locate_file(font)))  # It is slow to import.


def _tile(background: str, mark: str, distances: Floats, radius: float) -> Picture:
    """With smooth marks, which reach `radius` from where `distances` is 0."""
    share = np.clip(radius + 0.5 - distances, 0, 1)[..., None]
    mixed = share * ImageColor.getrgb(mark) + (1 - share) * ImageColor.getrgb(background)
    return np.asarray(mixed, np.uint8)


# Each pixel's distance from the nearest diagonal, in a pattern's tile.
_Y, _X = np.indices((TILE, TILE))
_RISING, _FALLING = (abs((_X + sign * _Y) % TILE - TILE / 2) / 2**0.5 for sign in (1, -1))

COLOURS: dict[str, Paint] = {"gap": GAP, "overlap": OVERLAP, "overhang": OVERHANG}
PATTERNS: dict[str, Paint] = {
    "gap": _tile(GAP, "#aab0bb", np.hypot(_RISING, _FALLING), 0.95),
    "overlap": _tile(OVERLAP, "white", np.minimum(_RISING, _FALLING), 0.4),
    "overhang": _tile(OVERHANG, "white", _RISING, 0.55),
}
