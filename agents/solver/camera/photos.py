"""Fragments where they lie in their photos, and as they would be seen from straight above.

A camera is a row of numbers. The first five are a homography, less the turn and shift that poses
make up for. The rest describe the side walls: a piece is thick, so its silhouette also holds the
wall that faces the nadir, the point below the lens. Points are complex numbers.
"""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy
import shapely

from shape_assembly_env import Face, Puzzle
from shape_assembly_env.geometry import Shape, edges_of, points_along, polygons_of
from shape_assembly_env.internal.arrays import Array, Floats, Ints

from ..scaling import scaling_of
from ..transforms import apply_all, invert_all

SCALE = 0  # its logarithm
STRETCH = slice(1, 3)  # along the axes, and along the diagonals
TILT = slice(3, 5)  # the homography's last row
WALL = 5  # a piece's thickness, as a share of the lens's height
NADIR = slice(6, 8)  # from where the tilt suggests
PARAMETERS = 8

SAMPLE_SPACING = 1 / 32  # Fine enough to follow a jigsaw's knob.
_MOST_TILT = 0.6  # At the farthest point. Beyond it, the horizon would be near the pieces.
_MOST_STRETCH = 0.4  # Beyond it, they would be seen from 65 degrees off the vertical.
_NADIR_PER_TILT = 8.0  # Through a phone's usual lens, a tilt moves the nadir so many times as far.
_QUERY_STRIDE = 2  # One sample in so many looks for its mate, as near ones are redundant.
_MOST_GAP = 0.1
_LEAST_FACING = 0.8  # The cosine between two mates' normals.


class Samples(NamedTuple):
    """Evenly spaced on the outlines as they were photographed, fragment after fragment."""

    points: Array
    normals: Array
    fragment: Ints
    starts: Ints  # (fragments + 1,)


