"""Training data: episodes in which the network chooses among the moves that fit the solution."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from shape_assembly_env import Assembly
from shape_assembly_env.internal.arrays import Floats, Observation
from shape_assembly_env.scores.congruence import Form

from ..inference import tensors_for
from .board import SIDES, SIZE, CornerBoard, CornerMove, pad_batch
from .network import CornerNetwork

# Each move's label is a weight, which falls by a factor of e for each so many tolerances of error.
_TOLERANCES = 2.0
_LEAST_SCALE = 1e-3
_WRONG = -30.0  # the log-weight of a wrong move


class Teacher:
    """Knows the solution, and its turned copies where the target is symmetric."""

    def __init__(self, solution: Assembly) -> None:
        if None in solution.poses:
            raise ValueError(
                "A training sample needs a solution in which every fragment is placed."
            )
        self.board = board = CornerBoard(solution.puzzle)
        poses = [pose for pose in solution.poses if pose]
        scaled = [board.scaled_pose(*each) for each in enumerate(poses)]
        form = Form(board.target, solution.puzzle.rotations, flips=False)
        turns = np.exp(1j * np.radians([symmetry.angle for symmetry in form.symmetries]))
        centre = -complex(form.centring.x, form.centring.y)
        self._flips = np.array([pose.flip for pose in poses])
        # (symmetries, fragments). Points are complex numbers, so that turning is multiplying.
        self._turns = np.outer(turns, [np.exp(1j * np.radians(pose.angle)) for pose in scaled])
        offsets = [complex(pose.x, pose.y) - centre for pose in scaled]
        self._places = centre + np.outer(turns, offsets)

    def log_weights(self) -> Floats:
        """(F, G, SIDES) each move's label: 0 for the one nearest to the solution, or less."""
        self._errors = self._errors_of_moves()
        errors = self._errors.min(0)
        scale = max(_TOLERANCES * self.board.tolerance, _LEAST_SCALE)
        return np.maximum((errors.min() - errors) / scale, _WRONG)  # type: ignore[no-any-return]

    def play(self, move: CornerMove) -> None:
        """After `log_weights`. The first move settles which copy of the solution is being built."""
        copy = [self._errors[:, *move].argmin()]
        self._turns, self._places = self._turns[copy], self._places[copy]
        self.board.place(*self.board.pose(move))

    def _errors_of_moves(self) -> Floats:
        """(symmetries, F, G, SIDES) about how far each move is from the true pose."""
        loose, gap = self.board.loose, self.board.gap
        flips, fragments = np.divmod(loose.owners, len(self._flips))
        corners, gap_corners = loose.places @ (1, 1j), gap.places @ (1, 1j)
        indices = np.arange(len(corners))[:, None], np.arange(len(gap_corners))
        turns = np.exp(1j * self.board.angles(*indices))
        places = gap_corners[:, None] - turns * corners[:, None, None]
        moved = np.abs(places - self._places[:, fragments, None, None])
        turned = np.abs(turns - self._turns[:, fragments, None, None])
        errors = moved + turned * loose.descriptions[:, SIZE, None, None] / 2
        return errors + (flips != self._flips[fragments])[:, None, None]  # type: ignore[no-any-return]


def collect_states(
    network: CornerNetwork, solutions: Sequence[Assembly], rng: np.random.Generator
) -> list[Observation]:
    """Every state of an episode of each solution, with the `log_weights` of its moves."""
    teachers = [Teacher(solution) for solution in solutions]
    states = []
    while teachers := [each for each in teachers if len(each.board.loose.owners)]:
        observations = [teacher.board.observation() for teacher in teachers]
        with torch.no_grad():
            batch = network.logits(tensors_for(network, pad_batch(observations))).cpu().numpy()
        for teacher, obs, logits in zip(teachers, observations, batch, strict=True):
            log_weights = teacher.log_weights()
            rows, columns, _ = log_weights.shape
            scores = np.where(log_weights > _WRONG, logits[:rows, :columns] + log_weights, -np.inf)
            drawn = (scores + rng.gumbel(size=scores.shape)).argmax()
            teacher.play(CornerMove(*map(int, np.unravel_index(drawn, scores.shape))))
            states.append(obs | {"log_weights": log_weights})
    return states


def collate(network: CornerNetwork, states: list[Observation]) -> dict[str, Tensor]:
    batch = pad_batch(states)
    sizes = (batch[name].shape[1] for name in ("fragment_corners", "gap_corners"))
    batch["log_weights"] = np.full((len(states), *sizes, SIDES), _WRONG, np.float32)
    for table, state in zip(batch["log_weights"], states, strict=True):
        rows, columns, _ = state["log_weights"].shape
        table[:rows, :columns] = state["log_weights"]
    return tensors_for(network, batch)


def corner_lessons(
    network: CornerNetwork, solutions: Sequence[Assembly], rng: np.random.Generator
) -> dict[str, Tensor]:
    """A batch for `CornerNetwork.loss`, of every state of one episode of each solution.

    In the episodes, `network` chooses among the right moves, so it meets the states that it would.
    """
    return collate(network, collect_states(network, solutions, rng))
