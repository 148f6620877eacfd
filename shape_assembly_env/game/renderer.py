"""Drawing a session. The board and the tray are kept, and drawn again only when they change."""

import numpy as np
import pygame
from pygame import Rect, Surface

from ..drawing import palette
from ..drawing.assembly import draw_assembly, draw_fragment
from ..drawing.layout import View
from ..evaluation.agent import Explanation
from ..geometry import box_centre
from ..puzzle import Assembly
from . import hud
from .hud import ACCENT, PANEL, painting, write
from .layout import WindowLayout
from .session import Session
from .snapping import Proposal

_HEAT = (255, 110, 0)
_FAINTEST = 1e-3
_MIN_PROBABILITY = 0.005  # Anything less would read as 0%.
_MAX_LABELS = 5
_HELD_ALPHA, _HINT_ALPHA = 215, 150


class Renderer:
    """For one puzzle in a window of one size."""

    def __init__(self, layout: WindowLayout) -> None:
        self._layout, self._puzzle = layout, layout.canvas.puzzle
        self._drawn: Assembly | None = None
        self._kept = Surface(layout.size)
        self._kept.fill(palette.PAPER)
        pygame.draw.rect(self._kept, PANEL, layout.tray, border_radius=layout.em // 2)

    def draw(
        self, screen: Surface, session: Session, mouse: tuple[int, int], over_tray: bool
    ) -> None:
        """`over_tray` shows the held fragment at the mouse, since it would land nowhere."""
        state, hint, layout = session.state, session.hint, self._layout
        self._update(state.assembly)
        screen.blit(self._kept)
        if hint:
            self._draw_lifted(screen, hint.placement, ACCENT, _HINT_ALPHA)
        if hint and hint.explanation:
            _draw_explanation(screen, layout, hint.explanation)
        if state.held:
            at = mouse if over_tray else None
            self._draw_lifted(screen, state.held, palette.INK, _HELD_ALPHA, at)
        previewed = state.held or (hint.placement if hint else None)
        hud.draw_header(screen, session, layout, mouse, None if over_tray else previewed)
        hud.draw_footer(screen, session, layout)
        if state.finished:
            hud.draw_scores(screen, session, layout)
        if session.helping:
            hud.draw_help(screen, layout)

    def _update(self, now: Assembly) -> None:
        layout, before, self._drawn = self._layout, self._drawn, now
        changed = [i for i, pose in enumerate(now.poses) if not before or pose != before.poses[i]]
        for index in changed:
            cell = self._kept.fill(PANEL, layout.cells[index])
            if not now.poses[index]:
                with painting(self._kept, cell, layout.in_tray[index]) as (image, view):
                    draw_fragment(image, view, self._puzzle, index)
        if changed:
            self._kept.fill(palette.PAPER, layout.board)
            with painting(self._kept, layout.board, layout.on_board) as (image, view):
                draw_assembly(image, view, now)

    def _draw_lifted(
        self,
        screen: Surface,
        placement: Proposal,
        colour: str,
        alpha: int,
        at: tuple[int, int] | None = None,
    ) -> None:
        """Draw a translucent fragment in its pose, or `at` a point, and outline its tray cell."""
        layout, (index, pose) = self._layout, placement
        pygame.draw.rect(screen, colour, layout.cells[index], 2, layout.em // 3)
        shape = pose.apply(self._puzzle.fragments[index])
        on_screen = View(box_centre(shape), at, layout.on_board.zoom) if at else layout.on_board
        left, top, right, bottom = on_screen.shape(shape).bounds
        area = Rect(left, top, right - left, bottom - top).inflate(8, 8)
        area = area.clip(layout.board.union(layout.tray))
        with painting(screen, area, on_screen, alpha) as (image, view):
            draw_fragment(image, view, self._puzzle, index, pose, line=2.5, ink=colour)


def _draw_explanation(screen: Surface, layout: WindowLayout, explanation: Explanation) -> None:
    """Draw a heat map of the pixels' log probabilities, and a bar for each fragment's."""
    resolution, side = layout.canvas.resolution, round(layout.canvas.side * layout.on_board.zoom)
    heat = Surface((resolution, resolution), pygame.SRCALPHA)
    heat.fill(_HEAT)
    shares = (explanation.placement.T / explanation.placement.max()).clip(_FAINTEST)
    pygame.surfarray.pixels_alpha(heat)[:] = 255 * (1 - np.log(shares) / np.log(_FAINTEST))
    corner = np.array(layout.board.center) - side / 2 - side / resolution / 2
    screen.blit(pygame.transform.smoothscale(heat, (side, side)), corner.tolist())
    for rank, fragment in enumerate(np.argsort(-explanation.selection)):
        cell, value = layout.cells[fragment].inflate(-6, -6), explanation.selection[fragment]
        if value >= _MIN_PROBABILITY:
            bar = screen.fill(_HEAT, (cell.left, cell.bottom - 4, max(2, cell.width * value), 4))
            if rank < _MAX_LABELS:
                size = min(0.85 * layout.em, cell.width / 3.3)
                write(screen, f"{value:.0%}", size, bold=True, bottomleft=bar.topleft)
