"""Drawing a session. What changes only with a placement is drawn once, and kept."""

import numpy as np
import pygame
from pygame import Surface

from ..display import palette
from ..display.faults import find_faults
from ..evaluation.agent import Explanation
from ..geometry import box_centre
from . import panels, pen
from .layout import Layout, Placing
from .session import Session
from .state import Board, Held

_HEAT = (255, 110, 0)


class View:
    def __init__(self) -> None:
        self._empty_key: object = None
        self._still_key: object = None

    def draw(
        self,
        screen: Surface,
        session: Session,
        layout: Layout,
        mouse: tuple[int, int],
        over_tray: bool,
    ) -> None:
        """`over_tray` shows the held fragment at the mouse, since it would land nowhere."""
        board, hint = session.board, session.hint
        if self._empty_key != (layout, board):
            self._empty_key, self._empty = (layout, board), _empty_table(screen, board, layout)
        if self._still_key != (key := (layout, board, board.shown, id(hint))):
            self._still_key, self._hint, self._still = key, hint, self._empty.copy()
            _draw_placed(self._still, board, layout)
            if hint:
                _draw_hint(self._still, board, layout, hint.held, hint.explanation)
        screen.blit(self._still)
        if board.held:
            _draw_held(screen, board, board.held, layout, mouse if over_tray else None)
        panels.draw_header(
            screen,
            session,
            layout,
            mouse,
            None if over_tray else board.held or (hint and hint.held),
        )
        panels.draw_footer(screen, session, layout)
        if board.finished:
            panels.draw_scores(screen, session, layout)
        if session.helping:
            panels.draw_help(screen, layout)


def _empty_table(screen: Surface, board: Board, layout: Layout) -> Surface:
    table = Surface(screen.size)
    table.fill(palette.PAPER)
    pygame.draw.rect(table, pen.PANEL, layout.tray, border_radius=layout.em // 2)
    pen.fill(table, [board.puzzle.target], layout.on_board, "gap")
    for index, (fragment, cell) in enumerate(
        zip(board.puzzle.fragments, layout.cells, strict=True)
    ):
        placing = Placing(box_centre(fragment), cell.center, layout.tray_zooms[index])
        pen.fill(table, [fragment], placing, palette.fragment_colour(index))
        pen.outline(table, fragment, placing, palette.INK)
    return table


def _draw_placed(surface: Surface, board: Board, layout: Layout) -> None:
    for fragment, *_ in board.shown:
        surface.fill(pen.PANEL, layout.cells[fragment])
    surface.set_clip(layout.board)
    for fragment, *_ in board.shown:
        shape = board.assembly.placed[fragment]
        assert shape is not None
        pen.fill(surface, [shape], layout.on_board, palette.fragment_colour(fragment))
        pen.outline(surface, shape, layout.on_board, palette.INK)
    for name, regions in find_faults(board.assembly)._asdict().items():
        pen.fill(surface, regions, layout.on_board, name)
    pen.outline(surface, board.puzzle.target, layout.on_board, palette.INK, bold=True)
    surface.set_clip(None)


def _draw_hint(
    surface: Surface, board: Board, layout: Layout, held: Held, explanation: Explanation | None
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


def _draw_chances(surface: Surface, layout: Layout, explanation: Explanation) -> None:
    """A bar under each fragment, and a figure for the likeliest few."""
    for rank, fragment in enumerate(np.argsort(-explanation.selection)):
        cell, chance = layout.cells[fragment], explanation.selection[fragment]
        if chance >= 0.005:
            surface.fill(
                _HEAT, (cell.left + 3, cell.bottom - 7, max(2, (cell.width - 6) * chance), 4)
            )
            if rank < 5:
                size = min(0.85 * layout.em, cell.width / 3.5)
                pen.write(
                    surface,
                    f"{chance:.0%}",
                    size,
                    bold=True,
                    bottomleft=(cell.left + 4, cell.bottom - 8),
                )


def _draw_heat(surface: Surface, board: Board, layout: Layout, explanation: Explanation) -> None:
    """The chance of each pixel for the fragment's centre. A root lifts the unlikely into view."""
    resolution, side = board.canvas.resolution, round(board.canvas.side * layout.on_board.zoom)
    heat = Surface((resolution, resolution), pygame.SRCALPHA)
    heat.fill(_HEAT)
    pygame.surfarray.pixels_alpha(heat)[:] = (
        255 * (explanation.placement.T / explanation.placement.max()) ** 0.3
    )
    corner = np.array(layout.board.center) - side / 2 - side / resolution / 2
    surface.blit(pygame.transform.smoothscale(heat, (side, side)), corner.tolist())


def _draw_held(
    screen: Surface, board: Board, held: Held, layout: Layout, mouse: tuple[int, int] | None
) -> None:
    shape, placing = board.landing(held), layout.on_board
    pygame.draw.rect(screen, palette.INK, layout.cells[held.fragment], 2, layout.em // 3)
    if mouse:
        placing = Placing(box_centre(shape), mouse, placing.zoom)
    screen.set_clip(layout.board.union(layout.tray))
    pen.fill(screen, [shape], placing, palette.fragment_colour(held.fragment), 205)
    pen.outline(screen, shape, placing, palette.INK, bold=True)
    screen.set_clip(None)
