"""`frn-fit` at play."""

from collections.abc import Sequence

import numpy as np
from torch.nn import functional

from shape_assembly_baselines.fit.beam import Position, Scorer
from shape_assembly_baselines.fit.maps import Footprint, Places
from shape_assembly_baselines.fit.player import Player, check_beam
from shape_assembly_env import Assembly, Canvas, Explanation, Puzzle
from shape_assembly_env.arrays import Ints, Observation

from ..inference import playing
from ..weights.store import WeightsPath, load_weights
from .features import Describer
from .network import FitConfig, FitNetwork, moved_pixels

DEFAULT_BEAM = 8


class FitAgent:
    """Searches `beam` lines of play for the one most likely to be right; 1 turns the search off."""

    obs_type = "pixels"
    reads = "pixels"

    def __init__(self, weights: WeightsPath | FitNetwork = None, beam: int = DEFAULT_BEAM) -> None:
        self._beam = check_beam(beam)
        self.aids = "maps, teacher, search" if beam > 1 else "maps, teacher"
        self.network = load_weights(weights, lambda c: FitNetwork(FitConfig(**c)), "frn-fit")

    def reset(self, puzzle: Puzzle, canvas: Canvas, rng: np.random.Generator) -> None:
        self._canvas = canvas
        self._player = Player(canvas, self._scorer, self._beam)

    def act(self, obs: Observation, assembly: Assembly) -> Ints:
        return self._player.act(obs)

    def explain(self) -> Explanation:
        """The network's own view of the last position, before any search."""
        player, side = self._player, self._canvas.resolution
        places = player.scorer([player.position])[0]
        chances = np.exp(places.scores - places.scores[0])
        fragments = np.array(
            [player.footprints[footprint].fragment for footprint in places.footprints]
        )
        selection = np.bincount(fragments, chances, len(self._canvas.puzzle.fragments))
        placement = np.zeros((side, side))
        placement[player.move.row, player.move.column] = 1e-12
        own = fragments == player.footprints[player.move.footprint].fragment
        np.add.at(placement, tuple(places.pixels[own].T), chances[own])
        return Explanation(selection / selection.sum(), placement / placement.sum())

    def _scorer(self, footprints: Sequence[Footprint]) -> Scorer:
        describer = Describer(footprints)

        def score(positions: Sequence[Position]) -> list[Places]:
            described = [describer.describe(position) for position in positions]
            with playing():
                odds, moves = self.network(described)
            chances = functional.logsigmoid(odds.double()).cpu().numpy()
            proposals = []
            for candidates, scores, move in zip(described, chances, moves, strict=True):
                best = np.argsort(-scores, kind="stable")[: candidates.present.sum()]
                pixels = moved_pixels(candidates, move, self._canvas.resolution)
                proposals.append(Places(candidates.footprints[best], pixels[best], scores[best]))
            return proposals

        return score
