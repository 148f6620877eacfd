"""The outline of what is still uncovered, as directed edges with the inside on their left.

Placing a fragment adds its edges backwards, and edges that run against each other cancel. No
intersection is ever computed: every point is a vertex of the target or of a placed fragment, and
every edge keeps the direction that it was made with. So rounding errors do not pile up, as they do
in repeated polygon differences. Points are complex numbers.
"""

import cmath
import math

import numpy as np

from shape_assembly_env.internal.arrays import Array, Record
from shape_assembly_env.internal.compiling import kernel, tight_kernel

from ..transforms import dot

JOIN = 3  # Ends meet, and lengths agree, within so many eps: rounding moves both ends of both.
SPECK = 2  # A stretch of no more than so many eps is rounding, and is dropped.
_MOST_ANGLE_ERROR = 0.15  # An angle that may be wrong by more radians is no corner to fill,
_ANGLE_MARGIN = 4  # and nor is one within so many times its error of 0 or a straight line.
_MOST_STRAIGHT_BEND = 0.1  # Edges that bend by more radians are never merged, however short.
_OPPOSITE = -0.9  # Two edges can cancel only if their cosine is below this.
# Overlap is tested on a line so many eps outside the frontier. It is no round number, so that no
# vertex of a tidy file lies on it.
_OUTSIDE = 1.37
_WEDGE_TIP = 0.3  # That line sticks out of the tip of a thin wedge, by up to so many roots of eps.

EDGE = np.dtype(
    [
        *((name, complex) for name in ("start", "end", "way")),  # the way has a length of 1
        *((name, float) for name in ("heading", "length")),
        ("angle", float),  # inside, at its start
        ("slack", float),  # how far that angle may be wrong
        ("closed", bool),  # whether a corner stops it at its end
    ],
    align=True,
)
Box = tuple[float, float, float, float]


@kernel
def frontier_of(segments: Array, eps: float) -> Array:
    """From (E, 2) starts and ends, without the spikes and cracks that are thinner than `eps`."""
    edges, kept, count = np.zeros(len(segments), EDGE), np.empty(3 * len(segments), EDGE), 0
    for i in range(len(edges)):
        edge, (start, end) = edges[i], segments[i]
        edge["start"], edge["end"], edge["length"] = start, end, abs(end - start)
        edge["way"], edge["heading"] = (end - start) / edge["length"], cmath.phase(end - start)
    for i in range(len(edges)):
        count = _add_unshared(edges[i], edges, eps, kept, count)
    return kept[: _join(kept[:count], (-math.inf, -math.inf, math.inf, math.inf), eps)]


@tight_kernel
def is_corner(edge: Record) -> bool:
    """Whether the edge starts at a convex corner, where some fragment must have a vertex.

    The tips of hairline gaps and the corners of specks are rounding, which nothing need fill.
    """
    slack, margin = edge["slack"], _ANGLE_MARGIN * edge["slack"]
    return bool(slack < _MOST_ANGLE_ERROR and margin < edge["angle"] < math.pi - margin)


@tight_kernel
def turn_onto(edge: Record, wall: Record, step: float, eps: float) -> float:
    """The allowed turn that lays the edge along the wall, or NaN if there is none."""
    turn: float = wall["heading"] - edge["heading"]
    if step == 0:
        return turn
    nearest = step * np.rint(turn / step)
    close = abs(turn - nearest) * min(edge["length"], wall["length"]) <= eps
    return nearest if close else math.nan


@tight_kernel
def pose_backwards(edges: Array, anchor: int, point: complex, turn: float, out: Array) -> Box:
    """Turn a fragment by `turn` radians, start its edge `anchor` at `point`, and give its box."""
    rotation = complex(math.cos(turn), math.sin(turn))
    left, bottom, right, top = point.real, point.imag, point.real, point.imag
    for i in range(len(edges)):
        edge, moved = edges[i], out[i]
        end, way = (
            point + rotation * (edge["start"] - edges[anchor]["start"]),
            rotation * edge["way"],
        )
        moved["start"], moved["end"], moved["way"] = end + edge["length"] * way, end, -way
        moved["heading"], moved["length"] = edge["heading"] + turn + math.pi, edge["length"]
        left, right = min(left, end.real), max(right, end.real)
        bottom, top = min(bottom, end.imag), max(top, end.imag)
    return left, bottom, right, top


@tight_kernel
def crosses(frontier: Array, fragment: Array, box: Box, eps: float) -> bool:
    """Whether the fragment covers a line drawn just outside the frontier."""
    allowed = _WEDGE_TIP * math.sqrt(eps)
    ends, outside = JOIN * eps, _OUTSIDE * eps
    for i in range(len(frontier)):
        wall = frontier[i]
        if wall["length"] < 2 * ends or not _meets(wall, box, 0.0):
            continue
        covered = 0.0
        for j in range(len(fragment)):
            along, across = _relative(wall, fragment[j]["start"])
            end_along, end_across = _relative(wall, fragment[j]["end"])
            across, end_across = across + outside, end_across + outside
            if (across < 0) != (end_across < 0):
                at = along + (end_along - along) * across / (across - end_across)
                at = min(max(at, ends), wall["length"] - ends)
                covered += at if across < 0 else -at
        allowed -= abs(covered)
        if allowed < 0:
            return True
    return False


