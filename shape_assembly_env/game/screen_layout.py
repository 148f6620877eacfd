"""Where everything is in a window of a given size."""

import math
from typing import NamedTuple

import numpy as np
from pygame import Rect

from ..arrays import Floats
from ..canvas import Canvas
from ..geometry import longer_side

LEAST_SIZE = (640, 420)
BUTTONS = ("Undo", "Redo", "Hint", "Agent", "Snap", "Restart", "Next", "Help")
_OVERHANG_ROOM = 0.07


class Placing(NamedTuple):
    """From a puzzle's units, y up, to the screen's pixels."""

    origin: Floats  # in the puzzle,
    centre: tuple[float, float]  # and where that is on the screen
    zoom: float

    def to_screen(self, points: Floats) -> Floats:
        return (points - self.origin) * (self.zoom, -self.zoom) + self.centre

    def to_puzzle(self, point: tuple[float, float]) -> Floats:
        return np.asarray(np.subtract(point, self.centre) / (self.zoom, -self.zoom) + self.origin)


class ScreenLayout:
    """`em` is the height of a line of text, and everything else is measured in it."""

    def __init__(self, size: tuple[int, int], canvas: Canvas) -> None:
        width, height = np.maximum(size, LEAST_SIZE).tolist()
        self.size, self.canvas = size, canvas
        self.em = em = max(13, round(min(width / 62, height / 40)))
        self.header = Rect(em, 0, width - 2 * em, 3.2 * em)
        self.footer = Rect(em, height - 2.2 * em, width - 2 * em, 2.2 * em)
        body = Rect(em, self.header.bottom, width - 2 * em, self.footer.top - self.header.bottom)
        side = min(body.height, 0.6 * body.width)
        self.board = Rect(body.left, body.top, side, body.height)
        self.tray = Rect(self.board.right + em, body.top, body.width - side - em, body.height)
        self.on_board = Placing(
            canvas.centre, self.board.center, side * (1 - 2 * _OVERHANG_ROOM) / canvas.side
        )
        self.buttons = {
            name: Rect(
                self.header.right - 4.5 * em * (len(BUTTONS) - i) + 0.3 * em,
                0.65 * em,
                4.2 * em,
                1.9 * em,
            )
            for i, name in enumerate(BUTTONS)
        }
        self.cells = _cells(self.tray.inflate(-em, -em), len(canvas.puzzle.fragments))
        # Fragments share a scale, unless that would leave one too small to see.
        sides, room = (
            np.array([*map(longer_side, canvas.puzzle.fragments)]),
            0.88 * min(self.cells[0].size),
        )
        shared = np.maximum(room / sides.max(), min(2.4 * em, 0.85 * room) / sides)
        self.tray_zooms = np.minimum(shared, self.on_board.zoom)

    def pixel_at(self, point: tuple[float, float]) -> Floats:
        """The canvas's row and column under a point of the screen."""
        x, y = (self.on_board.to_puzzle(point) - self.canvas.centre) / self.canvas.side
        return np.multiply([0.5 - y, 0.5 + x], self.canvas.resolution)

    def cell_at(self, point: tuple[int, int]) -> int | None:
        return next((i for i, cell in enumerate(self.cells) if cell.collidepoint(point)), None)


def _cells(area: Rect, count: int) -> list[Rect]:
    columns = max(
        range(1, count + 1), key=lambda n: min(area.width / n, area.height / math.ceil(count / n))
    )
    width, height = area.width / columns, area.height / math.ceil(count / columns)
    return [
        Rect(area.left + width * (i % columns), area.top + height * (i // columns), width, height)
        for i in range(count)
    ]
