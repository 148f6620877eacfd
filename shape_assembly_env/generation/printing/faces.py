"""A fragment's part of a picture, on a pixel grid of its own.

Nothing but the colours may tell where a fragment lay, or how it was turned. So its outline alone
decides the grid, and which pixels are filled. Only the picture's pixels inside the outline are
read. And the filter is a Gaussian, which blurs alike at every angle and every fraction of a pixel,
where bilinear interpolation would leave some fragments sharp.
"""

import math
from typing import NamedTuple

import numpy as np

from ...face import Face
from ...internal.arrays import Array, Floats, Ints, Picture
from ...internal.compiling import kernel, tight_kernel
from ...kernels.rings import bounds, shift
from ...kernels.transforms import Transform, apply, compose

# In the picture's pixels. A narrower filter would blur more between pixels than on them.
_SIGMA = 0.8
_TAPS, _PHASES = 5, 32
_MARGIN = _TAPS // 2 + 1
# Between the points of the outline that colour the pixels beside it, in the face's pixels.
_RIM_STEP = 0.5
# Lengths are rounded to these shares of a pixel, so that their last bits decide nothing.
_OUTLINE_STEP, _TRANSFORM_STEP = 2.0**-10, 2.0**-20
_EVEN_LANES, _LOW, _WEIGHT = 0x0000FFFF0000FFFF, 0xFFFFFFFF, 1 << 48
# A picture has so many pixels to each of a face's, so that filtering it leaves the face sharp.
OVERSAMPLING = 2


def _filter_weights() -> Ints:
    """(phases, taps). No row adds up to more than 256, so a weighted byte fits in 16 bits."""
    offsets = np.arange(_TAPS) - _TAPS // 2 + 0.5 - np.arange(_PHASES)[:, None] / _PHASES
    bell = np.exp(-0.5 * (offsets / _SIGMA) ** 2) - math.exp(-0.5 * (_TAPS / 2 / _SIGMA) ** 2)
    return np.asarray(np.rint(254 * bell / bell.sum(1, keepdims=True)), np.int64)


_WEIGHTS = _filter_weights()


def packed_pixels(image: Picture) -> Array:
    """(H, W, 3) RGB as the kernels take it: (H, W) uint32, with red in the lowest byte."""
    return np.ascontiguousarray(np.pad(image, [(0, 0), (0, 0), (0, 1)])).view("<u4")[..., 0]


class _Cutout(NamedTuple):
    """A picture, and a patch of it that holds one fragment and nothing else.

    A pixel of the patch is four lanes of 16 bits: red, green, blue and a weight, which is 1 inside
    the outline. One multiplication then serves all four.
    """

    picture: Array
    transform: Transform  # from the face's column and row to the picture's
    patch: Ints
    left: int
    top: int


