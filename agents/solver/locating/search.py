"""`locate`: masked normalised correlation over the picture, and then Lucas-Kanade alignment.

Poses are 2 x 3, with y down. A tone is a patch's mean in Lab, and the logarithm of its contrast.
"""

import warnings
from collections.abc import Iterator

import cv2
import numpy as np
import shapely
from shapely.affinity import affine_transform

from shape_assembly_env import Face, Puzzle
from shape_assembly_env.answer import SURE_CONFIDENCE
from shape_assembly_env.geometry import Shape
from shape_assembly_env.internal.arrays import Array
from shape_assembly_env.internal.checks import check_count
from shape_assembly_env.places import PicturePath, Place, read_picture

NOT_FOUND = "The pieces were not found on the picture. Check that it is this puzzle's, and sharp."
_BY_LUCK = 0.25  # On a wrong picture, the mean confidence stays below this.
_PIXELS = 24  # across a template, as the root of its area
_BLUR = 0.7  # in pixels, on any scale
_DETAIL = 2.0  # Detail is what a blur of so many pixels removes.
_KNOBBLY = 1.13  # A jigsaw piece's outline is so many times as long as its hull's.
_MOST_PIECES = 3500  # on a picture, unless their count is given
_NOISE = 0.1  # the variance of a plain patch
_STEPS = np.array([0.14, np.pi / 12])  # between the logarithms of scales, and between turns
_STIFFNESS = np.diag([0.8, 0.8, 5e-4] * 2)  # against a change of each entry of a pose
_TONE_SPREADS = np.array([18, 10, 10, 0.45])  # between a piece and the picture, until it is known
_WEIGHTS = np.array([6.3, 9, 1.3, 1.4])  # of print, detail, tone and scale, from generated lids


def locate(puzzle: Puzzle, picture: PicturePath, count: int | None = None) -> list[list[Place]]:
    """Each fragment's likeliest places on the box's picture. `count` is the number on the box."""
    locator = Locator(puzzle, picture, None if count is None else check_count("count", count, 1))
    list(locator.steps())
    if locator.is_wrong():
        warnings.warn(NOT_FOUND, stacklevel=2)
    return [locator.places[piece] for piece in range(len(puzzle.fragments))]


