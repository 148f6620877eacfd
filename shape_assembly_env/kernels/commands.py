"""The kernels that the environments call. Each works through the boards of a batch."""

from typing import NamedTuple

import numpy as np

from ..internal.arrays import Array, Flags, Floats, Ints
from ..internal.compiling import kernel, tight_kernel
from .actions import decode, in_space
from .boards import Boards, Rules, board_at
from .coverage import GROWTH, Workspace, new_workspace
from .resetting import CutRings, Recipe, cut_puzzle, drawn_count, new_cut_rings
from .rules import begin, play_recorded
from .streams import fill_uniforms

# What a board is to do. Each command but the first two ends with the one before it.
WAIT = 0
STEP = 1  # Add its action to its history, and play that.
REPLAY = 2  # Play what is new in its history.
BEGIN = 3  # Start an episode on the shapes that it holds.
CUT = 4  # Cut the puzzle of its draw by the recipe.


class Inputs(NamedTuple):
    commands: Array  # (B,) int8
    actions: Floats  # (B, the action's length)
    draws: Floats  # (B, uniforms)


@tight_kernel
def plan_step(inputs: Inputs, tallies: Array, rules: Rules, slots: int, over: Flags) -> int:
    """Note which boards are `over` and have the others step. Count the first, whatever their
    actions, or return -1 if one of the others has an action outside the space."""
    count = 0
    for index in range(len(over)):
        over[index] = tallies[index]["terminated"] or tallies[index]["truncated"]
        if not over[index] and not in_space(inputs.actions[index], slots, rules):
            return -1
        inputs.commands[index] = WAIT if over[index] else STEP
        count += over[index]
    return count


@tight_kernel
def draw_next(inputs: Inputs, tallies: Array, streams: Array, chosen: Flags, command: int) -> None:
    """Give the chosen boards the next draws of their streams, and the command that begins them."""
    for index in range(len(chosen)):
        if chosen[index]:
            tally, draw = tallies[index], inputs.draws[index]
            fill_uniforms(streams[index], draw)
            tally["cut_into"] = drawn_count(draw[0], tally["least"], tally["most"])
            tally["drawn"] += 1
            tally["loaded"], tally["recorded"], inputs.commands[index] = False, 0, command


@kernel
def execute(
    boards: Boards, rules: Rules, recipe: Recipe, inputs: Inputs, first: int, stop: int, room: int
) -> int:
    """Carry out the commands of boards `first` to `stop`. Return the workspace's `room` after."""
    slots = boards.available.shape[1]
    cut, order = new_cut_rings(slots, recipe.targets.shape[1]), np.empty(slots, np.int64)
    while True:
        first = _execute(
            boards, rules, recipe, inputs, first, stop, new_workspace(room), cut, order
        )
        if first == stop:
            return room
        room *= GROWTH


@tight_kernel
def _execute(
    boards: Boards,
    rules: Rules,
    recipe: Recipe,
    inputs: Inputs,
    first: int,
    stop: int,
    work: Workspace,
    cut: CutRings,
    order: Ints,
) -> int:
    """Return `stop`, or the first board for which the workspace is too small.

    Python can be interrupted anywhere, so this trusts no command to suit its board.
    """
    for index in range(first, stop):
        board, command = board_at(boards, index), inputs.commands[index]
        tally = board.tally
        if command == CUT:
            cut_puzzle(board, rules, recipe, inputs.draws[index], cut, order)
        if command >= BEGIN:
            begin(board, rules)
        if command != WAIT and tally["loaded"]:
            if command == STEP and tally["recorded"] < len(board.history):
                placement = board.history[tally["recorded"]]
                decode(inputs.actions[index], board.available, rules, placement)
                tally["recorded"] += 1
            if not play_recorded(board, rules, work):
                inputs.commands[index] = REPLAY
                return index
        inputs.commands[index] = WAIT
    return stop
