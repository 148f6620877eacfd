"""The protocols that agents follow."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from ..canvas import Canvas
from ..internal.arrays import Floats, Observation
from ..puzzle import Assembly, Pose, Puzzle

JOINS = "joins"


class Agent(Protocol):
    """The protocol of an agent that takes steps. It must be able to take over at any step.

    Six members are optional. `reads` is "pixels" or "polygons", and `aids` names its help, such as
    "maps, search": tables show both. `face_aids`, even if empty, says that it reads faces too where
    there are any, and with what help. `explain()` returns the `Explanation` of the last action.
    `identity` is a text of your choice, such as "big-first, version 3": stored results of the
    object are reused for as long as it is the same. `continuous = True` says that it can also act
    on a `ContinuousCanvas`. Without that, it chooses pixels in the continuous environment too, and
    its actions are converted.

    With `obs_type = "joins"` it plays `ShapeAssemblyJoin-v0`, where the outline is hidden, and its
    canvas is `None`. It may then have `join_options`, a dict of `matches` and `max_matches`. Any
    other agent may name such a one as its `joining`, to play there in its place.
    """

    @property
    def obs_type(self) -> str:
        """The environment's `obs_type` that `act` expects."""

    def reset(self, puzzle: Puzzle, canvas: Canvas, rng: np.random.Generator) -> None:
        """Get ready for a puzzle. All randomness should come from `rng`."""

    def act(self, obs: Observation, assembly: Assembly) -> ArrayLike:
        """The next action."""


class OneShotAgent(Protocol):
    """The protocol of an agent that returns all poses at once. They are not rounded to pixels.

    `reads`, `aids`, `face_aids` and `identity` are optional, as for an `Agent`. If `assemble` has a
    parameter named `canvas`, it also gets the `Canvas` with the pictures, or `None` if the outline
    is hidden.
    """

    def assemble(
        self, puzzle: Puzzle, rng: np.random.Generator
    ) -> Sequence[Pose | None] | Assembly:
        """Each fragment's pose, or `None` to leave it out. `puzzle.target` is `None` if hidden."""


AnyAgent = Agent | OneShotAgent


class Explanation(NamedTuple):
    """Why an agent chose its last action, as two probability distributions.

    `selection` has one entry for each fragment. `placement` is (R, R), with one entry for each
    pixel that the chosen fragment could go to.
    """

    selection: Floats
    placement: Floats


class NotApplicable(ValueError):
    """Raised by an agent that cannot play this kind of puzzle. Tables show N/A and the message.

    In a task, the puzzle counts as 0.
    """
