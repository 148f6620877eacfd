"""The training loop: update, log, validate, checkpoint."""

import json
import signal
import sys
import time
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from rich.progress import Progress
from torch.utils.tensorboard import SummaryWriter

from shape_assembly_env import Task, evaluate
from shape_assembly_env.internal.compiling import plain_interrupts
from shape_assembly_env.internal.progress import progress_bar, waiting
from shape_assembly_env.internal.storage import locked

from ..weights.store import load_tensors, save_tensors, sizes_of
from . import machine
from .checkpoint import RunState, StopRequest, load_checkpoint, save_checkpoint
from .config import Learner, Learning, SelfValidating, Training
from .curriculum import Curriculum

WEIGHTS_FILE = "weights.safetensors"
CHECKPOINT_FILE = "checkpoint.safetensors"
# The options that a resumed run need not repeat.
_MAY_CHANGE = ("out", "resume", "minutes", "updates", "device", "threads", "checkpoint_minutes")


def train(config: Training, arguments: dict[str, Any] | None = None, command: str = "") -> Path:
    """Train the learner of `config`, and return the path of its best weights.

    `arguments` are the environment's, such as `{"target": "hexagon"}`, and choose the puzzles.
    `command` is kept in the weights' record, to say how they were made. Ctrl-C and SIGTERM save a
    checkpoint first, and then raise `KeyboardInterrupt` and `SystemExit`.
    """
    out = config.out or Path("runs", config.name)
    if torch.distributed.is_torchelastic_launched() and not config.distributes:
        raise ValueError(f"{config.name} trains in one process. Start it without torchrun.")
    device = machine.choose_device(config.device)
    curriculum = Curriculum(arguments or {}, config.default_scenarios)
    with machine.training_threads(config.threads), ExitStack() as stack:
        rank = stack.enter_context(machine.process_rank(device))
        if rank == 0:
            stack.enter_context(locked(out))
            _check_folder(out, config.resume)
        try:
            with plain_interrupts():
                torch.manual_seed(config.seed)
                with waiting("Preparing"):
                    run = _Run(config, curriculum, device, out, command)
                with run.stop.listening():
                    if rank == 0:
                        run.train_as_main()
                    else:
                        run.train_as_worker(rank)
        except KeyboardInterrupt:
            raise KeyboardInterrupt(_resume_advice(out)) from None
    if rank != 0 and run.stop.signal is not None:
        sys.exit(0)  # A failure here would have torchrun end the first process as it saves.
    if run.stop.signal == signal.SIGTERM:
        print("Terminated.", _resume_advice(out), file=sys.stderr)
        sys.exit(128 + signal.SIGTERM)  # The status that shells give a process that it ends.
    if run.stop.signal is not None:
        raise KeyboardInterrupt(_resume_advice(out))
    return out / WEIGHTS_FILE


def _check_folder(out: Path, resume: bool) -> None:
    if (out / CHECKPOINT_FILE).exists():
        if not resume:
            raise ValueError(f"{out} holds a run already. Add --resume, or choose another --out.")
    elif (out / WEIGHTS_FILE).exists():
        raise ValueError(
            f"{out} holds weights, but no checkpoint to resume. Begin a run in another --out, "
            f"where --start-from {out / WEIGHTS_FILE} builds on them."
        )


def _resume_advice(out: Path) -> str:
    if (out / CHECKPOINT_FILE).exists():
        return f"Add --resume to go on from {out / CHECKPOINT_FILE}."
    return "There was nothing to save yet, so the same command begins again."


def _can_play(learner: Learning, task: Task) -> bool:
    if not hasattr(learner, "agent"):
        return False
    agent = learner.agent()
    makes_joins = getattr(agent, "obs_type", None) == "joins"
    return hasattr(agent, "assemble") or makes_joins == ("hide_outline" in task.conditions)


