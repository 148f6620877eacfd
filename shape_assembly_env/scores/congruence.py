"""Congruence of fragments, in shape and face, found by complex moments."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from shapely.errors import GEOSException

from ..face import Face
from ..geometry import Shape, edges_of
from ..internal.arrays import Array, Flags, Floats, Ints
from ..puzzle import Pose, Puzzle, Rotations, moved_face

# Shapes are congruent if a rigid transform gives them this IoU, which allows for flattened curves.
CONGRUENT_IOU = 0.998
# Shapes whose moments or log sizes differ by more than this cannot be congruent.
SAME_MEASURE = 2e-3
# A shape with no moment above this is round.
_ROUND = 1e-4
_ROUND_STEPS = 360
# Contours are simplified by this share of their size, which steadies a traced one's direction.
_COARSENESS = 0.01
ON_STEP_DEGREES = 0.05
# A shape with symmetry of a higher order than this counts as a circle.
_MOMENTS = 24
_ORDERS = np.arange(_MOMENTS + 1)
# Faces agree if their colours differ by no more than this root mean square, in levels out of 255.
SAME_COLOUR = 2.0


def iou_of(first: Shape, second: Shape) -> float:
    try:
        shared = first.intersection(second).area
    except GEOSException:  # Moving a shape that touches itself can make it cross itself.
        shared = shapely.make_valid(first).intersection(shapely.make_valid(second)).area
    return min(1.0, shared / (first.area + second.area - shared))


def turn_between(first: Pose, second: Pose) -> float:
    """In degrees, from 0 to 180. It is 180 if only one of them mirrors."""
    return abs((first.angle - second.angle + 180) % 360 - 180) if first.flip == second.flip else 180


def _complex_moments(edges: Floats, radius: float) -> Array:
    """The integrals of (z / radius) ** k over a shape, k from 0 to _MOMENTS, over its area.

    `edges` is (E, 4). Turning the shape by t multiplies moment k by exp(i k t).
    """
    start, end = edges.view(complex).T
    # The closed form for the triangle between each edge and the origin.
    first, second = (np.vander(each / radius, _MOMENTS + 2, True)[:, 1:] for each in (start, end))
    moments = ((start.conj() * end).imag / (end - start)) @ (second - first)
    moments /= (_ORDERS + 1) * (_ORDERS + 2)
    return np.asarray(moments / moments[0].real)


class FacePixels:
    """The pixels of a face whose centres lie inside its shape."""

    def __init__(self, shape: Shape, face: Face) -> None:
        self._face, linear = face, face.transform[:, :2]
        rows, columns = np.indices(face.image.shape[:2]) + 0.5
        pixels = np.stack([columns, rows], axis=-1) - face.transform[:, 2]
        centres = pixels @ np.linalg.inv(linear).T
        self._inside: Flags = shapely.contains_xy(shape, centres[..., 0], centres[..., 1])
        if not self._inside.any():  # The shape is smaller than a pixel.
            centres[:] = shapely.get_coordinates(shape.representative_point())
            self._inside[self._pixels_at(centres[0, :1])] = True
        self._points, self._colours = centres[self._inside], face.image[self._inside].astype(float)
        self.mean: Floats = self._colours.mean(0)

    def agrees_with(self, other: "FacePixels", turn: Pose) -> bool:
        """Whether the two faces have the same colours, after this one is moved by `turn`."""
        return self._matches_in(other, turn) and other._matches_in(self, turn.inverse())

    def _matches_in(self, other: "FacePixels", turn: Pose) -> bool:
        pixels = other._pixels_at(turn.move(self._points))
        differences = (other._face.image[pixels] - self._colours)[other._inside[pixels]]
        return bool(np.square(differences).sum() <= SAME_COLOUR**2 * differences.size)

    def _pixels_at(self, points: Floats) -> tuple[Ints, Ints]:
        (height, width), transform = self._inside.shape, self._face.transform
        columns, rows = (points @ transform[:, :2].T + transform[:, 2]).astype(np.int64).T
        return rows.clip(0, height - 1), columns.clip(0, width - 1)


class Form:
    """A shape and its face in canonical position, with the centroid on the origin."""

    def __init__(
        self, shape: Shape, rotations: Rotations, flips: bool, face: Face | None = None
    ) -> None:
        self._rotations, self._flips, self.face = rotations, flips, face
        self.centring = Pose(*-shapely.get_coordinates(shape.centroid)[0])
        self.shape = self.centring.apply(shape)
        edges = edges_of(self.shape)
        self.area, self.radius = shape.area, float(np.hypot(edges[:, 0], edges[:, 1]).max())
        self._moments = _complex_moments(edges, self.radius)
        self._strongest = 2 + int(np.abs(self._moments[2:]).argmax())
        self._round = abs(self._moments[self._strongest]) < _ROUND
        self.invariants = np.append(np.log([self.area, self.radius]), np.abs(self._moments))

    @cached_property
    def coarse_edges(self) -> Floats:
        coarse = shapely.simplify(self.shape, _COARSENESS * self.area**0.5, preserve_topology=False)
        return edges_of(coarse if coarse.area else self.shape)

    @cached_property
    def face_pixels(self) -> FacePixels:
        """Built lazily, since it is slow and only congruent shapes need it."""
        assert self.face is not None
        return FacePixels(self.shape, moved_face(self.face, self.centring))

    @cached_property
    def symmetries(self) -> list[Pose]:
        """The allowed turns and mirrorings that leave it as it is, the identity first."""
        return [Pose(0, 0), *(turn for turn in self.congruences_to(self) if turn != Pose(0, 0))]

    def nearest_symmetry(self, pose: Pose) -> Pose:
        free = self._round and self._rotations == "free"
        if free and (self.face is None or len(self.symmetries) >= _ROUND_STEPS):
            return Pose(0, 0, pose.angle, pose.flip and self._flips)
        return min(self.symmetries, key=lambda symmetry: turn_between(symmetry, pose))

    def congruences_to(self, other: "Form") -> Iterator[Pose]:
        """Yield the allowed rotations and reflections that map this form onto the other."""
        for flip in (False, True) if self._flips else (False,):
            moments = self._moments.conj() * (-1) ** _ORDERS if flip else self._moments
            if self._round:
                angles = np.arange(_ROUND_STEPS) * 360 / _ROUND_STEPS
            else:
                order = self._strongest
                phase = np.degrees(np.angle(other._moments[order] * moments[order].conj()))
                angles = (phase + 360 * np.arange(order)) / order
            turned = moments * np.exp(1j * np.radians(angles)[:, None] * _ORDERS)
            for angle in angles[np.abs(turned - other._moments).max(1) < SAME_MEASURE]:
                turn = Pose(0, 0, round(angle, 9) % 360, flip)
                if self._allows(angle) and self._maps_onto(other, turn):
                    yield turn

    def _allows(self, angle: float) -> bool:
        if self._rotations == "free":
            return True
        step = 360 / self._rotations
        return abs(angle - step * round(angle / step)) < ON_STEP_DEGREES

    def _maps_onto(self, other: "Form", turn: Pose) -> bool:
        if other is self and turn == Pose(0, 0):
            return True
        if self.face is not None and not self.face_pixels.agrees_with(other.face_pixels, turn):
            return False
        known = other is self and self._round
        return known or iou_of(turn.apply(self.shape), other.shape) > CONGRUENT_IOU


@dataclass(frozen=True)
class Kinds:
    """The fragments' equivalence classes. A kind is congruent shapes whose faces agree."""

    forms: list[Form]
    of_fragment: list[int]
    to_fragment: list[Pose]  # from its kind's form to each fragment as it was given


def kinds_of(puzzle: Puzzle) -> Kinds:
    kinds = Kinds([], [], [])
    invariants = np.empty((len(puzzle.fragments), _MOMENTS + 3))
    for index, fragment in enumerate(puzzle.fragments):
        face, count = puzzle.faces[index] if puzzle.faces else None, len(kinds.forms)
        form = Form(fragment, puzzle.rotations, puzzle.flips, face)
        alike = np.flatnonzero(np.abs(invariants[:count] - form.invariants).max(1) < SAME_MEASURE)
        if face and len(alike):
            means = np.array([kinds.forms[kind].face_pixels.mean for kind in alike])
            alike = alike[np.abs(means - form.face_pixels.mean).mean(1) <= SAME_COLOUR]
        matches = (
            (kind, turn)
            for kind in alike.tolist()
            for turn in kinds.forms[kind].congruences_to(form)
        )
        kind, turn = next(matches, (count, Pose(0, 0)))
        if kind == count:
            invariants[count] = form.invariants
            kinds.forms.append(form)
        kinds.of_fragment.append(kind)
        kinds.to_fragment.append(turn.followed_by(form.centring.inverse()))
    return kinds
