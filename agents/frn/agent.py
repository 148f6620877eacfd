"""FRN at play: the paper's Algorithm 1."""

import numpy as np

from shape_assembly_env import Assembly, Canvas, Puzzle
from shape_assembly_env.arrays import Ints, Observation
from shape_assembly_env.fit.pictures import all_pictures

from ..inference import ArgmaxAgent, check_resolution, playing, tensor_for
from ..weights.store import WeightsPath, load_network
from .network import Frn, FrnConfig


class FrnAgent(ArgmaxAgent):
    """The likeliest fragment at its likeliest pixel. `weights` defaults to the shipped ones."""

    def __init__(self, weights: WeightsPath | Frn = None) -> None:
        self.network = load_network("frn", weights, lambda config: Frn(FrnConfig(**config)))

    def reset(self, puzzle: Puzzle, canvas: Canvas, rng: np.random.Generator) -> None:
        check_resolution("frn", self.network.config.resolution, canvas.resolution)
        self._canvas = canvas
        with playing():
            pictures = tensor_for(self.network, all_pictures(canvas))
            self._codes = self.network.encode(pictures).codes()

    def act(self, obs: Observation, assembly: Assembly) -> Ints:
        network = self.network
        remaining, present = (
            tensor_for(network, a) for a in (obs["remaining"], self._present(obs))
        )
        with playing():
            relations = network.relate(remaining, self._codes[None], present)
            selection = network.select(relations)
            placement = network.locate(relations, selection.argmax(1))
        return self._likeliest(selection, placement)
