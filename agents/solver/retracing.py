"""Outlines from pictures of shapes, to a fraction of a pixel.

A pixel is inked if its centre lies inside the shape, so the outline passes between each inked
centre and the blank one beside it. A run of such crossings that one line can make is a digital
straight segment, and a long one pins its line down to a twentieth of a pixel.
"""

from bisect import bisect_left
from dataclasses import replace
from itertools import pairwise

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter1d

from shape_assembly_env import Canvas, Puzzle
from shape_assembly_env.geometry import largest_patch, ring_of
from shape_assembly_env.internal.arrays import Array, Picture

_MOST_SIDES = 10  # Shapes are taken for polygons if most have no more straight segments than this.
_LONGEST_TIP = 6.0  # In pixels: how far a corner may lie from the nearest crossing.
_BLUR = 0.8  # In pixels: enough to smooth a curve's stairs.
_PRECISION = 0.15  # In pixels: the usual error of a retraced outline.


def precision_of(canvas: Canvas) -> float:
    """Edges along the pixel grid agree exactly, though they are known only to half a pixel."""
    return _PRECISION * canvas.side / canvas.resolution


def retraced(canvas: Canvas) -> Puzzle:
    """The canvas's puzzle, with each shape where it was. One with holes is left as it is."""
    puzzle, pixel = canvas.puzzle, canvas.side / canvas.resolution
    shapes = [canvas.target, *puzzle.fragments]
    pictures = [canvas.target_picture(), *map(canvas.picture, range(len(shapes) - 1))]
    crossings = [_crossings(picture) for picture in pictures]
    polygons = [_polygon(*each) for each in crossings]
    are_polygons = np.median([len(corners) for corners in polygons[1:]]) <= _MOST_SIDES
    for index, (corners, centre) in enumerate(zip(polygons, canvas.picture_centres(), strict=True)):
        if not (are_polygons or index == 0) or len(corners) > 2 * _MOST_SIDES:
            corners = gaussian_filter1d(crossings[index].mean(0), _BLUR, mode="wrap")
        if len(corners) >= 3 and not shapely.get_num_interior_rings(shapes[index]):
            shape = shapely.Polygon(centre + pixel * np.column_stack([corners.real, corners.imag]))
            shapes[index] = shape if shape.is_valid else shapes[index]
    return replace(puzzle, target=shapes[0], fragments=shapes[1:])


def _crossings(picture: Picture) -> Array:
    """(2, K) complex: the inked and blank centres round the largest patch, from a far corner."""
    stairs = ring_of(shapely.segmentize(largest_patch(picture), 1.001)) @ (1, 1j)
    stairs = np.roll(stairs, -np.abs(stairs - stairs.mean()).argmax())
    ways = np.roll(stairs, -1) - stairs
    return np.asarray(stairs + ways / 2 + np.outer([0.5j, -0.5j], ways))


def _polygon(inked: Array, blank: Array) -> Array:
    """The corners of about the fewest straight segments that make all the crossings."""
    count, middles = len(inked), (inked + blank) / 2

    def gap(start: int, stop: int) -> Array:
        """The nearest points of the hulls of the inked and of the blank centres."""
        some = np.arange(start, stop) % count
        inner, outer = (
            shapely.convex_hull(shapely.multipoints(np.column_stack([each.real, each.imag])))
            for each in (inked[some], blank[some])
        )
        return np.asarray(shapely.get_coordinates(shapely.shortest_line(inner, outer)) @ (1, 1j))

    def is_bent(start: int, stop: int) -> bool:
        return bool(abs(np.diff(gap(start, stop))[0]) < 1e-9)

    def end_from(start: int) -> int:
        further = bisect_left(range(2, count), True, key=lambda k: is_bent(start, start + k))
        return start + 1 + further

    def start_to(stop: int) -> int:
        return stop - 1 - bisect_left(range(2, count), True, key=lambda k: is_bent(stop - k, stop))

    ends = [end_from(0)]
    while ends[-1] < ends[0] + count:
        ends.append(end_from(ends[-1]))
    ends[-1] = ends[0] + count
    lines, joints = [], []
    for (start, stop), following in zip(pairwise(ends), [*ends[2:], ends[1] + count], strict=True):
        # A segment overshoots its corner, so it yields what the next one can explain.
        sure = min(stop, max(start_to(following), start + 2))
        near, far = gap(start, sure)
        lines.append(((near + far) / 2, (far - near) / abs(far - near)))
        joints.append(middles[(sure + stop - 1) // 2 % count])
    corners = []
    for (point, normal), (other, other_normal), joint in zip(
        lines, [*lines[1:], lines[0]], joints, strict=True
    ):
        sine = (normal * other_normal.conjugate()).imag or 1e-9
        corner = point - 1j * normal * ((other - point) * other_normal.conjugate()).real / sine
        is_near = abs(corner - joint) < _LONGEST_TIP / max(abs(sine), 0.2)
        corners.append(corner if is_near else joint)
    return np.array(corners)
