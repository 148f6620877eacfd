"""The pictures of `picture="generated"`: dead leaves, landscapes, textures, line art and text.

Lengths are in sides of the picture. `detail` is about the number of fragments along a side, and
small things are sized by it, so that a fragment looks alike in a puzzle of any size.
"""

import math

import numpy as np

from ...internal.arrays import Array, Ints
from ...internal.compiling import kernel, tight_kernel
from ...kernels.streams import between, seeded_stream, uniform
from .brushes import (
    FINE,
    SMOOTH,
    VEINED,
    Paint,
    Painting,
    blank_painting,
    heading,
    mixed,
    paint_blob,
    paint_line,
    paint_run,
    paint_wash,
    tint,
    write_line,
)

# A picture's first uniform chooses its kind: the first whose number is above it, or else text.
_LEAVES, _LANDSCAPE, _TEXTURE, _LINE_ART = 0.35, 0.55, 0.7, 0.87
_COLOURS = 5
_BLACK, _WHITE = 0x000000, 0xFFFFFF
_LARGEST_LEAF = 0.4


@kernel
def generated_picture(size: int, detail: float, seed: int) -> Array:
    """(size, size) packed pixels. The seed and the detail decide what they show."""
    stream = seeded_stream(seed)
    kind = uniform(stream)
    painting, palette = blank_painting(size, detail, stream), _palette(stream)
    if kind < _LEAVES:
        _fill(painting, _paint(palette, stream))
        _dead_leaves(painting, detail, between(stream, 1.0, 2.0), 0.0, palette, stream)
    elif kind < _LANDSCAPE:
        _landscape(painting, detail, palette, stream)
    elif kind < _TEXTURE:
        _texture(painting, palette, stream)
    else:
        pen = _paper(painting, palette, stream)
        _dead_leaves(painting, detail / 3, between(stream, 0.0, 0.6), 0.0, palette, stream)
        if kind < _LINE_ART:
            _line_art(painting, detail, int(detail * between(stream, 3, 7)), pen, stream)
        else:
            _text(painting, detail, 1.0, pen, stream)
    if uniform(stream) < 0.2:
        _line_art(painting, detail, int(detail), _paint(palette, stream), stream)
    if uniform(stream) < 0.15:
        _text(painting, detail / 1.5, 0.2, _paint(palette, stream), stream)
    return painting.pixels


@kernel
def _palette(stream: Array) -> Ints:
    """From dark to light. Like a photo's, its colours share a cast, and few are vivid."""
    palette, cast, vividness = np.empty(_COLOURS, np.int64), uniform(stream), uniform(stream)
    for i in range(_COLOURS):
        hue = cast + between(stream, -0.5, 0.5) * uniform(stream)
        chroma = (0.08 + 0.45 * vividness) * uniform(stream)
        palette[i] = tint(0.1 + 0.8 * (i + uniform(stream)) / _COLOURS, hue, chroma)
    return palette


@tight_kernel
def _paint(palette: Ints, stream: Array) -> Paint:
    """One of the palette's colours, a little off. It is flat, shaded, grained or veined."""
    own, other = palette[int(_COLOURS * uniform(stream))], palette[int(_COLOURS * uniform(stream))]
    first = mixed(own, tint(uniform(stream), uniform(stream), 0.3), int(between(stream, 0, 90)))
    second = mixed(first, other, int(between(stream, 20, 256)))
    return Paint(first, second, (SMOOTH, SMOOTH, FINE, FINE, VEINED)[int(5 * uniform(stream))])


@tight_kernel
def _fill(painting: Painting, paint: Paint) -> None:
    for row in range(len(painting.pixels)):
        paint_run(painting, row, 0, len(painting.pixels), paint)


@tight_kernel
def _dead_leaves(
    painting: Painting, detail: float, layers: float, top: float, palette: Ints, stream: Array
) -> None:
    """Paint a dead-leaves model: overlapping shapes with `layers` times the area below `top`.

    A radius r comes up as often as 1 / r ** 3, which gives the statistics of photos at every scale.
    """
    least, ovals = between(stream, 0.07, 0.16) / detail, between(stream, -0.3, 1.6)
    most, area = max(least, _LARGEST_LEAF * (1 - top) ** 2), layers * (1 - top)
    while area > 0:
        radius = 1 / math.sqrt(between(stream, 1 / most**2, 1 / least**2))
        middle, ratio = (uniform(stream), between(stream, top, 1.0)), between(stream, 0.25, 1.0)
        way, oval = heading(uniform(stream), radius), uniform(stream) < ovals
        paint_blob(painting, middle, way, ratio, oval, _paint(palette, stream))
        area -= math.pi * radius * radius * ratio


