"""Where everything is in a window of a given size."""

import math

import numpy as np
from pygame import Rect

from ..canvas import Canvas
from ..drawing.layout import View
from ..geometry import box_centre, longer_side
from ..internal.arrays import Floats

MIN_SIZE = (640, 420)
BUTTONS = ("Undo", "Redo", "Hint", "Agent", "Snap", "Restart", "Next", "Help")
_OVERHANG_ROOM = 0.07


class WindowLayout:
    """`em` is the height of a line of text, and everything else is measured in it."""

    def __init__(self, size: tuple[int, int], canvas: Canvas) -> None:
        width, height = np.maximum(size, MIN_SIZE).tolist()
        self.size, self.canvas = size, canvas
        self.em = em = max(13, round(min(width / 62, height / 40)))
        self.header = Rect(em, 0, width - 2 * em, 3.2 * em)
        self.footer = Rect(em, height - 2.2 * em, width - 2 * em, 2.2 * em)
        body = Rect(em, self.header.bottom, width - 2 * em, self.footer.top - self.header.bottom)
        side = min(body.height, 0.6 * body.width)
        self.board = Rect(body.left, body.top, side, body.height)
        self.tray = Rect(self.board.right + em, body.top, body.width - side - em, body.height)
        self.on_board = View(
            canvas.centre, self.board.center, side * (1 - 2 * _OVERHANG_ROOM) / canvas.side
        )
        last = Rect(0, 0.65 * em, 4.2 * em, 1.9 * em).move_to(right=self.header.right)
        self.buttons = {name: last.move(-4.5 * em * i, 0) for i, name in enumerate(BUTTONS[::-1])}
        fragments = canvas.puzzle.fragments
        self.cells = _cells(self.tray.inflate(-em, -em), len(fragments))
        # Fragments share a scale, unless that would leave one too small to see.
        sides, room = np.array([*map(longer_side, fragments)]), 0.88 * min(self.cells[0].size)
        zooms = np.maximum(room / sides.max(), min(2.4 * em, 0.85 * room) / sides)
        self.in_tray = [
            View(box_centre(fragment), cell.center, min(zoom, self.on_board.zoom))
            for fragment, cell, zoom in zip(fragments, self.cells, zooms, strict=True)
        ]

    def pixel_at(self, point: tuple[float, float]) -> Floats:
        """The canvas's row and column under a point of the screen."""
        x, y = (self.on_board.to_puzzle(point) - self.canvas.centre) / self.canvas.side
        return np.multiply([0.5 - y, 0.5 + x], self.canvas.resolution)


def _cells(area: Rect, count: int) -> list[Rect]:
    columns = max(
        range(1, count + 1), key=lambda n: min(area.width / n, area.height / math.ceil(count / n))
    )
    width, height = area.width / columns, area.height / math.ceil(count / columns)
    return [
        Rect(area.left + width * (i % columns), area.top + height * (i // columns), width, height)
        for i in range(count)
    ]