@tight_kernel
def subtract(
    frontier: Array, fragment: Array, box: Box, eps: float, work: Array, out: Array
) -> int:
    """Write the frontier less a fragment that is posed backwards, and return its size.

    `work` needs room for the frontier, and `out` for twice the frontier and the fragment.
    """
    reach, near, count = 4 * JOIN * eps, 0, 0
    for i in range(len(frontier)):
        if _meets(frontier[i], box, reach):
            work[near] = frontier[i]
            near += 1
    for i in range(near):
        count = _add_unshared(work[i], fragment, eps, out, count)
    for i in range(len(fragment)):
        count = _add_unshared(fragment[i], work[:near], eps, out, count)
    reach = 2 * JOIN * eps
    around = box[0] - reach, box[1] - reach, box[2] + reach, box[3] + reach
    count = _join(out[:count], around, eps)
    for i in range(len(frontier)):
        if not _meets(frontier[i], box, 4 * JOIN * eps):
            out[count] = frontier[i]
            count += 1
    return count


@tight_kernel
def _join(edges: Array, box: Box, eps: float) -> int:
    """Within the box, merge edges that run straight on and measure corners. Returns the size."""
    count, i = len(edges), 0
    while i < count:
        edge = edges[i]
        before, angle = _predecessor(edges[:count], i, box, eps)
        first = edges[max(before, 0)]
        length = first["length"] + edge["length"]
        bend = abs(angle - math.pi)
        strays = 2 * bend * first["length"] * edge["length"] > eps * length
        if before < 0 or bend > _MOST_STRAIGHT_BEND or strays:
            i += 1
            continue
        if edge["length"] > first["length"]:
            first["way"], first["heading"] = edge["way"], edge["heading"]
        first["end"], first["length"], first["closed"] = edge["end"], length, edge["closed"]
        count -= 1
        edges[i] = edges[count]
    for i in range(count):
        if _holds(box, edges[i]["end"]):
            edges[i]["closed"] = False
    for i in range(count):
        edge = edges[i]
        if _holds(box, edge["start"]):
            before, edge["angle"] = _predecessor(edges[:count], i, box, eps)
            edge["slack"] = eps / edge["length"] + eps / edges[max(before, 0)]["length"]
            if before >= 0:
                edges[before]["closed"] = is_corner(edge)
    return count


@tight_kernel
def _predecessor(edges: Array, index: int, box: Box, eps: float) -> tuple[int, float]:
    """The edge that leads into this one, and the angle between them; the least, at a pinch."""
    edge, found, least = edges[index], -1, 2 * math.pi
    if _holds(box, edge["start"]):
        for i in range(len(edges)):
            apart = edges[i]["end"] - edge["start"]
            if max(abs(apart.real), abs(apart.imag)) <= JOIN * eps and i != index:
                angle = (edges[i]["heading"] + math.pi - edge["heading"]) % (2 * math.pi)
                if angle < least:
                    found, least = i, angle
    return found, least


@tight_kernel
def _add_unshared(edge: Record, others: Array, eps: float, out: Array, count: int) -> int:
    """Add the stretches of `edge` that no other edge runs against."""
    at, point = 0.0, edge["start"]
    while edge["length"] - at > SPECK * eps:
        found, start, stop = -1, edge["length"], edge["length"]
        for i in range(len(others)):
            if dot(edge["way"], others[i]["way"]) < _OPPOSITE:
                low, high = _shared_stretch(edge, others[i], eps)
                if high > at + eps and high - low > eps and low < start:
                    found, start, stop = i, low, high
        if start - at > SPECK * eps:
            out[count] = edge
            out[count]["start"], out[count]["length"] = point, start - at
            if found >= 0:
                out[count]["end"] = others[found]["end"]
            count += 1
        at, point = stop, others[max(found, 0)]["start"]
    return count


@tight_kernel
def _shared_stretch(edge: Record, other: Record, eps: float) -> tuple[float, float]:
    """From where to where along `edge` the other lies on it; nowhere if it strays."""
    along, across = _relative(edge, other["end"])
    end_along, end_across = _relative(edge, other["start"])
    low, high = max(along, 0.0), min(end_along, edge["length"])
    if high <= low or min(across, end_across) > eps or max(across, end_across) < -eps:
        return 0.0, 0.0
    slope = (end_across - across) / (end_along - along)
    if max(abs(across + slope * (low - along)), abs(across + slope * (high - along))) > eps:
        return 0.0, 0.0
    return low, high


@tight_kernel
def _relative(edge: Record, point: complex) -> tuple[float, float]:
    """How far along the edge a point is, and how far to its left."""
    relative = (point - edge["start"]) * edge["way"].conjugate()
    return relative.real, relative.imag


@tight_kernel
def _holds(box: Box, point: complex) -> bool:
    return box[0] <= point.real <= box[2] and box[1] <= point.imag <= box[3]


@tight_kernel
def _meets(edge: Record, box: Box, reach: float) -> bool:
    return bool(
        min(edge["start"].real, edge["end"].real) <= box[2] + reach
        and max(edge["start"].real, edge["end"].real) >= box[0] - reach
        and min(edge["start"].imag, edge["end"].imag) <= box[3] + reach
        and max(edge["start"].imag, edge["end"].imag) >= box[1] - reach
    )
