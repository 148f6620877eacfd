"""The picture that an assembly's faces make, at their own resolution, with nothing drawn on it."""

import numpy as np
import shapely
from PIL import Image
from scipy.ndimage import distance_transform_edt

from ..arrays import Floats
from ..puzzle import Assembly
from .painting import as_png

_MOST_PIXELS = 50_000_000
# Cracks of up to this share of a fragment's size are closed with the nearest colour.
_WIDEST_CRACK = 0.03


def finished_png(assembly: Assembly) -> bytes:
    """Where no fragment lies, it is transparent. Tiles keep their exact pixels."""
    puzzle = assembly.puzzle
    if puzzle.faces is None:
        raise ValueError("These pieces have no faces, so they make no picture. Give photos.")
    placed = [index for index, pose in enumerate(assembly.poses) if pose]
    if not placed:
        raise ValueError("No piece found a place, so there is no picture to write.")
    left, bottom, right, top = shapely.total_bounds([puzzle.target, *assembly.placed])
    scales = [abs(np.linalg.det(face.transform[:, :2])) ** 0.5 for face in puzzle.faces]
    scale = min(np.median(scales), (_MOST_PIXELS / (right - left) / (top - bottom)) ** 0.5)
    size = np.rint(scale * np.array([top - bottom, right - left])).astype(int).clip(1)
    pixels, corner = np.zeros((*size, 4), np.uint8), np.array([left, top])
    for index in placed:
        _paint(pixels, assembly, index, corner, scale)
    crack = _WIDEST_CRACK * scale * np.median(shapely.area(puzzle.fragments)) ** 0.5
    _close_cracks(pixels, crack)
    return as_png(Image.fromarray(pixels[..., :3] if pixels[..., 3].all() else pixels))


def _paint(
    pixels: np.ndarray, assembly: Assembly, index: int, corner: Floats, scale: float
) -> None:
    shape, pose, faces = assembly.placed[index], assembly.poses[index], assembly.puzzle.faces
    assert shape and pose and faces
    steps = np.array([1, -1]) / scale
    ends = np.sort((np.reshape(shape.bounds, (2, 2)) - corner) / steps, axis=0)
    low, high = (np.rint(each).astype(int).clip(0, pixels.shape[1::-1]) for each in ends)
    columns, rows = np.meshgrid(*map(np.arange, low, high))
    points = corner + (np.stack([columns, rows], -1) + 0.5) * steps
    inside = shapely.intersects_xy(shape, points[..., 0], points[..., 1])
    colours = faces[index].colours_at(pose.inverse().move(points[inside]))
    pixels[rows[inside], columns[inside]] = np.insert(colours.round(), 3, 255, axis=1)


def _close_cracks(pixels: np.ndarray, width: float) -> None:
    """A morphological closing, which leaves the rim and real holes as they are."""
    empty = pixels[..., 3] == 0
    if not empty.any() or empty.all():
        return
    distances, (rows, columns) = distance_transform_edt(empty, return_indices=True)
    open_ground = np.pad(distances > width, 1, constant_values=True)
    cracks = empty & (distance_transform_edt(~open_ground)[1:-1, 1:-1] > width)
    pixels[cracks] = pixels[rows[cracks], columns[cracks]]
