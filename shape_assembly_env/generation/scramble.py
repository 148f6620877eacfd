"""From fragments that lie assembled to ones that tell nothing of where they were."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..face import Face
from ..geometry import Shape, box_centre, edges_of, in_standard_order, longer_side
from ..kernels.scrambling import drawn_turning, shuffle
from ..puzzle import Assembly, Pose, Puzzle, Rotations, moved_face
from .printing.faces import transform_of
from .printing.resampling import face_image, packed_pixels
from .seeding import seeded_rng

_MAX_FACE_SIDE = 10_000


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
    for origin, uniform in zip(order.tolist(), uniforms[len(in_place) :], strict=True):
        angle, flip = drawn_turning(uniform, steps, bool(flips), rotations == "free")
        # The inverse of the orientation; a mirroring with a turn is its own.
        turned = Pose(0, 0, angle if flip else -angle, flip).apply(in_place[origin])
        middle = box_centre(turned)
        x, y = Pose(0, 0, angle, flip).move(middle)
        shape = in_standard_order(Pose(-middle[0], -middle[1]).apply(turned))
        scrambled.append(Scrambled(origin, shape, Pose(x, y, angle, flip)))
    return scrambled


def upright_face(face: Face, shape: Shape, pose: Pose) -> Face:
    """The face of a centred `shape`, from that of `pose.apply(shape)`, which hides the pose."""
    to_picture = moved_face(face, pose.inverse()).transform.copy()
    density = math.sqrt(abs(np.linalg.det(face.transform[:, :2])))
    span = longer_side(shape) * np.abs(to_picture[:, :2]).max()
    if span > _MAX_FACE_SIDE:
        raise ValueError(
            f"A fragment spans {span:,.0f} pixels of its face; the limit is {_MAX_FACE_SIDE:,}. "
            "Check the face's transform."
        )
    to_picture[:, :2] /= density
    image = face_image(packed_pixels(face.image), density * edges_of(shape), to_picture)
    return Face(image, transform_of(image, density))


def scramble_puzzle(assembled: Puzzle, rotations: Rotations, seed: int) -> Assembly:
    """The solution of a puzzle whose fragments lie in place, once `rotations` have turned them."""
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
