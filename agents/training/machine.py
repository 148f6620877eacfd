"""What a run finds on its machine: the device, the precision, the other processes, the commit."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import torch
from torch import distributed


def choose_device(name: str) -> torch.device:
    kind, _, index = name.partition(":")
    if kind not in ("cpu", "cuda") or (index and not index.isdigit()):
        raise ValueError(f"Unknown device {name!r}. Choose from cpu, cuda, cuda:N.")
    if kind == "cpu":
        return torch.device("cpu")
    number = int(index or os.environ.get("LOCAL_RANK", "0"))
    if number >= torch.cuda.device_count():
        raise ValueError(f"torch finds no CUDA device {number}. Use --device cpu.")
    torch.cuda.set_device(number)
    return torch.device("cuda", number)


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the processor has it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


@contextmanager
def training_threads(threads: int) -> Iterator[None]:
    """Also rounds denormal numbers to zero: a sharp softmax makes many, and they are slow."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(before)


@contextmanager
def process_rank(device: torch.device) -> Iterator[int]:
    """Join the processes that `torchrun` started, if it did."""
    if not distributed.is_torchelastic_launched():
        yield 0
        return
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield distributed.get_rank()
    finally:
        distributed.destroy_process_group()


def broadcast(value: float, device: torch.device) -> float:
    """The first process's value. Clocks differ, and all must stop at the same update."""
    if not distributed.is_initialized():
        return value
    tensor = torch.tensor([value], dtype=torch.float64, device=device)
    distributed.broadcast(tensor, 0)
    return float(tensor)


def source_commit() -> str:
    """The commit, in a checkout; the release, in an installed package or without git."""
    root = Path(__file__).resolve().parents[2]  # The package may be imported through a link.
    release = f"release {version('shape-assembly')}"
    if not ((root / ".git").exists() and shutil.which("git")):
        return release
    describe = ["git", "-C", str(root), "describe", "--always", "--dirty", "--abbrev=12"]
    return subprocess.run(describe, capture_output=True, text=True).stdout.strip() or release
