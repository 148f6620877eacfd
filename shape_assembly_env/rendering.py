"""What every environment does for `render_mode`."""

from typing import Any

import gymnasium as gym

from .episodes.settings import RENDER_MODES
from .internal.arrays import Observation, Picture
from .puzzle import Assembly

RENDER_FPS = 4


class RenderedEnv(gym.Env[Observation, Any]):
    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    @property
    def assembly(self) -> Assembly:
        raise NotImplementedError

    def render(self) -> Picture | None:
        """A picture of the episode: returned for "rgb_array", or shown for "human"."""
        if self.render_mode is None:
            return None
        from .drawing.frame import draw_frame

        frame = draw_frame(self.assembly)
        if self.render_mode == "rgb_array":
            return frame
        from .drawing.window import show_frame

        show_frame(frame, RENDER_FPS)
        return None

    def close(self) -> None:
        """Close the window, if one is open."""
        if self.render_mode == "human":
            import pygame

            pygame.display.quit()
