"""Drawing primitives for generated pictures. Coordinates run from 0 to 1, with y down.

Only arithmetic and square roots are used, which every machine rounds alike, and the font is our
own. So a seed gives the same pixels whatever the libraries and the installed fonts are.
"""

import math
from typing import NamedTuple

import numpy as np

from ...internal.arrays import Array, Picture
from ...internal.compiling import kernel, tight_kernel
from ...kernels.streams import between, uniform

Point = tuple[float, float]
# The fields, by their place in `Painting.fields`.
SMOOTH, FINE, VEINED = range(3)
# How many waves make each of the first two.
_WAVES = (6, 14)
# A letter's strokes join points of this grid, and the vowels come first.
#   a b c
#   d e f
#   g h i
#   j k l
#   m n o
_LETTERS = (
    *("mgbio gi", "camo gh", "bn ac mo", "bflnjdb", "ajnlc"),
    *("mabfhlnm gh", "fbdjnl", "mabflnm", "mac gh", "fbdjnlih", "am co gi", "am cgo", "amo"),
    *("mahco", "maoc", "mabfhg", "mabfhgo", "fbdlnj", "ac bn", "anc", "amhoc", "ahc hn", "acmo"),
)
_VOWELS = 5
# In heights of a letter.
_WIDTH, _ADVANCE = 0.6, 0.9


class Painting(NamedTuple):
    pixels: Array  # (S, S) uint32, with red in the lowest byte
    fields: Picture  # (3, S, S) random patterns, with no favoured direction


class Paint(NamedTuple):
    """Two packed colours, and the field that says how much of the second each pixel gets."""

    first: int
    second: int
    field: int


@tight_kernel
def sine(turns: float) -> float:
    """An approximate sine of an angle in turns, within about 0.001, from two parabolas."""
    turns -= np.rint(turns)
    rough: float = 8 * turns * (1 - 2 * abs(turns))
    return rough * (0.775 + 0.225 * abs(rough))


@tight_kernel
def heading(turns: float, length: float) -> Point:
    return length * sine(turns + 0.25), length * sine(turns)


@tight_kernel
def tint(grey: float, hue: float, chroma: float) -> int:
    """A packed colour. Hues run from 0 to 1, through red, green and blue."""
    red = _byte(grey + chroma * sine(hue + 1 / 4))
    green = _byte(grey + chroma * sine(hue - 1 / 12))
    blue = _byte(grey + chroma * sine(hue - 5 / 12))
    return red | green << 8 | blue << 16


@tight_kernel
def _byte(level: float) -> int:
    return int(min(255.0, max(0.0, 255 * level)))


@tight_kernel
def mixed(first: int, second: int, share: int) -> int:
    """Two packed colours, with `share` 256ths of the second."""
    red_blue = (first & 0xFF00FF) * (256 - share) + (second & 0xFF00FF) * share
    green = (first & 0xFF00) * (256 - share) + (second & 0xFF00) * share
    return ((red_blue & 0xFF00FF00) | (green & 0xFF0000)) >> 8


@kernel
def blank_painting(size: int, detail: float, stream: Array) -> Painting:
    """Allocate a painting and its noise fields. `detail` is about the fragments along a side."""
    fields = np.empty((3, size, size), np.uint8)
    _fill_with_waves(fields[SMOOTH], _WAVES[SMOOTH], 0.3, 0.7 * detail, stream)
    _fill_with_waves(fields[FINE], _WAVES[FINE], detail, detail * between(stream, 4, 10), stream)
    bands, wobble = int(between(stream, 3, 12)), int(between(stream, 10, 160))
    for row in range(size):
        smooth, fine, veined = fields[SMOOTH, row], fields[FINE, row], fields[VEINED, row]
        for i in range(size):
            phase = (int(smooth[i]) * bands + (int(fine[i]) * wobble >> 8)) & 511
            veined[i] = phase if phase < 256 else 511 - phase
    return Painting(np.empty((size, size), np.uint32), fields)


@kernel
def _fill_with_waves(field: Picture, count: int, least: float, most: float, stream: Array) -> None:
    """Plane waves of `least` to `most` cycles a side. Each is two outer products."""
    size = len(field)
    across, down = np.empty((2 * count, size), np.float32), np.empty((2 * count, size), np.float32)
    for wave in range(count):
        rank = (wave + uniform(stream)) / count
        cycles_x, cycles_y = heading(uniform(stream), least + (most - least) * rank * rank)
        phase, height = uniform(stream), (110 - 70 * rank) / math.sqrt(count)
        for part in range(2):
            _write_wave(across[2 * wave + part], cycles_x, phase + part / 4, height)
            _write_wave(down[2 * wave + part], cycles_y, (1 - part) / 4, 1.0)
    levels = np.empty(size, np.float32)
    for row in range(size):
        for i in range(size):
            levels[i] = 128
        for wave in range(count):
            first, second = down[2 * wave, row], down[2 * wave + 1, row]
            for i in range(size):
                levels[i] += first * across[2 * wave, i] + second * across[2 * wave + 1, i]
        for i in range(size):
            field[row, i] = min(np.int32(255), max(np.int32(0), np.int32(levels[i])))


@tight_kernel
def _write_wave(levels: Array, cycles: float, phase: float, height: float) -> None:
    step = cycles / len(levels)
    for i in range(len(levels)):
        levels[i] = height * sine(phase + (np.int32(i) + 0.5) * step)


