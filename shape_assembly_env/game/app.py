"""The event loop: what each key and click does to the session."""

import math
from itertools import zip_longest

import numpy as np
import pygame
from pygame import Event, Surface

from ..drawing.window import open_window
from .layout import WindowLayout
from .renderer import Renderer
from .session import Session

FIRST_SIZE = (1120, 720)
_FPS = 60
_DRAG_PIXELS = 6
# Degrees for a notch of the wheel or a key: as usual, with Shift, and with Ctrl.
_TURN, _COARSE_TURN, _FINE_TURN = 5, 30, 0.5
_SHIFT_NUDGE = 8  # Pixels, as the help says.
_ARROWS = {
    pygame.K_UP: (-1, 0),
    pygame.K_DOWN: (1, 0),
    pygame.K_LEFT: (0, -1),
    pygame.K_RIGHT: (0, 1),
}
_TURNS = {pygame.K_q: 1, pygame.K_e: -1}
_SHORTCUTS = {
    pygame.K_z: "Undo",
    pygame.K_y: "Redo",
    pygame.K_h: "Hint",
    pygame.K_a: "Agent",
    pygame.K_s: "Snap",
    pygame.K_r: "Restart",
    pygame.K_n: "Next",
    pygame.K_F1: "Help",
    pygame.K_SLASH: "Help",
    pygame.K_QUESTION: "Help",
}


