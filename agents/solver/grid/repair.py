"""Large neighbourhood search: take part of the board apart, grow it again, and keep what is better.

A segment is a set of pieces that loops of good seams hold together. A wrong answer is mostly right
segments that lie wrongly against each other, so two of the three moves keep a segment whole.
"""

import numpy as np

from shape_assembly_env.internal.arrays import Array, Ints
from shape_assembly_env.internal.compiling import kernel, tight_kernel
from shape_assembly_env.kernels.streams import between, uniform

from .board import (
    GridBoard,
    GridRules,
    MateLists,
    Seams,
    arrange,
    extent_of,
    fits_frame,
    is_laid,
    lay,
    lift,
    lying_at,
    may_lie,
    objective,
    piece_of,
    seams_of,
    widened,
)
from .growth import Preferences, grow
from .numbering import NONE, STEPS, turned

_KEEP_SHARE = 0.1  # of the tries keep only one segment,
_MOVE_SHARE = 0.3  # and these move one. The rest lift a disc.
_WIDEST_DISC = 6.0  # in cells, as a radius
_FURTHEST_CHOICE = 16  # A segment is moved for one of so many candidates, mostly for the first.
# Each try draws its settings within these limits. The first three are shares of `full_evidence`.
_LEAST_THRESHOLD = 0.5  # what a loop needs to hold a segment together
_MOST_THRESHOLD = 0.95
_MOST_MISFIT = 0.6  # A piece whose seams have less on average is lifted too.
_MOST_INHERITANCE = 0.5
_MOST_NOISE = 2.0


@kernel
def repair(rules: GridRules, board: GridBoard, tries: int, stream: Array) -> int:
    """Leaves the best board that it found. Returns how many pieces it laid on the way."""
    places, seams = board.places.copy(), seams_of(rules.candidates, board)
    score, work = objective(rules, seams), 0
    for _ in range(tries):
        laid = np.flatnonzero(places[:, 2] != NONE)
        move = uniform(stream)
        side = _weak_side(rules, board, seams, laid, stream)
        threshold = rules.full_evidence * between(stream, _LEAST_THRESHOLD, _MOST_THRESHOLD)
        if move < _KEEP_SHARE:
            _keep_segment(board, seams, laid[int(len(laid) * uniform(stream))], threshold)
        elif move < _KEEP_SHARE + _MOVE_SHARE:
            mate = _other_mate(rules.candidates, side, stream)
            _move_segment(rules, board, seams, side, mate, threshold)
        else:
            _lift_disc(board, piece_of(board, side), stream)
        if uniform(stream) < 0.5:
            _lift_misfits(board, seams, rules.full_evidence * _MOST_MISFIT * uniform(stream))
        if board.places[:, 2].max() == NONE:
            lay(board, 0, 0, places[piece_of(board, side), 2])
        inheritance, noise = _MOST_INHERITANCE * uniform(stream), _MOST_NOISE * uniform(stream)
        preferences = Preferences(uniform(stream), seams.mates, inheritance, noise)
        work += grow(rules, board, preferences, stream)
        new_seams = seams_of(rules.candidates, board)
        new_score = objective(rules, new_seams)
        if new_score >= score:
            places, seams, score = board.places.copy(), new_seams, new_score
        else:
            arrange(board, places)
    return work


@tight_kernel
def _weak_side(rules: GridRules, board: GridBoard, seams: Seams, laid: Ints, stream: Array) -> int:
    """By a tournament of a random size. One whose link is not kept wins at once."""
    weakest, least = NONE, np.inf
    for _ in range(1 + int(len(laid) ** uniform(stream))):
        piece = laid[int(len(laid) * uniform(stream))]
        side = turned(board.places[piece, 2], int(4 * uniform(stream)))
        if rules.links[side] not in (NONE, seams.mates[side]):
            return side
        evidence = rules.seam_cost if seams.mates[side] == NONE else seams.evidence[side]
        evidence = rules.full_evidence if rules.borders[side] else evidence
        if evidence < least:
            weakest, least = side, evidence
    return weakest


@tight_kernel
def _other_mate(candidates: MateLists, side: int, stream: Array) -> int:
    first, count = candidates.starts[side], candidates.starts[side + 1] - candidates.starts[side]
    rank = int((min(count, _FURTHEST_CHOICE) + 1) ** uniform(stream)) - 1
    return int(candidates.mates[first + rank]) if count else NONE


