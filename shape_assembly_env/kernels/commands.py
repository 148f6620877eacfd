"""The kernels that the environments call. Each works through the boards of a batch."""

from typing import NamedTuple

import numpy as np

from ..internal.arrays import Array, Flags, Floats, Ints
from ..internal.compiling import kernel, monomorphic, tight_kernel
from .actions import decode, in_space
from .boards import Boards, RuleSet, board_at
from .coverage import Buffers, new_buffers
from .resetting import CutRings, CutSpec, cut_puzzle, drawn_count, new_cut_rings
from .rules import begin, play_recorded
from .streams import fill_uniforms

# What a board is to do.
WAIT = 0
STEP = 1  # Add its action to its history, and play that.
BEGIN = 2  # Start an episode on the shapes that it holds, and replay any history.
CUT = 3  # Cut the puzzle of its draw, and then do as for BEGIN.


class Inputs(NamedTuple):
    commands: Array  # (B,) int8
    actions: Floats  # (B, the action's length)
    draws: Floats  # (B, uniforms)


@monomorphic
@tight_kernel
def plan_step(inputs: Inputs, records: Array, rules: RuleSet, slots: int, over: Flags) -> int:
    """Mark the finished boards in `over`, have the others step, and return how many are finished.

    If a board that is to step has an action outside the space, it returns -1 - that board's index.
    """
    count = 0
    for index in range(len(over)):
        over[index] = records[index]["terminated"] or records[index]["truncated"]
        if not over[index] and not in_space(inputs.actions[index], slots, rules):
            return -1 - index
        inputs.commands[index] = WAIT if over[index] else STEP
        count += over[index]
    return count


@tight_kernel
def draw_next(inputs: Inputs, records: Array, streams: Array, chosen: Flags, command: int) -> None:
    """Give each chosen board the next draw of its stream, and the command that starts it."""
    for index in range(len(chosen)):
        if chosen[index]:
            stats, draw = records[index], inputs.draws[index]
            fill_uniforms(streams[index], draw)
            stats["cut_into"] = drawn_count(draw[0], stats["min_count"], stats["max_count"])
            stats["serial"] += 1
            stats["loaded"], stats["recorded"], inputs.commands[index] = False, 0, command


@monomorphic
@kernel
def execute(
    boards: Boards, rules: RuleSet, spec: CutSpec, inputs: Inputs, first: int, stop: int
) -> None:
    """Carry out the commands of boards `first` to `stop`."""
    slots, work = boards.available.shape[1], new_buffers(boards.points.shape[1])
    cut, order = new_cut_rings(slots, spec.targets.shape[1]), np.empty(slots, np.int64)
    _execute(boards, rules, spec, inputs, first, stop, work, cut, order)


@tight_kernel
def _execute(
    boards: Boards,
    rules: RuleSet,
    spec: CutSpec,
    inputs: Inputs,
    first: int,
    stop: int,
    work: Buffers,
    cut: CutRings,
    order: Ints,
) -> None:
    """Commands are checked against each board's state, as Ctrl-C can stop Python anywhere."""
    for index in range(first, stop):
        board, command = board_at(boards, index), inputs.commands[index]
        stats = board.stats
        if command == CUT:
            cut_puzzle(board, rules, spec, inputs.draws[index], cut, order)
        if command >= BEGIN:
            begin(board, rules)
        if command != WAIT and stats["loaded"]:
            if command == STEP and stats["recorded"] < len(board.history):
                placement = board.history[stats["recorded"]]
                decode(inputs.actions[index], board.available, rules, placement)
                stats["recorded"] += 1
            play_recorded(board, rules, work)
        inputs.commands[index] = WAIT
