"""What the colour network sees: the print just inside a point of an outline.

A strip has a column of `DEPTH` colours for each point along an outline, from the outermost inwards.
The points run with the inside on their left, and are as far apart as the colours of a column.
"""

from typing import NamedTuple

import numpy as np

from shape_assembly_env.internal.arrays import Array, Ints

DEPTH = 5
REACH = 4  # The network sees so many columns on either side of a point.
OFFSETS = np.arange(-REACH, REACH + 1)
INPUTS = 3 * (DEPTH * len(OFFSETS) + 2)
# A point's features: the colour in the middle of the seam, two of texture, and the slope across it.
FEATURES = 8
# A mate has the same features, but faces the other way, so its slope is the opposite.
MATE_SIGNS = np.array([1, 1, 1, 1, 1, -1, -1, -1], np.float32)
TAIL = 6.0  # The exponent of the Student's t that a true seam's differences follow.


class SeamWear(NamedTuple):
    """What may lie between the outermost colours of two mates. The network has a head for each."""

    gaps: tuple[int, ...]  # the colours that are lost there
    rough: bool = False  # whether the two may be a little askew, and lit differently


WEARS = (SeamWear((0,)), SeamWear((2,)), SeamWear((4,)), SeamWear((1, 2, 3, 4, 5), rough=True))

TO_YCBCR = np.array(
    [[0.299, 0.587, 0.114], [-0.169, -0.331, 0.5], [0.5, -0.419, -0.081]], np.float32
)
_FALLOFF = np.exp(-np.hypot(OFFSETS[:, None], np.arange(DEPTH)) / 1.5, dtype=np.float32).ravel()
_WINDOW_WEIGHTS = _FALLOFF / _FALLOFF.sum()
_LEAST_CONTRAST = 0.4  # In levels of 255. Eight bits show nothing finer.
_MOST_INPUT = 6.0


class Windows(NamedTuple):
    """The print around each of P points, normalised by its local contrast."""

    inputs: Array  # (P, INPUTS)
    origins: Array  # (P, FEATURES) the network's outputs are added to these,
    units: Array  # (P, FEATURES) after they are multiplied by these


def windows_of(columns: Array, taps: Ints) -> Windows:
    """From (N, DEPTH, 3) RGB, and for each point the columns that lie at `OFFSETS` from it."""
    planes = (TO_YCBCR @ columns.reshape(-1, 3).T.astype(np.float32)).reshape(3, -1, DEPTH)
    colours = planes[:, taps[:, REACH], 0]
    around = planes.take(taps, 1).reshape(3, len(taps), -1)
    around -= colours[..., None]
    contrasts = np.sqrt(np.square(around) @ _WINDOW_WEIGHTS + _LEAST_CONTRAST**2)
    around /= contrasts[..., None]
    around.clip(-_MOST_INPUT, _MOST_INPUT, out=around)
    levels = (colours.T - np.array([128, 0, 0], np.float32)) / 64
    inputs = np.hstack([*around, np.log(contrasts.T), levels])
    origins, units = np.zeros((2, len(taps), FEATURES), np.float32)
    origins[:, :3], origins[:, 3:5] = colours.T, np.log(contrasts[:2].T)
    units[:, :3], units[:, 3:5], units[:, 5:] = contrasts.T, 1, contrasts.T
    return Windows(inputs, origins, units)


def taps_along(sides: int, length: int) -> Ints:
    """`windows_of`'s taps for strips of one length, one after another. Their ends are repeated."""
    own = (np.arange(length)[:, None] + OFFSETS).clip(0, length - 1)
    return np.reshape(length * np.arange(sides)[:, None, None] + own, (-1, len(OFFSETS)))