@tight_kernel
def paint_run(painting: Painting, row: int, start: int, stop: int, paint: Paint) -> None:
    for i in range(np.uint64(max(0, start)), np.uint64(max(0, min(len(painting.pixels), stop)))):
        painting.pixels[row, i] = _colour_at(painting, row, i, paint)


@tight_kernel
def _colour_at(painting: Painting, row: int, column: int, paint: Paint) -> int:
    return mixed(paint.first, paint.second, int(painting.fields[paint.field, row, column]))


@tight_kernel
def paint_blob(
    painting: Painting, middle: Point, way: Point, ratio: float, oval: bool, paint: Paint
) -> None:
    """Fill an oval or a rectangle. `way` is its half-axis, and `ratio` its relative width."""
    size = len(painting.pixels)
    x, y = way[0] * size + 1e-9, way[1] * size + 1e-9  # Neither may be 0.
    length = x * x + y * y
    # In its own frame it spans -1 to 1. These are the steps there for a pixel across, and one down.
    along, aside = (x / length, y / length), (-y / length / ratio, x / length / ratio)
    reach = abs(y) + ratio * abs(x)
    column, line = middle[0] * size, middle[1] * size
    for row in range(max(0, int(line - reach)), min(size, int(line + reach) + 1)):
        first, second = along[1] * (row + 0.5 - line), aside[1] * (row + 0.5 - line)
        if oval:
            square = along[0] * along[0] + aside[0] * aside[0]
            centre = -(along[0] * first + aside[0] * second) / square
            spare = centre * centre - (first * first + second * second - 1) / square
            half = math.sqrt(max(0.0, spare))
            low, high = centre - half, centre + half
        else:
            one, other = -first / along[0], -second / aside[0]
            low = max(one - 1 / abs(along[0]), other - 1 / abs(aside[0]))
            high = min(one + 1 / abs(along[0]), other + 1 / abs(aside[0]))
        if low < high:
            paint_run(painting, row, int(column + low + 0.5), int(column + high + 0.5), paint)


@tight_kernel
def paint_line(painting: Painting, start: Point, end: Point, width: float, paint: Paint) -> None:
    """Draw a line with square caps, so that lines which meet leave no notch."""
    x, y = (end[0] - start[0]) / 2, (end[1] - start[1]) / 2
    half = math.sqrt(x * x + y * y)
    stretch = 1 + width / 2 / half
    middle, way = (start[0] + x, start[1] + y), (x * stretch, y * stretch)
    paint_blob(painting, middle, way, width / 2 / (half * stretch), False, paint)


@tight_kernel
def paint_wash(
    painting: Painting, level: float, slope: float, weights: Point, paint: Paint
) -> None:
    """Paint where the smooth and the fine field, times their `weights`, are high.

    Paint is opaque at 256. `slope` of that is added for each side's length below `level`. So small
    weights give clouds, and a steep slope gives a skyline.
    """
    size, smooth, fine = len(painting.pixels), int(16 * weights[0]), int(16 * weights[1])
    for row in range(size):
        base = int(16 * slope * ((row + 0.5) / size - level)) - 128 * (smooth + fine)
        for i in range(size):
            cover = base + smooth * int(painting.fields[SMOOTH, row, i])
            cover = min(256, max(0, cover + fine * int(painting.fields[FINE, row, i]) >> 4))
            colour = _colour_at(painting, row, i, paint)
            painting.pixels[row, i] = mixed(int(painting.pixels[row, i]), colour, cover)


def _strokes() -> Array:
    """(letters, most strokes, 2) the points that each joins, which are equal if it is unused."""
    strokes = np.zeros((len(_LETTERS), max(map(len, _LETTERS)), 2), np.int64)
    for own, letter in zip(strokes, _LETTERS, strict=True):
        for i in range(len(letter) - 1):
            if " " not in letter[i : i + 2]:
                own[i] = [ord(point) - ord("a") for point in letter[i : i + 2]]
    return strokes


_STROKES = _strokes()


@tight_kernel
def write_line(
    painting: Painting,
    start: Point,
    way: Point,
    letters: int,
    pen: float,
    paint: Paint,
    stream: Array,
) -> None:
    """Made-up words, from the top left `start`. `way` runs along them, for a letter's height."""
    vowel, space = uniform(stream) < 0.5, int(between(stream, 1, 8))
    for place in range(letters):
        if place == space:
            space += int(between(stream, 3, 10))
            continue
        vowel = uniform(stream) < (0.15 if vowel else 0.75)
        letter = int(
            between(stream, 0, _VOWELS) if vowel else between(stream, _VOWELS, len(_STROKES))
        )
        for stroke in range(_STROKES.shape[1]):
            first, second = _STROKES[letter, stroke, 0], _STROKES[letter, stroke, 1]
            if first != second:
                ends = _point(start, way, place, first), _point(start, way, place, second)
                paint_line(painting, ends[0], ends[1], pen, paint)


@tight_kernel
def _point(start: Point, way: Point, place: int, number: int) -> Point:
    along, down = place * _ADVANCE + number % 3 * _WIDTH / 2, number // 3 / 4
    return start[0] + along * way[0] - down * way[1], start[1] + along * way[1] + down * way[0]
