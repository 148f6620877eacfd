"""Fit the solver's confidences to whether the seams of its own answers were right.

Example: python benchmarks/fit_confidence.py runs/confidence. The searches go by the
confidences too, so the shipped ones lead them here, and are then replaced. The folder keeps each
puzzle's seams, so a run with more puzzles goes on from there.
"""

import pickle
import subprocess
import sys
from collections import defaultdict
from contextlib import contextmanager, nullcontext
from pathlib import Path
from unittest import mock

import numpy as np
import torch
import tyro
from confidence_puzzles import KINDS
from judging import calibration_error, judged_matches, judged_seams, sure_and_right

from shape_assembly_agents import matches, solve
from shape_assembly_agents.solver import confidence
from shape_assembly_agents.solver.grid import jigsaws
from shape_assembly_agents.solver.grid.ranking import grid_joins
from shape_assembly_agents.solver.solve import Budget, _Attempt
from shape_assembly_agents.weights.reading import shipped
from shape_assembly_agents.weights.store import save_tensors

EVALUATIONS = (1000, 2000, 4000)
FEW_EVALUATIONS = (2, 40)
FREEFORM_SHARE = 0.3  # of the jigsaws, which stand for those that are no grid,
MOST_FREEFORM = 36  # if they have up to so many pieces
DRAFTS = 4  # of each puzzle, which together count as much as its answer
MOST_MATCHED = 64  # Larger puzzles have more matches than are needed.
MOST_SEAMS = 100  # A larger answer counts only as much as one of so many seams.
MEMBERS, WIDTH, STEPS, DECAY = 4, 6, 200, 1e-4  # of the ensemble, whose logits are averaged
FOLDS = 3


@contextmanager
def listening():
    """The inputs that gave each confidence, and the drafts that are offered."""
    inputs, drafts, predict, offer = {}, [], confidence.predict, _Attempt._offer_draft

    def predicting(source, rows):
        found = predict(source, rows)
        inputs.update(zip(found.tolist(), ((source, row) for row in rows), strict=True))
        return found

    def offering(attempt, draft):
        drafts.append(draft)
        return offer(attempt, draft)

    with (
        mock.patch.object(confidence, "predict", predicting),
        mock.patch.object(_Attempt, "_offer_draft", offering),
    ):
        yield inputs, drafts


def samples_of(number):
    """For each source, rows of a weight, whether it is of the final answer, a label and inputs."""
    rng, rows = np.random.default_rng(number), defaultdict(list)
    truth = KINDS[number % len(KINDS)](rng)
    options = {
        "evaluations": int(rng.choice(EVALUATIONS)),
        "least_confidence": rng.choice([0, 0.5]),
    }
    is_freeform = len(truth.poses) <= MOST_FREEFORM and rng.random() < FREEFORM_SHARE
    no_grid = mock.patch.object(jigsaws, "quadrilaterals_of", lambda *_: None)
    with no_grid if is_freeform else nullcontext(), listening() as (inputs, drafts):
        judged = [(1, judged_seams(solve(truth.puzzle, threads=1, **options), truth))]
        for index in rng.permutation(len(drafts))[:DRAFTS]:
            judged.append((1 / DRAFTS, judged_seams(drafts[index].answer(), truth)))
        if truth.puzzle.target:  # The exact search reports no drafts, but can be cut short.
            early = solve(truth.puzzle, threads=1, evaluations=int(rng.integers(*FEW_EVALUATIONS)))
            judged.append((1 / DRAFTS, judged_seams(early, truth)))
        is_grid = any(source == "grid" for source, _ in inputs.values())
        if is_grid and len(truth.poses) <= MOST_MATCHED and grid_joins(truth.puzzle, Budget(1e9)):
            judged.append((1, judged_matches(matches(truth.puzzle), truth)))
    for weight, seams in judged:
        share = min(1, MOST_SEAMS / max(1, len(seams)))
        for value, is_right in seams:
            if value in inputs:  # or a rule has overruled it
                source, row = inputs[value]
                rows[source].append([weight * share, weight == 1, is_right, *row])
    return {source: np.array(each, np.float32) for source, each in rows.items()}


def fitted(rows):
    """The tensors of one source. Its inputs are standardised, which is folded into the weights."""
    weights, _, labels, inputs = torch.from_numpy(rows).tensor_split([1, 2, 3], 1)
    mean, spread = inputs.mean(0), inputs.std(0) + 1e-3
    generator = torch.Generator().manual_seed(0)
    shapes = (len(mean), MEMBERS * WIDTH), (MEMBERS * WIDTH,), (MEMBERS, WIDTH), (MEMBERS,)
    hidden, bias, output, offset = parameters = [
        (0.1 * torch.randn(shape, generator=generator)).requires_grad_() for shape in shapes
    ]
    optimiser, standard = torch.optim.Adam(parameters, 0.03), (inputs - mean) / spread
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)
    for _ in range(STEPS):
        activations = torch.tanh(standard @ hidden + bias).view(-1, MEMBERS, WIDTH)
        logits = (activations * output).sum(2) + offset
        losses = torch.nn.functional.softplus(logits * (1 - 2 * labels)) * weights
        penalty = 10 * hidden.square().sum() + output.square().sum()
        optimiser.zero_grad()
        (losses.sum() / weights.sum() + DECAY * penalty).backward()
        optimiser.step()
        schedule.step()
    return {
        "low": inputs.min(0).values,
        "high": inputs.max(0).values,
        "hidden": hidden / spread[:, None],
        "bias": bias - mean / spread @ hidden,
        "output": torch.cat([offset.mean()[None], output.flatten() / MEMBERS]),
    }


def cross_validated(source, puzzles):
    """The confidences of final answers' seams, each by a model that has not seen its puzzle."""
    judged = []
    for fold in range(FOLDS):
        tensors = fitted(np.vstack([each for n, each in enumerate(puzzles) if n % FOLDS != fold]))
        weights = {f"{source}.{name}": each.numpy(force=True) for name, each in tensors.items()}
        held_out = np.vstack(puzzles[fold::FOLDS])
        held_out = held_out[held_out[:, 1] > 0]
        with mock.patch.object(confidence, "_shipped_weights", lambda own=weights: own):
            judged += zip(
                confidence.predict(source, held_out[:, 3:]), held_out[:, 2] > 0, strict=True
            )
    return judged


def fit(folder: Path, /, puzzles: int = 456) -> None:
    torch.set_num_threads(1)
    folder.mkdir(parents=True, exist_ok=True)
    samples, tensors = defaultdict(list), {}
    for number in range(puzzles):
        if not (path := folder / f"{number}.pickle").exists():
            path.write_bytes(pickle.dumps(samples_of(number)))
        for source, rows in pickle.loads(path.read_bytes()).items():
            samples[source].append(rows)
    for source, own in samples.items():
        judged = cross_validated(source, own)
        error, sure = calibration_error(judged), sure_and_right(judged)
        print(f"{source}: {len(own)} puzzles, calibration error {error:.3f}, {sure} sure right")
        tensors |= {f"{source}.{name}": each for name, each in fitted(np.vstack(own)).items()}
    commit = subprocess.check_output(["git", "describe", "--always", "--dirty"], text=True).strip()
    record = {"agent": "confidence", "command": " ".join(["python", *sys.argv]), "commit": commit}
    save_tensors(shipped("confidence"), tensors, record)


if __name__ == "__main__":
    tyro.cli(fit, description=__doc__)
