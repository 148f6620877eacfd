"""The rules of the game, for a batch of boards. They know nothing of Gymnasium or of actions.

A placement is a row of fragment, x, y, degrees and flip. It mirrors and turns the fragment, and
puts the middle of its new bounding box at (x, y).
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, Flags, Floats, Ints, Picture
from ..compiling import kernel, tight_kernel, view_kernel
from .coverage import (
    FIRST_ROOM,
    OUT_OF_ROOM,
    PlacedShapes,
    Workspace,
    new_workspace,
    newly_covered,
    overlap_ratio,
    update_boxes,
)
from .raster import INK, fill, paint
from .rings import centre, copy_points, shift, turn
from .shapes import TARGET, Shapes, orient, shape_area, shape_points

PLACEMENT_FIELDS = 5
# A placement this near a pixel's corner, in pixels, is on it but for rounding.
_ON_CORNER = 1e-9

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
    pixels: bool  # whether observations are pictures, or else vertices


class Boards(NamedTuple):
    """B boards of N fragments. The arrays of the observation type not in use are empty."""

    points: Floats  # (B, P, 2) centred, as given
    laid: Floats  # (B, P, 2) where they lie
    part_starts: Ints  # (B, parts + 1)
    shape_starts: Ints  # (B, N + 2)
    shape_boxes: Floats  # (B, N + 1, 4)
    part_boxes: Floats  # (B, parts, 4)
    placed: Flags  # (B, N + 1) by shape
    history: Floats  # (B, 2 N, 5) the placements played
    tally: Array  # (B,) of TALLY
    available: Array  # (B, N) int8
    pictures: Picture  # (B, N + 1, R, R) by shape; the target's shows what remains of it
    outlines: Array  # (B, N + 1, V, 2) float32, by shape
    poses: Array  # (B, N, 5) float32


@view_kernel
def loose_shapes(boards: Boards, board: int) -> Shapes:
    return Shapes(boards.points[board], boards.part_starts[board], boards.shape_starts[board])


@tight_kernel
def begin(boards: Boards, rules: Rules, board: int, fragments: int) -> None:
    """Start an episode on the shapes that the board holds. Further slots are unavailable."""
    shapes, table = loose_shapes(boards, board), _placed_shapes(boards, board)
    copy_points(shape_points(shapes, TARGET), table.shapes.points)
    update_boxes(table, TARGET)
    fragments_area = 0.0
    for fragment in range(boards.available.shape[1]):
        table.placed[fragment + 1] = False
        boards.available[board, fragment] = fragment < fragments
        if fragment < fragments:
            fragments_area += shape_area(shapes, fragment + 1)
        for field in range(boards.poses.shape[2]):
            boards.poses[board, fragment, field] = 0
    if rules.pixels:
        middle = rules.resolution // 2
        for shape in range(len(table.placed)):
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
def step(boards: Boards, rules: Rules, chosen: Ints, placements: Floats) -> None:
    """Play `placements[i]` on board `chosen[i]`."""
    room, done = FIRST_ROOM, 0
    while done < len(chosen):
        work = new_workspace(room)
        done += _step_while_room(boards, rules, chosen[done:], placements[done:], work)
        room *= 4


@tight_kernel
def _step_while_room(
    boards: Boards, rules: Rules, chosen: Ints, placements: Floats, work: Workspace
) -> int:
    for done in range(len(chosen)):
        board, placement = chosen[done], placements[done]
        tally = boards.tally[board]
        valid, iou_before = boards.available[board, int(placement[0])] != 0, tally["iou"]
        if valid and not _place(boards, rules, board, placement, work):
            return done
        for field in range(PLACEMENT_FIELDS):
            boards.history[board, tally["steps"], field] = placement[field]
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
def _place(boards: Boards, rules: Rules, board: int, placement: Floats, work: Workspace) -> bool:
    """Place an available fragment. False if the workspace is too small; it may be tried again."""
    fragment, x, y, flip = int(placement[0]), placement[1], placement[2], placement[4] != 0
    cos, sin = turn(placement[3])
    shapes, table, shape = loose_shapes(boards, board), _placed_shapes(boards, board), fragment + 1

    orient(shapes, shape, cos, sin, flip, table.shapes)
    centre(shape_points(table.shapes, shape))
    if rules.pixels:
        _erase_and_move(table.shapes, shape, x, y, boards.pictures[board, TARGET])
    else:
        shift(shape_points(table.shapes, shape), x, y)
    update_boxes(table, shape)
    inside, covered = newly_covered(table, shape, work)
    if covered == OUT_OF_ROOM:
        return False

    table.placed[shape] = True
    boards.available[board, fragment] = 0
    if rules.pixels:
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


@tight_kernel
def _erase_and_move(shapes: Shapes, shape: int, x: float, y: float, remaining: Picture) -> None:
    """Move a centred shape to (x, y), and take it out of the picture of what remains.

    It is painted before the whole pixels of its move, so that a placement on a pixel's corner
    erases exactly the fragment's own picture, shifted.
    """
    side, points = len(remaining), shape_points(shapes, shape)
    row, column = round((0.5 - y) * side), round((0.5 + x) * side)
    spare_x, spare_y = x - (column / side - 0.5), y - (0.5 - row / side)
    if max(abs(spare_x), abs(spare_y)) * side < _ON_CORNER:
        spare_x = spare_y = 0.0
    shift(points, spare_x, spare_y)
    paint(shapes, shape, remaining, row, column, 0)
    shift(points, x - spare_x, y - spare_y)


@view_kernel
def _placed_shapes(boards: Boards, board: int) -> PlacedShapes:
    return PlacedShapes(
        Shapes(boards.laid[board], boards.part_starts[board], boards.shape_starts[board]),
        boards.shape_boxes[board],
        boards.part_boxes[board],
        boards.placed[board],
    )


@tight_kernel
def _blank(picture: Picture) -> None:
    for row in range(len(picture)):
        fill(picture[row], 0)
