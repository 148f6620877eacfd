"""The one kernel that the environments call: it carries out an order for each board of a batch.

Threads share the work without Python. Each has a share of the boards, in chunks. It takes its own
chunks first, which its cache still holds, and then any that others have not reached. So the caller
never waits for a thread that is slow to wake.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, Floats, Ints
from ..compiling import tight_kernel
from .actions import all_in_space, decode
from .boards import Boards, Rules, board_at
from .coverage import Workspace
from .cutting import CutRings
from .intrinsics import atomic_add, atomic_load, atomic_swap, copy_bytes, yield_core
from .resetting import Recipe, deal, drawn_count
from .rules import begin, play_recorded
from .streams import fill_uniforms

# An order is a sum of these tasks, which are done in this sequence. Each is struck off when done.
DRAW = 1  # Take the next puzzle's uniforms from the board's stream.
DEAL = 2  # Cut that puzzle by the recipe.
BEGIN = 4  # Start an episode on the shapes that the board holds.
RECORD = 8  # Add the board's action to its history.
PLAY = 16  # Play what is new in the history.

# What `carry_out` tells the caller.
DONE, OUTSIDE_SPACE, CRAMPED, OTHERS_BUSY = range(4)
CALLER = 0

# The counters are a cache line apart. Each thread's untaken chunks are counted after these two.
COUNTER_SPACING = 16
UNFINISHED, CRAMPED_BOARDS, FIRST_SHARE = 0, 1, COUNTER_SPACING
# A thread that waits may be on the very core that the one it waits for needs.
_LOOKS_BETWEEN_YIELDS = 512

# An array to copy out: where board 0's row is, the bytes from row to row and in one, and which
# block takes the rows, from what offset.
COPY = np.dtype([(name, np.int64) for name in ("source", "stride", "size", "block", "offset")])


class Job(NamedTuple):
    orders: Array  # (B,) int8
    actions: Floats  # (B, the action's length)
    streams: Array  # (B, 4) uint64
    draws: Floats  # (B, uniforms)
    copies: Array  # of COPY
    blocks: Ints  # their addresses, or 0 while nothing is to be copied
    counters: Ints
    threads: int
    chunks: int  # in each thread's share


class Tools(NamedTuple):
    """What one thread scribbles in."""

    work: Workspace
    cut: CutRings
    order: Ints  # (N,)


@tight_kernel
def carry_out(
    boards: Boards, rules: Rules, recipe: Recipe, job: Job, tools: Tools, thread: int, patience: int
) -> int:
    """The CALLER opens a round and sees it through. Other threads join any round that opens.

    A thread returns once it has looked for work `patience` times in vain.
    """
    counters, count = job.counters, len(job.orders)
    if thread == CALLER:
        if not all_in_space(job.actions, boards.available.shape[1], rules):
            return OUTSIDE_SPACE
        _open_round(counters, job.threads, job.chunks)
    idle, finished, chunks = 0, 0, job.threads * job.chunks
    while idle < patience:
        chunk = _take_chunk(counters, thread, job.threads, job.chunks)
        if chunk >= 0:
            first, stop = chunk * count // chunks, (chunk + 1) * count // chunks
            for index in range(first, stop):
                if job.orders[index] and not _obey(boards, rules, recipe, job, tools, index):
                    atomic_add(counters, CRAMPED_BOARDS, 1)
            _copy_out(job.copies, job.blocks, first, stop)
            idle, finished = 0, finished + 1
        elif finished:  # Told only now, since every change of a shared counter stalls the others.
            atomic_add(counters, UNFINISHED, -finished)
            finished = 0
        elif thread == CALLER and atomic_load(counters, UNFINISHED) == 0:
            return CRAMPED if atomic_load(counters, CRAMPED_BOARDS) else DONE
        else:
            idle += 1
            if idle % _LOOKS_BETWEEN_YIELDS == 0:
                yield_core()
    return OTHERS_BUSY


@tight_kernel
def _open_round(counters: Ints, threads: int, chunks: int) -> None:
    atomic_swap(counters, CRAMPED_BOARDS, 0)
    atomic_swap(counters, UNFINISHED, threads * chunks)
    for share in range(threads):
        atomic_swap(counters, FIRST_SHARE + share * COUNTER_SPACING, chunks)


@tight_kernel
def _take_chunk(counters: Ints, thread: int, threads: int, chunks: int) -> int:
    """A chunk that is now this thread's alone, or -1."""
    for turn in range(thread, thread + threads):
        share = turn if turn < threads else turn - threads
        counter = FIRST_SHARE + share * COUNTER_SPACING
        # Reading first spares the other threads' caches while there is nothing to take.
        if atomic_load(counters, counter) > 0:
            untaken: int = atomic_add(counters, counter, -1)
            if untaken > 0:
                return (share + 1) * chunks - untaken
    return -1


@tight_kernel
def _copy_out(copies: Array, blocks: Ints, first: int, stop: int) -> None:
    for i in range(len(copies)):
        copy = copies[i]
        block, size = blocks[copy["block"]], copy["size"]
        for index in range(first, stop if block else first):
            source = copy["source"] + index * copy["stride"]
            copy_bytes(block + copy["offset"] + index * size, source, size)


@tight_kernel
def _obey(boards: Boards, rules: Rules, recipe: Recipe, job: Job, tools: Tools, index: int) -> bool:
    """False if the workspace is too small. What remains of the order then stands."""
    board, order, draw = board_at(boards, index), job.orders[index], job.draws[index]
    tally = board.tally
    if order & DRAW:
        fill_uniforms(job.streams[index], draw)
        tally["cut_into"] = drawn_count(draw[0], tally["least"], tally["most"])
        tally["drawn"] += 1
    if order & DEAL:
        deal(board, rules, recipe, draw, tools.cut, tools.order)
    if order & BEGIN:
        begin(board, rules)
    if order & RECORD:
        decode(job.actions[index], board.available, rules, board.history[tally["recorded"]])
        tally["recorded"] += 1
    played = not order & PLAY or play_recorded(board, rules, tools.work)
    job.orders[index] = 0 if played else PLAY
    return played
