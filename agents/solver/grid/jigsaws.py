"""The sides of pieces that have four corners and a shape of their own, with or without knobs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from shape_assembly_env import Puzzle
from shape_assembly_env.geometry import polygons_of, ring_of
from shape_assembly_env.internal.arrays import Array, Floats, Ints

from ...colour.inference import ColourModel
from ...colour.strips import DEPTH
from ..budget import Budget
from ..faces import sample_strip
from ..scaling import Scaling, scaling_of, turn_step
from .corners import CornerChoices, find_corners
from .numbering import BORDER, PLAIN, SOCKET, TAB, next_side, with_mirror_images
from .sides import Colours, Feature, Sides, describe_sides, even_colours, pattern_feature

_MAY_FACE = np.array([[0, 1, 1, 0], [1, 1, 1, 0], [1, 1, 0, 0], [0, 0, 0, 0]], bool)

_FEWEST_PIECES = 4  # Fewer close no loop, so they show no grid.
FEW_PIECES = 64  # The free-form search does well on so few, even if they have no corners.
_RING_POINTS = 400
_SIDE_POINTS = 48
_PIECES_AT_ONCE = 64
_PIECE_COST = 0.5  # Evaluations for finding one piece's corners, or for reading its face.

# Pieces are taken for a grid's if this share of them are near rectangles of one size,
_GRID_SHARE = 0.7
_MOST_CORNER_COST = 14.0  # with corners that cost no more than this,
_MOST_SIZE_RATIO = 1.45  # and a width and a height within this ratio of the median.

_CORNER_CHOICES = 8
_CLEAR_MARGIN = 8.0  # A choice of corners that beats the second by this much is final.
_CHOICE_POINTS = 16  # Each side of a choice is compared with all others at so many points,
_CHOICE_WEIGHT = 4.0  # and the logarithm of its distance from the nearest has this weight.
_CHOICE_NOISE = 0.01

# Lengths are in sizes of a piece.
_KNOB_DEPTH = 0.12  # Sides that are mostly this deep have knobs,
_SHALLOW_SHARE = 0.4  # and then those with less than this share of the median depth have none.
_ROUGHNESS_RATIO = 3.0  # They are borders, unless they are this much deeper than most of them,
_LEAST_ROUGHNESS = 0.02  # and deeper than this: some jigsaws have sides that are only wavy.
_LEAST_TEAR = 0.025  # A side that was cut with scissors is shallower.
_LEAST_BULGE = 0.5  # In radians. A side that bends less in its middle is neither tab nor socket.
_COLOUR_SPACING = 1 / 36
_COLOUR_DEPTH = 3  # So many colours inwards are averaged,
_COLOUR_STRETCHES = 16  # in so many stretches of a side.
_EDGE_MARGIN = 0.5  # So many spacings along the outline are left unread: it is worn and shaded.
_ROUGH_WEAR = 3  # The colour network's head for real pieces.
_LEAST_SHAPE_NOISE = 5e-4
_LEAST_ANGLE_NOISE = 0.01
_KNOB_WEIGHTS = (3.0, 0.7)  # of a side's shape, and of the angles at its ends
_PLAIN_WEIGHTS = (1.0, 0.25)  # Straight cuts differ little more than a camera distorts them.
_MEAN_WEIGHT = 0.7
_PATTERN_WEIGHT = 3.0
_NETWORK_WEIGHT = 0.4


@dataclass(frozen=True)
class Quadrilaterals:
    """Outlines with their corners, about their centres and in sizes of a piece."""

    scaling: Scaling
    rings: list[Array]  # complex and closed, counter-clockwise
    corners: Floats  # (N, 4) as shares of the way round

    @cached_property
    def has_knobs(self) -> bool:
        return bool(np.median(_depths(self.curves(_SIDE_POINTS))) > _KNOB_DEPTH)

    def curves(self, points: int) -> Array:
        """(N or 2 N, 4, points) evenly spaced along each side, from corner to corner."""
        shares = _between(self.corners, points)
        curves = np.array([_along(*each) for each in zip(self.rings, shares, strict=True)])
        curves = with_mirror_images(curves, self.scaling.puzzle.flips)
        curves[len(self.rings) :] = -curves[len(self.rings) :].conj()
        return curves


def quadrilaterals_of(puzzle: Puzzle, budget: Budget) -> Quadrilaterals | None:
    """None unless the pieces look like those of a grid, with knobs or print to tell them apart."""
    count = len(puzzle.fragments)
    has_curves = np.median(shapely.get_num_coordinates(puzzle.fragments)) > 2 * _CORNER_CHOICES
    if count < _FEWEST_PIECES or not (has_curves or puzzle.faces):
        return None
    scaling = scaling_of(puzzle, float(np.median(shapely.area(puzzle.fragments))) ** 0.5)
    rings = []
    for shape, centre in zip(puzzle.fragments, scaling.centres, strict=True):
        ring = ring_of(max(polygons_of(shape), key=lambda part: part.area)) @ (1, 1j)
        rings.append((np.append(ring, ring[0]) - centre) / scaling.unit)
    even = np.array([_along(ring, np.arange(_RING_POINTS) / _RING_POINTS) for ring in rings])
    parts = budget.in_parts(
        lambda part: find_corners(even[part], _CORNER_CHOICES), count, _PIECES_AT_ONCE, _PIECE_COST
    )
    choices = CornerChoices(*map(np.concatenate, zip(*parts, strict=True)))
    if _grid_share(even, choices) < _GRID_SHARE:
        return None
    corners = _likeliest_corners(even, choices, budget) / _RING_POINTS
    sharpened = [_snap_to_vertices(*each) for each in zip(rings, corners, strict=True)]
    quads = Quadrilaterals(scaling, rings, np.array(sharpened))
    # Torn scraps show no border to a grid, which would glue their straight edges together.
    is_torn = np.median(_depths(quads.curves(_SIDE_POINTS)).max(1)) > _LEAST_TEAR
    suits_grid = quads.has_knobs or (puzzle.faces and not (is_torn and count < FEW_PIECES))
    return quads if suits_grid else None


def sides_of(quads: Quadrilaterals, model: ColourModel | None, budget: Budget) -> Sides:
    """`model` reads the faces, if there are any."""
    puzzle = quads.scaling.puzzle
    by_piece = quads.curves(_SIDE_POINTS)
    curves = by_piece.reshape(-1, _SIDE_POINTS)
    level = _align(curves)
    own, facing = _as_reals(level[:, ::2]), _as_reals(-level[:, ::-2])
    shape, angles = _KNOB_WEIGHTS if quads.has_knobs else _PLAIN_WEIGHTS
    features = [Feature(own, facing, _LEAST_SHAPE_NOISE, shape), _junction_feature(curves, angles)]
    colours = None
    if model is not None:
        strips = _strips(quads.scaling, by_piece, budget).reshape(len(curves), -1, DEPTH, 3)
        features += _colour_features(strips)
        shares = np.full(len(curves), model.point_weights[_ROUGH_WEAR])
        descriptors = describe_sides(model, strips, _ROUGH_WEAR, budget)
        colours = Colours(descriptors, shares, _NETWORK_WEIGHT)
    count, kinds = len(puzzle.fragments), _kinds(curves)
    return Sides(count, kinds, _MAY_FACE, tuple(features), colours, curves, turn_step(puzzle))


def _shares(ring: Array) -> Floats:
    lengths = np.append(0, np.abs(np.diff(ring)).cumsum())
    return np.asarray(lengths / lengths[-1])


def _along(ring: Array, shares: Floats) -> Array:
    return np.asarray(np.interp(shares % 1, _shares(ring), ring))


def _between(corners: Floats, points: int) -> Floats:
    lengths = (np.roll(corners, -1, -1) - corners) % 1
    return np.asarray(corners[..., None] + lengths[..., None] * np.linspace(0, 1, points))


def _grid_share(even: Array, choices: CornerChoices) -> float:
    corners = np.take_along_axis(even, choices.corners[:, 0], 1)
    lengths = np.abs(np.roll(corners, 1, 1) - corners)
    sizes = np.log(np.sort(lengths[:, :2] + lengths[:, 2:]).clip(1e-9))
    is_typical = np.abs(sizes - np.median(sizes, 0)).max(1) < np.log(_MOST_SIZE_RATIO)
    return float(np.mean(is_typical & (choices.costs[:, 0] < _MOST_CORNER_COST)))


def _likeliest_corners(even: Array, choices: CornerChoices, budget: Budget) -> Ints:
    """Where a piece's shape leaves doubt, those whose sides are most like the other pieces'."""
    pieces = np.arange(len(even))

    def curves(some: Ints, chosen: int) -> Array:
        shares = _between(choices.corners[some, :chosen] / _RING_POINTS, _CHOICE_POINTS)
        points = np.rint(shares * _RING_POINTS).astype(int) % _RING_POINTS
        return _align(even[some[:, None, None, None], points]).reshape(-1, _CHOICE_POINTS)

    mates = _as_reals(-curves(pieces, 1)[:, ::-1])
    unclear = np.flatnonzero(choices.costs[:, 1] - choices.costs[:, 0] < _CLEAR_MARGIN)

    def best(part: slice) -> Ints:
        some = unclear[part]
        own = _as_reals(curves(some, _CORNER_CHOICES))
        squares = np.square(mates).sum(1) - own @ (2 * mates.T)
        squares.reshape(len(some), -1, len(pieces), 4)[np.arange(len(some)), :, some] = np.inf
        nearest = (squares.min(1) + np.square(own).sum(1)) / _CHOICE_POINTS + _CHOICE_NOISE**2
        misfits = np.log(nearest).reshape(len(some), -1, 4).sum(2)
        return np.asarray((choices.costs[some] + _CHOICE_WEIGHT * misfits).argmin(1))

    chosen = np.zeros(len(even), int)
    if len(unclear):
        chosen[unclear] = np.concatenate(budget.in_parts(best, len(unclear), 8, _PIECE_COST))
    return np.asarray(choices.corners[pieces, chosen])


def _snap_to_vertices(ring: Array, corners: Floats) -> Floats:
    """Each moved to the vertex nearby that juts out most, as even points may miss it."""
    shares, reach = _shares(ring), 1.5 / _RING_POINTS
    ahead, here, behind = _along(ring, corners + 4 * reach * np.array([[1], [0], [-1]]))
    jutting = ((ring - here[:, None]) * (2 * here - ahead - behind).conj()[:, None]).real
    jutting[np.abs((shares - corners[:, None] + 0.5) % 1 - 0.5) > reach] = -np.inf
    return np.where(jutting.max(1) > 0, shares[jutting.argmax(1)], corners)


def _align(curves: Array) -> Array:
    """About their means, with their ends along the x axis. The piece is then above."""
    headings = np.angle(curves[..., -1:] - curves[..., :1])
    return np.asarray((curves - curves.mean(-1, keepdims=True)) * np.exp(-1j * headings))


def _as_reals(points: Array) -> Array:
    return np.hstack([points.real, points.imag], dtype=np.float32)


def _depths(curves: Array) -> Floats:
    ends = 1 + curves.shape[-1] // 20  # Corners are rounded.
    return np.asarray(np.ptp(_align(curves).imag[..., ends:-ends], axis=-1))


def _kinds(curves: Array) -> Ints:
    edges, depths = np.diff(curves), _depths(curves)
    middle = np.sin(np.linspace(0, np.pi, _SIDE_POINTS - 2)) ** 2
    bulges = np.angle(edges[:, 1:] * edges[:, :-1].conj()) @ middle
    kinds = np.select([bulges > _LEAST_BULGE, bulges < -_LEAST_BULGE], [TAB, SOCKET], PLAIN)
    median = np.median(depths)
    if median > _KNOB_DEPTH and (is_shallow := depths < _SHALLOW_SHARE * median).any():
        roughest = max(_LEAST_ROUGHNESS, _ROUGHNESS_RATIO * np.median(depths[is_shallow]))
        kinds[is_shallow] = np.where(depths[is_shallow] < roughest, BORDER, PLAIN)
    return kinds


def _junction_feature(curves: Array, weight: float) -> Feature:
    """A cut runs on past a corner, so the sides before and after a seam point the same way."""
    sides = np.arange(len(curves))
    chords = curves[:, -1] - curves[:, 0]
    near = _SIDE_POINTS // 6
    before, after = next_side(sides, -1), next_side(sides)
    arriving = curves[before, -2] - curves[before, -1 - near], chords[before]
    leaving = curves[after, near] - curves[after, 1], chords[after]
    ways = np.array([1j * np.array(arriving), -1j * np.array(leaving)])
    angles = np.angle(ways * chords.conj()).astype(np.float32)
    own, facing = (each.reshape(4, -1).T for each in (angles, angles[::-1]))
    return Feature(own, facing, _LEAST_ANGLE_NOISE, weight)


def _colour_features(strips: Array) -> tuple[Feature, Feature]:
    """Each side's mean colour, which the light changes, and the pattern about it."""
    colours = even_colours(strips[:, :, :_COLOUR_DEPTH].mean(2))
    stretches = colours.reshape(len(strips), _COLOUR_STRETCHES, -1, 3).mean(2)
    means = stretches.mean(1, keepdims=True)
    return pattern_feature(means, _MEAN_WEIGHT), pattern_feature(stretches - means, _PATTERN_WEIGHT)


def _strips(scaling: Scaling, curves: Array, budget: Budget) -> Array:
    """(N or 2 N, 4, S, DEPTH, 3) from the curves of `Quadrilaterals`."""
    faces, spacing = scaling.puzzle.faces or (), _COLOUR_SPACING * scaling.unit
    curves = curves[: len(faces)]
    tangents = np.gradient(curves, axis=-1)
    normals = np.exp(1j * np.angle(-1j * tangents)).reshape(len(faces), -1)
    points = curves.reshape(normals.shape) * scaling.unit + scaling.centres[:, None]
    points -= _EDGE_MARGIN * spacing * normals

    def read(part: slice) -> list[Array]:
        pieces = zip(faces[part], points[part], normals[part], strict=True)
        return [sample_strip(*each, spacing) for each in pieces]

    strips = np.concatenate(budget.in_parts(read, len(faces), _PIECES_AT_ONCE, _PIECE_COST))
    return with_mirror_images(strips.reshape(*curves.shape, DEPTH, 3), scaling.puzzle.flips)
