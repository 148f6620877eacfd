"""Training `frn-fit` on the positions that it reaches by its own play."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from shape_assembly_baselines.fit.beam import BeamState
from shape_assembly_baselines.fit.maps import footprints_of
from shape_assembly_env import PAPER_TARGETS, Assembly, Canvas, Pose
from shape_assembly_env.internal.arrays import Array, Flags
from shape_assembly_env.scores.congruence import Form

from ..inference import tensor_for
from ..training.curriculum import Curriculum
from ..training.learner import NetworkLearner, NetworkTraining
from .agent import FitAgent, FitConfig, FitNetwork, moved_pixels
from .features import REACH, FeatureExtractor, FitInputs

_ANY = {"target": list(PAPER_TARGETS)}
# This share of its moves are right ones, or an untrained network would see mostly lost positions.
_TEACHER_FORCING = 0.6
_TEMPERATURE = 0.7  # at which it samples its own moves
_BLUR = 0.45  # Pixels. A true place between two pixels is shared between them.


@dataclass(frozen=True, kw_only=True)
class FitTraining(NetworkTraining):
    """Train frn-fit on solved puzzles, by default across counts, rotations, cuts and damage."""

    name = "frn-fit"
    default_scenarios = (
        _ANY,
        _ANY | {"num_fragments": 12, "cuts": "voronoi"},
        _ANY | {"num_fragments": 16},
        _ANY | {"num_fragments": 24},
        _ANY | {"rotations": 4, "flips": True},
        _ANY | {"rotations": 12},
        _ANY | {"missing": 1},
        _ANY | {"eroded": 4},
        _ANY | {"distorted": 4},
        {"cuts": "mondrian"},
        {"num_fragments": 16},
        {"rotations": 4},
        {"rotations": 20},
    )

    validation_puzzles: int = 15
    episodes: int = 8
    """Episodes played for each update."""

    def learner(self, curriculum: Curriculum, device: torch.device) -> "FitLearner":
        curriculum.check_solved()
        return FitLearner(self, curriculum, device, self.initial_network(FitNetwork, FitConfig))


class _Rollout:
    """An episode with its labels. Any fragment is right in its true place, in any order.

    A symmetric target has several solutions, until a move picks one.
    """

    def __init__(self, solution: Assembly, canvas: Canvas) -> None:
        self._footprints = footprints = footprints_of(canvas)
        self.extractor = FeatureExtractor(footprints)
        self.position = BeamState(canvas.target_picture(), np.ones(len(solution.poses), bool))
        solutions = _symmetric_solutions(solution, canvas)
        # (solutions, footprints, 2) where each footprint belongs; infinite if it is turned wrongly.
        self._pixels = np.full((len(solutions), len(footprints), 2), np.inf)
        self._agreement = np.zeros(len(solutions))
        for number, poses in enumerate(solutions):
            for fragment, pose in enumerate(poses):
                picture = canvas.picture(fragment, canvas.orientation(pose))
                for index, each in enumerate(footprints):
                    if each.fragment == fragment and np.array_equal(each.picture, picture):
                        self._pixels[number, index] = canvas.exact_pixel(fragment, pose)

    def _labels(self, candidates: FitInputs) -> tuple[Flags, Array]:
        """Whether each candidate is within reach of its true place, and the shift to it."""
        likeliest = self._pixels[self._agreement == self._agreement.max()]
        shifts = likeliest[:, candidates.footprints] - candidates.pixels
        distances = np.abs(shifts).max(-1)
        right = candidates.present & (distances.min(0) <= REACH + 0.5)
        nearest = shifts[distances.argmin(0), np.arange(len(right))]
        return right, np.where(right[:, None], nearest, 0).astype(np.float32)

    def play(
        self, inputs: FitInputs, logits: Tensor, moves: Tensor, rng: np.random.Generator
    ) -> tuple[Flags, Array]:
        """Sample a move from the network's outputs, and return the labels that those had."""
        right, shifts = self._labels(inputs)
        preference = logits.detach().cpu().numpy() + _TEMPERATURE * rng.gumbel(size=len(right))
        if right.any() and rng.random() < _TEACHER_FORCING:
            preference[~right] = -np.inf
        choice = preference.argmax()
        index = inputs.footprints[choice]
        pixel = moved_pixels(inputs, moves, len(self.position.free))[choice]
        self._agreement += np.abs(self._pixels[:, index] - pixel).max(-1) <= 2 * REACH
        self.position = self.position.after(self._footprints[index], *pixel)
        return right, shifts


class FitLearner(NetworkLearner[FitTraining, FitNetwork]):
    def agent(self) -> FitAgent:
        return FitAgent(self.network, beam=1)

    def update(self, progress: float, rng: np.random.Generator) -> dict[str, float]:
        rollouts = [_Rollout(*self.curriculum.example(rng)) for _ in range(self.config.episodes)]
        outputs, labels = [], []
        while rollouts := [rollout for rollout in rollouts if rollout.position.available.any()]:
            states = [rollout.extractor.extract(rollout.position) for rollout in rollouts]
            logits, moves = self.network(states)
            outputs.append((logits, moves))
            for i, rollout in enumerate(rollouts):
                labels.append(rollout.play(states[i], logits[i], moves[i], rng))
        losses = _losses(
            *(torch.cat(column) for column in zip(*outputs, strict=True)),
            *(tensor_for(self.network, np.stack(column)) for column in zip(*labels, strict=True)),
        )
        self.optimiser.step(torch.stack(list(losses.values())).sum(), progress)
        return {name: loss.item() for name, loss in losses.items()}


def _losses(logits: Tensor, moves: Tensor, right: Tensor, shifts: Tensor) -> dict[str, Tensor]:
    present, has_right = logits.isfinite(), right.any(1)
    # Calibrated probabilities let the beam search compare its hypotheses.
    calibration = binary_cross_entropy_with_logits(logits[present], right[present].float())
    log_probs = logits[has_right].log_softmax(1)
    on_right = log_probs.masked_fill(~right[has_right], -torch.inf).logsumexp(1)
    offsets = torch.arange(-REACH, REACH + 1, device=logits.device) - shifts[right][..., None]
    rows, columns = (-(offsets**2) / (2 * _BLUR**2)).softmax(-1).unbind(1)
    wanted = (rows[..., None] * columns[:, None]).flatten(1)
    placing = -(wanted * moves[right].log_softmax(1)).sum() / max(1, len(wanted))
    return {
        "selection_loss": -on_right.sum() / max(1, len(on_right)),
        "judging_loss": 6 * calibration,
        "placement_loss": placing / 2,
    }


def _symmetric_solutions(solution: Assembly, canvas: Canvas) -> list[list[Pose]]:
    """The solution under each allowed orientation that leaves the target as it is."""
    form = Form(canvas.target, canvas.rotations, canvas.flips)
    centred = [pose.followed_by(form.centring) for pose in solution.poses if pose]
    transforms = [symmetry.followed_by(form.centring.inverse()) for symmetry in form.symmetries]
    return [[pose.followed_by(transform) for pose in centred] for transform in transforms]
