"""Which fragment can go in which corner of the frontier.

An anchor is one edge of one outline. In use, that edge starts in the corner and runs along the
wall. Whatever fills a corner begins with some anchor, so trying them all misses no solution.
Identical fragments and symmetric turns are tried only once.
"""

import math
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
import shapely

from shape_assembly_env import Pose, Puzzle
from shape_assembly_env.geometry import Shape, edges_of
from shape_assembly_env.internal.arrays import Array, Flags, Floats, Ints, Record
from shape_assembly_env.internal.compiling import kernel, tight_kernel

from ..budget import Budget
from ..scaling import Scaling, scaling_of, turn_step
from .frontier import EDGE, JOIN, SPECK, frontier_of, is_corner, pose_backwards, turn_onto

EVALUATION_WORK = 3e5  # About so many comparisons of two edges make one evaluation.
_OUTLINE_COST = 0.3  # The least evaluations that it counts to prepare an outline.
_MOST_EXCESS_ANGLE = 0.5  # No anchor is tried that is so many radians wider than its corner.


@dataclass(frozen=True)
class ExactProblem:
    """A puzzle with each shape centred, and the target one unit in area."""

    target: Shape
    fragments: list[Shape]
    step: float  # between the allowed angles, in radians; 0 if any is allowed
    sides: int  # 2 if fragments may be mirrored, else 1
    scaling: Scaling


def exact_problem_of(puzzle: Puzzle) -> ExactProblem:
    assert puzzle.target is not None
    scaling = scaling_of(puzzle, math.sqrt(puzzle.target.area))
    fragments = [scaling.centred(fragment) for fragment in puzzle.fragments]
    target = scaling.centred(puzzle.target)
    return ExactProblem(target, fragments, turn_step(puzzle), 1 + puzzle.flips, scaling)


class Anchors(NamedTuple):
    edges: Array  # (E,) of EDGE, outline after outline
    starts: Ints  # (outlines + 1,) into edges
    outline: Ints  # (E,) of each edge: its fragment * sides + flip
    fragment: Ints  # (E,) of each edge
    by_angle: Ints  # the distinct anchors at convex vertices, sharpest first
    twin: Ints  # (fragments,) the identical fragment before it, or -1
    most_edges: int  # of any outline
    step: float
    eps: float


def outline_edges(shape: Shape, eps: float) -> Array:
    return frontier_of(edges_of(shapely.simplify(shape, eps / 2)).view(complex), eps)


def anchors_of(problem: ExactProblem, eps: float, budget: Budget) -> Anchors:
    outlines = []
    for shape, flip in product(problem.fragments, range(problem.sides)):
        outlines.append(outline_edges(Pose(0, 0, 0, True).apply(shape) if flip else shape, eps))
        budget.spend(_OUTLINE_COST + len(outlines[-1]) ** 2 / EVALUATION_WORK)
    sizes = np.array([len(edges) for edges in outlines])
    edges, starts = np.concatenate(outlines, dtype=EDGE), np.append(0, sizes.cumsum())
    outline, areas = np.arange(len(sizes)).repeat(sizes), shapely.area(problem.fragments)
    repeated, twin = _repeats(outlines, areas, problem.step, eps, budget)
    distinct = np.flatnonzero(~repeated)
    by_angle = distinct[edges["angle"][distinct].argsort(kind="stable")]
    convex = by_angle[edges["angle"][by_angle] < math.pi]
    fragment, most_edges = outline // problem.sides, int(sizes.max())
    return Anchors(edges, starts, outline, fragment, convex, twin, most_edges, problem.step, eps)


@tight_kernel
def tightest_corner(
    anchors: Anchors, frontier: Array, used: Flags, chosen: Ints
) -> tuple[int, int]:
    """The corner with the fewest anchors, and how many are listed in `chosen`: 0 at a dead end."""
    sharpest = math.pi
    for anchor in anchors.by_angle:
        if not used[anchors.fragment[anchor]]:
            sharpest = anchors.edges[anchor]["angle"] - anchors.edges[anchor]["slack"]
            break
    best, fewest = -1, len(anchors.edges) + 1
    for index in range(len(frontier)):
        if fewest and is_corner(frontier[index]):
            count = _list_anchors(anchors, frontier[index], used, sharpest, fewest, chosen)
            if count < fewest:
                best, fewest = index, count
    if best < 0:
        return best, 0
    return best, _list_anchors(anchors, frontier[best], used, sharpest, fewest, chosen)


