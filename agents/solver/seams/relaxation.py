"""Moving all of a group's fragments at once, so that its seams share out their misfit."""

import numpy as np
import scipy

from shape_assembly_env.arrays import Array, Floats, Ints
from shape_assembly_env.compiling import kernel, tight_kernel

from . import tuning
from .joining import measure_seam
from .motions import chained, load, store, twisted, undone
from .noise import Noise
from .outlines import Outlines
from .settling import add_pull

# Up to this many unknowns, a dense solve is the quicker.
_DENSE = 150


def relax(
    outlines: Outlines, noise: Noise, poses: Array, seams: Array, free: Ints, reach: float
) -> None:
    """One Gauss-Newton step of the `free` bodies' poses, on the given seams."""
    slots, size = np.full(len(poses), -1), 3 * len(free)
    slots[free] = np.arange(len(free))
    rows, columns, values, right = _equations(outlines, noise, poses, seams, slots, size, reach)
    if size <= _DENSE:
        matrix = np.bincount(rows * size + columns, values, size * size).reshape(size, size)
        steps = np.linalg.solve(matrix, right)
    else:
        factors = scipy.sparse.linalg.splu(
            scipy.sparse.csc_array((values, (rows, columns)), (size, size)), "MMD_AT_PLUS_A", 0
        )
        steps = factors.solve(right)
    _take_steps(poses, free, np.asarray(steps, float))


@tight_kernel
def measure_again(outlines: Outlines, noise: Noise, poses: Array, seams: Array) -> None:
    for index in range(len(seams)):
        first, second = seams[index]["first"], seams[index]["second"]
        between = chained(load(poses[first]), undone(load(poses[second])))
        length = seams[index]["length"]
        measure_seam(outlines, noise, first, second, between, seams[index])
        if seams[index]["length"] == 0:  # It still holds its group together, with no evidence.
            seams[index]["length"] = length


@kernel
def _equations(
    outlines: Outlines,
    noise: Noise,
    poses: Array,
    seams: Array,
    slots: Ints,
    size: int,
    reach: float,
) -> tuple[Ints, Ints, Floats, Floats]:
    """The matrix's entries, which add up, and the right side. Each body turns about its origin."""
    room = size + 36 * len(seams)
    rows, columns, values = np.zeros(room, np.int64), np.zeros(room, np.int64), np.zeros(room)
    right, count, unknowns = np.zeros(size), size, 2 if outlines.step else 3
    for i in range(size):
        rows[i], columns[i], values[i] = i, i, tuning.DAMPING
    for seam in seams:
        pair, equations = (seam["first"], seam["second"]), np.zeros((3, 4))
        both = load(poses[pair[0]]), load(poses[pair[1]])
        add_pull(outlines, noise, pair, both, both[0][0], reach, 1, equations)
        # The first body's move against the second, from the six unknowns of the two.
        arm = both[0][0] - both[1][0]
        terms = (
            (1.0, 0.0, 0.0, -1.0, 0.0, arm.imag),
            (0.0, 1.0, 0.0, 0.0, -1.0, -arm.real),
            (0.0, 0.0, 1.0, 0.0, 0.0, -1.0),
        )
        for i in range(6):
            if slots[pair[i // 3]] < 0 or i % 3 >= unknowns:
                continue
            row = 3 * slots[pair[i // 3]] + i % 3
            for k in range(3):
                right[row] += terms[k][i] * equations[k, 3]
            for j in range(6):
                if slots[pair[j // 3]] >= 0 and j % 3 < unknowns:
                    rows[count], columns[count] = row, 3 * slots[pair[j // 3]] + j % 3
                    for k in range(9):
                        values[count] += (
                            terms[k // 3][i] * equations[k // 3, k % 3] * terms[k % 3][j]
                        )
                    count += 1
    return rows[:count], columns[:count], values[:count], right


@tight_kernel
def _take_steps(poses: Array, free: Ints, steps: Floats) -> None:
    for slot in range(len(free)):
        pose, shift = load(poses[free[slot]]), complex(steps[3 * slot], steps[3 * slot + 1])
        store(twisted(pose, pose[0], shift, steps[3 * slot + 2]), poses[free[slot]])