@tight_kernel
def _landscape(painting: Painting, detail: float, palette: Ints, stream: Array) -> None:
    """A smooth sky with clouds, above ridges that come nearer."""
    hue = between(stream, 0.53, 0.66) if uniform(stream) < 0.7 else uniform(stream)
    zenith = tint(between(stream, 0.3, 0.65), hue, between(stream, 0.1, 0.35))
    haze = tint(between(stream, 0.7, 0.95), hue + between(stream, -0.5, 0.1), 0.12)
    size, level = len(painting.pixels), between(stream, 0.3, 0.75)
    for row in range(size):
        sky = mixed(zenith, haze, min(256, int(256 * (row + 0.5) / size / level)))
        paint_run(painting, row, 0, size, Paint(sky, mixed(sky, _WHITE, 40), SMOOTH))
    clouds = between(stream, 0.0, 3.0)
    paint_wash(painting, 0.0, 0.0, (clouds, clouds / 3), Paint(haze, _WHITE, SMOOTH))
    for _ in range(int(between(stream, 1, 4))):
        slope = 200 * 256 / 3 * detail
        heights = (slope * between(stream, -1e-3, 1e-3), slope * between(stream, 0, 1e-3) / detail)
        paint_wash(painting, level, slope, heights, _paint(palette, stream))
        level += (1 - level) * between(stream, 0.2, 0.5)
    _dead_leaves(painting, 1.5 * detail, between(stream, 0.0, 0.7), level - 0.1, palette, stream)


@tight_kernel
def _texture(painting: Painting, palette: Ints, stream: Array) -> None:
    """Marble, wood or stone, with patches of another."""
    dark, light = palette[int(between(stream, 0, 2))], palette[int(between(stream, 2, _COLOURS))]
    _fill(painting, Paint(dark, light, VEINED if uniform(stream) < 0.6 else FINE))
    for sign in (1, -1):
        sharpness = sign * (2 + 40 * uniform(stream) ** 2)
        weights = (sharpness, sharpness * between(stream, 0.0, 1.2))
        slope = abs(sharpness) * between(stream, -60, 60)
        paint_wash(painting, 0.5, slope, weights, _paint(palette, stream))


@tight_kernel
def _paper(painting: Painting, palette: Ints, stream: Array) -> Paint:
    """Give it a light background, or at times a dark one. It returns a pen that suits."""
    dark = mixed(palette[0], _BLACK, int(between(stream, 0, 200)))
    light = mixed(palette[_COLOURS - 1], _WHITE, int(between(stream, 60, 256)))
    paper, ink = (light, dark) if uniform(stream) < 0.8 else (dark, light)
    _fill(painting, Paint(paper, mixed(paper, palette[2], int(between(stream, 15, 90))), SMOOTH))
    return Paint(ink, mixed(ink, palette[2], 90), SMOOTH)


@tight_kernel
def _line_art(painting: Painting, detail: float, strokes: int, pen: Paint, stream: Array) -> None:
    """Strokes that curve, run straight, and now and then turn a corner."""
    step, restless = 0.1 / detail, between(stream, 0.002, 0.02)
    for _ in range(strokes):
        here, turns, bend = (uniform(stream), uniform(stream)), uniform(stream), 0.0
        width = between(stream, 0.02, 0.06) / detail
        for _ in range(int(between(stream, 0.3, 1.3) / step)):
            bend = 0.9 * bend + between(stream, -restless, restless)
            turns += bend + (between(stream, -0.35, 0.35) if uniform(stream) < 0.04 else 0.0)
            way = heading(turns, step)
            there = (here[0] + way[0], here[1] + way[1])
            paint_line(painting, here, there, width, pen)
            here = there


@tight_kernel
def _text(painting: Painting, detail: float, share: float, pen: Paint, stream: Array) -> None:
    """Write `share` of the lines of a page of text, either level or at a random angle."""
    height = between(stream, 0.2, 0.4) / detail
    way = heading(uniform(stream) if uniform(stream) < 0.4 else 0.0, height)
    width, spacing = height * between(stream, 0.1, 0.2), between(stream, 1.5, 2.0)
    radius = math.sqrt(0.5) / height  # Of the circle round the painting, in heights of a letter.
    down = -radius
    while down < radius:
        half = math.sqrt(radius * radius - down * down)
        start = (0.5 - half * way[0] - down * way[1], 0.5 - half * way[1] + down * way[0])
        if uniform(stream) < share:
            letters = int(half * min(2.2, between(stream, 1.0, 5.0)))
            write_line(painting, start, way, letters, width, pen, stream)
        down += spacing
