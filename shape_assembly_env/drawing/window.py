"""pygame's window, for `render_mode="human"` and for the game."""

import os
import sys

import pygame

from ..arrays import Picture


def open_window(size: tuple[int, int], flags: int = 0) -> pygame.Surface:
    pygame.display.init()
    pygame.display.set_caption("Shape Assembly")
    return pygame.display.set_mode(size, flags)


def has_display() -> bool:
    """With no screen SDL falls back on a driver that shows nothing. That counts only if chosen."""
    # On Linux, asking SDL would print its own complaints first.
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"} & {
        *os.environ
    }:
        return False
    try:
        pygame.display.init()
    except pygame.error:
        return False
    unseen = pygame.display.get_driver() in ("offscreen", "dummy")
    return not unseen or "SDL_VIDEODRIVER" in os.environ


class Window:
    """Shows frames, at most `fps` a second."""

    def __init__(self, fps: int) -> None:
        self._fps, self._clock = fps, pygame.time.Clock()

    def show(self, frame: Picture) -> None:
        screen = pygame.display.get_surface() or open_window((frame.shape[1], frame.shape[0]))
        screen.blit(pygame.surfarray.make_surface(frame.swapaxes(0, 1)), (0, 0))
        pygame.event.pump()
        pygame.display.flip()
        self._clock.tick(self._fps)

    def close(self) -> None:
        pygame.display.quit()
