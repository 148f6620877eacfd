"""The training loop: update, log, validate, checkpoint."""

import json
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.tensorboard import SummaryWriter

from shape_assembly_env import evaluate
from shape_assembly_env.progress import progress_bar

from ..weights.store import load_tensors, save_tensors
from .checkpoint import RunState, load_checkpoint, save_checkpoint
from .config import Learner, Training
from .curriculum import Curriculum
from .machine import agreed, choose_device, process_rank, training_threads, world_size
from .provenance import source_commit

WEIGHTS_FILE = "weights.safetensors"
CHECKPOINT_FILE = "checkpoint.safetensors"
_FREE_ON_RESUME = ("out", "resume", "minutes", "updates", "device", "threads", "checkpoint_minutes")


def train(config: Training, arguments: dict[str, Any], command: str) -> Path:
    out = config.out or Path("runs", config.name)
    if not config.resume and any((out / name).exists() for name in (WEIGHTS_FILE, CHECKPOINT_FILE)):
        raise ValueError(f"{out} holds a run already. Add --resume, or choose another --out.")
    if world_size() > 1 and not config.distributes:
        raise ValueError(f"{config.name} trains in one process. Start it without torchrun.")
    device = choose_device(config.device)
    curriculum = Curriculum(arguments, config.default_scenarios)
    with training_threads(config.threads), process_rank(device) as rank:
        torch.manual_seed(config.seed)
        run = _Run(config, curriculum, device, out, command)
        if rank == 0:
            run.lead()
        else:
            while run.progress() < 1:
                run.update(rank)
    return out / WEIGHTS_FILE


class _Run:
    def __init__(
        self,
        config: Training,
        curriculum: Curriculum,
        device: torch.device,
        out: Path,
        command: str,
    ) -> None:
        self.config, self.curriculum, self.device, self.out = config, curriculum, device, out
        self.learner: Learner = config.learner(curriculum, device)
        options = {k: v for k, v in asdict(config).items() if k not in _FREE_ON_RESUME}
        settings = {"agent": config.name, "trained_on": curriculum.describe(), **options}
        self.settings = json.loads(json.dumps(settings, default=str))
        self.origin = {
            "command": command,
            "commit": source_commit(),
            "device": torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu",
            "started_from": config.start_from and load_tensors(config.start_from)[1],
        }
        self.state = RunState()
        if config.resume:
            self.state = load_checkpoint(out / CHECKPOINT_FILE, self.learner, self.settings)
        self._began = time.monotonic() - self.state.seconds

    def progress(self) -> float:
        self.state.seconds = agreed(time.monotonic() - self._began, self.device)
        if self.config.updates is not None:
            return self.state.updates / self.config.updates
        return self.state.seconds / (60 * self.config.minutes)

    def update(self, rank: int) -> dict[str, float]:
        # Spawn key 0 is the train split's, so no update can draw a validation or test puzzle.
        key = (0, rank, self.state.updates)
        rng = np.random.default_rng(np.random.SeedSequence(self.config.seed, spawn_key=key))
        torch.manual_seed(rng.integers(2**63))
        self.learner.trained.train()
        figures = self.learner.update(min(1.0, self.progress()), rng)
        self.state.updates += 1
        return figures

    def lead(self) -> None:
        """Train, and do what only one process should."""
        config, state = self.config, self.state
        curves = SummaryWriter(str(self.out), purge_step=state.updates + 1)
        with curves, progress_bar(True) as bar:
            task, saved_at = bar.add_task("", total=1), state.seconds
            progress = self.progress()
            while progress < 1:
                figures = self.update(0)
                progress = self.progress()
                due = int(progress * config.validations)
                if due > state.validations or progress >= 1:
                    state.validations = due
                    figures["validation_iou"] = iou = self._validate()
                    bar.console.print(
                        f"{state.seconds / 60:.1f} min, {state.updates:,} updates: "
                        f"validation IoU {iou:.4f}"
                    )
                for name, value in figures.items():
                    curves.add_scalar(name, value, state.updates)
                if progress >= 1 or state.seconds - saved_at > 60 * config.checkpoint_minutes:
                    saved_at = state.seconds
                    save_checkpoint(self.out / CHECKPOINT_FILE, self.learner, state, self.settings)
                    curves.flush()
                text = ", ".join(f"{name} {value:.3g}" for name, value in list(figures.items())[:3])
                bar.update(task, completed=progress, description=text)

    def _validate(self) -> float:
        """Score the network, and keep it if it is the best so far."""
        network, state = self.learner.network, self.state
        self.learner.trained.eval()
        agent, episodes = self.learner.agent(), self.config.validation_puzzles
        summary = [
            evaluate([agent], episodes=episodes, **arguments).summary[0]
            for arguments in self.curriculum.validation()
        ]
        for row in summary:
            if row.note:
                raise ValueError(f"Validation failed: {row.note}")
        iou = float(np.mean([row.iou for row in summary]))
        if iou > state.best_iou:
            state.best_iou = iou
            record = {
                **self.origin,
                "agent": self.config.name,
                "network": asdict(network.config),  # type: ignore[call-overload]
                "trained_on": self.settings["trained_on"],
                "seed": self.config.seed,
                "updates": state.updates,
                "minutes": round(state.seconds / 60, 2),
                "score": {
                    "split": "validation",
                    "puzzles": self.config.validation_puzzles,
                    "iou": iou,
                    "by_scenario": [row.iou for row in summary],
                },
            }
            save_tensors(self.out / WEIGHTS_FILE, network.state_dict(), record)
        return iou
