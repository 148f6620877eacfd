"""FRN at play: the paper's Algorithm 1."""

import numpy as np

from shape_assembly_env import Assembly, Canvas, Puzzle
from shape_assembly_env.arrays import Ints, Observation
from shape_assembly_env.evaluation.agent import Explanation
from shape_assembly_env.fit.pictures import all_pictures

from ..inference import check_resolution, playing, tensor_for
from ..weights.store import WeightsPath, load_network
from .network import Frn, FrnConfig


class FrnAgent:
    """The likeliest fragment at its likeliest pixel. `weights` defaults to the shipped ones."""

    obs_type = "pixels"
    reads = "pixels"

    def __init__(self, weights: WeightsPath | Frn = None) -> None:
        self.network = load_network("frn", weights, lambda config: Frn(FrnConfig(**config)))

    def reset(self, puzzle: Puzzle, canvas: Canvas, rng: np.random.Generator) -> None:
        check_resolution("frn", self.network.config.resolution, canvas)
        self._canvas = canvas
        with playing():
            self._vectors = self.network.encode(tensor_for(self.network, all_pictures(canvas)))

    def act(self, obs: Observation, assembly: Assembly) -> Ints:
        network, canvas = self.network, self._canvas
        present = obs["available"].repeat(canvas.orientations)[None, : len(self._vectors)] > 0
        with playing():
            relations = network.relate(
                tensor_for(network, obs["remaining"]),
                self._vectors[None],
                tensor_for(network, present),
            )
            self._selection = network.select(relations)
            chosen = self._selection.argmax(1)
            self._placement = network.locate(relations, chosen)[0]
        fragment, orientation = divmod(int(chosen), canvas.orientations)
        row, column = divmod(int(self._placement.argmax()), canvas.resolution)
        return canvas.pack(fragment, row, column, orientation)

    def explain(self) -> Explanation:
        selection = self._selection.double().softmax(1).view(-1, self._canvas.orientations).sum(1)
        placement = self._placement.double().flatten().softmax(0).view_as(self._placement)
        return Explanation(selection.cpu().numpy(), placement.cpu().numpy())
