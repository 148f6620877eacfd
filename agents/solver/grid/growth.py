"""Greedy placement: always fill the open cell whose best piece has the widest margin."""

from typing import NamedTuple

import numpy as np

from shape_assembly_env.internal.arrays import Array, Flags, Floats, Ints, Record
from shape_assembly_env.internal.compiling import kernel, tight_kernel
from shape_assembly_env.kernels.streams import uniform

from .board import (
    Extent,
    GridBoard,
    GridRules,
    evidence_of,
    extent_of,
    facing,
    fits_frame,
    is_laid,
    lay,
    lying_at,
    may_lie,
    piece_of,
    widened,
)
from .numbering import NONE, STEPS, turned

# An open cell, with its two best ways of being filled. Each is the side that would face down.
_CELL = np.dtype(
    [("x", np.int64), ("y", np.int64), ("best", np.int64), ("second", np.int64), ("margin", float)]
)


class Preferences(NamedTuple):
    """How one growth scores the pieces. The repair varies it from try to try."""

    guidance: float  # the share of the candidates' guidance, as against their evidence
    earlier_mates: Ints  # (sides,) or NONE
    inheritance: float  # the share that is added to a seam that was there before
    noise: float


class _Work(NamedTuple):
    sums: Floats  # (sides,) zero between uses
    listed: Ints  # the sums that are in use
    stream: Array


@kernel
def grow(rules: GridRules, board: GridBoard, preferences: Preferences, stream: Array) -> int:
    """Lay free pieces against those that lie there, while any will go. Returns how many."""
    pieces, sides = len(board.places), len(rules.links)
    cells, listed = np.empty(4 * pieces, _CELL), np.empty(4 * sides, np.int64)
    work = _Work(np.zeros(sides), listed, stream)
    is_open = np.zeros(board.cells.shape, np.bool_)
    extent = extent_of(board)
    count = free = 0
    for piece in range(pieces):
        if is_laid(board, piece):
            x, y = board.places[piece, 0], board.places[piece, 1]
            count = _open_around(rules, board, cells, count, is_open, x, y)
        else:
            free += 1
    for laid in range(free):
        count = _close_unfit(rules, board, cells, count, extent)
        chosen, widest = NONE, -np.inf
        for slot in range(count):
            cell = cells[slot]
            if _is_stale(board, cell):
                _rank(rules, board, preferences, work, cell)
            if cell["best"] != NONE and cell["margin"] > widest:
                chosen, widest = slot, cell["margin"]
        if chosen == NONE and rules.fills:
            chosen = _fill_blindly(rules, board, cells, count)
        if chosen == NONE:
            return laid
        x, y, bottom = cells[chosen]["x"], cells[chosen]["y"], cells[chosen]["best"]
        lay(board, x, y, bottom)
        extent = widened(extent, x, y)
        has_links = rules.links[bottom & ~3 :][:4].max() != NONE
        for slot in range(count):
            if has_links or abs(cells[slot]["x"] - x) + abs(cells[slot]["y"] - y) == 1:
                cells[slot]["margin"] = np.nan
        count = _open_around(rules, board, cells, count, is_open, x, y)
    return free


@tight_kernel
def _close_unfit(
    rules: GridRules, board: GridBoard, cells: Array, count: int, extent: Extent
) -> int:
    """Drop the cells that are filled, or that the frame now leaves out. Returns how many remain."""
    for slot in range(count - 1, -1, -1):
        x, y = cells[slot]["x"], cells[slot]["y"]
        if lying_at(board, x, y) != NONE or not fits_frame(rules, widened(extent, x, y)):
            count -= 1
            cells[slot] = cells[count]
    return count


@tight_kernel
def _open_around(
    rules: GridRules, board: GridBoard, cells: Array, count: int, is_open: Flags, x: int, y: int
) -> int:
    mask, bottom = len(is_open) - 1, lying_at(board, x, y)
    for direction in range(4):
        across, up = x + STEPS[direction][0], y + STEPS[direction][1]
        is_new = lying_at(board, across, up) == NONE and not is_open[across & mask, up & mask]
        if is_new and not rules.borders[turned(bottom, direction)]:
            is_open[across & mask, up & mask] = True
            cells[count]["x"], cells[count]["y"], cells[count]["margin"] = across, up, np.nan
            count += 1
    return count


@tight_kernel
def _is_stale(board: GridBoard, cell: Record) -> bool:
    """Whether it has a new neighbour, or one of its two choices was laid elsewhere."""
    return bool(
        np.isnan(cell["margin"])
        or (cell["best"] != NONE and is_laid(board, piece_of(board, cell["best"])))
        or (cell["second"] != NONE and is_laid(board, piece_of(board, cell["second"])))
    )


@tight_kernel
def _rank(
    rules: GridRules, board: GridBoard, preferences: Preferences, work: _Work, cell: Record
) -> None:
    """Find the cell's two best ways of being filled, and the margin between them."""
    candidates, x, y = rules.candidates, cell["x"], cell["y"]
    listed = neighbours = 0
    is_linked = False
    for direction in range(4):
        side = facing(board, x, y, direction)
        if side == NONE:
            continue
        neighbours += 1
        is_linked |= rules.links[side] != NONE
        for entry in range(candidates.starts[side], candidates.starts[side + 1]):
            mate, weight = candidates.mates[entry], candidates.evidence[entry]
            if not is_laid(board, piece_of(board, mate)):
                if weight > -np.inf:
                    weight += preferences.guidance * (candidates.guidance[entry] - weight)
                if mate == preferences.earlier_mates[side]:
                    weight *= 1 + preferences.inheritance
                work.listed[listed] = turned(mate, -direction)
                work.sums[work.listed[listed]] += weight
                listed += 1
    best, second, highest, runner_up = NONE, NONE, 0.0, 0.0
    for entry in range(listed):
        bottom = work.listed[entry]
        total, work.sums[bottom] = work.sums[bottom], 0.0
        if total > 0 and total + preferences.noise > runner_up:
            total += preferences.noise * uniform(work.stream)
            if total > runner_up and may_lie(rules, board, x, y, bottom):
                second, runner_up = bottom, total
                if total > highest:
                    best, second, highest, runner_up = bottom, best, total, highest
    is_worthwhile = rules.fills or is_linked or highest > neighbours * rules.seam_cost
    cell["best"], cell["second"] = best if is_worthwhile else NONE, second
    cell["margin"] = np.inf if is_linked else highest - runner_up


@tight_kernel
def _fill_blindly(rules: GridRules, board: GridBoard, cells: Array, count: int) -> int:
    """Give the cell with most neighbours any piece that may lie there. Returns its slot."""
    chosen, most = NONE, 0
    for slot in range(count):
        x, y, neighbours = cells[slot]["x"], cells[slot]["y"], 0
        for direction in range(4):
            neighbours += facing(board, x, y, direction) != NONE
        for bottom in range(0, 4 * len(board.places) * (neighbours > most), rules.turn_step):
            is_free = not is_laid(board, bottom >> 2)
            if is_free and _is_allowed(rules, board, x, y, bottom):
                chosen, most, cells[slot]["best"] = slot, neighbours, bottom
                break
    return chosen


@tight_kernel
def _is_allowed(rules: GridRules, board: GridBoard, x: int, y: int, bottom: int) -> bool:
    for direction in range(4):
        mate = facing(board, x, y, direction)
        if evidence_of(rules.candidates, turned(bottom, direction), mate) < 0:
            return False
    return may_lie(rules, board, x, y, bottom)
