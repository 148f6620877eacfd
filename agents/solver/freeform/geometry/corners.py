"""Two corners that meet at the end of a straight seam.

`transform` takes the corner `own` into the frame of `other`, in which all results are.
"""

import math

from shape_assembly_env.internal.arrays import Record
from shape_assembly_env.internal.compiling import tight_kernel

from ...transforms import Transform, apply, cross, dot, invert, rotate
from .noise import TOUCHING, Noise

CORNER_WEAR = 1.3  # Corners wear more than edges: their tolerance is this many times as wide.
_MOST_SKEW = 0.5  # However short two edges are, they make no seam if their sine is above this.


@tight_kernel
def shared_edge(
    own: Record, other: Record, transform: Transform, noise: Noise
) -> tuple[complex, float]:
    """The direction of the seam that two convex corners start, and its longer edge; or zeros."""
    if max(own["angle"], other["angle"]) >= math.pi:
        return 0j, 0.0
    for ahead in (True, False):
        direction = rotate(transform, own["ahead"] if ahead else own["behind"])
        length = own["ahead_length"] if ahead else own["behind_length"]
        other_ahead = ahead == (transform[2] < 0)
        seam = other["ahead"] if other_ahead else other["behind"]
        other_length = other["ahead_length"] if other_ahead else other["behind_length"]
        skew = min(_MOST_SKEW, TOUCHING * noise.tolerance * (1 / length + 1 / other_length))
        if dot(direction, seam) > 0 and abs(cross(direction, seam)) < skew:
            beside = cross(seam, apply(transform, own["point"]) - other["point"])
            if abs(beside) < abs(noise.gap) + TOUCHING * noise.tolerance:
                return seam, max(length, other_length)
    return 0j, 0.0


@tight_kernel
def corner_miss(own: Record, other: Record, apart: complex, seam: complex, noise: Noise) -> float:
    """How much further along their seam one corner lies than the other, wear apart."""
    own_loss, other_loss = noise.gap * noise.first_share, noise.gap * (1 - noise.first_share)
    retreats = own_loss * _retreat(own, noise) - other_loss * _retreat(other, noise)
    return dot(apart, seam) - retreats


@tight_kernel
def straightening(
    own: Record, other: Record, transform: Transform, seam: complex
) -> tuple[complex, complex, float, float]:
    """What would make the outline run straight on past the seam's end, as where cuts cross.

    The shorter of the two edges there would end on the longer one's line. Returns that end, the
    direction and the distance that `own` should move there, and a weight.
    """
    own_direction, own_length = _free_edge(own, rotate(invert(transform), seam))
    other_direction, other_length = _free_edge(other, seam)
    own_direction, own_point = rotate(transform, own_direction), apply(transform, own["point"])
    weight = 1 / (1 + min(own_length, other_length) / max(own_length, other_length)) ** 2
    if own_length < other_length:
        end, across = own_point + own_direction * own_length, other_direction * 1j
        return end, across, dot(other["point"] - end, across), weight
    end, across = other["point"] + other_direction * other_length, own_direction * 1j
    return end, across, dot(end - own_point, across), weight


@tight_kernel
def _free_edge(corner: Record, seam: complex) -> tuple[complex, float]:
    """The direction and length of the corner's edge that is not on the seam."""
    if dot(corner["ahead"], seam) > dot(corner["behind"], seam):
        return corner["behind"], corner["behind_length"]
    return corner["ahead"], corner["ahead_length"]


@tight_kernel
def _retreat(corner: Record, noise: Noise) -> float:
    """How far wear draws a corner back along its edges, against how far it draws back an edge."""
    half = corner["angle"] / 2
    return 1 / math.tan(half) if noise.inset else math.sqrt(2) * math.cos(half)
