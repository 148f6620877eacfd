"""`vgan` at play."""

import numpy as np

from shape_assembly_env import Assembly, Canvas, NotApplicable, Puzzle
from shape_assembly_env.arrays import Ints, Observation

from ..inference import playing, tensor_for
from ..weights.store import WeightsPath, load_weights
from .network import Generator, VganConfig


class VganAgent:
    """Predicts every centre at once from the fragments' vertices, blind to what is placed."""

    obs_type = "vertices"
    reads = "polygons"
    aids = "teacher"

    def __init__(self, weights: WeightsPath | Generator = None) -> None:
        self.network = load_weights(weights, lambda sizes: Generator(VganConfig(**sizes)), "vgan")

    def reset(self, puzzle: Puzzle, canvas: Canvas, rng: np.random.Generator) -> None:
        if canvas.orientations > 1:
            raise NotApplicable("V-GAN cannot turn or mirror fragments.")
        self._canvas = canvas

    def act(self, obs: Observation, assembly: Assembly) -> Ints:
        config, side = self.network.config, self._canvas.resolution
        vertices = obs["vertices"].reshape(1, len(obs["available"]), -1, 2)
        if vertices.shape[1:3] != (config.fragments, config.vertices):
            raise NotApplicable(
                f"These V-GAN weights take exactly {config.fragments} fragments of "
                f"{config.vertices} vertices."
            )
        fragment = int(obs["available"].argmax())
        with playing():
            x, y = self.network(tensor_for(self.network, vertices))[0, fragment].tolist()
        row, column = (min(side - 1, round(share * side)) for share in (0.5 - y, 0.5 + x))
        return self._canvas.pack(fragment, row, column)
