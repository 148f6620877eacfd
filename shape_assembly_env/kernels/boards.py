"""The arrays in which a batch of episodes is played."""

from typing import NamedTuple

import numpy as np

from ..internal.arrays import Array, Flags, Floats, Ints, Picture, Record
from ..internal.compiling import view_kernel
from .coverage import Scene
from .shapes import Parts

# A placement is a row of fragment, x, y, degrees and flip. It mirrors and turns the fragment, and
# puts the middle of its new bounding box at (x, y).
PLACEMENT_FIELDS = 5
POSE_FIELDS = 5
NOT_PLACED = -1  # Replaces the fragment of a placement that proved invalid.
NEW_EPISODE = -1
NO_STEP_LIMIT = 2**62

STATS = np.dtype(
    [
        ("iou", float),
        ("coverage", float),
        ("reward", float),
        ("is_success", bool),
        ("invalid_action", bool),
        ("terminated", bool),
        ("truncated", bool),
        ("loaded", bool),  # false while the board's shapes are being replaced
        ("steps", np.int64),  # the placements played
        ("recorded", np.int64),  # placements in the history, played or not
        ("painted", np.int64),  # placements that the colour observation shows, or NEW_EPISODE
        ("rewarded", np.int64),  # placements that the in_place reward has seen, or NEW_EPISODE
        ("fragments", np.int64),
        ("left", np.int64),  # fragments not yet placed
        ("target_area", float),
        ("success_iou", float),
        ("inside", float),  # the covered area inside the target
        ("covered", float),  # the covered area in all
        ("cut_into", np.int64),  # the number of fragments, including missing ones
        ("min_count", np.int64),  # the range of that number in later puzzles
        ("max_count", np.int64),
        ("serial", np.int64),  # how many puzzles the board has had
    ],
    align=True,
)


class RuleSet(NamedTuple):
    resolution: int
    rotations: int
    flips: bool
    continuous: bool  # whether actions are real numbers, or else pixels
    free: bool  # whether fragments turn by any angle, whatever `rotations` says
    pixels: bool = False  # whether observations are pictures, or else vertices
    sparse: bool = False
    success_iou: float = 1.0
    step_limit: int = NO_STEP_LIMIT


class Boards(NamedTuple):
    """B boards of N fragments. The arrays of the observation type not in use are empty."""

    points: Floats  # (B, P, 2) centred, as given
    laid: Floats  # (B, P, 2) in their poses
    lines: Floats  # (B, P, 3) the line of each edge
    part_starts: Ints  # (B, parts + 1)
    shape_starts: Ints  # (B, N + 2)
    shape_boxes: Floats  # (B, N + 1, 4)
    part_boxes: Floats  # (B, parts, 4)
    placed: Flags  # (B, N + 1) by shape
    history: Floats  # (B, 2 N, 5) placements
    stats: Array  # (B,) of STATS
    available: Array  # (B, N) int8
    pictures: Picture  # (B, N + 1, R, R) by shape; the target's shows what remains of it
    spans: Ints  # (B, N + 1) how far above and below its middle a picture is painted, in rows
    outlines: Array  # (B, N + 1, V, 2) float32, by shape
    poses: Array  # (B, N, 5) float32


class BoardView(NamedTuple):
    """Views of one board's rows in `Boards`."""

    given: Parts
    scene: Scene
    history: Floats
    stats: Record
    available: Array
    pictures: Picture
    spans: Ints
    outlines: Array
    poses: Array


@view_kernel
def board_at(boards: Boards, index: int) -> BoardView:
    part_starts, shape_starts = boards.part_starts[index], boards.shape_starts[index]
    scene = Scene(
        Parts(boards.laid[index], part_starts, shape_starts),
        boards.lines[index],
        boards.shape_boxes[index],
        boards.part_boxes[index],
        boards.placed[index],
    )
    return BoardView(
        Parts(boards.points[index], part_starts, shape_starts),
        scene,
        boards.history[index],
        boards.stats[index],
        boards.available[index],
        boards.pictures[index],
        boards.spans[index],
        boards.outlines[index],
        boards.poses[index],
    )


def new_boards(count: int, fragments: int, points: int, side: int, vertices: int) -> Boards:
    """`side` is 0 if observations are vertices, and `vertices` is 0 if they are pictures."""
    shapes = fragments + 1
    return Boards(
        points=np.zeros((count, points, 2)),
        laid=np.zeros((count, points, 2)),
        lines=np.zeros((count, points, 3)),
        part_starts=np.zeros((count, shapes + 1), np.int64),
        shape_starts=np.zeros((count, shapes + 1), np.int64),
        shape_boxes=np.zeros((count, shapes, 4)),
        part_boxes=np.zeros((count, shapes, 4)),
        placed=np.zeros((count, shapes), bool),
        history=np.zeros((count, 2 * fragments, PLACEMENT_FIELDS)),
        stats=np.zeros(count, STATS),
        available=np.zeros((count, fragments), np.int8),
        pictures=np.zeros((count, shapes, side, side), np.uint8),
        spans=np.zeros((count, shapes), np.int64),
        outlines=np.zeros((count, shapes, vertices, 2), np.float32),
        poses=np.zeros((count, fragments, 0 if side else POSE_FIELDS), np.float32),
    )


def with_capacity(boards: Boards, points: int, parts: int) -> Boards:
    """Return the boards, with larger arrays if they cannot hold so many points and parts."""
    if points <= boards.points.shape[1] and parts <= boards.part_boxes.shape[1]:
        return boards
    wanted = dict.fromkeys(("points", "laid", "lines"), points + points // 2)
    wanted |= {"part_boxes": parts + parts // 2, "part_starts": parts + parts // 2 + 1}
    grown = {}
    for name, length in wanted.items():
        array = getattr(boards, name)
        more = max(0, length - array.shape[1])
        grown[name] = np.pad(array, [(0, 0), (0, more)] + [(0, 0)] * (array.ndim - 2))
    return boards._replace(**grown)
