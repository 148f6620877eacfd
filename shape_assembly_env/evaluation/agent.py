"""What an agent is."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Observation
from ..canvas import Canvas
from ..puzzle import Assembly, Puzzle


class Agent(Protocol):
    """Anything that chooses actions. It must be able to take over an episode at any step.

    Two members are optional: `reads`, "pixels" or "polygons", which tables show, and `explain()`,
    which returns the `Explanation` of the last action.
    """

    @property
    def obs_type(self) -> str:
        """The environment's `obs_type` that `act` expects."""

    def reset(self, puzzle: Puzzle, canvas: Canvas, rng: np.random.Generator) -> None:
        """Get ready for a puzzle. All randomness should come from `rng`."""

    def act(self, obs: Observation, assembly: Assembly) -> ArrayLike:
        """The next action."""


class Explanation(NamedTuple):
    selection: Floats  # (fragments,) the probability of choosing each
    placement: Floats  # (R, R) the probability of each pixel, for the chosen one


class NotApplicable(ValueError):
    """An agent cannot play this kind of puzzle. Tables show N/A and the message."""