@kernel
def face_image(picture: Array, edges: Floats, to_picture: Transform) -> Picture:
    """The image of a centred fragment, whose middle is the fragment's origin.

    `edges` is (E, 4), in the image's pixels, with y up. `to_picture` takes such a point to a
    column and a row of the packed `picture`. The pixels that touch the outline from outside
    take its nearest colour, as interpolation needs them. All others are black.
    """
    ends = np.empty((2 * len(edges), 2))
    for i in range(len(ends)):
        ends[i, 0] = _rounded(edges[i // 2, i % 2 * 2], _OUTLINE_STEP)
        ends[i, 1] = -_rounded(edges[i // 2, i % 2 * 2 + 1], _OUTLINE_STEP)
    left, top, right, bottom = bounds(ends)
    across, down = max(1, math.ceil(max(-left, right))), max(1, math.ceil(max(-top, bottom)))
    shift(ends, across, down)
    a, b, c, d, e, f = [_rounded(each, _TRANSFORM_STEP) for each in to_picture]
    transform = compose((1.0, 0.0, -across, 0.0, -1.0, down), (a, b, c, d, e, f))

    cutout = _cut_out(picture, ends, transform)
    image = np.zeros((2 * down, 2 * across, 3), np.uint8)
    distances = np.full((2 * down, 2 * across), np.inf)
    for row, start, stop in _runs(ends):
        _fill_run(image, distances, row, start, stop, cutout)
    _fill_rim(image, distances, ends, cutout)
    return image


@tight_kernel
def _rounded(value: float, quantum: float) -> float:
    return math.floor(value / quantum + 0.5) * quantum


@kernel
def _runs(ends: Floats) -> list[tuple[int, int, int]]:
    """The row, start and stop of each run of pixels whose centres lie inside the edges."""
    found = []
    for i in range(0, len(ends), 2):
        for row in _centres_between(ends[i, 1], ends[i + 1, 1]):
            slope = (ends[i + 1, 0] - ends[i, 0]) / (ends[i + 1, 1] - ends[i, 1])
            found.append((row, math.ceil(ends[i, 0] + (row + 0.5 - ends[i, 1]) * slope - 0.5)))
    found.sort()
    return [(found[i][0], found[i][1], found[i + 1][1]) for i in range(0, len(found), 2)]


@tight_kernel
def _centres_between(one: float, other: float) -> range:
    """The rows, or the columns, whose centres lie between two places."""
    return range(math.ceil(min(one, other) - 0.5), math.ceil(max(one, other) - 0.5))


@kernel
def _cut_out(picture: Array, ends: Floats, transform: Transform) -> _Cutout:
    placed = np.empty((len(ends), 2))
    for i in range(len(ends)):
        x, y = apply(transform, ends[i, 0], ends[i, 1])
        placed[i, 0], placed[i, 1] = _rounded(x, _OUTLINE_STEP), _rounded(y, _OUTLINE_STEP)
    low_x, low_y, high_x, high_y = bounds(placed)
    left, top = math.floor(low_x) - _MARGIN, math.floor(low_y) - _MARGIN
    width, height = math.ceil(high_x) + _MARGIN - left, math.ceil(high_y) + _MARGIN - top
    shift(placed, -left, -top)
    patch = np.zeros((height, width), np.int64)
    for row, start, stop in _runs(placed):
        if 0 <= row + top < len(picture):
            first = max(start + left, 0)
            _spread(picture[row + top, first : max(stop + left, 0)], patch[row, first - left :])
    return _Cutout(picture, transform, patch, left, top)


@tight_kernel
def _spread(pixels: Array, lanes: Ints) -> None:
    for i in range(len(pixels)):
        pixel = np.int64(pixels[i])
        lanes[i] = (pixel & 0xFF) | (pixel & 0xFF00) << 8 | (pixel & 0xFF0000) << 16 | _WEIGHT


@tight_kernel
def _sample(cutout: _Cutout, column: float, row: float, colour: Picture) -> None:
    """Write the colour at a point of the face."""
    x, y = apply(cutout.transform, column, row)
    even, odd = _filtered(cutout.patch, x - cutout.left, y - cutout.top)
    if odd >> 32:
        scale = 1 / (odd >> 32)
        colour[0], colour[2] = int((even & _LOW) * scale + 0.5), int((even >> 32) * scale + 0.5)
        colour[1] = int((odd & _LOW) * scale + 0.5)
    else:  # The fragment is thinner than a pixel here, or reaches beyond the picture.
        height, width = cutout.picture.shape
        pixel = cutout.picture[min(max(0, int(y)), height - 1), min(max(0, int(x)), width - 1)]
        colour[0], colour[1], colour[2] = pixel & 0xFF, pixel >> 8 & 0xFF, pixel >> 16 & 0xFF


@tight_kernel
def _filtered(patch: Ints, x: float, y: float) -> tuple[int, int]:
    """The weighted sums at a point: of red and blue, and of green and the weights themselves."""
    # Unsigned indices are quicker, as they cannot count from the end.
    left, across = divmod(np.uint64(int((x - _TAPS // 2) * _PHASES + 0.5)), np.uint64(_PHASES))
    top, down = divmod(np.uint64(int((y - _TAPS // 2) * _PHASES + 0.5)), np.uint64(_PHASES))
    even = odd = 0
    for i in range(_TAPS):
        lanes = 0
        for j in range(_TAPS):
            lanes += _WEIGHTS[across, j] * patch[top + np.uint64(i), left + np.uint64(j)]
        even += _WEIGHTS[down, i] * (lanes & _EVEN_LANES)
        odd += _WEIGHTS[down, i] * (lanes >> 16 & _EVEN_LANES)
    return even, odd


@tight_kernel
def _fill_run(
    image: Picture, distances: Floats, row: int, start: int, stop: int, cutout: _Cutout
) -> None:
    for column in range(np.uint64(start), np.uint64(stop)):
        distances[row, column] = 0.0
        _sample(cutout, column + 0.5, row + 0.5, image[row, column])


@tight_kernel
def _fill_rim(image: Picture, distances: Floats, ends: Floats, cutout: _Cutout) -> None:
    """Give the pixels just outside the outline its nearest colour. `distances` is 0 inside it."""
    (height, width), reach = distances.shape, 1 + _RIM_STEP / 2
    for i in range(0, len(ends), 2):
        way_x, way_y = ends[i + 1, 0] - ends[i, 0], ends[i + 1, 1] - ends[i, 1]
        steps = math.ceil(math.sqrt(way_x * way_x + way_y * way_y) / _RIM_STEP)
        for step in range(steps):
            x, y = ends[i, 0] + way_x / steps * step, ends[i, 1] + way_y / steps * step
            for row in _centres_between(max(0.0, y - reach), min(height, y + reach)):
                for column in _centres_between(max(0.0, x - reach), min(width, x + reach)):
                    away = (column + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2
                    if away < distances[row, column]:
                        distances[row, column] = away
                        _sample(cutout, x, y, image[row, column])


def centred_face(image: Picture, density: float) -> Face:
    """Wrap an image from `face_image`, which has `density` pixels to a unit, as a `Face`."""
    return Face(image, [[density, 0, image.shape[1] / 2], [0, -density, image.shape[0] / 2]])


def posed_face(picture: Array, edges: Floats, pose: Transform, density: float) -> Face:
    """A centred fragment's face, given its true pose in face pixels from the picture's centre."""
    (height, width), scale = picture.shape, float(OVERSAMPLING)
    to_picture = (scale, 0.0, width / 2, 0.0, -scale, height / 2)
    return centred_face(face_image(picture, density * edges, compose(pose, to_picture)), density)
