"""Each piece's print as a small template. Points are complex numbers, and y runs down."""

from typing import NamedTuple

import cv2
import numpy as np
import shapely
from PIL import Image

from shape_assembly_env import Face
from shape_assembly_env.arrays import Array
from shape_assembly_env.drawing.painting import fill_from
from shape_assembly_env.geometry import Shape

from ..grid.corners import find_corners

PIXELS = 24  # across a template: the root of its area
BLUR = 0.7  # in pixels, of templates and of the picture on any scale
_MOST_RADIUS = 2 * PIXELS  # The ends of a long strip are left out.
_KNOBBLY = 1.13  # A jigsaw piece's outline is so many times as long as its hull's.
_MOST_CORNER_COST = 14.0


class Template(NamedTuple):
    outline: Shape  # in pixels from its centroid
    raster: Array  # (S, S, 4) Lab and opacity, with the centroid in the middle. Outside, all are 0
    size: float  # of a pixel, in a unit that all pieces share
    axis: complex  # the way that its x runs on the fragment


def template_of(shape: Shape, face: Face, is_jigsaw: bool) -> Template:
    """A jigsaw's pieces are squared and scaled by their corners, so photos may differ in scale."""
    axis, size = 1 + 0j, shape.area**0.5 / PIXELS
    centre, step = complex(*shape.centroid.coords[0]), size
    if is_jigsaw:
        first, second, third, fourth = _corners(shape)[0]
        area = ((third - first).conjugate() * (fourth - second)).imag / 2
        axis = np.sign(second + third - first - fourth - 1j * (third + fourth - first - second))
        size = (shape.area / area) ** 0.5 / PIXELS
    own = shapely.transform(shape, lambda xy: as_xy(((xy @ (1, 1j) - centre) / axis / step).conj()))
    radius = min(int(np.abs(own.bounds).max()) + 2, _MOST_RADIUS)
    image, middle = Image.new("RGB", (2 * radius + 1,) * 2), radius + 0.5
    columns = as_xy(step * axis * np.array([1, -1j, middle * (1j - 1)]) + (0, 0, centre))
    to_face = face.transform @ np.vstack([columns.T, (0, 0, 1)])
    fill_from(image, shapely.transform(own, lambda xy: xy + middle), face.image, to_face)
    # The rim is worn and shaded.
    inside = shapely.contains_xy(own.buffer(-1) or own, *np.indices(image.size)[::-1] - radius)
    raster = np.dstack([as_lab(image) * inside[..., None], inside])
    return Template(own, raster, size, axis)


def are_jigsaw_pieces(shapes: list[Shape]) -> bool:
    windings = shapely.length(shapes) / shapely.length(shapely.convex_hull(shapes))
    costs = [_corners(shape)[1] for shape in shapes[:50]]
    return bool(np.median(windings) > _KNOBBLY and np.median(costs) < _MOST_CORNER_COST)


def _corners(shape: Shape) -> tuple[Array, float]:
    ring = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(shape)))[0]
    points = shapely.get_coordinates(ring.interpolate(np.arange(400) / 400, True)) @ (1, 1j)
    corners, costs = find_corners(points[None], 1)
    return points[corners[0, 0]], costs[0, 0]


def print_at(template: Template, points: Array, blur: float) -> tuple[Array, Array]:
    """The colours at (K, P) points, blurred within the outline; and how far inside each lies."""
    middle = len(template.raster) // 2 * (1 + 1j)
    padded = cv2.GaussianBlur(template.raster, (0, 0), blur, borderType=cv2.BORDER_CONSTANT)
    seen = sampled(padded, points + middle, cv2.BORDER_CONSTANT)
    return seen[..., :3] / seen[..., 3:].clip(1e-6), (2 * seen[..., 3] - 1).clip(0)


def sampled(image: Array, points: Array, border: int = cv2.BORDER_REPLICATE) -> Array:
    places = points.astype(np.complex64)[..., None].view(np.float32)
    return cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=border)


def as_lab(image: Image.Image) -> Array:
    return cv2.cvtColor(np.asarray(image, np.float32) / 255, cv2.COLOR_RGB2Lab)


def as_xy(points: Array) -> Array:
    return np.stack([points.real, points.imag], -1)
