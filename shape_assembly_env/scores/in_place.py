"""The `in_place` score as a reward, which follows a board's history step by step."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import shapely

from ..face import Face
from ..geometry import Shape, box_centre, union_of
from ..internal.arrays import Floats, Record
from ..kernels.boards import NEW_EPISODE, NOT_PLACED
from ..kernels.colours import Faces
from ..kernels.shapes import Parts
from ..puzzle import Pose, Puzzle, Rotations
from .alignment import IN_PLACE_IOU
from .arrangement import Arrangement, arrangement_in, exact_iou
from .congruence import Form, kinds_of

# A 2 x 3 tile across its place has an IoU of just a half. Rounding must not decide that.
_TIE = 1e-6


class InPlaceReward:
    """Tracks the in_place reward of one board. Lengths are in sides of its canvas.

    `places` is (N, 4): each fragment's true x, y, degrees and flip, or NaN if it belongs nowhere.
    """

    def __init__(self, target: Shape, places: Floats, rotations: Rotations, flips: bool) -> None:
        self._places, self._rotations, self._flips = places, rotations, flips
        self._symmetries = _symmetries(target, rotations, flips)

    def update(self, stats: Record, history: Floats, shapes: Parts, faces: Faces) -> None:
        """Replace the reward and the success that the rules gave the board's last step."""
        if stats["rewarded"] == NEW_EPISODE:
            stats["rewarded"] = 0
            self._begin(shapes, faces)
        for placement in history[stats["rewarded"] : stats["steps"]]:
            fragment, before = int(placement[0]), max(map(len, self._taken))
            if fragment != NOT_PLACED:
                self._take_places(self._arrangement([(fragment, placement[1:])]))
            in_place, stats["rewarded"] = max(map(len, self._taken)), stats["rewarded"] + 1
            stats["reward"] = (in_place - before) / len(self._truth.poses)
            stats["is_success"] = in_place == len(self._truth.poses)

    def _begin(self, shapes: Parts, faces: Faces) -> None:
        self._fragments = [_shape(shapes, fragment) for fragment in range(len(self._places))]
        printed = [_face(faces, fragment) for fragment in range(len(faces.widths))] or None
        puzzle = Puzzle(None, self._fragments, self._rotations, self._flips, faces=printed)
        self._kinds = kinds_of(puzzle)
        known = ((i, row) for i, row in enumerate(self._places) if np.isfinite(row).all())
        self._truth = self._arrangement(known)
        # The places that are filled, if the whole has been moved by each symmetry.
        self._taken = [set[int]() for _ in self._symmetries]

    def _arrangement(self, rows: Iterable[tuple[int, Floats]]) -> Arrangement:
        """Each row orients its fragment, and then centres the bounding box on (x, y)."""
        laid = []
        for fragment, (x, y, degrees, flip) in rows:
            middle = box_centre(Pose(0, 0, degrees, bool(flip)).apply(self._fragments[fragment]))
            laid.append((fragment, Pose(x - middle[0], y - middle[1], degrees, bool(flip))))
        return arrangement_in(laid, self._kinds, 1.0)

    def _take_places(self, found: Arrangement) -> None:
        """Under each symmetry, give the one fragment an open place of its kind that it covers."""
        truth, form = self._truth, found.forms[0]
        for symmetry, taken in zip(self._symmetries, self._taken, strict=True):
            pose = found.poses[0].followed_by(symmetry)
            # An IoU above a half leaves the centroid within a radius of its true place.
            near = np.abs(truth.centroids - complex(pose.x, pose.y)) < form.radius
            for place in np.flatnonzero(near & (truth.kinds == found.kinds[0])).tolist():
                error = pose.followed_by(truth.poses[place].inverse())
                if place not in taken and exact_iou(form, error) > IN_PLACE_IOU + _TIE:
                    taken.add(place)
                    break


@lru_cache(maxsize=256)
def _symmetries(target: Shape, rotations: Rotations, flips: bool) -> list[Pose]:
    form = Form(target, rotations, flips)
    back = form.centring.inverse()
    return [form.centring.followed_by(turn).followed_by(back) for turn in form.symmetries]


def _shape(shapes: Parts, fragment: int) -> Shape:
    first, last = shapes.shape_starts[fragment + 1 : fragment + 3]
    parts = np.split(shapes.points, shapes.part_starts[first : last + 1])[1:-1]
    polygons = list(map(shapely.Polygon, parts))
    return union_of(polygons) if len(polygons) > 1 else polygons[0]


def _face(faces: Faces, fragment: int) -> Face:
    pixels = faces.pixels[faces.starts[fragment] : faces.starts[fragment + 1]]
    return Face(pixels.reshape(-1, faces.widths[fragment], 3), faces.transforms[fragment])
