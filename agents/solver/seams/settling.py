"""Drawing outlines together: point-to-plane ICP, by Gauss-Newton steps on their gaps."""

import math

from shape_assembly_env.arrays import Floats, Record
from shape_assembly_env.compiling import tight_kernel

from . import tuning
from .distance import gap_at
from .junctions import corner_miss, meeting_edge
from .motions import Motion, chained, cross, dot, moved, squared, turned, twisted, undone
from .noise import Noise, between, sample_stride, with_tolerance
from .outlines import Outlines

# Normal equations are a (3, 4) array, the matrix beside its right side. Their unknowns are a shift
# along x and y and a turn about some centre.


@tight_kernel
def clear(equations: Floats) -> None:
    for row in range(3):
        for column in range(4):
            equations[row, column] = 0


@tight_kernel
def add_pull(
    outlines: Outlines,
    noise: Noise,
    pair: tuple[int, int],
    poses: tuple[Motion, Motion],
    centre: complex,
    reach: float,
    stride: int,
    equations: Floats,
) -> None:
    """Add how the first body of the pair should move to close its gaps of up to about `reach`."""
    # The smaller body's samples are the ones that surely cover the contact.
    sizes = outlines.bodies[pair[0]]["size"], outlines.bodies[pair[1]]["size"]
    swap = pair[0] == outlines.target or (pair[1] != outlines.target and sizes[0] > 2 * sizes[1])
    first, second, sign = (pair[1], pair[0], -1.0) if swap else (pair[0], pair[1], 1.0)
    pose, other_pose = (poses[1], poses[0]) if swap else poses
    motion, body = chained(pose, undone(other_pose)), outlines.bodies[first]
    general, noise = noise.tolerance, between(outlines, noise, first, second)
    precision = general / noise.tolerance
    reach, stride = reach / precision, min(stride * sample_stride(noise), tuning.ROUGH_STRIDE)
    usual, sight = noise.gap, min(tuning.SIGHT, 3 * reach + abs(noise.gap))
    for index in range(body["first_sample"], body["first_sample"] + body["samples"], stride):
        sample = outlines.samples[index]
        point = moved(motion, sample["point"])
        gap, normal, _ = gap_at(outlines.distances, second, point, sight)
        facing = -dot(turned(motion, sample["normal"]), normal)
        if abs(gap) < sight and facing > (tuning.PARALLEL if sample["straight"] else tuning.FACING):
            weight = precision * stride * sample["weight"] * _attraction(gap - usual, reach)
            arm, way = moved(other_pose, point) - centre, turned(other_pose, normal)
            _add(equations, arm, way, sign * (usual - gap), weight)
    if second == outlines.target:
        return
    other_body, loose = outlines.bodies[second], with_tolerance(noise, reach / 2)
    for i in range(body["first_corner"], body["first_corner"] + body["corners"]):
        point = moved(motion, outlines.corners[i]["point"])
        for j in range(
            other_body["first_corner"], other_body["first_corner"] + other_body["corners"]
        ):
            apart = point - outlines.corners[j]["point"]
            if squared(apart) < (2 * sight) ** 2:
                way, length = meeting_edge(outlines.corners[i], outlines.corners[j], motion, loose)
                if length > 0:
                    miss = corner_miss(outlines.corners[i], outlines.corners[j], apart, way, noise)
                    weight = (
                        precision
                        * noise.straight_trust
                        * _attraction(miss, reach)
                        / tuning.CORNER_WEAR**2
                    )
                    arm = moved(other_pose, point) - centre
                    _add(equations, arm, turned(other_pose, way), -sign * miss, weight)
                    if noise.junctions[1] > tuning.ANY_CUTS[1]:
                        far, across, wanted, share = _straight_on(
                            outlines.corners[i], outlines.corners[j], motion, way
                        )
                        arm, weight = (
                            moved(other_pose, far) - centre,
                            share * weight * _attraction(wanted, reach),
                        )
                        _add(equations, arm, turned(other_pose, across), sign * wanted, weight)


@tight_kernel
def stepped(pose: Motion, centre: complex, equations: Floats, turns: bool) -> tuple[Motion, float]:
    """The pose after the step that solves the equations, and about how far that step goes."""
    a, b, d = equations[0, 0] + tuning.DAMPING, equations[0, 1], equations[1, 1] + tuning.DAMPING
    c, e, f = equations[0, 2], equations[1, 2], equations[2, 2] + tuning.DAMPING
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
    return twisted(pose, centre, complex(x, y), angle), math.sqrt(x * x + y * y + angle * angle)


@tight_kernel
def settled_pair(
    outlines: Outlines,
    noise: Noise,
    pair: tuple[int, int],
    motion: Motion,
    reaches: tuple[float, float],
    stride: int,
    equations: Floats,
) -> Motion:
    """The first body's pose in the second's frame, drawn in from the first reach to the last."""
    reach = max(reaches)
    while True:
        clear(equations)
        poses = motion, (0j, 1 + 0j, 1.0)
        add_pull(outlines, noise, pair, poses, motion[0], reach, stride, equations)
        motion, _ = stepped(motion, motion[0], equations, outlines.step == 0)
        if reach <= reaches[1]:
            return motion
        reach = max(reaches[1], reach * tuning.REACH_FACTOR)


@tight_kernel
def _straight_on(
    own: Record, other: Record, motion: Motion, seam: complex
) -> tuple[complex, complex, float, float]:
    """Where cuts cross, the outline runs straight on past a seam's end. So the shorter of the two
    edges there ends on the longer one's line. Returns that end, the way and the distance that `own`
    should move there, and a weight."""
    own_way, own_length = _free_edge(own, turned(undone(motion), seam))
    other_way, other_length = _free_edge(other, seam)
    own_way, own_point = turned(motion, own_way), moved(motion, own["point"])
    ratio = min(own_length, other_length) / max(own_length, other_length)
    if own_length < other_length:
        far, across = own_point + own_way * own_length, other_way * 1j
        return far, across, dot(other["point"] - far, across), 1 / (1 + ratio) ** 2
    far, across = other["point"] + other_way * other_length, own_way * 1j
    return far, across, dot(far - own_point, across), 1 / (1 + ratio) ** 2


@tight_kernel
def _free_edge(corner: Record, seam: complex) -> tuple[complex, float]:
    """The way and length of the corner's edge that is not on the seam."""
    if dot(corner["ahead"], seam) > dot(corner["behind"], seam):
        return corner["behind"], corner["behind_length"]
    return corner["ahead"], corner["ahead_length"]


@tight_kernel
def _attraction(miss: float, reach: float) -> float:
    """Geman and McClure's weight, which lets go of what is far off."""
    return 1 / (1 + (miss / reach) ** 2) ** 2


@tight_kernel
def _add(equations: Floats, arm: complex, way: complex, wanted: float, weight: float) -> None:
    """The point at `arm` from the centre should move by `wanted` along the unit `way`."""
    terms = (way.real, way.imag, cross(arm, way), wanted)
    for row in range(3):
        for column in range(4):
            equations[row, column] += weight * terms[row] * terms[column]
