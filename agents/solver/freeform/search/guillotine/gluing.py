"""Two polygons glued along a whole side, and the evidence that they were once one.

A glued polygon's sides bear marks, where the cuts inside it end. If all cuts cross, those run on
into its neighbour, whose side must bear the same marks.
"""

import math
from typing import NamedTuple

import numpy as np

from shape_assembly_env.internal.arrays import Array, Record
from shape_assembly_env.internal.compiling import tight_kernel

MOST_CORNERS = 12
# Of the marks on one side: their number, and the sums of their angles and of their variances.
_MARKS = [(name, float) for name in ("marks", "mark_angle", "angle_variance", "mark_variance")]
# With the marks on the side that starts at it, and the sum of their places.
CORNER = np.dtype(
    [("place", complex), ("variance", float), ("key", np.uint64), ("mark_place", complex), *_MARKS]
)
BLOCK = np.dtype(
    [
        ("members", np.uint64),  # its fragments, as bits
        ("key", np.uint64),  # a hash of those and of its corners
        ("evidence", float),
        ("halves", np.int64, 2),  # in the chart; for a single fragment, its number and -1
        ("turn", complex),  # from the second half's frame to the first's
        ("shift", complex),
        ("count", np.int64),  # of its corners
    ]
)
SIDE = np.dtype(
    [
        *((name, np.uint64) for name in ("members", "key")),  # the key lacks its two corners
        *((name, float) for name in ("length", "start_angle", "end_angle", "heading")),
        # Of its length, and of the directions of itself and of the sides before and after it.
        *((f"{name}_variance", float) for name in ("length", "own", "before", "after")),
        *_MARKS,
        ("mark_offset", float),  # of their mean, from its middle
        ("evidence", float),  # of its block
        *((name, np.int64) for name in ("block", "number", "count")),
    ]
)
GLUING = np.dtype([("evidence", float), ("sides", np.int64, 2)])
ALLOWANCE = 3.0  # Added to every gluing, so that all which are worth trying have some evidence.
_FREEDOM = 8.0  # Misses follow Student's t with so many degrees of freedom,
_MOST_MISFIT = 24.0  # up to this sum of squared deviations.
_RANDOM_LENGTH_MISS = 0.5  # By chance, two lengths differ by about this share,
_RANDOM_ANGLE_MISS = 0.5  # and two angles by so many radians,
_MARK_COUNTS = 2.5  # and two sides have as many marks about one time in so many.


class CutModel(NamedTuple):
    step: float  # between the allowed turns, in radians; 0 if any is allowed
    crossing: bool  # whether every cut ran across the whole puzzle


class _Fit(NamedTuple):
    evidence: float
    twist: float  # of the second polygon, in radians, from where the two sides lie on one line
    twist_variance: float


def sides_of(blocks: Array, corners: Array, first: int) -> Array:
    """All the sides of these blocks, shortest first. `first` is the first block's number."""
    block, number = np.nonzero(np.arange(MOST_CORNERS) < blocks["count"][:, None])
    around = corners[block, (number + np.arange(-1, 3)[:, None]) % blocks["count"][block]]
    edges, start = np.diff(around["place"], axis=0), around[1]
    variances = around["variance"][:-1] + around["variance"][1:]
    sides = np.empty(len(block), SIDE)
    for name in ("members", "evidence", "count"):
        sides[name] = blocks[name][block]
    for name, _ in _MARKS:
        sides[name] = start[name]
    sides["key"] = blocks["key"][block] - start["key"] - around["key"][2]
    sides["block"], sides["number"] = first + block, number
    sides["length"], sides["heading"] = np.abs(edges[1]), np.angle(edges[1])
    sides["start_angle"], sides["end_angle"] = np.pi - np.angle(edges[1:] * edges[:-1].conj())
    sides["length_variance"] = variances[1]
    directions = variances / (np.abs(edges) ** 2 + variances)
    sides["before_variance"], sides["own_variance"], sides["after_variance"] = directions
    offsets = start["mark_place"] / start["marks"].clip(1) - start["place"] - edges[1] / 2
    sides["mark_offset"] = (offsets * np.exp(-1j * sides["heading"])).real
    return np.asarray(sides[sides["length"].argsort(kind="stable")])


