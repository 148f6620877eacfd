"""Bayesian optimisation with BoTorch, one placement at a time (the paper's Appendix C.2)."""

import numpy as np
import torch
from botorch.acquisition.analytic import UpperConfidenceBound
from botorch.models import SingleTaskGP
from gpytorch.kernels import MaternKernel

from shape_assembly_env import Assembly, Canvas, Puzzle
from shape_assembly_env.internal.arrays import Floats, Ints, Observation
from shape_assembly_env.internal.checks import check_count

from .objective import Objective

_BATCH = 16
_POOL = 24  # Proposals from which each member of a batch is picked.
_ELITE = 6
# Row, column, fragment's size, and orientation (cos, sin, flip). Fitting them for each placement
# takes longer than the whole search.
_LENGTH_SCALES = (0.3, 0.3, 0.15, 0.7, 0.7, 0.5)


class BayesianOptimisation:
    """A Gaussian process over the IoU, with `evaluations` of it for each placement."""

    obs_type = "pixels"
    reads = "polygons"
    aids = "search"

    def __init__(self, evaluations: int = 256) -> None:
        self._evaluations = check_count("evaluations", evaluations, 2 * _BATCH, 4096)

    def reset(self, puzzle: Puzzle, canvas: Canvas, rng: np.random.Generator) -> None:
        self._canvas, self._rng = canvas, rng
        ranks = np.argsort(np.argsort([fragment.area for fragment in puzzle.fragments]))
        self._sizes = ranks / len(ranks)
        turnings = map(canvas.turning, range(canvas.orientations))
        self._orientations = np.array([(turning.angle, turning.flip) for turning in turnings])

    def act(self, obs: Observation, assembly: Assembly) -> Ints:
        objective = Objective(self._canvas, assembly, self._rng)
        rounds = self._evaluations * 3 // 4 // _BATCH
        tried = objective.sample_uniform(self._evaluations - rounds * _BATCH)
        values = objective(tried)
        for spread in np.geomspace(0.25, 0.015, rounds):
            elite = tried[self._rng.choice(values.argsort()[-_ELITE:], _BATCH * _POOL)]
            proposals = objective.perturb(elite, spread, jump_probability=0.2)
            proposals[::3] = objective.sample_uniform(len(proposals[::3]))
            bounds = self._upper_bounds(tried, values, proposals).reshape(_BATCH, _POOL)
            batch = proposals[np.arange(_BATCH) * _POOL + bounds.argmax(1)]
            tried, values = np.concatenate([tried, batch]), np.append(values, objective(batch))
        return self._canvas.pack(*tried[values.argmax()])

    def _upper_bounds(self, tried: Ints, values: Floats, proposals: Ints) -> Floats:
        kernel = MaternKernel(ard_num_dims=len(_LENGTH_SCALES)).double()
        kernel.lengthscale = torch.tensor(_LENGTH_SCALES)
        outcomes = torch.tensor(values)[:, None]
        model = SingleTaskGP(self._inputs(tried), outcomes, covar_module=kernel)
        with torch.no_grad():
            bounds = UpperConfidenceBound(model.eval(), beta=1.0)(self._inputs(proposals)[:, None])
        return np.asarray(bounds.numpy())

    def _inputs(self, placements: Ints) -> torch.Tensor:
        """Points of the unit cube. Size stands for a fragment, since like sizes give like IoU."""
        degrees, flip = self._orientations[placements[:, 3]].T
        angle = np.radians(degrees)
        pixels = placements[:, 1:3] / self._canvas.resolution
        turn = [(1 + np.cos(angle)) / 2, (1 + np.sin(angle)) / 2, flip]
        return torch.tensor(np.column_stack([pixels, self._sizes[placements[:, 0]], *turn]))
