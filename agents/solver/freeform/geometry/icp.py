"""Drawing outlines together: point-to-plane ICP, by Gauss-Newton steps on their gaps.

Normal equations are as in `pose_graph`. `reach` is the width of the gaps that still attract.
"""

import math

from shape_assembly_env.internal.arrays import Array, Floats, Ints
from shape_assembly_env.internal.compiling import tight_kernel

from ...pose_graph import DAMPING, add_residual
from ...transforms import IDENTITY, Transform, apply, compose, dot, invert, load, perturb, rotate
from .corners import CORNER_WEAR, corner_miss, shared_edge, straightening
from .distance import SIGHT, gap_at
from .noise import ANY_CUTS, Noise, noise_between, sample_stride, with_tolerance
from .outlines import Outlines, corners_of

REACH_FACTOR = 0.5  # Each step narrows the reach by this.
WIDEST_STRIDE = 3  # With fewer samples than one in so many, a short seam would be missed.


@tight_kernel
def add_contact(
    outlines: Outlines,
    noise: Noise,
    pair: tuple[int, int],
    poses: tuple[Transform, Transform],
    centre: complex,
    reach: float,
    stride: int,
    equations: Floats,
) -> None:
    """Add how the pair's first body should move, and turn about `centre`, to close its gaps."""
    # The smaller body's samples are the ones that surely cover the contact.
    sizes = outlines.bodies[pair[0]]["size"], outlines.bodies[pair[1]]["size"]
    swap = pair[0] == outlines.target or (pair[1] != outlines.target and sizes[0] > 2 * sizes[1])
    first, second, sign = (pair[1], pair[0], -1.0) if swap else (pair[0], pair[1], 1.0)
    pose, frame = (poses[1], poses[0]) if swap else poses
    transform, body = compose(pose, invert(frame)), outlines.bodies[first]
    general, noise = noise.tolerance, noise_between(outlines, noise, first, second)
    precision = general / noise.tolerance
    reach, stride = reach / precision, min(stride * sample_stride(noise), WIDEST_STRIDE)
    sight = min(SIGHT, 3 * reach + abs(noise.gap))
    for index in range(body["first_sample"], body["first_sample"] + body["samples"], stride):
        sample = outlines.samples[index]
        point = apply(transform, sample["point"])
        gap, normal, _ = gap_at(outlines.distances, second, point, sight)
        facing = -dot(rotate(transform, sample["normal"]), normal)
        if abs(gap) < sight and facing > sample["least_facing"]:
            weight = precision * stride * sample["parameters"] * _robust(gap - noise.gap, reach)
            arm, direction = apply(frame, point) - centre, rotate(frame, normal)
            add_residual(equations, arm, direction, sign * (noise.gap - gap), weight)
    if second == outlines.target:
        return
    loose = with_tolerance(noise, reach / 2)
    for i in range(*corners_of(body)):
        own = outlines.corners[i]
        point = apply(transform, own["point"])
        for j in range(*corners_of(outlines.bodies[second])):
            other = outlines.corners[j]
            apart = point - other["point"]
            if dot(apart, apart) >= (2 * sight) ** 2:
                continue
            seam, length = shared_edge(own, other, transform, loose)
            if length == 0:
                continue
            miss, arm = corner_miss(own, other, apart, seam, noise), apply(frame, point) - centre
            weight = precision * noise.straight_weight * _robust(miss, reach) / CORNER_WEAR**2
            add_residual(equations, arm, rotate(frame, seam), -sign * miss, weight)
            if noise.junctions.runs_straight > ANY_CUTS.runs_straight:
                end, across, distance, share = straightening(own, other, transform, seam)
                arm, weight = apply(frame, end) - centre, share * weight * _robust(distance, reach)
                add_residual(equations, arm, rotate(frame, across), sign * distance, weight)


@tight_kernel
def take_step(
    pose: Transform, centre: complex, equations: Floats, turns: bool
) -> tuple[Transform, float]:
    """The pose after the step that solves the equations, and about how far that step goes."""
    a, b, d = equations[0, 0] + DAMPING, equations[0, 1], equations[1, 1] + DAMPING
    c, e, f = equations[0, 2], equations[1, 2], equations[2, 2] + DAMPING
    along_x, along_y, about = equations[0, 3], equations[1, 3], equations[2, 3]
    if not turns:
        c, e, f, about = 0.0, 0.0, 1.0, 0.0
    # Cramer's rule, for a symmetric matrix.
    first, second, third = d * f - e * e, c * e - b * f, b * e - c * d
    middle, mixed, last = a * f - c * c, b * c - a * e, a * d - b * b
    scale = 1 / (a * first + b * second + c * third)
    x = (first * along_x + second * along_y + third * about) * scale
    y = (second * along_x + middle * along_y + mixed * about) * scale
    angle = (third * along_x + mixed * along_y + last * about) * scale
    return perturb(pose, centre, complex(x, y), angle), math.sqrt(x * x + y * y + angle * angle)


@tight_kernel
def align_pair(
    outlines: Outlines,
    noise: Noise,
    pair: tuple[int, int],
    pose: Transform,
    reaches: tuple[float, float],
    stride: int,
    equations: Floats,
) -> Transform:
    """The first body's pose in the second's frame, drawn in from the first reach to the last."""
    reach = max(reaches)
    while True:
        equations[:] = 0
        add_contact(outlines, noise, pair, (pose, IDENTITY), pose[0], reach, stride, equations)
        pose, _ = take_step(pose, pose[0], equations, outlines.turn_step == 0)
        if reach <= reaches[1]:
            return pose
        reach = max(reaches[1], reach * REACH_FACTOR)


@tight_kernel
def add_seams(
    outlines: Outlines, noise: Noise, poses: Array, pairs: Ints, reach: float, equations: Floats
) -> None:
    """Add each pair's contact to its own of the (S, 3, 4) equations, for `improve_poses`."""
    for seam in range(len(pairs)):
        pair = pairs[seam, 0], pairs[seam, 1]
        both = load(poses[pair[0]]), load(poses[pair[1]])
        add_contact(outlines, noise, pair, both, both[0][0], reach, 1, equations[seam])


@tight_kernel
def _robust(miss: float, reach: float) -> float:
    """Geman and McClure's weight, which lets go of what is far off."""
    return 1 / (1 + (miss / reach) ** 2) ** 2