@kernel
def _segment(board: GridBoard, seams: Seams, piece: int, without: int, threshold: float) -> Ints:
    """The pieces that hold together with this one, by a breadth-first search."""
    members = [piece]
    is_seen = np.zeros(len(board.places), np.bool_)
    is_seen[piece] = is_seen[without] = True
    for member in members:
        for direction in range(4):
            side = turned(board.places[member, 2], direction)
            other = piece if seams.mates[side] == NONE else piece_of(board, seams.mates[side])
            if not is_seen[other] and _is_held(seams, side, threshold):
                members.append(other)
                is_seen[other] = True
    return np.array(members)


@tight_kernel
def _is_held(seams: Seams, side: int, threshold: float) -> bool:
    return max(_loop_strength(seams, side, 1), _loop_strength(seams, side, -1)) > threshold


@tight_kernel
def _loop_strength(seams: Seams, side: int, way: int) -> float:
    """Halfway between the mean and the least evidence of the loop at one end of a seam."""
    total, least = 0.0, np.inf
    for _ in range(4):
        if seams.mates[side] == NONE:
            return total / 8
        total, least = total + seams.evidence[side], min(least, seams.evidence[side])
        side = turned(seams.mates[side], way)
    return (total / 4 + least) / 2


@kernel
def _keep_segment(board: GridBoard, seams: Seams, piece: int, threshold: float) -> None:
    is_kept = np.zeros(len(board.places), np.bool_)
    for member in _segment(board, seams, piece, piece, threshold):
        is_kept[member] = True
    for other in range(len(is_kept)):
        if not is_kept[other]:
            lift(board, other)


@kernel
def _move_segment(
    rules: GridRules, board: GridBoard, seams: Seams, side: int, mate: int, threshold: float
) -> None:
    """Bring the mate to the side with its whole segment, and lift whatever lies in the way."""
    if mate in (NONE, seams.mates[side]):
        return
    before, extent = board.places.copy(), extent_of(board)
    anchor, piece = piece_of(board, side), piece_of(board, mate)
    direction = (side - before[anchor, 2]) & 3
    x, y = before[anchor, 0] + STEPS[direction][0], before[anchor, 1] + STEPS[direction][1]
    bottom = turned(mate, 2 - direction)
    if before[piece, 2] >> 2 == mate >> 2:
        members = _segment(board, seams, piece, anchor, threshold)
    else:  # It is free, or lies the other way up.
        members, before[piece, 2] = np.full(1, piece), bottom
    for member in members:
        lift(board, member)
    quarters = (before[piece, 2] - bottom) & 3
    for member in members:
        across, up = before[member, 0] - before[piece, 0], before[member, 1] - before[piece, 1]
        for _ in range(quarters):
            across, up = -up, across
        across, up, own = x + across, y + up, turned(before[member, 2], -quarters)
        if fits_frame(rules, widened(extent, across, up)):
            if lying_at(board, across, up) != NONE:
                lift(board, piece_of(board, lying_at(board, across, up)))
            if may_lie(rules, board, across, up, own):
                lay(board, across, up, own)
                extent = widened(extent, across, up)


@tight_kernel
def _lift_disc(board: GridBoard, piece: int, stream: Array) -> None:
    x = board.places[piece, 0] + between(stream, -0.5, 0.5)
    y = board.places[piece, 1] + between(stream, -0.5, 0.5)
    radius = 1 + (_WIDEST_DISC - 1) * uniform(stream) ** 2
    for other in range(len(board.places)):
        if (board.places[other, 0] - x) ** 2 + (board.places[other, 1] - y) ** 2 < radius**2:
            lift(board, other)


@tight_kernel
def _lift_misfits(board: GridBoard, seams: Seams, least: float) -> None:
    """Wherever they lie, so that two pieces far apart can change places."""
    for piece in range(len(board.places)):
        if is_laid(board, piece):
            total, count = 0.0, 0
            for direction in range(4):
                side = turned(board.places[piece, 2], direction)
                total += seams.evidence[side]
                count += seams.mates[side] != NONE
            if total <= least * count:
                lift(board, piece)
