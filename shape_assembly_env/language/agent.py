"""A vision-language model in comparisons and in the game."""

from collections.abc import Callable

import numpy as np

from ..canvas import Canvas
from ..internal.arrays import Array, Observation, Picture
from ..internal.checks import check_count
from ..puzzle import Assembly, Puzzle
from .prompt import describe, draw
from .replies import BadReply, action_in


class LanguageAgent:
    """An `Agent` that asks a vision-language model for each move, with `VisionLanguage`'s prompt.

    `model` takes an RGB picture and a text. After `tries` bad replies in a row, the agent fails on
    that puzzle. `name` says which model it is, so that stored results of another are not reused.
    """

    obs_type = "pixels"
    continuous = True

    def __init__(
        self,
        model: Callable[[Picture, str], str],
        name: str,
        tries: int = 3,
        coordinates: bool = True,
    ) -> None:
        self._model, self._coordinates = model, coordinates
        self._tries = check_count("tries", tries, 1)
        self.reads = "picture, polygons" if coordinates else "picture"
        self.identity = f"{name}, {tries} tries, reads {self.reads}"

    def reset(self, puzzle: Puzzle, canvas: Canvas, rng: np.random.Generator) -> None:
        """Get ready for a puzzle."""
        self._canvas = canvas

    def act(self, obs: Observation, assembly: Assembly) -> Array:
        """Ask the model until it gives an action."""
        picture = draw(self._canvas, assembly)
        text = description = describe(self._canvas, assembly, self._coordinates)
        for _ in range(self._tries):
            try:
                return action_in(self._model(picture, text), self._canvas, assembly)
            except BadReply as fault:
                text, last = fault.added_to(description), fault
        raise ValueError(f"The model gave {self._tries} bad replies in a row. The last: {last}")
