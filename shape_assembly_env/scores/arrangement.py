"""Assemblies as the scores see them: canonical shapes in poses, with twins interchangeable."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely

from ..geometry import Shape, longer_side
from ..internal.arrays import Array, Ints
from ..puzzle import Assembly, Pose
from .congruence import Form, Kinds, iou_of, kinds_of, turn_between
from .contacts import Contours

# A printed fragment that is turned by more degrees than this is out of place, even if its outline
# fits. It is half of an octagon's turn.
MAX_TURN = 22.5


@dataclass(frozen=True)
class Arrangement:
    """The K fragments that are placed."""

    kinds: Ints  # (K,)
    forms: list[Form]
    poses: list[Pose]  # of each one's form
    centroids: Array  # (K,) complex
    size: float  # of the whole puzzle

    @cached_property
    def outlines(self) -> Contours:
        edges = []
        for form, pose in zip(self.forms, self.poses, strict=True):
            ends = pose.move(form.coarse_edges.reshape(-1, 2, 2))
            edges.append((ends[::-1, ::-1] if pose.flip else ends).reshape(-1, 4))
        shapes, starts = [form.shape for form in self.forms], np.cumsum([0, *map(len, edges)])
        return Contours(np.concatenate(edges), starts, shapely.area(shapes), shapely.length(shapes))


def arrangements_of(assembly: Assembly, solution: Assembly) -> tuple[Arrangement, Arrangement]:
    faces = solution.puzzle.faces
    same_faces = faces in (None, assembly.puzzle.faces)
    kinds = kinds_of(assembly.puzzle if same_faces else replace(assembly.puzzle, faces=faces))
    whole: Shape = solution.puzzle.target or shapely.box(*shapely.total_bounds(solution.placed))
    size = longer_side(whole)
    found, truth = (arrangement_in(enumerate(e.poses), kinds, size) for e in (assembly, solution))
    return found, truth


def arrangement_of(assembly: Assembly) -> Arrangement:
    """The arrangement of an assembly, with every fragment as a kind of its own."""
    puzzle = assembly.puzzle
    forms = [Form(fragment, puzzle.rotations, puzzle.flips) for fragment in puzzle.fragments]
    kinds = Kinds(forms, list(range(len(forms))), [form.centring.inverse() for form in forms])
    return arrangement_in(enumerate(assembly.poses), kinds, 1.0)


def arrangement_in(
    laid: Iterable[tuple[int, Pose | None]], kinds: Kinds, size: float
) -> Arrangement:
    placed = [(index, pose) for index, pose in laid if pose is not None]
    poses = [kinds.to_fragment[index].followed_by(pose) for index, pose in placed]
    own_kinds = np.array([kinds.of_fragment[index] for index, _ in placed], np.int64)
    centroids = np.array([complex(pose.x, pose.y) for pose in poses], complex)
    return Arrangement(own_kinds, [kinds.forms[kind] for kind in own_kinds], poses, centroids, size)


def moved_centroids(centroids: Array, transform: Pose) -> Array:
    mirrored = -centroids.conj() if transform.flip else centroids
    return mirrored * np.exp(1j * np.radians(transform.angle)) + complex(transform.x, transform.y)  # type: ignore[no-any-return]


def iou_lower_bound(form: Form, error: Pose) -> float:
    """A lower bound on `exact_iou`, from how far any point of the outline can have moved."""
    if error.flip:
        return 0.0
    turn = 2 * abs(np.sin(np.radians(error.angle) / 2))
    swept = (np.hypot(error.x, error.y) + turn * form.radius) * form.shape.length / 2
    return float((form.area - swept) / (form.area + swept))


def exact_iou(form: Form, error: Pose) -> float:
    """The IoU of the form with itself moved by `error`, or 0 if that turns its face wrongly."""
    if form.face and turn_between(form.nearest_symmetry(error), error) > MAX_TURN:
        return 0.0
    if np.hypot(error.x, error.y) > 2 * form.radius:
        return 0.0
    if iou_lower_bound(form, error) > 1 - 1e-9:
        return 1.0
    return iou_of(error.apply(form.shape), form.shape)