@tight_kernel
def _list_anchors(
    anchors: Anchors, wall: Record, used: Flags, sharpest: float, most: int, chosen: Ints
) -> int:
    """Those that the corner's angle and its wall's length allow; it stops counting at `most`."""
    count = 0
    for anchor in anchors.by_angle:
        edge, fragment = anchors.edges[anchor], anchors.fragment[anchor]
        left_over, slack = wall["angle"] - edge["angle"], wall["slack"] + edge["slack"]
        if left_over < -_MOST_EXCESS_ANGLE or count == most:
            break
        if used[fragment] or left_over < -slack or slack < left_over < sharpest - slack:
            continue
        if anchors.twin[fragment] >= 0 and not used[anchors.twin[fragment]]:
            continue
        if wall["closed"] and edge["length"] > wall["length"] + JOIN * anchors.eps:
            continue
        if math.isnan(turn_onto(edge, wall, anchors.step, anchors.eps)):
            continue
        chosen[count] = anchor
        count += 1
    return count


def _repeats(
    outlines: list[Array], areas: Floats, step: float, eps: float, budget: Budget
) -> tuple[Flags, Ints]:
    """The anchors that a fragment's symmetry repeats, and each one's previous twin."""
    sides, sizes = len(outlines) // len(areas), np.array(list(map(len, outlines)))
    repeated, twin = [], np.full(len(areas), -1)
    for outline, own in enumerate(outlines):
        budget.check()
        fragment, flip = divmod(outline, sides)
        repeated.append(_places(own, len(own), own, step, eps) < np.arange(len(own)))
        if flip:
            repeated[-1] |= _places(own, len(own), outlines[outline - 1], step, eps) < len(own)
            continue
        are_alike = (sizes == len(own)) & (np.abs(areas - areas[fragment]) <= eps).repeat(sides)
        for other in np.flatnonzero(are_alike[:outline])[::-1]:
            if _places(own, 1, outlines[other], step, eps)[0] < len(own):
                twin[fragment] = other // sides
                break
    return np.concatenate(repeated), twin


@kernel
def _places(own: Array, anchors: int, theirs: Array, step: float, eps: float) -> Ints:
    """For so many anchors, the first of their edges on which it makes the two one; or len(own)."""
    places, moved = np.full(anchors, len(own)), np.empty(len(own), EDGE)
    radii = [np.abs(each["start"] - each["start"].mean()) for each in (own, theirs)]
    for anchor in range(anchors if len(own) == len(theirs) else 0):
        for place in range(len(theirs)):
            # Nearly all are ruled out by this, where laying one on the other is slow.
            apart = abs(radii[0][anchor] - radii[1][place])
            if apart <= JOIN * eps and _coincide(own, anchor, theirs, place, step, eps, moved):
                places[anchor] = place
                break
    return places


@tight_kernel
def _coincide(
    own: Array, anchor: int, theirs: Array, place: int, step: float, eps: float, moved: Array
) -> bool:
    turn = turn_onto(own[anchor], theirs[place], step, eps)
    if abs(own[anchor]["length"] - theirs[place]["length"]) > eps or math.isnan(turn):
        return False
    pose_backwards(own, anchor, theirs[place]["start"], turn, moved)
    for i in range(len(own)):
        for j in range(len(theirs)):
            other = theirs[(i + place - anchor + j) % len(theirs)]
            start, end = moved[i]["end"] - other["start"], moved[i]["start"] - other["end"]
            if abs(start.real) + abs(start.imag) + abs(end.real) + abs(end.imag) <= SPECK * eps:
                break
        else:
            return False
    return True
