"""Printing the `picture` argument on a target, and giving each fragment its part."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...face import Face
from ...geometry import Shape, box_centre, edges_of, longer_side
from ...internal.arrays import Array, Floats
from ...kernels.transforms import placement_map, rigid
from ...puzzle import Pose
from ..compiled.outlines import Rings
from ..seeding import seeded_rng
from ..settings import GENERATED, MAX_PICTURE_SIZE
from .faces import OVERSAMPLING, posed_face
from .scenes import generated_picture

# Unless its size is given, a picture has at least so many pixels across a typical fragment.
_FRAGMENT_PIXELS = 32
_MIN_DETAIL = 2.0


class Printer:
    """`size` is the faces' pixels along the target's longer side, by default `least` or more."""

    def __init__(self, picture: Any, split: str, size: int | None, least: int) -> None:
        self._size, self._least = size, least
        self.function = picture if callable(picture) else None
        self.photos = []
        if isinstance(picture, str | os.PathLike) and picture != GENERATED:
            from .photos import photos_of  # Pillow is slow to import.

            self.photos = photos_of(Path(picture).expanduser(), split)

    def faces(
        self, target: Shape, count: int, seed: int, shapes: Sequence[Shape], poses: Sequence[Pose]
    ) -> list[Face]:
        """The faces of centred fragments with these true poses, from a target cut into `count`."""
        picture, size = self._picture(target, count, seed)
        density, middle, faces = size / longer_side(target), box_centre(target), []
        for shape, pose in zip(shapes, poses, strict=True):
            x, y = density * ((pose.x, pose.y) - middle)
            transform = rigid(pose.angle, pose.flip, x, y)
            faces.append(posed_face(picture, edges_of(shape), transform, density))
        return faces

    def ring_faces(
        self, target: Shape, count: int, seed: int, rings: Rings, placements: Floats, scale: float
    ) -> list[Face]:
        """The faces of a `RingPuzzle`'s fragments. Its target is `scale` across."""
        picture, size = self._picture(target, count, seed)
        density, faces = size / scale, []
        for shape, (x, y, degrees, flip) in enumerate(placements.tolist(), 1):
            ring = rings.points[rings.starts[shape] : rings.starts[shape + 1]]
            edges = np.hstack((ring, np.concatenate((ring[1:], ring[:1]))))
            _, _, x, _, _, y = placement_map(ring, x, y, degrees, bool(flip))
            pose = rigid(degrees, bool(flip), density * x, density * y)
            faces.append(posed_face(picture, edges, pose, density))
        return faces

    def _picture(self, target: Shape, count: int, seed: int) -> tuple[Array, int]:
        """The packed picture, centred on the target, and the faces' pixels along the target."""
        left, bottom, right, top = target.bounds
        side = max(right - left, top - bottom)
        across = round(side * math.sqrt(count / target.area), 6)  # In typical fragments.
        wanted = max(self._least, _FRAGMENT_PIXELS * math.ceil(across))
        size = self._size or min(wanted, MAX_PICTURE_SIZE)
        fine = OVERSAMPLING * size
        if not self.photos and not self.function:
            detail = min(max(across, _MIN_DETAIL), MAX_PICTURE_SIZE / _FRAGMENT_PIXELS)
            return generated_picture(fine, detail, seed), size
        from .photos import decoded, fitted

        rng = seeded_rng(seed)
        if self.function:
            return fitted(self.function(fine, rng), fine, fine), size
        sides = (round(size * each / side, 6) for each in (right - left, top - bottom))
        photo = self.photos[int(rng.random() * len(self.photos))]
        return decoded(photo, *(OVERSAMPLING * max(1, math.ceil(each)) for each in sides)), size
