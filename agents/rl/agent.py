"""`ppo`'s actor and critic, and its play.

The actor is FRN, with the fit maps added to its logits under weights that it chooses. B counts
states, C candidates (a fragment in one orientation), and R pixels a side.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from shape_assembly_baselines.fit.maps import Footprint, Surface
from shape_assembly_baselines.fit.pictures import all_pictures
from shape_assembly_env import Canvas, Puzzle
from shape_assembly_env.internal.arrays import Array, Flags, Picture

from ..frn.fram import perceptron
from ..frn.network import Frn, FrnConfig, FrnRelations
from ..inference import ArgmaxAgent, check_resolution, tensor_for
from ..weights.store import WeightsPath, load_weights

SMALL_FRN = FrnConfig(
    view=32, channels=(8, 16), width=32, hidden=64, heads=2, layers=1, corners=False
)
# Sharp choices need map weights in the hundreds, and Adam moves a parameter by about its learning
# rate. So the weights are magnified parameters, times a shared sharpness that grows by ratios.
_MAGNIFICATION = 20
_MAPS = 3


class PolicyOutputs(NamedTuple):
    relations: FrnRelations
    selection: Tensor  # (B, C) logits
    fits: Tensor  # (present candidates, R R) the maps' share of the pixel logits
    values: Tensor  # (B,)


class ActorCritic(nn.Module):
    def __init__(self, config: FrnConfig) -> None:
        super().__init__()
        self.config = config
        self.frn = Frn(config)
        self.map_weights = nn.Parameter(torch.zeros(_MAPS))
        self.sharpness = nn.Parameter(torch.zeros(()))
        self.map_adjustment = nn.Linear(3 * config.width, _MAPS, bias=False)
        self.critic = perceptron(config.width + 4, 64, 1)
        # The first policy is uniform: nothing tells it that overlap or contact is good.
        for head in (self.map_adjustment, self.frn.selector[-1], self.frn.decoder.head[1]):
            for parameter in head.parameters():
                nn.init.zeros_(parameter)
        self.eval()

    def train(self, mode: bool = True) -> "ActorCritic":
        """Batch norm stays frozen, or PPO's ratios would depend on how states are batched."""
        return super().train(False)

    def outputs_for(self, remaining: Picture, pictures: Picture, present: Flags) -> PolicyOutputs:
        """From (B, R, R) remaining shapes, (B, C, R, R) candidates and their (B, C) mask."""
        mask = tensor_for(self, present)
        codes = self.map_weights.new_zeros(*present.shape, self.config.width + 2)
        codes[mask] = self.frn.encode(tensor_for(self, pictures[present])).codes()
        relations = self.frn.relate(tensor_for(self, remaining), codes, mask)

        features = _map_features(remaining, pictures, present)
        maps, scalars = (torch.from_numpy(each).to(mask.device) for each in features)
        adjustment = self.map_adjustment(relations.candidates[mask]) / self.config.width**0.5
        sharpness = (2 * _MAGNIFICATION * self.sharpness).clamp(max=6).exp()
        weights = sharpness * (_MAGNIFICATION * self.map_weights + adjustment)
        fits = (weights[:, None] @ maps)[:, 0]
        # A candidate is as likely as all its pixels together.
        best = fits.detach().amax(1)
        totals = best + (fits - best[:, None]).clamp(min=-30).exp().sum(1).log()
        from_maps = codes.new_zeros(mask.shape).masked_scatter(mask, totals)
        selection = self.frn.select(relations) + from_maps

        summary = relations.candidates[:, 0, -self.config.width :]
        values = self.critic(torch.cat([summary / 8, scalars], 1))[:, 0]
        return PolicyOutputs(relations, selection, fits, values)

    def placement(self, outputs: PolicyOutputs, chosen: Tensor) -> Tensor:
        """(B, R R) pixel logits, given the (B,) chosen candidates."""
        present = outputs.relations.present
        # `fits` has rows only for the candidates that are present.
        row_of_each = present.flatten().cumsum(0).view_as(present) - 1
        rows = row_of_each.gather(1, chosen[:, None])[:, 0]
        return self.frn.locate(outputs.relations, chosen).flatten(1) + outputs.fits[rows]


def _map_features(remaining: Picture, pictures: Picture, present: Flags) -> tuple[Array, Array]:
    """Each present candidate's maps, and each state's areas, which the critic needs most.

    The maps are overlap, contact, and contact where the fragment is nearly free. Plain contact is
    highest on top of other fragments, so with it alone the policy learns to shun contact.
    """
    side = remaining.shape[-1]
    maps = np.empty((present.sum(), _MAPS, side * side), np.float32)
    scalars = np.empty((len(remaining), 4), np.float32)
    row = 0
    for state, free in enumerate(remaining):
        surface = Surface(free)
        footprints = [Footprint(picture) for picture in pictures[state][present[state]]]
        for footprint in footprints:
            overlap, contact = surface.maps(footprint, 0, 0, side, side).reshape(2, -1)
            nearly_free = np.maximum(0, 5 * overlap - 4) ** 2  # From 0 at four fifths, to 1.
            maps[row] = overlap, contact, contact * nearly_free
            row += 1
        areas = np.array([footprint.area for footprint in footprints]) / free.size
        free_area = np.count_nonzero(free) / free.size
        scalars[state] = 4 * free_area, 4 * areas.sum(), 4 * areas.max(), present[state].mean()
    return maps, scalars


class PpoAgent(ArgmaxAgent):
    """The policy's likeliest fragment at its likeliest pixel."""

    aids = "maps"

    def __init__(self, weights: WeightsPath | ActorCritic = None) -> None:
        self.network = load_weights(weights, ActorCritic, FrnConfig, "ppo")

    def reset(self, puzzle: Puzzle, canvas: Canvas, rng: np.random.Generator) -> None:
        check_resolution("ppo", self.network.config.resolution, canvas.resolution)
        self._canvas, self._pictures = canvas, all_pictures(canvas)[None]

    def _logits(self, remaining: Picture, present: Flags) -> tuple[Tensor, Tensor]:
        outputs = self.network.outputs_for(remaining, self._pictures, present)
        return outputs.selection, self.network.placement(outputs, outputs.selection.argmax(1))
