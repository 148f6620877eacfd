"""Pose-graph optimisation: all poses move at once, so that the seams share out their misfit.

A seam's normal equations are a (3, 4) array, the matrix beside its right side. Their unknowns are
how its first fragment moves against its second: along x, along y, and about the first's origin.
"""

import numpy as np
import scipy

from shape_assembly_env.internal.arrays import Array, Floats, Ints
from shape_assembly_env.internal.compiling import tight_kernel

from .transforms import cross

DAMPING = 1e-3  # Keeps a fragment from sliding along a straight seam.
_MOST_DENSE = 150  # Up to this many unknowns, a dense solve is the quicker.
_AGAINST = np.hstack([np.eye(3), -np.eye(3)])[None]


@tight_kernel
def add_residual(
    equations: Floats, arm: complex, direction: complex, distance: float, weight: float
) -> None:
    """Ask the point at `arm` from the centre of the turn to move so far along a unit direction."""
    terms = (direction.real, direction.imag, cross(arm, direction), distance)
    for row in range(3):
        for column in range(4):
            equations[row, column] += weight * terms[row] * terms[column]


def improve_poses(poses: Array, pairs: Ints, equations: Floats, free: Ints, turns: bool) -> None:
    """One Gauss-Newton step of the `free` rows of (N, 3) transforms, for (S, 3, 4) equations."""
    # Of each seam's three unknowns, by the six of its two poses.
    jacobians = _AGAINST.repeat(len(pairs), 0)
    arms = poses[pairs[:, 0], 0] - poses[pairs[:, 1], 0]
    jacobians[:, 0, 5], jacobians[:, 1, 5] = arms.imag, -arms.real
    sides = jacobians.swapaxes(1, 2) @ equations
    # Whatever may not move shares the last slot, which is left out of the system.
    size = (2 + turns) * len(free)
    slots = np.full((len(poses), 3), size)
    slots[free, : 2 + turns] = np.arange(size).reshape(len(free), 2 + turns)
    own = slots[pairs].reshape(-1, 6)
    rows, columns = own.repeat(6), own.repeat(6, 0).ravel()
    values = (sides[..., :3] @ jacobians).ravel()
    right, steps = np.bincount(own.ravel(), sides[..., 3].ravel(), size + 1), np.zeros(size + 1)
    if size <= _MOST_DENSE:
        entries = np.bincount(rows * (size + 1) + columns, values, (size + 1) ** 2)
        matrix = entries.reshape(size + 1, -1)[:-1, :-1] + DAMPING * np.eye(size)
        steps[:-1] = np.linalg.solve(matrix, right[:-1])
    else:
        sparse = scipy.sparse.csc_array((values, (rows, columns)), (size + 1, size + 1))
        sparse = sparse[:-1, :-1] + DAMPING * scipy.sparse.eye_array(size)
        steps[:-1] = scipy.sparse.linalg.splu(sparse, "MMD_AT_PLUS_A", 0).solve(right[:-1])
    poses[:, 0] += steps[slots[:, :2]] @ (1, 1j)
    poses[:, 1] *= np.exp(1j * steps[slots[:, 2]])
