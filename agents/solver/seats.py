"""Which piece can sit in which corner of the frontier.

A seat is one edge of one outline. To take it, the edge starts in the corner and runs along the
wall. Whatever fills a corner begins with some seat, so trying them all misses no solution.
"""

import math
from typing import NamedTuple

import numpy as np
import shapely

from shape_assembly_env.arrays import Array, Flags, Floats, Ints, Record
from shape_assembly_env.compiling import kernel, tight_kernel
from shape_assembly_env.geometry import Shape, is_convex

from .frontier import EDGE, frontier_of, is_corner, pose_edges
from .problem import Problem, segments_of

# The search for edges that add up to a wall's length gives up after this many steps.
_SUM_STEPS = 1500


class Pieces(NamedTuple):
    edges: Array  # (E,) of EDGE, outline after outline
    starts: Ints  # (outlines + 1,) into edges
    outline: Ints  # (E,) of each edge
    piece: Ints  # (E,) of each edge
    by_angle: Ints  # the distinct seats at convex vertices, sharpest first
    by_length: Ints  # all distinct seats, shortest first
    twin: Ints  # (pieces,) the identical piece before it, or -1
    convex: Flags  # (pieces,)
    step: float
    eps: float


class Scratch(NamedTuple):
    seats: Ints  # (E,) those of the corner in hand
    terms: Ints  # (E,) the seats that could lie along its wall
    path: Ints  # (E,) into terms: the sum being tried
    in_sum: Flags  # (E,) by seat
    in_path: Ints  # (pieces,)


def edges_of(shape: Shape, eps: float) -> Array:
    return frontier_of(segments_of(shapely.simplify(shape, eps / 2)), eps)


def pieces_of(problem: Problem, eps: float) -> Pieces:
    outlines = [edges_of(outline, eps) for outline in problem.outlines()]
    sizes = np.array([len(edges) for edges in outlines])
    edges, starts = np.concatenate(outlines, dtype=EDGE), np.append(0, sizes.cumsum())
    outline, areas = np.arange(len(sizes)).repeat(sizes), shapely.area(problem.pieces)
    repeated, twin = _find_repeats(edges, starts, areas, problem.step, eps)
    distinct = np.flatnonzero(~repeated)
    by_angle = distinct[edges["angle"][distinct].argsort(kind="stable")]
    return Pieces(
        edges,
        starts,
        outline,
        outline // problem.sides,
        by_angle[edges["angle"][by_angle] < math.pi],
        distinct[edges["length"][distinct].argsort(kind="stable")],
        twin,
        np.array([is_convex(piece) for piece in problem.pieces]),
        problem.step,
        eps,
    )


@kernel
def new_scratch(pieces: Pieces) -> Scratch:
    count = len(pieces.edges)
    indices = np.empty((3, count + 1), np.int64)
    in_path = np.zeros(len(pieces.twin), np.int64)
    return Scratch(indices[0], indices[1], indices[2], np.zeros(count, np.bool_), in_path)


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
def tightest_corner(
    pieces: Pieces, frontier: Array, used: Flags, scratch: Scratch, seats: Ints
) -> tuple[int, int]:
    """The corner with the fewest seats, and their number, which is 0 at a dead end."""
    sharpest = math.pi
    for seat in pieces.by_angle:
        if not used[pieces.piece[seat]]:
            sharpest = pieces.edges[seat]["angle"] - pieces.edges[seat]["slack"]
            break
    best, fewest = -1, len(pieces.edges) + 1
    for index in range(len(frontier)):
        if is_corner(frontier[index]):
            count = _list_seats(pieces, frontier[index], used, sharpest, fewest, scratch)
            if count < fewest:
                best, fewest = index, count
                for i in range(count):
                    seats[i] = scratch.seats[i]
                if count == 0:
                    break
    return best, fewest if best >= 0 else 0