class Photos:
    """Cameras are (photos, PARAMETERS), and zeros change nothing.

    Each measures from the middle of its fragments, in units of how far they spread.
    """

    def __init__(self, puzzle: Puzzle) -> None:
        labels = [str(properties["sheet"]) for properties in puzzle.properties[1:]]
        self.puzzle, self.names = puzzle, list(dict.fromkeys(labels))
        self.photo = np.array([self.names.index(label) for label in labels])  # of each fragment
        self.counts = np.bincount(self.photo)
        self.areas = shapely.area(puzzle.fragments)
        self.centres = shapely.get_coordinates(shapely.centroid(puzzle.fragments)) @ (1, 1j)
        self.scaling = replace(scaling_of(puzzle), centres=self.centres)
        self._middles = self.means(self.centres.real) + 1j * self.means(self.centres.imag)
        squares = np.abs(self.centres - self._middles[self.photo]) ** 2
        self._spreads = np.sqrt(self.means(squares + self.areas))
        points, fragments = shapely.get_coordinates(puzzle.fragments, return_index=True)
        self._reaches = np.zeros(len(self.names))
        distances = np.abs(self.normalised(points @ (1, 1j), fragments))
        np.maximum.at(self._reaches, self.photo[fragments], distances)

    @cached_property
    def samples(self) -> Samples:
        rings = [
            points_along(edges_of(each), 1 + int(each.length / self.scaling.unit / SAMPLE_SPACING))
            for each in self.puzzle.fragments
        ]
        counts = list(map(len, rings))
        points, normals = np.concatenate(rings).view(complex).T
        fragments = np.arange(len(rings)).repeat(counts)
        return Samples(points, normals, fragments, np.cumsum([0, *counts]))

    def tops(self, cameras: Floats, samples: Ints | slice, ahead: float = 0.0) -> Array:
        """Samples on the corrected outlines, or a little `ahead` on them, as `scaling` has it."""
        points, normals, fragments = (each[samples] for each in self.samples[:3])
        walls = (self.walls(cameras, points, fragments) * normals.conj()).real.clip(0)
        points = points + normals * (1j * ahead * self.scaling.unit - walls)
        return self.rectify(cameras, points, fragments) / self.scaling.unit

    def means(self, values: Array) -> Floats:
        """Of each photo's fragments."""
        return np.asarray(np.bincount(self.photo, values) / self.counts)

    def upright(self) -> Floats:
        """Cameras that look straight down, from far away."""
        return np.zeros((len(self.names), PARAMETERS))

    def normalised(self, points: Array, fragments: Ints | int) -> Array:
        """Points of these fragments, as their cameras measure them."""
        photo = self.photo[fragments]
        return np.asarray((points - self._middles[photo]) / self._spreads[photo])

    def rectify(self, cameras: Floats, points: Array, fragments: Ints | int) -> Array:
        """Points of these fragments as seen from straight above, each from its own centre."""
        photo = self.photo[fragments]
        own = cameras[photo]
        with_centres = np.stack(np.broadcast_arrays(points, self.centres[fragments]))
        places = self.normalised(with_centres, fragments)
        stretch, tilt = own[..., STRETCH] @ (1, 1j), own[..., TILT] @ (1, 1j)
        flat = (places + stretch * places.conj()) / (1 + (tilt * places.conj()).real)
        scale = np.exp(own[..., SCALE]) / np.sqrt(1 - np.abs(stretch) ** 2)
        return np.asarray((flat[0] - flat[1]) * scale * self._spreads[photo])

    def walls(self, cameras: Floats, points: Array, fragments: Ints | int) -> Array:
        """From each point of a fragment's top to the point below it, in the photo."""
        photo = self.photo[fragments]
        nadirs = cameras[photo, NADIR] + _NADIR_PER_TILT * cameras[photo, TILT]
        to_nadir = nadirs @ (1, 1j) - self.normalised(points, fragments)
        return np.asarray(cameras[photo, WALL] * self._spreads[photo] * to_nadir)

    def magnifications(self, cameras: Floats) -> Floats:
        """By how much flattening enlarges each fragment's lengths."""
        own, places = cameras[self.photo], self.normalised(self.centres, np.arange(len(self.photo)))
        depths = 1 + (own[:, TILT] @ (1, 1j) * places.conj()).real
        return np.asarray(np.exp(own[:, SCALE]) * depths**-1.5)

    def clip_to_feasible(self, cameras: Floats) -> Floats:
        """The nearest cameras that could have taken the photos."""
        cameras = cameras.copy()
        limits = (TILT, _MOST_TILT / self._reaches), (STRETCH, _MOST_STRETCH)
        for part, most in limits:
            cameras[:, part] /= np.maximum(1, np.hypot(*cameras[:, part].T) / most)[:, None]
        cameras[:, WALL] = cameras[:, WALL].clip(0)
        return cameras

    def normalise_scale(self, cameras: Floats) -> Floats:
        """Seams do not show the scale of the whole, so it stays as it is."""
        cameras = cameras.copy()
        growth = np.average(self.magnifications(cameras) ** 2, weights=self.areas)
        cameras[:, SCALE] -= np.log(growth) / 2
        return cameras

    def corrected(self, cameras: Floats) -> Puzzle:
        """Each fragment keeps its place in its photo, and its face stays on it."""
        puzzle, indices = self.puzzle, range(len(self.photo))
        fragments = [self.outline(cameras, index) for index in indices]
        faces = puzzle.faces and [
            self._face(cameras, index, face) for index, face in enumerate(puzzle.faces)
        ]
        return replace(puzzle, fragments=fragments, faces=faces)

    def outline(self, cameras: Floats, fragment: int) -> Shape:
        """The fragment's top, as seen from straight above."""

        def lifted(points: Floats) -> Floats:
            return points - _as_rows(self.walls(cameras, points @ (1, 1j), fragment))

        def flat(points: Floats) -> Floats:
            moved = self.rectify(cameras, points @ (1, 1j), fragment)
            return _as_rows(moved + self.centres[fragment])

        top = seen = self.puzzle.fragments[fragment]
        if cameras[self.photo[fragment], WALL]:
            parts = polygons_of(seen.intersection(shapely.transform(seen, lifted)))
            top = max(parts, key=lambda part: part.area, default=seen)  # A thin tip may come off.
        return shapely.transform(top, flat)

    def _face(self, cameras: Floats, fragment: int, face: Face) -> Face:
        """Its transform takes up the affine part of the change, and its pixels the small rest."""
        import cv2  # Slow to import, and most puzzles come from no picture.

        box = shapely.get_coordinates(self.puzzle.fragments[fragment].envelope)[:4]
        moved = self.rectify(cameras, box @ (1, 1j), fragment) + self.centres[fragment]
        seen, flat = (np.column_stack([each, np.ones(4)]) for each in (box, _as_rows(moved)))
        pixels = seen @ face.transform.T
        transform = np.linalg.lstsq(flat, pixels)[0].T
        # OpenCV counts from the first pixel's centre.
        before, after = ((each - 0.5).astype(np.float32) for each in (pixels, flat @ transform.T))
        warp, size = cv2.getPerspectiveTransform(before, after), face.image.shape[1::-1]
        image = cv2.warpPerspective(face.image, warp, size, borderMode=cv2.BORDER_REPLICATE)
        return Face(image, transform)


