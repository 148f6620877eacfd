"""The colour observation, which follows a board's history and paints the fragments' faces."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from ..internal.arrays import Flags, Floats, Ints, Picture
from ..internal.compiling import kernel, monomorphic, tight_kernel
from .boards import NEW_EPISODE, NOT_PLACED, Boards, board_at
from .raster import INK, chord_at, fill, paint_and_move
from .rings import bounds, centre
from .shapes import TARGET, Parts, orient, part_ring, parts_of, shape_points
from .transforms import Transform, apply, as_transform, compose, inverse, placement_map

# A face that is finer than the canvas is averaged over up to this many samples each way.
_MAX_SAMPLES = 8
# The weight of a pixel outside the outline, so that it shows only if no inside one is near.
_OUTSIDE_WEIGHT = 1e-6
_ROUNDING = 1e-6  # in pixels


class Faces(NamedTuple):
    """The faces of a puzzle's N fragments. N is 0 if it has none."""

    pixels: Picture  # (P, 3) of one image after another, row by row
    inside: Flags  # (P,) whether the pixel's centre is inside its fragment
    starts: Ints  # (N + 1,) into pixels
    widths: Ints  # (N,)
    transforms: Floats  # (N, 2, 3) from the centred fragment, in sides of the canvas


@cache
def white_faces(count: int) -> Faces:
    """Plain white faces, for fragments that have no picture."""
    pixels, transforms = np.full((count, 3), INK, np.uint8), np.tile(np.eye(2, 3), (count, 1, 1))
    return Faces(
        pixels, np.ones(count, bool), np.arange(count + 1), np.ones(count, int), transforms
    )


@tight_kernel
def size_of(faces: Faces, fragment: int) -> tuple[int, int]:
    """The width and height of a fragment's image."""
    width = faces.widths[fragment]
    return width, (faces.starts[fragment + 1] - faces.starts[fragment]) // width


@kernel
def mark_inside(faces: Faces, shapes: Parts) -> None:
    for fragment in range(len(faces.widths)):
        width, height = size_of(faces, fragment)
        to_pixels = as_transform(faces.transforms[fragment])
        for part in parts_of(shapes, fragment + 1):
            ring = part_ring(shapes, part).copy()
            for point in ring:
                point[0], point[1] = apply(to_pixels, point[0], point[1])
            _, top, _, bottom = bounds(ring)
            for row in _centres_between(top, bottom, height):
                left, right = chord_at(ring, row + 0.5, 1)
                for column in _centres_between(left, right, width):
                    faces.inside[faces.starts[fragment] + row * width + column] = True


@tight_kernel
def _centres_between(low: float, high: float, count: int) -> range:
    """The indices, below `count`, of the pixels whose centres lie in [low, high]."""
    first, last = low - 0.5 - _ROUNDING, high - 0.5 + _ROUNDING
    if not first <= last:
        return range(0)
    return range(
        math.ceil(min(max(first, 0), count)), math.floor(max(min(last, count - 1), -1)) + 1
    )


@monomorphic
@kernel
def paint_colours(boards: Boards, index: int, faces: Faces, colours: Picture) -> None:
    """Bring (N + 1, 3, R, R) `colours` up to date: the board, then the unplaced fragments."""
    board = board_at(boards, index)
    given, stats, flat = board.given, board.stats, colours.reshape(len(colours), -1)
    if not (stats["loaded"] and len(faces.widths) == stats["fragments"]):
        return
    if stats["painted"] == NEW_EPISODE:
        stats["painted"] = 0
        for shape in range(len(colours)):
            fill(flat[shape], 0, flat.shape[1], 0)
            if shape != TARGET and board.available[shape - 1]:
                box, identity = bounds(shape_points(given, shape)), (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)
                _blit(faces, shape - 1, identity, box, board.pictures[shape], colours[shape])
    moved = Parts(np.empty(given.points.shape), given.part_starts, given.shape_starts)
    while stats["painted"] < stats["steps"]:
        placement = board.history[stats["painted"]]
        stats["painted"] += 1
        if placement[0] == NOT_PLACED:
            continue
        shape, x, y, flip = int(placement[0]) + 1, placement[1], placement[2], placement[4] != 0
        fill(flat[shape], 0, flat.shape[1], 0)
        mask = np.zeros(colours.shape[2:], np.uint8)
        orient(given, shape, placement[3], flip, moved)
        centre(shape_points(moved, shape))
        paint_and_move(moved, shape, x, y, mask, INK)
        pose = placement_map(shape_points(given, shape), x, y, placement[3], flip)
        _blit(faces, shape - 1, pose, bounds(shape_points(moved, shape)), mask, colours[TARGET])


@tight_kernel
def _blit(
    faces: Faces,
    fragment: int,
    pose: Transform,
    box: tuple[float, float, float, float],
    mask: Picture,
    picture: Picture,
) -> None:
    """Draw the posed face on a (3, R, R) picture, wherever `mask` is set inside the box."""
    side = len(mask)
    to_face = compose((1 / side, 0.0, -0.5, 0.0, -1 / side, 0.5), inverse(pose))
    to_face = compose(to_face, as_transform(faces.transforms[fragment]))
    pitch = max(math.hypot(to_face[0], to_face[3]), math.hypot(to_face[1], to_face[4]))
    samples = max(1, math.ceil(min(pitch, _MAX_SAMPLES) - _ROUNDING))
    columns = _centres_between((0.5 + box[0]) * side, (0.5 + box[2]) * side, side)
    for row in _centres_between((0.5 - box[3]) * side, (0.5 - box[1]) * side, side):
        for column in columns:
            if mask[row, column]:
                red, green, blue = _mean_colour(faces, fragment, to_face, column, row, samples)
                if not (red or green or blue):  # Pure black means that nothing is there.
                    red = green = blue = 1
                pixel = picture[:, row, column]
                pixel[0], pixel[1], pixel[2] = red, green, blue


@tight_kernel
def _mean_colour(
    faces: Faces, fragment: int, to_face: Transform, column: int, row: int, samples: int
) -> tuple[int, int, int]:
    """A canvas pixel's colour: the mean of bilinear samples from inside the outline."""
    start, (width, height) = faces.starts[fragment], size_of(faces, fragment)
    red = green = blue = total = 0.0
    step = 1 / samples
    for down in range(samples):
        for across in range(samples):
            x, y = apply(to_face, column + (across + 0.5) * step, row + (down + 0.5) * step)
            left, right_share = _neighbours(x, width)
            upper, lower_share = _neighbours(y, height)
            for corner in range(4):
                beside, below = corner & 1, corner >> 1
                weight = right_share if beside else 1 - right_share
                weight *= lower_share if below else 1 - lower_share
                if weight:
                    pixel = start + (upper + below) * width + left + beside
                    weight *= 1.0 if faces.inside[pixel] else _OUTSIDE_WEIGHT
                    red += weight * faces.pixels[pixel, 0]
                    green += weight * faces.pixels[pixel, 1]
                    blue += weight * faces.pixels[pixel, 2]
                    total += weight
    return int(red / total + 0.5), int(green / total + 0.5), int(blue / total + 0.5)


@tight_kernel
def _neighbours(place: float, count: int) -> tuple[int, float]:
    """For linear interpolation: the pixel at or before a position, and the next one's weight."""
    clamped = min(place - 0.5, count - 1.0) if place > 0.5 else 0.0
    pixel = int(clamped + _ROUNDING)
    return pixel, clamped - pixel if clamped - pixel > _ROUNDING else 0.0
