"""The rules of the game, for a batch of boards. They know nothing of Gymnasium."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, Flags, Floats, Ints, Picture
from .compiling import kernel, tight_kernel, view_kernel
from .coverage import (
    FIRST_ROOM,
    OUT_OF_ROOM,
    Layout,
    Workspace,
    new_workspace,
    newly_covered,
    overlap_ratio,
    update_boxes,
)
from .raster import INK, fill, paint
from .rings import centre, copy_points, shift, turn
from .shapes import TARGET, Shapes, orient, shape_area, shape_points

TALLY = np.dtype(
    [
        ("iou", float),
        ("coverage", float),
        ("reward", float),
        ("is_success", bool),
        ("invalid_action", bool),
        ("terminated", bool),
        ("truncated", bool),
        ("steps", np.int64),
        ("left", np.int64),
        ("target_area", float),
        ("success_at", float),
        ("inside", float),
        ("covered", float),
    ],
    align=True,
)


class Rules(NamedTuple):
    resolution: int
    rotations: int
    flips: bool
    sparse: bool
    success_iou: float


class Boards(NamedTuple):
    """B boards of N fragments. The arrays of the observation type not in use are empty."""

    points: Floats  # (B, P, 2) centred, as dealt
    laid: Floats  # (B, P, 2) where they lie
    part_starts: Ints  # (B, parts + 1)
    shape_starts: Ints  # (B, N + 2)
    shape_boxes: Floats  # (B, N + 1, 4)
    part_boxes: Floats  # (B, parts, 4)
    placed: Flags  # (B, N + 1) by shape
    history: Ints  # (B, 2 N, 4) fragment, row, column, orientation
    tally: Array  # (B,) of TALLY
    available: Array  # (B, N) int8
    pictures: Picture  # (B, N + 1, R, R) by shape; the target's shows what remains of it
    outlines: Array  # (B, N + 1, V, 2) float32, by shape
    poses: Array  # (B, N, 5) float32


@view_kernel
def dealt_shapes(boards: Boards, board: int) -> Shapes:
    return Shapes(boards.points[board], boards.part_starts[board], boards.shape_starts[board])


@tight_kernel
def begin(boards: Boards, rules: Rules, board: int, fragments: int) -> None:
    """Start an episode on the shapes that the board holds. Further slots are unavailable."""
    shapes, layout = dealt_shapes(boards, board), _layout(boards, board)
    copy_points(shape_points(shapes, TARGET), layout.shapes.points)
    update_boxes(layout, TARGET)
    fragments_area = 0.0
    for fragment in range(boards.available.shape[1]):
        layout.placed[fragment + 1] = False
        boards.available[board, fragment] = fragment < fragments
        if fragment < fragments:
            fragments_area += shape_area(shapes, fragment + 1)
        for field in range(boards.poses.shape[2]):
            boards.poses[board, fragment, field] = 0
    if boards.pictures.size:
        middle = rules.resolution // 2
        for shape in range(len(layout.placed)):
            _blank(boards.pictures[board, shape])
            if shape <= fragments:
                paint(shapes, shape, boards.pictures[board, shape], middle, middle, INK)

    tally = boards.tally[board]
    tally["target_area"] = shape_area(shapes, TARGET)
    # Surplus fragments can be stacked, so only a lack of area lowers the best IoU.
    best_iou = min(1.0, fragments_area / tally["target_area"])
    tally["success_at"] = rules.success_iou * best_iou * (1 - 1e-12)
    tally["inside"] = tally["covered"] = tally["iou"] = tally["coverage"] = tally["reward"] = 0.0
    tally["steps"], tally["left"] = 0, fragments
    tally["is_success"] = tally["invalid_action"] = False
    tally["terminated"] = tally["truncated"] = False


@kernel
def step(boards: Boards, rules: Rules, chosen: Ints, actions: Ints) -> None:
    """Play `actions[board]`, which must lie in the action space, on each chosen board."""
    room = FIRST_ROOM
    while len(chosen):
        chosen = chosen[_step_while_room(boards, rules, chosen, actions, new_workspace(room)) :]
        room *= 4


@tight_kernel
def _step_while_room(
    boards: Boards, rules: Rules, chosen: Ints, actions: Ints, work: Workspace
) -> int:
    for done in range(len(chosen)):
        board = chosen[done]
        action, tally = actions[board], boards.tally[board]
        valid, iou_before = boards.available[board, action[0]] != 0, tally["iou"]
        if valid and not _place(boards, rules, board, action, work):
            return done
        for axis in range(len(action)):
            boards.history[board, tally["steps"], axis] = action[axis]
        tally["steps"] += 1
        tally["invalid_action"] = not valid
        tally["terminated"] = tally["left"] == 0
        tally["truncated"] = tally["left"] > 0 and tally["steps"] == boards.history.shape[1]
        if rules.sparse:
            tally["reward"] = tally["iou"] if tally["terminated"] or tally["truncated"] else 0.0
        else:
            tally["reward"] = tally["iou"] - iou_before
    return len(chosen)


@tight_kernel
def _place(boards: Boards, rules: Rules, board: int, action: Ints, work: Workspace) -> bool:
    """Place an available fragment. False, with nothing changed, if the workspace is too small."""
    fragment, row, column = action[0], action[1], action[2]
    orientation = action[3] if len(action) > 3 else 0
    flip = orientation >= rules.rotations
    cos, sin = turn(orientation % rules.rotations * 360 / rules.rotations)
    x, y = column / rules.resolution - 0.5, 0.5 - row / rules.resolution
    shapes, layout, shape = dealt_shapes(boards, board), _layout(boards, board), fragment + 1

    orient(shapes, shape, cos, sin, flip, layout.shapes)
    centre(shape_points(layout.shapes, shape))
    if boards.pictures.size:  # Before the move, so that it is the fragment's picture, shifted.
        paint(layout.shapes, shape, boards.pictures[board, TARGET], row, column, 0)
    shift(shape_points(layout.shapes, shape), x, y)
    update_boxes(layout, shape)
    inside, covered = newly_covered(layout, shape, work)
    if covered == OUT_OF_ROOM:
        return False

    layout.placed[shape] = True
    boards.available[board, fragment] = 0
    if boards.pictures.size:
        _blank(boards.pictures[board, shape])
    else:
        pose = boards.poses[board, fragment]
        pose[0], pose[1], pose[2], pose[3], pose[4] = x, y, cos, sin, flip
    tally = boards.tally[board]
    tally["left"] -= 1
    tally["inside"] += inside
    tally["covered"] += covered
    tally["iou"] = overlap_ratio(tally["target_area"], tally["inside"], tally["covered"])
    tally["coverage"] = min(1.0, tally["inside"] / tally["target_area"])
    tally["is_success"] = tally["iou"] >= tally["success_at"]
    return True


@view_kernel
def _layout(boards: Boards, board: int) -> Layout:
    return Layout(
        Shapes(boards.laid[board], boards.part_starts[board], boards.shape_starts[board]),
        boards.shape_boxes[board],
        boards.part_boxes[board],
        boards.placed[board],
    )


@tight_kernel
def _blank(picture: Picture) -> None:
    for row in range(len(picture)):
        fill(picture[row], 0)
