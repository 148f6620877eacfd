"""An assembly built up a fragment at a time, as a GIF."""

import io
import math
from collections.abc import Sequence

from PIL import Image

from ..geometry import box_centre
from ..puzzle import Assembly
from .frame import frames_of

_MOST_FRAMES = 40
_BUILD_MILLISECONDS, _REST_MILLISECONDS = 4000, 2000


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
