"""`locate`: seeks each piece's `Template` over the picture's scales, and judges what it finds.

A scale is the logarithm of a typical piece's size in the picture's pixels.
"""

import warnings
from collections.abc import Iterator

import cv2
import numpy as np
import shapely
from shapely.affinity import affine_transform

from shape_assembly_env import Puzzle
from shape_assembly_env.answer import SURE_CONFIDENCE
from shape_assembly_env.geometry import Shape
from shape_assembly_env.internal.arrays import Array
from shape_assembly_env.internal.checks import check_count
from shape_assembly_env.places import PicturePath, Place, read_picture
from shape_assembly_env.scans.sorting import KNOBBLY

from .template import BLUR, TEMPLATE_SIZE, Template, to_lab

NOT_FOUND = "The pieces were not found on the picture. Check that it is this puzzle's, and sharp."
_LEAST_MEAN_CONFIDENCE = 0.25  # On a wrong picture, the mean stays below this.
_MOST_PIECES = 3500  # on a picture, unless their count is given
_SMALLEST_PIECE = 12  # pixels across, on the picture
_SCALE_STEP = 0.14
_ANGLE_STEP = np.pi / 12
# Of the picture's colour statistics from a piece's.
_FIRST_DEVIATIONS = np.array([18, 10, 10, 0.45])
_WEIGHTS = np.array([6.3, 9, 1.3, 1.4])  # of print, detail, colour and scale, from generated lids


def locate(puzzle: Puzzle, picture: PicturePath, count: int | None = None) -> list[list[Place]]:
    """Each fragment's likeliest places on the box's picture. `count` is the number on the box."""
    locator = Locator(puzzle, picture, None if count is None else check_count("count", count, 1))
    list(locator.steps())
    if locator.is_wrong_picture():
        warnings.warn(NOT_FOUND, stacklevel=2)
    return [locator.places[piece] for piece in range(len(puzzle.fragments))]


