"""The corner network at play, in either environment."""

import math

import numpy as np

from shape_assembly_env import Assembly, Canvas, Pose, Puzzle
from shape_assembly_env.internal.arrays import Array, Observation

from ..inference import inference_only, tensors_for
from ..weights.store import WeightsPath, load_weights
from .board import CornerBoard, CornerMove, pad_batch
from .network import CornerConfig, CornerNetwork

CORNER_AGENTS = ("frn-vertex", "ppo-vertex")


class FrnVertexAgent:
    """Plays the likeliest move. `weights` defaults to the shipped ones.

    Where actions are pixels, it continues from its unrounded poses, so errors do not add up.
    """

    name = "frn-vertex"
    obs_type = "pixels"  # It reads the puzzle itself, and vertices could not show holes.
    reads = "polygons"
    aids = "corner moves, teacher"
    continuous = True

    def __init__(self, weights: WeightsPath | CornerNetwork = None) -> None:
        self.network = load_weights(weights, CornerNetwork, CornerConfig, self.name, *CORNER_AGENTS)

    def reset(self, puzzle: Puzzle, canvas: Canvas, rng: np.random.Generator) -> None:
        self._canvas, self._board = canvas, CornerBoard(puzzle)
        self._expected: list[Pose | None] = [None] * len(puzzle.fragments)
        self._last: tuple[int, Pose, Array] | None = None

    def act(self, obs: Observation, assembly: Assembly) -> Array:
        self._synchronise(assembly)
        with inference_only():
            batch = tensors_for(self.network, pad_batch([self._board.observation()]))
            logits = self.network.logits(batch).cpu().numpy()[0]
        likeliest = np.unravel_index(logits.argmax(), logits.shape)
        fragment, pose = self._board.pose(CornerMove(*map(int, likeliest)))
        action = self._canvas.action(fragment, pose)
        self._last = fragment, pose, action
        return action

    def _is_same(self, played: Pose, intended: Pose) -> bool:
        """Whether they are equal, apart from a continuous action's rounding to float32."""
        moved = math.hypot(played.x - intended.x, played.y - intended.y) / self._canvas.side
        turned = abs(math.remainder(played.angle - intended.angle, 360)) / 360
        return played.flip == intended.flip and max(moved, turned) < 1e-6

    def _synchronise(self, assembly: Assembly) -> None:
        """Make the board show the assembly, whoever has played since the last action."""
        if self._last is not None:
            fragment, intended, action = self._last
            self._last = None
            played = assembly.poses[fragment]
            if played and (self._is_same(played, intended) or played == self._canvas.pose(action)):
                self._board.place(fragment, intended)
                self._expected[fragment] = played
        if list(assembly.poses) != self._expected:
            pixel = self._canvas.side / self._canvas.resolution
            self._board = CornerBoard(self._board.puzzle, pixel)
            self._expected = list(assembly.poses)
            for fragment, pose in enumerate(assembly.poses):
                if pose is not None:
                    self._board.place(fragment, pose)


class PpoVertexAgent(FrnVertexAgent):
    """The same play, with the weights that the reward alone trained."""

    name = "ppo-vertex"
    aids = "corner moves"
