"""pygame's window, for `render_mode="human"` and for the game."""

import os
import sys
from contextlib import suppress

import pygame

from ..internal.arrays import Picture

_CLOCK = pygame.time.Clock()


def open_window(size: tuple[int, int], flags: int = 0) -> pygame.Surface:
    pygame.display.init()
    pygame.display.set_caption("Shape Assembly")
    return pygame.display.set_mode(size, flags)


def check_display() -> None:
    """With no screen SDL falls back on a driver that shows nothing. That counts only if chosen."""
    chosen = "SDL_VIDEODRIVER" in os.environ
    # On Linux with no screen, asking SDL would print its own complaints first.
    if chosen or sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        with suppress(pygame.error):
            pygame.display.init()
            if chosen or pygame.display.get_driver() not in ("offscreen", "dummy"):
                return
    raise ValueError(
        "There is no display to play on. `shape-assembly solve FILE -o out.gif` and "
        "`shape-assembly compare` write pictures instead."
    )


def show_frame(frame: Picture, fps: int) -> None:
    """At most `fps` a second. It opens the window if need be."""
    screen = pygame.display.get_surface() or open_window((frame.shape[1], frame.shape[0]))
    screen.blit(pygame.surfarray.make_surface(frame.swapaxes(0, 1)), (0, 0))
    pygame.event.pump()
    pygame.display.flip()
    _CLOCK.tick(fps)
