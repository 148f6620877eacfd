"""The picture of an episode, still or as a GIF: the board, and the fragments yet to place."""

import io
import math
from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image

from ..geometry import box_centre
from ..internal.arrays import Picture
from ..puzzle import Assembly
from . import palette
from .assembly import draw_fragment, draw_placed
from .layout import in_rows, square_view
from .painting import as_png, fill, paper, stroke, write

HEIGHT = 384
# As shares of the size of what they surround.
_BOARD_MARGIN, _TRAY_MARGIN = 0.1, 0.08
_LEAST_CAPTION = 10
_MOST_FRAMES = 40
_BUILD_MILLISECONDS, _REST_MILLISECONDS = 4000, 2000


def draw_frame(assembly: Assembly) -> Picture:
    """(HEIGHT, 2 HEIGHT, 3) uint8, or square if there is no target."""
    return np.array(next(frames_of([assembly], tray=assembly.puzzle.target is not None)))


def frame_png(assembly: Assembly, height: int = HEIGHT, tray: bool = True) -> bytes:
    """The board alone, unless `tray` is asked for and has something in it."""
    return as_png(next(frames_of([assembly], height, tray and None in assembly.poses)))


def frames_of(
    stages: Sequence[Assembly], height: int = HEIGHT, tray: bool = True, caption: bool = True
) -> Iterator[Image.Image]:
    """Each stage adds fragments to the one before it, and only those are drawn anew."""
    puzzle, line = stages[0].puzzle, float(np.clip(height / 500, 0.6, 1))
    framed = [puzzle.target] if puzzle.target else [*filter(None, stages[-1].placed)]
    view = square_view(framed or puzzle.fragments, height, _BOARD_MARGIN)
    board, loose = paper(height, height), paper(height, height)
    rows = Assembly(puzzle, in_rows(puzzle.fragments))
    tray_view = square_view([*filter(None, rows.placed)], height, _TRAY_MARGIN)
    in_tray = {
        index: draw_fragment(loose, tray_view, puzzle, index, pose, line)
        for index, pose in enumerate(rows.poses)
        if tray and pose and not stages[0].poses[index]
    }
    if target := puzzle.target and view.shape(puzzle.target):
        fill(board, target, palette.PATTERNS["gap"])
    drawn: list[int] = []
    for stage in stages:
        draw_placed(board, view, stage, drawn, line=line)
        drawn = [index for index, pose in enumerate(stage.poses) if pose]
        for index in in_tray.keys() & drawn:
            fill(loose, in_tray.pop(index).buffer(1.5, quad_segs=2), palette.PAPER)
        frame = board.crop((0, 0, height * (1 + tray), height))
        frame.paste(loose, (height, 0))
        if target:
            stroke(frame, target.boundary, palette.INK, 2.4 * line)
        if target and caption:
            # Overhanging fragments may reach this far, so it has a halo.
            at, size = (height / 2, 0.966 * height), max(_LEAST_CAPTION, 0.75 * height**0.52)
            write(frame, f"IoU {stage.iou:.3f}", at, size, halo=palette.PAPER, bold=False)
        yield frame


def stages_of(assembly: Assembly) -> list[Assembly]:
    """From the empty board to the whole assembly, bottom first."""
    heights = {i: box_centre(shape)[1] for i, shape in enumerate(assembly.placed) if shape}
    order = sorted(heights, key=heights.__getitem__)
    counts = [*range(0, len(order), max(1, math.ceil(len(order) / _MOST_FRAMES))), len(order)]
    return [
        Assembly(assembly.puzzle, [p if i in shown else None for i, p in enumerate(assembly.poses)])
        for shown in (set(order[:count]) for count in counts)
    ]


def as_gif(episodes: Sequence[Sequence[Assembly]]) -> bytes:
    """Each episode's stages in turn, with a rest on its last."""
    frames: list[Image.Image] = []
    durations = []
    for stages in episodes:
        frames += frames_of(stages)
        durations += [_BUILD_MILLISECONDS // len(stages)] * (len(stages) - 1) + [_REST_MILLISECONDS]
    buffer = io.BytesIO()
    frames[0].save(
        buffer, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0
    )
    return buffer.getvalue()