@dataclass
class _Run:
    config: Training
    curriculum: Curriculum
    device: torch.device
    out: Path
    command: str

    def __post_init__(self) -> None:
        config, curriculum, device = self.config, self.curriculum, self.device
        self.learner = config.learner(curriculum, device)
        self._measure = self.learner.measure if isinstance(self.learner, SelfValidating) else "IoU"
        if task := curriculum.task:
            self._measure = "assembled"
            if not _can_play(self.learner, task):
                raise ValueError(f"{config.name} cannot play {task.name}. Choose another task.")
        options = {k: v for k, v in asdict(config).items() if k not in _MAY_CHANGE}
        settings = {"agent": config.name, "trained_on": curriculum.describe(), **options}
        self.settings = json.loads(json.dumps(settings, default=str))
        self.origin = {
            "command": self.command,
            "commit": machine.source_commit(),
            "device": torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu",
            "started_from": config.start_from and load_tensors(config.start_from)[1],
        }
        self.state = RunState()
        self.stop = StopRequest()
        if config.resume:
            self.state = load_checkpoint(self.out / CHECKPOINT_FILE, self.learner, self.settings)
        self._began = time.monotonic() - self.state.seconds

    def progress(self) -> float:
        self.state.seconds = machine.broadcast(time.monotonic() - self._began, self.device)
        if self.config.updates is not None:
            return self.state.updates / self.config.updates
        return self.state.seconds / (60 * self.config.minutes)

    def update(self, rank: int) -> dict[str, float]:
        # Spawn key 0 is the train split's, so no update can draw a validation or test puzzle.
        key = (0, rank, self.state.updates)
        rng = np.random.default_rng(np.random.SeedSequence(self.config.seed, spawn_key=key))
        torch.manual_seed(rng.integers(2**63))
        self.learner.trained.train()
        metrics = self.learner.update(min(1.0, self.progress()), rng)
        self.state.updates += 1
        return metrics

    def train_as_worker(self, rank: int) -> None:
        """Train in step with the first process."""
        while self._should_continue(self.progress()):
            self.update(rank)

    def train_as_main(self) -> None:
        """Train, and also log, validate and save, which only one process should do."""
        config, state = self.config, self.state
        curves = SummaryWriter(str(self.out), purge_step=state.updates + 1)
        with curves, progress_bar(True) as bar:
            task = bar.add_task("", total=1)
            saved_at = state.seconds
            progress = self.progress()
            if state.updates and self._validations_due(progress) > state.validations:
                self._validate(progress, curves, bar)  # The one that a stop cut short.
            while self._should_continue(progress):
                metrics = self.update(0)
                progress = self.progress()
                for name, value in metrics.items():
                    curves.add_scalar(name, value, state.updates)
                if self._validations_due(progress) > state.validations or progress >= 1:
                    self._validate(progress, curves, bar)
                elif state.seconds - saved_at > 60 * config.checkpoint_minutes:
                    saved_at = state.seconds
                    self._save_checkpoint()
                    curves.flush()
                text = ", ".join(f"{name} {value:.3g}" for name, value in list(metrics.items())[:3])
                bar.update(task, completed=progress, description=text)
            self._save_checkpoint()

    def _should_continue(self, progress: float) -> bool:
        return progress < 1 and not machine.broadcast(self.stop.signal is not None, self.device)

    def _save_checkpoint(self) -> None:
        save_checkpoint(self.out / CHECKPOINT_FILE, self.learner, self.state, self.settings)

    def _validations_due(self, progress: float) -> int:
        return int(min(1.0, progress) * self.config.validations)

    def _validate(self, progress: float, curves: SummaryWriter, bar: Progress) -> None:
        """Save first, so that a validation which is cut short stays due for the resumed run."""
        state = self.state
        state.validations = self._validations_due(progress) - 1
        self._save_checkpoint()
        if self.stop.signal is None:
            mean = self._keep_if_best(self._validation_scores())
            state.validations += 1
            curves.add_scalar(f"validation_{self._measure.lower()}", mean, state.updates)
            elapsed = f"{state.seconds / 60:.1f} min, {state.updates:,} updates"
            bar.console.print(f"{elapsed}: validation {self._measure} {mean:.4f}")

    def _validation_scores(self) -> list[float]:
        """One for each scenario."""
        self.learner.trained.eval()
        if isinstance(self.learner, SelfValidating) and not self.curriculum.task:
            return self.learner.validate()
        agent = cast(Learner, self.learner).agent()
        episodes = self.config.validation_puzzles
        summary = [
            evaluate([agent], episodes=episodes, **arguments).summary[0]
            for arguments in self.curriculum.validation()
        ]
        for row in summary:
            if row.note:
                raise ValueError(f"Validation failed: {row.note}")
        return [getattr(row, self._measure.lower()) for row in summary]

    def _keep_if_best(self, scores: list[float]) -> float:
        """Save the weights if their mean score, which is returned, is the best so far."""
        network, state = self.learner.network, self.state
        mean = float(np.mean(scores))
        if mean > state.best_iou:
            state.best_iou = mean
            record = {
                **self.origin,
                "agent": self.config.name,
                "network": sizes_of(network),
                "trained_on": self.settings["trained_on"],
                "seed": self.config.seed,
                "updates": state.updates,
                "minutes": round(state.seconds / 60, 2),
                "score": {
                    "split": "validation",
                    "puzzles": self.config.validation_puzzles,
                    self._measure.lower(): mean,
                    "by_scenario": scores,
                },
            }
            save_tensors(self.out / WEIGHTS_FILE, network.state_dict(), record)
        return mean