class Locator:
    """The boldest pieces are sought on every scale, and narrow the search for the rest."""

    def __init__(self, puzzle: Puzzle, picture: PicturePath, count: int | None) -> None:
        if not (isinstance(puzzle, Puzzle) and puzzle.faces):
            raise ValueError("A picture needs one Puzzle whose pieces have a print on them.")
        self._lab, shapes = _as_lab(np.asarray(read_picture(picture))), puzzle.fragments
        self.size, self._free = np.array(self._lab.shape[1::-1]), np.ones_like(self._lab[..., 0])
        self._shapes, self._faces, self._areas = shapes, puzzle.faces, shapely.area(shapes)
        simple = shapely.simplify(shapes, np.sqrt(self._areas) / 80)
        edges = (np.diff(shapely.get_coordinates(each) @ (1, 1j)) for each in simple)
        self._axes = np.array([np.average(np.sign(e) ** 4, weights=abs(e) ** 2) for e in edges])
        windings = shapely.length(shapes) / shapely.length(shapely.convex_hull(shapes))
        # A jigsaw's pieces lie square to its edges. All are of one size, whatever their photos say.
        self._is_jigsaw = np.median(windings) > _KNOBBLY and np.median(abs(self._axes)) > 0.25
        sheets = np.array([str(self._is_jigsaw and p.get("sheet")) for p in puzzle.properties[1:]])
        self._areas /= [self._areas[sheets == sheet].mean() for sheet in sheets]
        fewest, most = (0.8 * count, 4 * count) if count else (3 + len(shapes) / 2, _MOST_PIECES)
        first, last = np.log([fewest, max(min(most, self.size.prod() / 144), 2 * fewest)])
        self._scales = (np.log(self.size.prod()) - np.arange(first, last, 2 * _STEPS[0])) / 2
        self._tilts, self._tone = _STEPS[1] * np.arange(-1, 2), np.outer([0, 1], _TONE_SPREADS)
        self.places, self._tone_shifts = dict[int, list[Place]](), dict[int, Array]()
        self._levels: dict[float, Array] = {}

    def steps(self) -> Iterator[Place]:
        """One for each piece, and then a closer look at each that is not sure."""
        contrasts = [face.image[::4, ::4].std((0, 1)).sum() for face in self._faces]
        order = np.argsort(-np.sqrt(self._areas) * contrasts, kind="stable").tolist()
        for done, piece in enumerate(order, 1):
            yield self._seek(piece, pixels=10 if done <= 16 else 8)
            if done.bit_count() == 1 or done == len(order):
                self._narrow(slack=done == len(order))
        if len(sure := self.firsts(SURE_CONFIDENCE)) > 1:
            yield from (self._seek(piece, pixels=12) for piece in order if piece not in sure)

    def firsts(self, confidence: float) -> dict[int, Place]:
        return {i: own[0] for i, own in self.places.items() if own[0].confidence >= confidence}

    def is_wrong(self) -> bool:
        return bool(np.mean([own[0].confidence for own in self.places.values()] or 0) < _BY_LUCK)

    def _narrow(self, slack: float) -> None:
        """To the scales, tilts and tones of the sure places, with more slack while they are few."""
        if len(sure := self.firsts(SURE_CONFIDENCE)) < 2:
            return
        pieces, (_, _, angles, _, outlines) = list(sure), zip(*sure.values(), strict=True)
        scales = np.log(shapely.area(outlines) * self.size.prod() / self._areas[pieces]) / 2
        tilts = np.angle(np.exp(4j * np.radians(angles)) * self._axes[pieces]) / 4
        low, high = np.quantile([scales, tilts], [0.1, 0.9], 1)
        counts = np.floor((high - low) / _STEPS + max(slack, 5 / len(sure))) + 1
        starts = (low + high + (counts - 1) * _STEPS) / 2
        self._scales, self._tilts = (starts[i] - _STEPS[i] * np.arange(counts[i]) for i in (0, 1))
        shift = np.median(shifts := [self._tone_shifts[piece] for piece in sure], 0)
        spreads = 1.5 * np.median(abs(shifts - shift), 0) + _TONE_SPREADS * (0.08 + 1 / len(sure))
        self._tone, self._levels = np.array([shift, spreads]), {}
        for ring in map(shapely.get_coordinates, outlines):
            cv2.fillPoly(self._free, [(ring * self.size).astype(int)], (0,))

    def _level(self, zoom: float) -> tuple[Array, float]:
        """Lab, and whether each pixel is still free, on about this scale."""
        zoom = float(np.clip(2 ** (round(5 * np.log2(zoom)) / 5), 1 / self.size.min(), 1))
        if zoom not in self._levels:
            images = self._lab, self._free
            small = [cv2.resize(each, None, None, zoom, zoom, cv2.INTER_AREA) for each in images]
            self._levels[zoom] = cv2.GaussianBlur(np.dstack(small), (0, 0), _BLUR)
        return self._levels[zoom], zoom

    def _seek(self, piece: int, pixels: int) -> Place:
        """First on a level where the piece is so many pixels across."""
        template = _Template(self._shapes[piece], self._faces[piece])
        angles = _STEPS[1] * np.arange(24)
        if self._is_jigsaw:
            angles = (angles[::6, None] + self._tilts - np.angle(self._axes[piece]) / 4).ravel()
        turns = np.cos(angles[:, None, None] + np.radians([[0, -90], [90, 0]])) / _PIXELS
        tone, parts = self._tone + np.outer([1, 0], template.tone), []
        for scale in self._scales:
            size = np.exp(scale) * self._areas[piece] ** 0.5
            coarse, zoom = self._level(pixels / max(size, (self.size.prod() / _MOST_PIECES) ** 0.5))
            fine, finer = self._level(_PIXELS / size)
            poses = template.best_poses(coarse, turns * size * zoom, tone)
            poses, tones, fits = template.aligned(fine, poses * finer / zoom)
            misses = np.log1p(np.square((tones - tone[0]) / tone[1]).sum(1) / 4)
            terms = np.column_stack([fits, -misses, np.full(len(poses), scale - self._scales[0])])
            parts.append((poses / finer, tones, terms @ _WEIGHTS))
        poses, tones, evidence = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(-evidence, kind="stable")[:200]
        across, _, centres = ((1, 1j) @ poses[order]).T
        are_same = abs(centres[:, None] - centres) < abs(across) * _PIXELS / 3
        order = order[~np.tril(are_same, -1).any(1)]
        # The fourth best shows how well a wrong place can fit.
        odds = np.exp(evidence[order] - 0.91 * evidence[order[:4][-1]] - 3.5)
        self._tone_shifts[piece], places = tones[order[0]] - template.tone, []
        for pose, confidence in zip(poses[order[:5]], odds / (1 + odds.sum()), strict=False):
            (a, b, x), (c, d, y) = (pose / self.size[:, None]).clip([-1, -1, 0], 1).tolist()
            angle = float(np.degrees(np.arctan2(pose[0, 1] - pose[1, 0], pose.trace())) % 360)
            outline = affine_transform(template.outline, [a, b, c, d, x, y])
            places.append(Place(x, y, angle, float(confidence), outline))
        self.places[piece] = places
        return places[0]


