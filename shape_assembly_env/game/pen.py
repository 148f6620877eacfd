"""Smooth polygons, patterns and text on a pygame surface."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import matplotlib
import numpy as np
import pygame
import shapely
from pygame import Rect, Surface

from ..drawing import palette
from ..geometry import Shape
from .screen_layout import Placing

ACCENT = "#2563eb"
MUTED = "#666d7a"
PANEL = "#ebe8e0"
_FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")
_PATTERNS = {
    "gap": (palette.GAP, palette.GAP_DOTS),
    "overlap": (palette.OVERLAP, "white"),
    "overhang": (palette.OVERHANG, "white"),
}


def fill(
    surface: Surface, shapes: Sequence[Shape], placing: Placing, paint: str, alpha: int = 255
) -> None:
    """`paint` is a colour, or the pattern for a gap, overlap or overhang."""
    for part in shapely.get_parts(shapes):
        outer, *holes = (
            placing.to_screen(shapely.get_coordinates(ring)) for ring in shapely.get_rings(part)
        )
        low, high = outer.min(0).astype(int), outer.max(0).astype(int)
        box = Rect(*low, *(high - low + 2)).clip(surface.get_clip())
        layer = Surface(box.size, pygame.SRCALPHA)
        colour = pygame.Color("white" if paint in _PATTERNS else paint)
        pygame.draw.polygon(layer, (*colour[:3], alpha), np.rint(outer - box.topleft).tolist())
        for hole in holes:
            pygame.draw.polygon(layer, (0, 0, 0, 0), np.rint(hole - box.topleft).tolist())
        if paint in _PATTERNS:
            layer.blit(pattern(paint, surface.size), (0, 0), box, pygame.BLEND_RGB_MULT)
        surface.blit(layer, box)


def outline(
    surface: Surface, shape: Shape, placing: Placing, colour: str, bold: bool = False
) -> None:
    for ring in shapely.get_rings(shapely.get_parts(shape)):
        points = placing.to_screen(shapely.get_coordinates(ring))
        for nudge in ((-0.7, 0), (0.7, 0), (0, -0.7), (0, 0.7)) if bold else ((0, 0),):
            pygame.draw.aalines(surface, colour, False, (points + nudge).tolist())


@lru_cache(maxsize=6)
def pattern(name: str, size: tuple[int, int]) -> Surface:
    x, y = np.indices((8, 8))
    rising, falling = (x + y) % 8 < 2, (x - y) % 8 == 0
    marked = {
        "gap": (x < 2) & (y < 2),
        "overlap": ((x + y) % 8 == 0) | falling,
        "overhang": rising,
    }[name]
    colours = np.array([pygame.Color(colour)[:3] for colour in _PATTERNS[name]], np.uint8)
    tiled = np.tile(colours[marked.astype(int)], (size[0] // 8 + 1, size[1] // 8 + 1, 1))
    return pygame.surfarray.make_surface(tiled)


def write(
    surface: Surface,
    text: str,
    size: float,
    colour: str = palette.INK,
    bold: bool = False,
    width: int = 10_000,
    **anchor: tuple[float, float],
) -> Rect:
    """One line, cut to `width`, at an anchor such as midleft=(x, y)."""
    image = _rendered(text, round(size), colour, bold, width)
    return surface.blit(image, image.get_rect(**anchor))


@lru_cache(maxsize=512)
def _rendered(text: str, size: int, colour: str, bold: bool, width: int) -> Surface:
    font, text = _font(size, bold), "".join(filter(str.isprintable, text[:300]))
    while len(text) > 1 and font.size(text)[0] > width:
        text = text[:-2] + "…"
    return font.render(text, True, colour)


@lru_cache(maxsize=32)
def _font(size: int, bold: bool) -> pygame.Font:
    """matplotlib's, which is the same on every system and has arrows."""
    pygame.font.init()
    return pygame.Font(_FONTS / ("DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"), size)
