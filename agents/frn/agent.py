"""FRN at play: the paper's Algorithm 1."""

import numpy as np
from torch import Tensor

from shape_assembly_baselines.fit.pictures import all_pictures
from shape_assembly_env import Canvas, Puzzle
from shape_assembly_env.internal.arrays import Flags, Picture

from ..inference import ArgmaxAgent, check_resolution, inference_only, tensor_for
from ..weights.store import WeightsPath, load_weights
from .network import Frn, FrnConfig

FRN_AGENTS = ("frn", "frn-paper")


class FrnAgent(ArgmaxAgent):
    """The likeliest fragment at its likeliest pixel. `weights` defaults to the shipped ones."""

    name = "frn"
    aids = "teacher, relabelling"

    def __init__(self, weights: WeightsPath | Frn = None) -> None:
        self.network = load_weights(weights, Frn, FrnConfig, self.name, *FRN_AGENTS)

    def reset(self, puzzle: Puzzle, canvas: Canvas, rng: np.random.Generator) -> None:
        check_resolution(self.name, self.network.config.resolution, canvas.resolution)
        self._canvas = canvas
        with inference_only():
            pictures = tensor_for(self.network, all_pictures(canvas))
            self._codes = self.network.encode(pictures).codes()

    def _logits(self, remaining: Picture, present: Flags) -> tuple[Tensor, Tensor]:
        network = self.network
        mask = tensor_for(network, present)
        relations = network.relate(tensor_for(network, remaining), self._codes[None], mask)
        selection = network.select(relations)
        return selection, network.locate(relations, selection.argmax(1))


class FrnPaperAgent(FrnAgent):
    """The same play, with the weights that the paper's method trained."""

    name = "frn-paper"
    aids = "teacher"