class App:
    def __init__(self, session: Session, size: tuple[int, int]) -> None:
        self.session, self.layout = session, WindowLayout(size, session.state.canvas)
        self._renderer = Renderer(self.layout)
        self._mouse, self._over_tray = (0, 0), False
        self._pressed_at: tuple[int, int] | None = None
        self._modifiers = 0
        self._grip = np.zeros(2)  # from the mouse to the held fragment's centre

    def frame(self, screen: Surface, events: list[Event]) -> None:
        for event, following in zip_longest(events, events[1:]):
            if following and event.type == following.type == pygame.MOUSEMOTION:
                continue  # A mouse sends many for each frame, and snapping each would lag.
            self._fit(screen)
            self._handle(event)
            self.session.update()
        self._fit(screen)
        self.session.update()
        self._renderer.draw(screen, self.session, self._mouse, self._over_tray)

    def _fit(self, screen: Surface) -> None:
        canvas = self.session.state.canvas
        if self.layout.size != screen.size or self.layout.canvas is not canvas:
            self.layout = WindowLayout(screen.size, canvas)
            self._renderer = Renderer(self.layout)

    def _handle(self, event: Event) -> None:
        state = self.session.state
        if event.type in (pygame.KEYDOWN, pygame.KEYUP):
            self._modifiers = event.mod  # The wheel's events do not carry them.
        if self.session.helping:
            closes = event.type == pygame.MOUSEBUTTONDOWN or (
                event.type == pygame.KEYDOWN and event.key not in (pygame.K_LSHIFT, pygame.K_RSHIFT)
            )
            self.session.helping = not closes
        elif event.type == pygame.KEYDOWN:
            self._key(event.key, bool(event.mod & pygame.KMOD_SHIFT))
        elif event.type == pygame.MOUSEMOTION:
            self._follow(event.pos)
        elif event.type == pygame.MOUSEWHEEL:
            # With Shift, macOS reports the wheel as a sideways one.
            state.turn(self._degrees(event.y or event.x))
            self._follow(self._mouse)
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_RIGHT:
            state.turn(mirror=True)
            self._follow(event.pos)
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._click(event.pos)
        elif event.type == pygame.MOUSEBUTTONUP and event.button == pygame.BUTTON_LEFT:
            if self._pressed_at and math.dist(self._pressed_at, event.pos) > _DRAG_PIXELS:
                self._follow(event.pos)
                self._drop()
            self._pressed_at = None

    def _key(self, key: int, shift: bool) -> None:
        state, direction = self.session.state, -1 if shift else 1
        if key in _SHORTCUTS:
            self._press("Redo" if key == pygame.K_z and shift else _SHORTCUTS[key])
        elif key in _ARROWS and state.held:
            self._over_tray = False
            down, right = np.multiply(_ARROWS[key], _SHIFT_NUDGE if shift else 1)
            state.nudge(down, right)
        elif key in _TURNS or key == pygame.K_f:
            state.turn(self._degrees(_TURNS.get(key, 0)), mirror=key == pygame.K_f)
        elif key in (pygame.K_TAB, pygame.K_l):
            placed = [action[0] for action in state.game.actions]
            in_tray = [index for index in range(len(state.puzzle.fragments)) if index not in placed]
            state.hold_next(placed if key == pygame.K_l else in_tray, direction)
            self._over_tray, self._grip = False, np.zeros(2)
        elif key in (pygame.K_RETURN, pygame.K_KP_ENTER, pygame.K_SPACE):
            if state.held:
                self._drop()
            else:
                self.session.confirm()
        elif key == pygame.K_ESCAPE:
            state.let_go()
        elif key in (pygame.K_DELETE, pygame.K_BACKSPACE):
            state.put_away()

    def _degrees(self, notches: int) -> float:
        """At least a step for each notch, where steps are large."""
        settings = self.session.state.game.settings
        shift, ctrl = self._modifiers & pygame.KMOD_SHIFT, self._modifiers & pygame.KMOD_CTRL
        degrees = _COARSE_TURN if shift else _FINE_TURN if ctrl else _TURN
        if settings.rotations == "free":
            return notches * degrees
        step = 360 / settings.rotations
        return notches * step * max(1, round(degrees / step))

    def _press(self, button: str) -> None:
        session, state = self.session, self.session.state
        if button == "Snap":
            session.snapping = not session.snapping
        elif button == "Help":
            session.helping = True
        else:
            session.message = ""
            state.let_go()
            commands = {
                "Undo": state.undo,
                "Redo": state.redo,
                "Hint": session.ask,
                "Agent": session.next_agent,
                "Restart": state.restart,
                "Next": session.next_puzzle,
            }
            commands[button]()

    def _click(self, point: tuple[int, int]) -> None:
        state, layout = self.session.state, self.layout
        for name, box in layout.buttons.items():
            if box.collidepoint(point):
                self._press(name)
                return
        cell = next((i for i, box in enumerate(layout.cells) if box.collidepoint(point)), None)
        if state.held:
            dropped = state.held.fragment
            self._follow(point)
            self._drop()
            if cell == dropped or cell not in state.loose:
                return
        on_board = layout.board.collidepoint(point)
        fragment = state.fragment_at(*layout.on_board.to_puzzle(point)) if on_board else cell
        if fragment is not None and (on_board or fragment in state.loose):
            state.hold(fragment)
            assert state.held is not None
            middle = state.canvas.exact_pixel(*state.held)
            self._grip = middle - layout.pixel_at(point) if on_board else np.zeros(2)
            self._mouse, self._pressed_at, self._over_tray = point, point, not on_board

    def _follow(self, point: tuple[int, int]) -> None:
        state, self._mouse = self.session.state, point
        self._over_tray = bool(state.held) and point[0] >= self.layout.tray.left
        state.move_to(self.layout.pixel_at(point) + self._grip, self.session.snapping)

    def _drop(self) -> None:
        state = self.session.state
        if self._over_tray:
            state.put_away()
        else:
            state.place()
        self._over_tray, self._pressed_at = False, None


def play(session: Session) -> None:
    """Until the window is closed."""
    app, clock = App(session, FIRST_SIZE), pygame.time.Clock()
    open_window(FIRST_SIZE, pygame.RESIZABLE)
    pygame.key.set_repeat(300, 40)
    try:
        while True:
            events = pygame.event.get()
            screen = pygame.display.get_surface()
            assert screen is not None
            app.frame(screen, events)
            if any(event.type == pygame.QUIT for event in events):
                return
            pygame.display.flip()
            clock.tick(_FPS)
    finally:
        pygame.display.quit()
        session.close()
