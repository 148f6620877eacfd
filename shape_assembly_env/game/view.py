"""Drawing a session. What changes only with a placement is drawn once, and kept."""

import numpy as np
import pygame
from pygame import Surface

from ..drawing import palette
from ..drawing.faults import faults_of
from ..evaluation.agent import Explanation
from ..evaluation.games import Action
from ..geometry import box_centre
from . import panels, pen
from .position import Held
from .screen_layout import Placing, ScreenLayout
from .session import Session
from .state import Board

_HEAT = (255, 110, 0)
_FAINTEST = 1e-3
_LEAST_CHANCE = 0.005  # Anything less would read as 0%.
_LABELLED_CHANCES = 5


class View:
    def __init__(self) -> None:
        self._empty_key: object = None
        self._drawn: tuple[Action, ...] | None = None

    def draw(
        self,
        screen: Surface,
        session: Session,
        layout: ScreenLayout,
        mouse: tuple[int, int],
        over_tray: bool,
    ) -> None:
        """`over_tray` shows the held fragment at the mouse, since it would land nowhere."""
        board, hint = session.board, session.hint
        if self._empty_key != (layout, board):
            self._empty_key, self._empty = (layout, board), _empty_table(screen, board, layout)
            self._drawn = None
        if self._drawn is None or self._drawn != board.shown[: len(self._drawn)]:
            self._drawn, self._placed = (), self._empty.copy()
        _draw_placed(self._placed, board, layout, len(self._drawn))
        self._drawn = board.shown
        screen.blit(self._placed)
        pen.outline(screen, board.canvas.target, layout.on_board, palette.INK, bold=True)
        if hint:
            _draw_hint(screen, board, layout, hint.held, hint.explanation)
        if board.held:
            _draw_held(screen, board, board.held, layout, mouse if over_tray else None)
        previewed = board.held or (hint.held if hint else None)
        panels.draw_header(screen, session, layout, mouse, None if over_tray else previewed)
        panels.draw_footer(screen, session, layout)
        if board.finished:
            panels.draw_scores(screen, session, layout)
        if session.helping:
            panels.draw_help(screen, layout)


def _empty_table(screen: Surface, board: Board, layout: ScreenLayout) -> Surface:
    table = Surface(screen.size)
    table.fill(palette.PAPER)
    pygame.draw.rect(table, pen.PANEL, layout.tray, border_radius=layout.em // 2)
    pen.fill(table, [board.canvas.target], layout.on_board, "gap")
    for index, (fragment, cell) in enumerate(
        zip(board.puzzle.fragments, layout.cells, strict=True)
    ):
        placing = Placing(box_centre(fragment), cell.center, layout.tray_zooms[index])
        pen.fill(table, [fragment], placing, palette.fragment_colour(index))
        pen.outline(table, fragment, placing, palette.INK)
    return table


def _draw_placed(surface: Surface, board: Board, layout: ScreenLayout, first: int) -> None:
    """Add the placements from number `first` on."""
    target = board.canvas.target
    for number, (fragment, *_) in enumerate(board.shown[first:], first):
        shape = board.shapes[number]
        surface.fill(pen.PANEL, layout.cells[fragment])
        surface.set_clip(layout.board)
        pen.fill(surface, [shape], layout.on_board, palette.fragment_colour(fragment))
        pen.outline(surface, shape, layout.on_board, palette.INK)
        for name, regions in faults_of(shape, board.shapes[:number], target).items():
            pen.fill(surface, regions, layout.on_board, name)
        surface.set_clip(None)


def _draw_hint(
    surface: Surface,
    board: Board,
    layout: ScreenLayout,
    held: Held,
    explanation: Explanation | None,
) -> None:
    em, shape = layout.em, board.landing(held)
    pygame.draw.rect(surface, pen.ACCENT, layout.cells[held.fragment], 2, em // 3)
    surface.set_clip(layout.board)
    pen.fill(surface, [shape], layout.on_board, pen.ACCENT, 45)
    pen.outline(surface, shape, layout.on_board, pen.ACCENT, bold=True)
    surface.set_clip(None)
    if explanation:
        _draw_heat(surface, board, layout, explanation)
        _draw_chances(surface, layout, explanation)


def _draw_chances(surface: Surface, layout: ScreenLayout, explanation: Explanation) -> None:
    """A bar under each fragment, and a figure for the likeliest few."""
    for rank, fragment in enumerate(np.argsort(-explanation.selection)):
        cell, chance = layout.cells[fragment], explanation.selection[fragment]
        if chance >= _LEAST_CHANCE:
            surface.fill(
                _HEAT, (cell.left + 3, cell.bottom - 7, max(2, (cell.width - 6) * chance), 4)
            )
            if rank < _LABELLED_CHANCES:
                size = min(0.85 * layout.em, cell.width / 3.5)
                pen.write(
                    surface,
                    f"{chance:.0%}",
                    size,
                    bold=True,
                    bottomleft=(cell.left + 4, cell.bottom - 8),
                )


def _draw_heat(
    surface: Surface, board: Board, layout: ScreenLayout, explanation: Explanation
) -> None:
    """The chance of each pixel for the fragment's centre, on a logarithmic scale."""
    resolution, side = board.canvas.resolution, round(board.canvas.side * layout.on_board.zoom)
    heat = Surface((resolution, resolution), pygame.SRCALPHA)
    heat.fill(_HEAT)
    shares = explanation.placement.T / explanation.placement.max()
    pygame.surfarray.pixels_alpha(heat)[:] = 255 * (
        1 - np.log(shares.clip(_FAINTEST)) / np.log(_FAINTEST)
    )
    corner = np.array(layout.board.center) - side / 2 - side / resolution / 2
    surface.blit(pygame.transform.smoothscale(heat, (side, side)), corner.tolist())


def _draw_held(
    screen: Surface, board: Board, held: Held, layout: ScreenLayout, mouse: tuple[int, int] | None
) -> None:
    shape, placing = board.landing(held), layout.on_board
    pygame.draw.rect(screen, palette.INK, layout.cells[held.fragment], 2, layout.em // 3)
    if mouse:
        placing = Placing(box_centre(shape), mouse, placing.zoom)
    screen.set_clip(layout.board.union(layout.tray))
    pen.fill(screen, [shape], placing, palette.fragment_colour(held.fragment), 205)
    pen.outline(screen, shape, placing, palette.INK, bold=True)
    screen.set_clip(None)