def _as_rows(points: Array) -> Floats:
    return np.stack([points.real, points.imag], -1)


class Mates(NamedTuple):
    """The samples of two outlines that face each other across a seam."""

    seam: Ints  # (M,)
    samples: Ints  # (2, M) on the seam's first fragment, and on its second
    points: Array  # (M,) in the assembly
    normals: Array  # (M,) from the second towards the first
    gaps: Floats  # (M,)


def mates_of(photos: Photos, cameras: Floats, pairs: Ints, transforms: Array) -> Mates:
    """For (S, 2) pairs of fragments that lie as `transforms` of `photos.scaling` say."""
    fragments, starts = photos.samples.fragment, photos.samples.starts
    tops = photos.tops(cameras, slice(None))
    queries = [np.arange(starts[i], starts[i + 1], _QUERY_STRIDE) for i in pairs[:, 0]]
    seam = np.repeat(np.arange(len(pairs)), list(map(len, queries)))
    own = np.concatenate(queries)
    points = apply_all(transforms[pairs[seam, 0]], tops[own])
    # One tree serves all fragments, with each in a layer of its own.
    tree = scipy.spatial.KDTree(_layered(tops, fragments), balanced_tree=False)
    there = _layered(apply_all(invert_all(transforms)[pairs[seam, 1]], points), pairs[seam, 1])
    distances, found = tree.query(there, distance_upper_bound=_MOST_GAP)
    near = np.isfinite(distances)
    seam, own, other, points = seam[near], own[near], np.asarray(found)[near], points[near]

    def normals_at(samples: Ints) -> Array:
        tangents = photos.tops(cameras, samples, SAMPLE_SPACING / 100) - tops[samples]
        rotations = transforms[fragments[samples]] * (0, 1, 1)
        return apply_all(rotations, -1j * tangents / np.abs(tangents))

    outwards, back = normals_at(own), normals_at(other)
    # Along the mean of the two normals, a curve's bend does not show as a gap.
    between = np.exp(1j * np.angle(back - outwards))
    apart = (points - apply_all(transforms[pairs[seam, 1]], tops[other])) / between
    kept = ((outwards / back).real < -_LEAST_FACING) & (np.abs(apart.imag) < SAMPLE_SPACING)
    samples = np.array([own[kept], other[kept]])
    return Mates(seam[kept], samples, points[kept], between[kept], apart.real[kept])


def _layered(points: Array, layers: Ints) -> Floats:
    return np.column_stack([points.real, points.imag, layers])
