"""Making the boards' arrays, and making them larger."""

import numpy as np

from ..kernels.boards import PLACEMENT_FIELDS, TALLY, Boards
from ..limits import MAX_BATCH_BYTES, MAX_OBSERVATION_BYTES
from .source import PuzzleSource

POSE_FIELDS = 5


def new_boards(source: PuzzleSource, count: int) -> Boards:
    fragments, shapes = source.num_fragments, source.num_fragments + 1
    pixels = source.settings.obs_type != "vertices"
    side, vertices = (source.settings.resolution, 0) if pixels else (0, source.max_vertices)
    channels = 3 if source.settings.obs_type == "colour" else 1
    check_observation_size(shapes * (channels * side * side + vertices * 8), count)
    points = shapes * source.recipe.targets.shape[1] if source.recipe else 0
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
        tally=np.zeros(count, TALLY),
        available=np.zeros((count, fragments), np.int8),
        pictures=np.zeros((count, shapes, side, side), np.uint8),
        inked=np.zeros((count, shapes), np.int64),
        outlines=np.zeros((count, shapes, vertices, 2), np.float32),
        poses=np.zeros((count, fragments, 0 if pixels else POSE_FIELDS), np.float32),
    )


def check_observation_size(size: int, count: int) -> None:
    if size > MAX_OBSERVATION_BYTES or size * count > MAX_BATCH_BYTES:
        raise ValueError(
            f"Observations would take {size * count / 2**20:,.0f} MiB a step; the limit is "
            f"{MAX_OBSERVATION_BYTES // 2**20} MiB for one environment and "
            f"{MAX_BATCH_BYTES // 2**20:,} MiB for a batch. "
            "Lower the resolution, or the number of fragments or environments."
        )


def with_room(boards: Boards, points: int, parts: int) -> Boards:
    """Boards that hold so many points and parts: the same ones, if they do."""
    if points <= boards.points.shape[1] and parts <= boards.part_boxes.shape[1]:
        return boards
    more_points = max(0, points + points // 2 - boards.points.shape[1])
    more_parts = max(0, parts + parts // 2 - boards.part_boxes.shape[1])
    growth = dict.fromkeys(("points", "laid", "lines"), more_points)
    grown = {}
    for name, more in (growth | dict.fromkeys(("part_starts", "part_boxes"), more_parts)).items():
        array = getattr(boards, name)
        grown[name] = np.pad(array, [(0, 0), (0, more)] + [(0, 0)] * (array.ndim - 2))
    return boards._replace(**grown)