@tight_kernel
def _list_seats(
    pieces: Pieces, wall: Record, used: Flags, sharpest: float, most: int, scratch: Scratch
) -> int:
    """Those that the corner's angle and its wall's length allow; it stops counting at `most`."""
    summed = wall["closed"] and _mark_sums(pieces, wall, used, scratch)
    count = 0
    for seat in pieces.by_angle:
        edge, piece = pieces.edges[seat], pieces.piece[seat]
        left_over, slack = wall["angle"] - edge["angle"], wall["slack"] + edge["slack"]
        if left_over < -0.5 or count == most:
            break
        if used[piece] or left_over < -slack or slack < left_over < sharpest - slack:
            continue
        if pieces.twin[piece] >= 0 and not used[pieces.twin[piece]]:
            continue
        if wall["closed"] and edge["length"] > wall["length"] + 3 * pieces.eps:
            continue
        if math.isnan(turn_onto(edge, wall, pieces.step, pieces.eps)):
            continue
        if not summed or scratch.in_sum[seat]:
            scratch.seats[count] = seat
            count += 1
    return count


@tight_kernel
def _mark_sums(pieces: Pieces, wall: Record, used: Flags, scratch: Scratch) -> bool:
    """Mark the seats in any set of edges as long as the wall. False if there are too many sets."""
    terms, path, slack, count = scratch.terms, scratch.path, 3 * pieces.eps, 0
    for seat in pieces.by_length:
        scratch.in_sum[seat] = False
        edge = pieces.edges[seat]
        if edge["length"] > wall["length"] + slack:
            break
        free = not used[pieces.piece[seat]]
        if free and not math.isnan(turn_onto(edge, wall, pieces.step, pieces.eps)):
            terms[count] = seat
            count += 1
            if count**2 > 4 * _SUM_STEPS:
                return False
    depth, term, rest, steps = 0, 0, wall["length"], 0
    while depth or term < count:
        steps += 1
        fits = term < count and pieces.edges[terms[term]]["length"] <= rest + slack
        if fits and steps < _SUM_STEPS:
            piece = pieces.piece[terms[term]]
            # Only a concave piece can have two edges on one line.
            if not (scratch.in_path[piece] and pieces.convex[piece]):
                path[depth] = term
                depth, rest = depth + 1, rest - pieces.edges[terms[term]]["length"]
                scratch.in_path[piece] += 1
                if rest <= slack:
                    for i in range(depth):
                        scratch.in_sum[terms[path[i]]] = True
        elif depth:
            depth -= 1
            term = path[depth]
            rest += pieces.edges[terms[term]]["length"]
            scratch.in_path[pieces.piece[terms[term]]] -= 1
        else:
            break
        term += 1
    return steps < _SUM_STEPS


@kernel
def _find_repeats(
    edges: Array, starts: Ints, areas: Floats, step: float, eps: float
) -> tuple[Flags, Ints]:
    """The seats that a piece's symmetry repeats, and each piece's latest identical forerunner."""
    sides = (len(starts) - 1) // len(areas)
    repeated, twin = np.zeros(len(edges), np.bool_), np.full(len(areas), -1)
    moved = np.empty(len(edges), EDGE)
    for outline in range(len(starts) - 1):
        piece, own = outline // sides, edges[starts[outline] : starts[outline + 1]]
        for other in range(outline + 1):
            theirs, same = edges[starts[other] : starts[other + 1]], other // sides == piece
            if len(theirs) != len(own) or abs(areas[piece] - areas[other // sides]) > eps:
                continue
            for seat in range(len(own) if same else 1):
                for place in range(seat if other == outline else len(theirs)):
                    if _coincide(own, seat, theirs, place, step, eps, moved):
                        if same:
                            repeated[starts[outline] + seat] = True
                        else:
                            twin[piece] = max(twin[piece], other // sides)
                        break
    return repeated, twin


@tight_kernel
def _coincide(
    own: Array, seat: int, theirs: Array, place: int, step: float, eps: float, moved: Array
) -> bool:
    turn = turn_onto(own[seat], theirs[place], step, eps)
    if abs(own[seat]["length"] - theirs[place]["length"]) > eps or math.isnan(turn):
        return False
    pose_edges(own, seat, theirs[place]["x"], theirs[place]["y"], turn, moved)
    for i in range(len(own)):
        edge, matched = moved[i], False
        for j in range(len(theirs)):
            other = theirs[(i + place - seat + j) % len(theirs)]
            apart = abs(edge["x"] - other["x"]) + abs(edge["y"] - other["y"])
            apart += abs(edge["end_x"] - other["end_x"]) + abs(edge["end_y"] - other["end_y"])
            if apart <= 2 * eps:
                matched = True
                break
        if not matched:
            return False
    return True
