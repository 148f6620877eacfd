"""Scrambling assembled fragments, so that nothing reveals where they lay."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from ..face import Face
from ..geometry import Shape, box_centre, edges_of, in_standard_order, longer_side
from ..internal.arrays import Floats
from ..internal.limits import check_limit
from ..kernels.resetting import GRID, random_turn, shuffle
from ..kernels.transforms import as_transform
from ..puzzle import Assembly, Pose, Puzzle, Rotations, moved_face
from ..puzzle_set import PuzzleEntry
from .printing.faces import centred_face, face_image, packed_pixels
from .seeding import seeded_rng

_MAX_FACE_SIDE = 10_000
# The grid is at least so many of the steps between floats, where the fragments lie.
_MIN_FLOAT_STEPS = 8


class Scrambled(NamedTuple):
    origin: int  # its index before the shuffle
    shape: Shape
    pose: Pose  # that puts it back


def scramble(
    in_place: Sequence[Shape], rotations: Rotations, flips: bool, uniforms: Floats
) -> list[Scrambled]:
    """Shuffle, turn and centre N fragments by 2 N uniforms."""
    order = np.zeros(len(in_place), np.int64)
    shuffle(uniforms, order)
    scrambled, steps = [], 1 if rotations == "free" else int(rotations)
    grid = _grid_for(in_place)
    for origin, uniform in zip(order.tolist(), uniforms[len(in_place) :], strict=True):
        angle, flip = random_turn(uniform, steps, bool(flips), rotations == "free")
        place = box_centre(in_place[origin])
        centred = Pose(*-place).apply(in_place[origin])
        # The inverse of the orientation; a mirroring with a turn is its own.
        turned = Pose(0, 0, angle if flip else -angle, flip).apply(centred)
        middle = box_centre(turned)
        x, y = Pose(0, 0, angle, flip).move(middle) + place
        shape = _snapped(turned, grid, middle)
        scrambled.append(Scrambled(origin, shape, Pose(x, y, angle, flip)))
    return scrambled


def concealed(entry: PuzzleEntry) -> PuzzleEntry:
    """Remove anything from a given puzzle that could reveal its solution, which stays valid.

    A name may hold the seed, and a piece's id its row and column. Of the properties, only the
    sheet on which a piece was photographed stays. Files of earlier releases are not on the grid.
    """
    puzzle, solution = entry.puzzle, entry.solution
    if solution is None:
        return entry
    grid = _grid_for(puzzle.fragments)
    fragments = [_snapped(fragment, grid, np.zeros(2)) for fragment in puzzle.fragments]
    sheets = [{"sheet": each["sheet"]} if "sheet" in each else {} for each in puzzle.properties]
    puzzle = replace(puzzle, fragments=fragments, name="", properties=sheets)
    return PuzzleEntry(puzzle, Assembly(puzzle, solution.poses))


def _grid_for(fragments: Sequence[Shape]) -> float:
    """The spacing to which coordinates are rounded: a power of two, so multiples are exact."""
    size = 2.0 ** round(math.log2(shapely.area(fragments).sum()) / 2)
    reach = np.abs(shapely.total_bounds(fragments)).max()
    return max(GRID * size, _MIN_FLOAT_STEPS * math.ulp(reach))


def _snapped(shape: Shape, grid: float, origin: Floats) -> Shape:
    """Move `origin` to zero, round to the grid, and put the shape in canonical order."""
    # Adding zero clears the sign of a zero.
    shape = shapely.transform(shape, lambda points: np.rint((points - origin) / grid) * grid + 0.0)
    return in_standard_order(shapely.normalize(shape))


def upright_face(face: Face, shape: Shape, pose: Pose) -> Face:
    """Resample the face of `pose.apply(shape)` on a grid aligned with `shape`, hiding the pose."""
    to_picture = moved_face(face, pose.inverse()).transform.copy()
    density = math.sqrt(abs(np.linalg.det(face.transform[:, :2])))
    span = longer_side(shape) * np.abs(to_picture[:, :2]).max()
    finding = "A fragment spans {} pixels of its face"
    check_limit(span, _MAX_FACE_SIDE, finding, "Check the face's transform.")
    to_picture[:, :2] /= density
    image = face_image(
        packed_pixels(face.image), density * edges_of(shape), as_transform(to_picture)
    )
    return centred_face(image, density)


def scramble_puzzle(assembled: Puzzle, rotations: Rotations, seed: int) -> Assembly:
    """Scramble a puzzle whose fragments lie in place, and return the new puzzle's solution."""
    uniforms = seeded_rng(seed).random(2 * len(assembled.fragments))
    scrambled = scramble(assembled.fragments, rotations, assembled.flips, uniforms)
    of_target, *of_fragments = assembled.properties
    faces = assembled.faces
    puzzle = replace(
        assembled,
        faces=faces and [upright_face(faces[at], shape, pose) for at, shape, pose in scrambled],
        fragments=[each.shape for each in scrambled],
        properties=[of_target, *(of_fragments[each.origin] for each in scrambled)],
    )
    return Assembly(puzzle, [each.pose for each in scrambled])
