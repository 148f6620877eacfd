"""The environment as a vision-language model sees it."""

import string
from typing import Any, NoReturn, SupportsFloat

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.error import CustomSpaceError, ResetNeeded
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector.utils import create_shared_memory

from ..env import ShapeAssemblyEnv
from ..internal.checks import check_count
from .prompt import HEIGHT, WIDTH, describe, draw
from .replies import BadReply, action_in

# Text spaces need a length. A longer reply is read all the same.
_LONGEST_TEXT, _LONGEST_REPLY = 1_000_000, 10_000
Prompt = dict[str, Any]


class _UnsharedText(spaces.Text):
    """`AsyncVectorEnv` reads a `Text` from shared memory only once, before anything is written."""


@create_shared_memory.register(_UnsharedText)
def _refuse_sharing(space: _UnsharedText, n: int = 1, ctx: object = None) -> NoReturn:
    raise CustomSpaceError("Text cannot pass through shared memory. Give shared_memory=False.")


class VisionLanguage(gym.Wrapper[Prompt, str, Any, Any], RecordConstructorArgs):
    """Wraps an environment for vision-language models: a `picture` and `text` in, a reply out.

    An action is a reply that ends in JSON. A bad reply places nothing and pays 0. The next text and
    `info["error"]` say what was wrong, and `tries` bad replies in a row truncate the episode. With
    `coordinates=False`, the text lists no corners, so the model must use the picture.
    """

    def __init__(self, env: gym.Env[Any, Any], tries: int = 3, coordinates: bool = True) -> None:
        RecordConstructorArgs.__init__(self, tries=tries, coordinates=coordinates)
        super().__init__(env)
        core = env.unwrapped
        if not isinstance(core, ShapeAssemblyEnv) or env.action_space != core.action_space:
            raise ValueError("VisionLanguage needs a single environment with its own actions.")
        self._core, self._coordinates = core, coordinates
        self._tries, self._tries_left = check_count("tries", tries, 1), 0
        picture = spaces.Box(0, 255, (HEIGHT, WIDTH, 3), np.uint8)
        text = _UnsharedText(_LONGEST_TEXT, charset=string.printable)
        self.observation_space = spaces.Dict(picture=picture, text=text)
        self.action_space = spaces.Text(_LONGEST_REPLY, min_length=0, charset=string.printable)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Prompt, dict[str, Any]]:
        """Begin a puzzle, as the wrapped environment does."""
        self._info = self.env.reset(seed=seed, options=options)[1]
        self._tries_left = self._tries
        return self._prompt(), self._info | {"error": ""}

    def step(self, action: str) -> tuple[Prompt, SupportsFloat, bool, bool, dict[str, Any]]:
        """Place the fragment that the reply names, or say why not."""
        if not self._tries_left:
            raise ResetNeeded("No episode is running. Call reset() before step().")
        try:
            placement: Any = action_in(action, self._core.canvas, self._core.assembly)
        except BadReply as fault:
            self._tries_left -= 1
            prompt = self._prompt()
            prompt["text"] = fault.added_to(prompt["text"])
            info = self._info | {"invalid_action": True, "error": str(fault)}
            return prompt, 0.0, False, not self._tries_left, info
        _, reward, terminated, truncated, self._info = self.env.step(placement)
        self._tries_left = 0 if terminated or truncated else self._tries
        return self._prompt(), reward, terminated, truncated, self._info | {"error": ""}

    def _prompt(self) -> Prompt:
        canvas, assembly = self._core.canvas, self._core.assembly
        text = describe(canvas, assembly, self._coordinates)
        return {"picture": draw(canvas, assembly), "text": text}