class _Template:
    """A piece's print about its centroid, without its rim, which is worn and shaded."""

    def __init__(self, shape: Shape, face: Face) -> None:
        step, centre = shape.area**0.5 / _PIXELS * np.array([1, -1]), shape.centroid.coords[0]
        self.outline = shapely.transform(shape, lambda points: (points - centre) / step)
        side = 2 * min(int(np.abs(self.outline.bounds).max()), 3 * _PIXELS) + 3
        fine = (np.indices((3 * side, 3 * side)).T - 1) / 3 - side // 2
        colours = _as_lab(cv2.blur(face.colours_at(centre + fine * step), (3, 3))[1::3, 1::3])
        grid, core = fine[1::3, 1::3], self.outline.buffer(-1) or self.outline.buffer(1)
        inside = shapely.contains_xy(core, grid[..., 0], grid[..., 1])
        self._raster = np.dstack([colours * inside[..., None], inside])
        self._points, self.tone = grid[inside].T, _tones(colours[None, inside])[0]

    def best_poses(self, level: Array, turns: Array, tone: Array) -> Array:
        """Among (T, 2, 2) `turns` and the free positions, given the tone and its spread."""
        zoom = np.hypot(*turns[0, 0])
        radius = int(zoom * np.hypot(*self._points).max()) + 1
        window = np.indices((2 * radius + 1,) * 2).reshape(2, -1)[:, ::2]  # as on a chessboard
        colours, weights = self._print_at(np.linalg.inv(turns) @ (window - radius), _BLUR / zoom)
        used = weights.any(0)
        weights = weights[:, used] / weights.sum(1, keepdims=True).clip(1e-6)
        colours = np.moveaxis(colours[:, used], 2, 0)
        colours -= (colours * weights).sum(2, keepdims=True)
        own = np.sqrt((colours**2 * weights).sum((0, 2))[:, None] + _NOISE)
        patterns, sharpening = colours * weights / own, np.exp(self.tone[3]) / own
        expected, spreads = tone.astype(np.float32)[..., None, None]

        def misfits(patches: Array) -> Array:
            """(T, N) from (4, P, N) colours and their squares."""
            tones = weights @ patches
            contrasts = np.sqrt((tones[3] - np.square(tones[:3]).sum(0)).clip(0) + _NOISE)
            errors = 1.1 - (patterns @ patches[:3]).sum(0) / contrasts
            tones[3] = np.log(contrasts * sharpening)
            misses = 4 + np.square((tones - expected) / spreads).sum(0)
            return np.asarray(errors**2 * np.sqrt(misses))

        lab = np.pad(level[..., :3], ((radius, radius + 1), (radius, radius), (0, 0)), "edge")
        planes, width = lab.reshape(-1, 3).T, lab.shape[1]
        planes, offsets = np.array([*planes, sum(planes**2)]), (1, width) @ window[:, used]
        shifted = np.lib.stride_tricks.sliding_window_view(planes, len(level) * width, 1)
        parts = np.array_split(shifted, 1 + shifted.shape[2] // 1024, 2)  # to fit the cache
        least = np.concatenate([misfits(part[:, offsets]).min(0) for part in parts])
        least = least.reshape(-1, width)[:, : level.shape[1]] / level[..., 3].clip(1e-6)
        peaks = np.argwhere(least == cv2.erode(least, np.ones((5, 5))))
        count = 16 + least.size * len(turns) // 10_000  # The more poses, the more fit by luck.
        best = peaks[least[*peaks.T].argsort(kind="stable")[:count]]
        chosen = misfits(planes[:, offsets[:, None] + best @ (width, 1)]).argmin(0)
        return np.dstack([turns[chosen], best[:, ::-1] + 0.5])

    def aligned(self, level: Array, poses: Array) -> tuple[Array, Array, Array]:
        """Better poses, the tones there, and (K, 2) how well the print and its detail agree."""
        points, changes = self._points, np.zeros((len(poses), 6))
        basis = np.vstack([points, np.ones(points.shape[1])])
        nudges = np.array([0.04, 0.04, 0.5] * 2)  # Each moves a typical point by half a pixel.
        shifts = np.vstack([np.zeros(6), np.diag(nudges), -np.diag(nudges)]).reshape(-1, 2, 3)
        own = self._print_at(points + shifts @ basis, _BLUR)[0]
        jacobian = (_unit(own[1:7]) - _unit(own[7:])) / (2 * nudges[:, None])
        inverse = np.linalg.inv(jacobian @ jacobian.T + _STIFFNESS)
        for _ in range(8):
            moved = poses + poses[..., :2] @ changes.reshape(-1, 2, 3)
            seen = _sampled(level, moved @ basis - 0.5)[..., :3]
            changes -= (_unit(seen) @ jacobian.T + changes @ _STIFFNESS) @ inverse
        squares = np.square(points[:, None] - points[..., None], dtype=np.float32).sum(0)
        near, both = np.exp(-squares / (2 * _DETAIL**2)), np.vstack([own[:1], seen])
        detail = both - np.einsum("pq,kqc->kpc", near / near.sum(1)[:, None], both, optimize=True)
        # Absolute errors forgive a bit of table within the outline.
        units = np.array([_unit(both), _unit(detail)]).swapaxes(0, 1)
        errors = abs(units[1:] - units[0]).sum(2) / abs(units[0]).sum(1).clip(1e-6)
        return moved, _tones(seen), -np.log(0.05 + errors)

    def _print_at(self, points: Array, blur: float) -> tuple[Array, Array]:
        """The colours at (K, 2, P) points, blurred within the outline; and their weights."""
        blurred = cv2.GaussianBlur(self._raster, (0, 0), blur, borderType=cv2.BORDER_CONSTANT)
        seen = _sampled(blurred, points + len(blurred) // 2)
        return seen[..., :3] / seen[..., 3:].clip(1e-6), (2 * seen[..., 3] - 1).clip(0)


def _as_lab(rgb: Array) -> Array:
    return cv2.cvtColor(rgb.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)


def _sampled(image: Array, points: Array) -> Array:
    x, y = points.astype(np.float32).swapaxes(0, 1)
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _tones(patches: Array) -> Array:
    return np.column_stack([patches.mean(1), np.log(patches.var(1).sum(1) + _NOISE) / 2])


def _unit(patches: Array) -> Array:
    """(K, 3 P) whose dot products are correlations."""
    means = np.full(patches.shape[1], 1 / patches.shape[1], np.float32) @ patches
    rows = (patches - means[:, None]).reshape(len(patches), -1)
    return np.asarray(rows / np.sqrt(np.vecdot(rows, rows)[:, None] + _NOISE * _PIXELS))