class Locator:
    """Pieces with much contrast are sought on every scale, and narrow the search for the rest."""

    def __init__(self, puzzle: Puzzle, picture: PicturePath, count: int | None) -> None:
        if not (isinstance(puzzle, Puzzle) and puzzle.faces):
            raise ValueError("A picture needs one Puzzle whose pieces have a print on them.")
        self._shapes, self._faces = puzzle.fragments, puzzle.faces
        self._lab = to_lab(np.asarray(read_picture(picture)))
        self.size = np.array(self._lab.shape[1::-1])
        self.places: dict[int, list[Place]] = {}
        self._free = np.ones_like(self._lab[..., 0])
        self._levels: dict[float, Array] = {}

        # A jigsaw's pieces lie square to its edges. All are of one size, whatever their photos say.
        self._axes = np.array(list(map(_main_axes, self._shapes)))
        windings = shapely.length(self._shapes) / shapely.length(shapely.convex_hull(self._shapes))
        self._is_jigsaw = np.median(windings) > KNOBBLY and np.median(abs(self._axes)) > 0.25
        sheets = np.array([str(self._is_jigsaw and p.get("sheet")) for p in puzzle.properties[1:]])
        areas = shapely.area(self._shapes)
        self._relative_areas = areas / [areas[sheets == sheet].mean() for sheet in sheets]

        fewest, most = (0.8 * count, 4 * count) if count else (3 + len(areas) / 2, _MOST_PIECES)
        limit = max(min(most, self.size.prod() / _SMALLEST_PIECE**2), 2 * fewest)
        log_counts = np.arange(np.log(fewest), np.log(limit), 2 * _SCALE_STEP)
        self._scales = (np.log(self.size.prod()) - log_counts) / 2
        self._tilts = _ANGLE_STEP * np.arange(-1, 2)  # of a jigsaw's rows, on the picture
        # By how much the picture's colour statistics exceed a piece's: the mean and the deviations.
        self._colour_prior = np.outer([0, 1], _FIRST_DEVIATIONS)
        self._colour_shifts: dict[int, Array] = {}  # the same, at each piece's best place

    def steps(self) -> Iterator[Place]:
        """One for each piece, and then a closer look at each that is not sure."""
        contrasts = [face.image[::4, ::4].std((0, 1)).sum() for face in self._faces]
        order = np.argsort(-np.sqrt(self._relative_areas) * contrasts, kind="stable").tolist()
        for done, piece in enumerate(order, 1):
            yield self._seek(piece, pixels=10 if done <= 16 else 8)
            if done.bit_count() == 1 or done == len(order):
                self._narrow_search(least_slack=done == len(order))
        if len(sure := self.best_places(SURE_CONFIDENCE)) > 1:
            yield from (self._seek(piece, pixels=12) for piece in order if piece not in sure)

    def best_places(self, confidence: float) -> dict[int, Place]:
        """Of the pieces whose best has at least this confidence."""
        return {i: own[0] for i, own in self.places.items() if own[0].confidence >= confidence}

    def is_wrong_picture(self) -> bool:
        confidences = [own[0].confidence for own in self.places.values()]
        return bool(np.mean(confidences or 0) < _LEAST_MEAN_CONFIDENCE)

    def _narrow_search(self, least_slack: float) -> None:
        """Keep to the scales, tilts and colours of the sure places, and off their pixels."""
        if len(sure := self.best_places(SURE_CONFIDENCE)) < 2:
            return
        pieces = list(sure)
        _, _, angles, _, outlines = zip(*sure.values(), strict=True)
        areas = shapely.area(outlines) * self.size.prod()
        scales = np.log(areas / self._relative_areas[pieces]) / 2
        tilts = np.angle(np.exp(4j * np.radians(angles)) * self._axes[pieces]) / 4
        slack = max(least_slack, 5 / len(sure))
        self._scales = _covering_steps(scales, _SCALE_STEP, slack)
        self._tilts = _covering_steps(tilts, _ANGLE_STEP, slack)
        shifts = np.array([self._colour_shifts[piece] for piece in sure])
        shift = np.median(shifts, 0)
        floor = _FIRST_DEVIATIONS * (0.08 + 1 / len(sure))
        self._colour_prior = np.array([shift, 1.5 * np.median(abs(shifts - shift), 0) + floor])
        for ring in map(shapely.get_coordinates, outlines):
            cv2.fillPoly(self._free, [(ring * self.size).astype(int)], (0,))
        self._levels.clear()

    def _level(self, zoom: float) -> tuple[Array, float]:
        """The picture reduced by about this factor, and the exact factor."""
        zoom = float(np.clip(2 ** (round(5 * np.log2(zoom)) / 5), 1 / self.size.min(), 1))
        if zoom not in self._levels:
            images = self._lab, self._free
            small = [cv2.resize(each, None, None, zoom, zoom, cv2.INTER_AREA) for each in images]
            self._levels[zoom] = cv2.GaussianBlur(np.dstack(small), (0, 0), BLUR)
        return self._levels[zoom], zoom

    def _seek(self, piece: int, pixels: int) -> Place:
        """Search levels where the piece is so many pixels across, and align it on finer ones."""
        template = Template(self._shapes[piece], self._faces[piece])
        angles = _ANGLE_STEP * np.arange(24)
        if self._is_jigsaw:
            angles = (angles[::6, None] + self._tilts - np.angle(self._axes[piece]) / 4).ravel()
        rotations = np.cos(angles[:, None, None] + np.radians([[0, -90], [90, 0]])) / TEMPLATE_SIZE
        expected, deviations = prior = self._colour_prior + np.outer([1, 0], template.statistics)
        found = []
        for scale in self._scales:
            size = np.exp(scale) * self._relative_areas[piece] ** 0.5
            coarse, zoom = self._level(pixels / max(size, (self.size.prod() / _MOST_PIECES) ** 0.5))
            fine, fine_zoom = self._level(TEMPLATE_SIZE / size)
            poses = template.search(coarse, rotations * size * zoom, prior)
            poses, statistics, scores = template.align(fine, poses * fine_zoom / zoom)
            surprises = np.log1p(np.square((statistics - expected) / deviations).sum(1) / 4)
            terms = [scores, -surprises, np.full(len(poses), scale - self._scales[0])]
            found.append((poses / fine_zoom, statistics, np.column_stack(terms) @ _WEIGHTS))
        poses, statistics, evidence = map(np.concatenate, zip(*found, strict=True))
        self._colour_shifts[piece] = statistics[evidence.argmax()] - template.statistics
        self.places[piece] = list(self._rank(template, poses, evidence))
        return self.places[piece][0]

    def _rank(self, template: Template, poses: Array, evidence: Array) -> Iterator[Place]:
        """The five best places, after non-maximum suppression."""
        order = np.argsort(-evidence, kind="stable")[:200]
        x_axes, _, centres = ((1, 1j) @ poses[order]).T
        are_near = abs(centres[:, None] - centres) < abs(x_axes) * TEMPLATE_SIZE / 3
        order = order[~np.tril(are_near, -1).any(1)]
        # The fourth best shows how well a wrong place can fit.
        odds = np.exp(evidence[order] - 0.91 * evidence[order[:4][-1]] - 3.5)
        for pose, confidence in zip(poses[order[:5]], odds / (1 + odds.sum()), strict=False):
            (a, b, x), (c, d, y) = (pose / self.size[:, None]).clip([-1, -1, 0], 1).tolist()
            angle = float(np.degrees(np.arctan2(pose[0, 1] - pose[1, 0], pose.trace())) % 360)
            outline = affine_transform(template.outline, [a, b, c, d, x, y])
            yield Place(x, y, angle, float(confidence), outline)


def _main_axes(shape: Shape) -> complex:
    """Its angle is four times that of the shape's edges. Its length is 1 if they are all square."""
    simple = shapely.simplify(shape, np.sqrt(shape.area) / 80)
    edges = np.diff(shapely.get_coordinates(simple) @ (1, 1j))
    return complex(np.average(np.sign(edges) ** 4, weights=abs(edges) ** 2))


def _covering_steps(values: Array, step: float, slack: float) -> Array:
    """Falling values, `step` apart, that cover most of these and about `slack` steps more."""
    low, high = np.quantile(values, [0.1, 0.9])
    count = np.floor((high - low) / step + slack) + 1
    return np.asarray((low + high + (count - 1) * step) / 2 - step * np.arange(count))