@tight_kernel
def offer_gluings(
    sides: Array, own: tuple[int, int], other: tuple[int, int], cuts: CutModel, table: Array
) -> None:
    """Pair two ranges of sides. Each slot of the hash `table` keeps the best that lands on it."""
    widest = 0.0
    for second in range(*other):
        widest = max(widest, sides[second]["length_variance"])
    low = other[0]
    for first in range(*own):
        side = sides[first]
        reach = 3 * math.sqrt(side["length_variance"] + widest)
        while low < other[1] and sides[low]["length"] < side["length"] - reach:
            low += 1
        while low > other[0] and sides[low - 1]["length"] >= side["length"] - reach:
            low -= 1
        for second in range(max(low, first + 1), other[1]):
            mate = sides[second]
            if mate["length"] > side["length"] + reach:
                break
            marks_differ = cuts.crossing and side["marks"] != mate["marks"]
            if marks_differ or side["members"] & mate["members"]:
                continue
            if not 3 <= side["count"] + mate["count"] - 4 <= MOST_CORNERS:
                continue
            evidence = _fit(side, mate, cuts).evidence
            if evidence > 0:
                evidence += side["evidence"] + mate["evidence"]
                slot = table[(side["key"] + mate["key"]) % np.uint64(len(table))]
                if evidence > slot["evidence"]:
                    slot["evidence"], slot["sides"][0], slot["sides"][1] = evidence, first, second


@tight_kernel
def glue(
    gluings: Array, sides: Array, known: Array, cuts: CutModel, blocks: Array, corners: Array
) -> None:
    """Write each gluing's block and corners. `known` has the corners of the chart's blocks."""
    for index in range(len(gluings)):
        side, mate = sides[gluings[index]["sides"][0]], sides[gluings[index]["sides"][1]]
        block, fit = blocks[index], _fit(side, mate, cuts)
        angle = side["heading"] - mate["heading"] + math.pi + fit.twist
        turn = complex(math.cos(angle), math.sin(angle))
        start, end = _corner(known, side, 0), _corner(known, side, 1)
        at_start, at_end = _corner(known, mate, 1), _corner(known, mate, 0)
        variance = start["variance"] + at_start["variance"]
        share = variance / (variance + end["variance"] + at_end["variance"])
        middle = start["place"] + share * (end["place"] - start["place"])
        shift = middle - turn * (at_start["place"] + share * (at_end["place"] - at_start["place"]))
        count, fixed, moved = 0, (1 + 0j, 0j), (turn, shift)
        halves = (side, mate, fixed, moved), (mate, side, moved, fixed)
        for half, other, pose, other_pose in halves:
            for steps in range(2, half["count"]):
                old, new = _corner(known, half, steps), corners[index, count]
                new["place"], new["key"] = pose[0] * old["place"] + pose[1], old["key"]
                # The variance of the pose, which the two halves share.
                swing = fit.twist_variance * abs(new["place"] - middle) ** 2 / 2
                new["variance"] = old["variance"] + (variance * (1 - share) + swing) / 4
                _add_marks(new, old, pose)
                count += 1
            # Its last side now runs on, past a new mark, along the other half's.
            _add_marks(corners[index, count - 1], _corner(known, other, 1), other_pose)
            _add_mark(corners[index, count - 1], _corner(known, half, 0), pose, half, other)
        block["members"] = side["members"] | mate["members"]
        block["key"] = side["key"] + mate["key"]
        block["halves"][0], block["halves"][1] = side["block"], mate["block"]
        block["evidence"], block["count"] = gluings[index]["evidence"], count
        block["turn"], block["shift"] = turn, shift


@tight_kernel
def _corner(corners: Array, side: Record, steps: int) -> Record:
    return corners[side["block"], (side["number"] + steps) % side["count"]]


