"""Pieces on the cells of a grid, and the evidence for the seams between them."""

from typing import NamedTuple

import numpy as np

from shape_assembly_env.internal.arrays import Array, Flags, Floats, Ints
from shape_assembly_env.internal.compiling import kernel, tight_kernel

from .numbering import NONE, STEPS, turned


class MateLists(NamedTuple):
    """The possible mates of each side, the likeliest first, as compressed sparse rows.

    A pair that is not listed has an evidence of 0, and one that is forbidden has -inf.
    """

    starts: Ints  # (sides + 1,)
    mates: Ints
    evidence: Floats  # of the two sides alone, which is what the search maximises
    guidance: Floats  # with their loops too, which is what it tries first

    def among(self, is_free: Flags) -> "MateLists":
        """Only those between two free sides."""
        kept = is_free.repeat(np.diff(self.starts)) & is_free[self.mates]
        starts = np.append(0, kept.cumsum())[self.starts]
        return MateLists(starts, self.mates[kept], self.evidence[kept], self.guidance[kept])


class GridRules(NamedTuple):
    """What a placement maximises, and what it must obey."""

    candidates: MateLists
    borders: Flags  # (sides,) those against which nothing may lie
    links: Ints  # (sides,) the mate that each must have, by a must-link constraint, or NONE
    turn_step: int  # a piece may turn by multiples of so many quarters
    frame: tuple[int, int]  # the most columns and rows; either way round if pieces turn by one
    fills: bool  # whether a piece is laid even with no evidence for it
    seam_cost: float  # the evidence that a seam must have to be better than none
    full_evidence: float  # that of a certain seam


class GridBoard(NamedTuple):
    """`cells` wraps round, so the pieces may drift any way."""

    cells: Array  # (W, W) the side that faces down in each, or NONE. W is a power of 2
    places: Ints  # (N, 3) each piece's column, row, and side that faces down or NONE


Extent = tuple[int, int, int, int]  # the least and the most column, and the same of rows


def board_of(places: Ints, widest: int) -> GridBoard:
    """With room for so many columns and rows."""
    width = 1 << (widest + 1).bit_length()
    board = GridBoard(np.full((width, width), NONE, np.int32), np.full(places.shape, NONE))
    arrange(board, places)
    return board


@tight_kernel
def piece_of(board: GridBoard, side: int) -> int:
    """Mirror images have sides of their own, but no place of their own."""
    piece, count = side >> 2, len(board.places)
    return piece if piece < count else piece - count


@tight_kernel
def is_laid(board: GridBoard, piece: int) -> bool:
    return bool(board.places[piece, 2] != NONE)


@tight_kernel
def lying_at(board: GridBoard, x: int, y: int) -> int:
    mask = len(board.cells) - 1
    return int(board.cells[x & mask, y & mask])


@tight_kernel
def facing(board: GridBoard, x: int, y: int, direction: int) -> int:
    """The side that looks at this cell from its neighbour in that direction, or NONE."""
    bottom = lying_at(board, x + STEPS[direction][0], y + STEPS[direction][1])
    return NONE if bottom == NONE else turned(bottom, direction + 2)


@tight_kernel
def lay(board: GridBoard, x: int, y: int, bottom: int) -> None:
    mask, piece = len(board.cells) - 1, piece_of(board, bottom)
    board.cells[x & mask, y & mask] = bottom
    board.places[piece, 0], board.places[piece, 1], board.places[piece, 2] = x, y, bottom


@tight_kernel
def lift(board: GridBoard, piece: int) -> None:
    if is_laid(board, piece):
        mask = len(board.cells) - 1
        board.cells[board.places[piece, 0] & mask, board.places[piece, 1] & mask] = NONE
        board.places[piece, 2] = NONE


@tight_kernel
def arrange(board: GridBoard, places: Ints) -> None:
    for piece in range(len(places)):
        lift(board, piece)
    for piece in range(len(places)):
        if places[piece, 2] != NONE:
            lay(board, places[piece, 0], places[piece, 1], places[piece, 2])


@tight_kernel
def evidence_of(candidates: MateLists, side: int, mate: int) -> float:
    for entry in range(candidates.starts[side], candidates.starts[side + 1]):
        if candidates.mates[entry] == mate:
            return float(candidates.evidence[entry])
    return 0.0


@tight_kernel
def may_lie(rules: GridRules, board: GridBoard, x: int, y: int, bottom: int) -> bool:
    """Whether the borders and the links allow this piece in this cell."""
    for direction in range(4):
        side, mate = turned(bottom, direction), facing(board, x, y, direction)
        link = rules.links[side]
        if mate == NONE:
            if link != NONE and is_laid(board, piece_of(board, link)):
                return False
        elif link != mate and (
            rules.borders[side] or rules.borders[mate] or link != NONE or rules.links[mate] != NONE
        ):
            return False
    return True


@tight_kernel
def extent_of(board: GridBoard) -> Extent:
    extent = 2**30, -(2**30), 2**30, -(2**30)
    for piece in range(len(board.places)):
        if is_laid(board, piece):
            extent = widened(extent, board.places[piece, 0], board.places[piece, 1])
    return extent


@tight_kernel
def widened(extent: Extent, x: int, y: int) -> Extent:
    return min(extent[0], x), max(extent[1], x), min(extent[2], y), max(extent[3], y)


@tight_kernel
def fits_frame(rules: GridRules, extent: Extent) -> bool:
    columns, rows = rules.frame
    across, up = extent[1] - extent[0], extent[3] - extent[2]
    is_upright = across < columns and up < rows
    return is_upright or (rules.turn_step == 1 and up < columns and across < rows)


class Seams(NamedTuple):
    """Of a board, for each side."""

    mates: Ints  # or NONE
    evidence: Floats


@kernel
def seams_of(candidates: MateLists, board: GridBoard) -> Seams:
    sides = len(candidates.starts) - 1
    seams = Seams(np.full(sides, NONE), np.zeros(sides))
    for piece in range(len(board.places)):
        x, y, bottom = board.places[piece, 0], board.places[piece, 1], board.places[piece, 2]
        for direction in range(0 if bottom == NONE else 2):
            side, mate = turned(bottom, direction), facing(board, x, y, direction)
            if mate != NONE:
                seams.mates[side], seams.mates[mate] = mate, side
                seams.evidence[side] = seams.evidence[mate] = evidence_of(candidates, side, mate)
    return seams


@tight_kernel
def objective(rules: GridRules, seams: Seams) -> tuple[int, float]:
    """First the links that are kept, less the forbidden seams; and then the total evidence."""
    kept, total = 0, 0.0
    for side in range(len(seams.mates)):
        if seams.evidence[side] == -np.inf:
            kept -= 1
        elif seams.mates[side] > side:
            kept += rules.links[side] == seams.mates[side]
            total += seams.evidence[side] - rules.seam_cost
    return kept, total
