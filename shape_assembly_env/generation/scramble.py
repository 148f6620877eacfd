"""From pieces that lie assembled to fragments that tell nothing of where they were."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from ..geometry import Shape, box_centre, in_standard_order
from ..kernels.cutting import shuffle
from ..puzzle import Pose, Rotations, move_points


def scramble(
    pieces: Sequence[Shape], rotations: Rotations, flips: bool, uniforms: Floats
) -> list[tuple[int, Shape, Pose]]:
    """Shuffle, turn and centre N pieces by 2 N uniforms.

    Returns, for each fragment, the index of its piece, its shape, and the pose that puts it back.
    """
    order = np.zeros(len(pieces), np.int64)
    shuffle(uniforms, order)
    scrambled = []
    for piece, uniform in zip(order.tolist(), uniforms[len(pieces) :], strict=True):
        if rotations == "free":
            flip, angle = divmod(uniform * (720 if flips else 360), 360)
        else:
            flip, steps = divmod(int(uniform * rotations * (2 if flips else 1)), rotations)
            angle = steps * 360 / rotations
        # The inverse of the orientation; a mirroring with a turn is its own.
        turned = Pose(0, 0, angle if flip else -angle, bool(flip)).apply(pieces[piece])
        middle = box_centre(turned)
        x, y = move_points(middle, Pose(0, 0, angle, bool(flip)))
        fragment = in_standard_order(Pose(-middle[0], -middle[1]).apply(turned))
        scrambled.append((piece, fragment, Pose(x, y, angle, bool(flip))))
    return scrambled
