"""Made-up words in a font of straight strokes, so that no installed font decides a picture."""

import numpy as np

from ...arrays import Array
from ...compiling import tight_kernel
from ...kernels.streams import between, uniform
from .brushes import Paint, Painting, Point, paint_line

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
    """`start` is the line's top left. `way` runs along it, for the height of a letter."""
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
