"""The `in_place` score as a reward, which follows a board's history step by step.

A kernel finds the true places that a fragment covers. Whether a twin or a turned fragment counts
there is decided by the same `Form`s as in `score`. Those are slow to build, so each is built
lazily.
"""

import math
from functools import lru_cache

import numpy as np
import shapely

from ..face import Face
from ..geometry import Shape, union_of
from ..internal.arrays import Floats, Record
from ..internal.compiling import kernel, monomorphic
from ..kernels.boards import NEW_EPISODE, NOT_PLACED
from ..kernels.colours import Faces
from ..kernels.coverage import shared_area
from ..kernels.shapes import Parts, shape_area, shape_points
from ..kernels.transforms import as_transform, compose, inverse, is_reflection, placement_map, rigid
from ..puzzle import Pose, Rotations
from .alignment import IN_PLACE_IOU
from .arrangement import MAX_TURN
from .congruence import SAME_COLOUR, SAME_MEASURE, Form, turn_between

# A 2 x 3 tile across its place has an IoU of just a half. Rounding must not decide that.
_TIE = 1e-6
# Twins' mean colours differ by less, whichever pixels on their outlines are counted.
_SIMILAR_MEANS = 2 * SAME_COLOUR


class InPlaceReward:
    """Tracks the in_place reward of one board. Lengths are in sides of its canvas.

    `places` is (N, 4): each fragment's true x, y, degrees and flip, or NaN if it belongs nowhere.
    """

    def __init__(self, target: Shape, places: Floats, rotations: Rotations, flips: bool) -> None:
        self._places, self._rotations, self._flips = places, rotations, flips
        self._symmetries = _symmetries(target, rotations, flips)
        self._place_count = int(np.isfinite(places[:, 0]).sum())
        self._forms: dict[int, Form] = {}

    def update(self, stats: Record, history: Floats, shapes: Parts, faces: Faces) -> None:
        """Replace the reward and the success that the rules gave the board's last step."""
        if stats["rewarded"] == NEW_EPISODE:
            stats["rewarded"] = 0
            # The fragment in each place, if the whole has been moved by each symmetry.
            self._taken = [dict[int, int]() for _ in self._symmetries]
        for placement in history[stats["rewarded"] : stats["steps"]]:
            fragment, before = int(placement[0]), max(map(len, self._taken))
            if fragment != NOT_PLACED:
                self._take_places(shapes, faces, fragment, placement)
            in_place, stats["rewarded"] = max(map(len, self._taken)), stats["rewarded"] + 1
            stats["reward"] = (in_place - before) / self._place_count
            stats["is_success"] = in_place == self._place_count

    def _take_places(self, shapes: Parts, faces: Faces, fragment: int, placement: Floats) -> None:
        covered = _covered_places(shapes, faces, self._places, self._symmetries, placement)
        for symmetry, place, owner, degrees, flip in covered:
            taken, error = self._taken[symmetry], Pose(0, 0, degrees, flip)
            is_open = place not in taken and fragment not in taken.values()
            if is_open and self._is_congruent(shapes, faces, fragment, owner, error):
                taken[place] = fragment

    def _is_congruent(
        self, shapes: Parts, faces: Faces, fragment: int, other: int, error: Pose
    ) -> bool:
        """Whether an allowed transform maps it onto the other; with faces, one near `error`."""
        most_turn = MAX_TURN if len(faces.widths) else 180
        if fragment == other and turn_between(Pose(0, 0), error) <= most_turn:
            return True
        own, theirs = (self._form(shapes, faces, each) for each in (fragment, other))
        return any(turn_between(turn, error) <= most_turn for turn in own.congruences_to(theirs))

    def _form(self, shapes: Parts, faces: Faces, fragment: int) -> Form:
        if fragment not in self._forms:
            first, last = shapes.shape_starts[fragment + 1 : fragment + 3]
            parts = np.split(shapes.points, shapes.part_starts[first : last + 1])[1:-1]
            polygons, face = list(map(shapely.Polygon, parts)), None
            shape = union_of(polygons) if len(polygons) > 1 else polygons[0]
            if len(faces.widths):
                pixels = faces.pixels[faces.starts[fragment] : faces.starts[fragment + 1]]
                image = pixels.reshape(-1, faces.widths[fragment], 3)
                face = Face(image, faces.transforms[fragment])
            self._forms[fragment] = Form(shape, self._rotations, self._flips, face)
        return self._forms[fragment]


@lru_cache(maxsize=256)
def _symmetries(target: Shape, rotations: Rotations, flips: bool) -> Floats:
    form = Form(target, rotations, flips)
    back = form.centring.inverse()
    poses = (form.centring.followed_by(turn).followed_by(back) for turn in form.symmetries)
    return np.reshape([rigid(each.angle, each.flip, each.x, each.y) for each in poses], (-1, 2, 3))


@monomorphic
@kernel
def _covered_places(
    shapes: Parts, faces: Faces, places: Floats, symmetries: Floats, placement: Floats
) -> list[tuple[int, int, int, float, bool]]:
    """List (symmetry, place, owner, degrees off, mirrored) for the places that a fragment covers.

    `owner` is the fragment that belongs there, or this one if that is an exact copy, which spares
    the slow test of congruence. Places of another area or mean colour are left out.
    """
    fragment, (_, x, y, degrees, flip), found = int(placement[0]), placement, []
    points, area = shape_points(shapes, fragment + 1), shape_area(shapes, fragment + 1)
    reach, colour = 3 * np.hypot(points[:, 0], points[:, 1]).max(), _mean_colour(faces, fragment)
    for symmetry in range(len(symmetries)):
        pose = placement_map(points, x, y, degrees, flip != 0)
        pose = compose(pose, as_transform(symmetries[symmetry]))
        for place, (true_x, true_y, true_degrees, true_flip) in enumerate(places):
            if not math.hypot(true_x - pose[2], true_y - pose[5]) < reach:
                continue
            own, own_area = shape_points(shapes, place + 1), shape_area(shapes, place + 1)
            if abs(math.log(own_area / area)) < SAME_MEASURE:
                true = placement_map(own, true_x, true_y, true_degrees, true_flip != 0)
                error = compose(pose, inverse(true))
                shared = shared_area(shapes, fragment + 1, place + 1, error)
                iou = shared / (area + own_area - shared)
                if iou > IN_PLACE_IOU + _TIE and (
                    np.abs(colour - _mean_colour(faces, place)).mean() < _SIMILAR_MEANS
                ):
                    turn = math.degrees(math.atan2(-error[1], error[4]))
                    is_copy = not len(faces.widths) and np.array_equal(own, points)
                    owner = fragment if is_copy else place
                    found.append((symmetry, place, owner, turn, is_reflection(error)))
    return found


@kernel
def _mean_colour(faces: Faces, fragment: int) -> Floats:
    """The mean RGB inside a fragment's outline, or black if there are no faces."""
    total, count = np.zeros(3), 0
    if len(faces.widths):
        for pixel in range(faces.starts[fragment], faces.starts[fragment + 1]):
            count += faces.inside[pixel]
            for channel in range(3):
                total[channel] += faces.inside[pixel] * faces.pixels[pixel, channel]
    return total / max(1, count)
