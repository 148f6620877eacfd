"""`frn-fit`'s network, and its play.

It has FRN's plan, on candidates: encode each, relate them by FRAM, then select and place.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from shape_assembly_baselines.fit.beam import BeamAgent, BeamState
from shape_assembly_baselines.fit.maps import Places
from shape_assembly_env import Canvas, Puzzle
from shape_assembly_env.internal.arrays import Ints

from ..frn.fram import Fram, perceptron
from ..inference import inference_only, tensor_for
from ..weights.store import WeightsPath, load_weights
from .features import BANDS, REACH, SCALARS, SECTORS, WINDOW, FeatureExtractor, FitInputs


@dataclass(frozen=True)
class FitConfig:
    channels: int = 48
    width: int = 64
    hidden: int = 128
    heads: int = 4
    layers: int = 2


class FitNetwork(nn.Module):
    def __init__(self, config: FitConfig) -> None:
        super().__init__()
        self.config = config
        channels, width = config.channels, config.width
        self.outline_layers = nn.ModuleList(
            nn.Linear(4 * inputs, channels) for inputs in (BANDS + 1, channels)
        )
        inputs = 2 * channels + 2 * WINDOW**2 + 2 + SCALARS
        self.tokeniser = perceptron(inputs, config.hidden, width)
        self.fram = Fram(width, config.hidden, config.heads, config.layers)
        self.selector = perceptron(2 * width, width, 1)
        self.locator = perceptron(width + 2 * WINDOW**2, config.hidden, WINDOW**2)

    def forward(self, states: Sequence[FitInputs]) -> tuple[Tensor, Tensor]:
        """(B, K) log-odds that each candidate is right, and (B, K, WINDOW²) logits to move it."""
        batch = FitInputs(*map(np.stack, zip(*states, strict=True)))
        maps, outlines, scalars, present = (tensor_for(self, array) for array in batch[2:])
        at_peak = maps[..., REACH, REACH]
        # Neighbouring pixels differ by about a percent, so the network gets the differences.
        scales = maps.new_tensor([25, 6]).view(2, 1, 1)
        slopes = ((maps - at_peak[..., None, None]) * scales).flatten(2).clamp(-4, 4)
        levels = torch.stack([(1.003 - at_peak[..., 0]).log() + 4, 4 * at_peak[..., 1] - 2], -1)
        tokens = self.tokeniser(torch.cat([self._encode(outlines), slopes, levels, scalars], -1))
        tokens, summary = self.fram(tokens, present)
        logits = self.selector(torch.cat([tokens, summary[:, None].expand_as(tokens)], -1))[..., 0]
        moves = self.locator(torch.cat([tokens, slopes], -1))
        return logits.float().masked_fill(~present, -torch.inf), moves.float()

    def _encode(self, outlines: Tensor) -> Tensor:
        """Circular convolutions of 4 sectors with stride 2, then pooling over all of them."""
        features, sectors = outlines, SECTORS
        for layer in self.outline_layers:
            sectors //= 2
            pairs = features.reshape(*features.shape[:2], sectors, -1)
            features = layer(torch.cat([pairs, pairs.roll(-1, 2)], -1)).relu()
        return torch.cat([features.mean(2), features.amax(2)], -1)


def moved_pixels(candidates: FitInputs, moves: Tensor, side: int) -> Ints:
    """(K, 2) each candidate's likeliest pixel."""
    offsets = np.column_stack(np.divmod(moves.argmax(-1).cpu().numpy(), WINDOW)) - REACH
    return np.asarray(np.clip(candidates.pixels + offsets, 0, side - 1))


class FitAgent(BeamAgent):
    """A beam search for the placements that are likeliest to be right. A `beam` of 1 is greedy."""

    def __init__(self, weights: WeightsPath | FitNetwork = None, beam: int = 8) -> None:
        super().__init__(beam)
        self.aids = "maps, teacher, search" if beam > 1 else "maps, teacher"
        self.network = load_weights(weights, FitNetwork, FitConfig, "frn-fit")

    def reset(self, puzzle: Puzzle, canvas: Canvas, rng: np.random.Generator) -> None:
        super().reset(puzzle, canvas, rng)
        self._extractor = FeatureExtractor(self._footprints)

    def propose(self, positions: Sequence[BeamState]) -> list[Places]:
        states = [self._extractor.extract(position) for position in positions]
        with inference_only():
            logits, moves = self.network(states)
        log_probs = functional.logsigmoid(logits.double()).cpu().numpy()
        proposals = []
        for candidates, scores, move in zip(states, log_probs, moves, strict=True):
            best = np.argsort(-scores, kind="stable")[: candidates.present.sum()]
            pixels = moved_pixels(candidates, move, self._canvas.resolution)
            proposals.append(Places(candidates.footprints[best], pixels[best], scores[best]))
        return proposals