@tight_kernel
def _add_marks(corner: Record, more: Record, pose: tuple[complex, complex]) -> None:
    corner["mark_place"] += pose[0] * more["mark_place"] + pose[1] * more["marks"]
    corner["marks"] += more["marks"]
    corner["mark_angle"] += more["mark_angle"]
    corner["angle_variance"] += more["angle_variance"]
    corner["mark_variance"] += more["mark_variance"]


@tight_kernel
def _add_mark(
    corner: Record, start: Record, pose: tuple[complex, complex], side: Record, mate: Record
) -> None:
    """Where `side`, now glued to `mate`, had its `start`."""
    corner["mark_place"] += pose[0] * start["place"] + pose[1]
    corner["marks"] += 1
    corner["mark_variance"] += start["variance"]
    own = side["own_variance"] + side["before_variance"]
    other = mate["own_variance"] + mate["after_variance"]
    angles = side["start_angle"] * other + (math.pi - mate["end_angle"]) * own
    corner["mark_angle"] += angles / (own + other)
    corner["angle_variance"] += own * other / (own + other)


@tight_kernel
def _fit(side: Record, mate: Record, cuts: CutModel) -> _Fit:
    """The evidence is 0 if they miss by far. Names that begin with `of_` are variances."""
    at_start = side["start_angle"] + mate["end_angle"] - math.pi
    at_end = side["end_angle"] + mate["start_angle"] - math.pi
    of_start = side["before_variance"] + mate["after_variance"]
    of_end = side["after_variance"] + mate["before_variance"]
    if (at_start + at_end) ** 2 > _MOST_MISFIT * (of_start + of_end):
        return _Fit(0.0, 0.0, 0.0)
    of_seam = side["own_variance"] + mate["own_variance"]
    of_length = side["length_variance"] + mate["length_variance"]
    # The square of how much narrower the misses are than by chance.
    narrowing = side["length"] * mate["length"] * (_RANDOM_LENGTH_MISS * _RANDOM_ANGLE_MISS**2) ** 2
    narrowing /= of_length * of_start * of_end * of_seam
    step, crossing = cuts
    if step:
        twist = step / 2 - (side["heading"] - mate["heading"] + math.pi + step / 2) % step
        of_twist, narrowing = 0.0, narrowing * step**2 / (2 * math.pi)
    else:
        of_twist = 1 / (1 / of_seam + 1 / of_start + 1 / of_end)
        twist, narrowing = of_twist * (at_start / of_start - at_end / of_end), narrowing * of_twist
    misfit = (side["length"] - mate["length"]) ** 2 / of_length + twist**2 / of_seam
    misfit += (at_start - twist) ** 2 / of_start + (at_end + twist) ** 2 / of_end
    if misfit > _MOST_MISFIT:
        return _Fit(0.0, 0.0, 0.0)
    evidence = ALLOWANCE + _evidence(narrowing, misfit, 3)
    if crossing and side["marks"] > 0:
        evidence += _evidence_of_marks(side, mate)
    return _Fit(max(evidence, 0.0), twist, of_twist)


@tight_kernel
def _evidence_of_marks(side: Record, mate: Record) -> float:
    """They lie at the same places, and their angles are vertically opposite, and so equal."""
    count = side["marks"]
    of_place = (side["mark_variance"] + mate["mark_variance"]) / count**2
    of_place += (side["length_variance"] + mate["length_variance"]) / 4
    of_angle = side["angle_variance"] + mate["angle_variance"]
    misfit = (side["mark_offset"] + mate["mark_offset"]) ** 2 / of_place
    misfit += (side["mark_angle"] - mate["mark_angle"]) ** 2 / of_angle
    narrowing = (_MARK_COUNTS * _RANDOM_LENGTH_MISS * side["length"] * _RANDOM_ANGLE_MISS) ** 2
    return _evidence(narrowing / (of_place * of_angle), misfit, 2)


@tight_kernel
def _evidence(narrowing: float, misfit: float, parameters: int) -> float:
    return math.log(1 + narrowing) / 2 - (_FREEDOM + parameters) / 2 * math.log(
        1 + misfit / _FREEDOM
    )
