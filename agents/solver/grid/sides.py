"""The sides of all pieces, as the grid search compares them. `numbering` gives their order."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shape_assembly_env.internal.arrays import Array, Flags, Floats, Ints

from ...colour.inference import ColourModel
from ...colour.strips import DEPTH, TO_YCBCR, taps_along
from ..budget import Budget
from ..constraints import Pair
from ..faces import describe_points

LEAST_COLOUR_NOISE = 0.02  # As `even_colours` measures them.
_BLACK_LEVEL = 10.0  # Keeps the square root from magnifying the noise in black.


class Feature(NamedTuple):
    """A vector for each side. In a true seam, one side's `own` is near the other's `facing`."""

    own: Array  # (sides, D) float32
    facing: Array  # (sides, D) float32
    least_noise: float  # closer agreement than this proves nothing more
    weight: float  # in the score, until a better one is learned


class Colours(NamedTuple):
    """The colour network's descriptors of S points along each side."""

    descriptors: Array  # (sides, S, 2 R, FEATURES) float32, as `point_score` takes them
    shares: Floats  # (sides,) each point's share in one independent observation
    weight: float  # in the score, until a better one is learned


@dataclass(frozen=True)
class Sides:
    pieces: int  # without their mirror images
    kinds: Ints  # (sides,) such as tab and socket. A pair is scored with its lower kind first
    may_face: Flags  # (kinds, kinds)
    features: tuple[Feature, ...]
    colours: Colours | None
    curves: Array | None = None  # (sides, S) complex points about the piece's centre; not of tiles
    turn_step: float = 0.0  # between the angles that curves may turn by, or 0 for any

    @property
    def borders(self) -> Flags:
        """The sides that have no mate, since they are on the puzzle's edge."""
        return np.asarray(~self.may_face[self.kinds].any(1))

    @property
    def partners(self) -> int:
        """Among how many sides a side's mate is sought."""
        return int(self.may_face[self.kinds[~self.borders][0], self.kinds].sum())

    @property
    def possible_seams(self) -> float:
        """How many there are if every side but the borders has a mate."""
        return float(np.sum(~self.borders[: 4 * self.pieces]) / 2)

    def of_pieces(self, chosen: Flags) -> Flags:
        """The sides of the chosen pieces, and of their mirror images."""
        return np.resize(chosen.repeat(4), len(self.kinds))

    def piece_of(self, sides: Ints) -> Ints:
        return sides // 4 % self.pieces

    def between(self, pieces: Iterable[Pair]) -> Ints:
        """All pairs of sides of these pairs of pieces, and of their mirror images."""
        own = np.arange(len(self.kinds)).reshape(-1, self.pieces, 4).swapaxes(0, 1)
        first, second = own.reshape(self.pieces, -1)[np.array(sorted(pieces), int).reshape(-1, 2).T]
        return np.stack(np.broadcast_arrays(first[:, :, None], second[:, None]), -1).reshape(-1, 2)


def describe_sides(model: ColourModel, strips: Array, wear: int, budget: Budget) -> Array:
    """(..., S, 2, FEATURES) descriptors from (..., S, DEPTH, 3) colours."""
    columns, length = strips.reshape(-1, DEPTH, 3), strips.shape[-3]
    taps = taps_along(len(columns) // length, length)
    descriptors = describe_points(model, columns, taps, wear, False, budget)[0]
    return np.reshape(descriptors, (*strips.shape[:-2], 2, -1))


def even_colours(rgb: Array) -> Array:
    """YCbCr of square roots, in which shade and noise are alike in dark and in light print."""
    return np.asarray(np.sqrt(rgb + _BLACK_LEVEL) @ TO_YCBCR.T)


def pattern_feature(values: Array, weight: float) -> Feature:
    """From (sides, S, ...) values along each side, which its mate has in reverse order."""
    own, facing = (each.reshape(len(values), -1) for each in (values, values[:, ::-1]))
    return Feature(own, facing, LEAST_COLOUR_NOISE, weight)
