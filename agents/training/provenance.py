"""Which code trained a set of weights."""

import subprocess
from importlib.metadata import version
from pathlib import Path


def source_commit() -> str:
    """The commit, in a checkout; the release, in an installed package."""
    root = Path(__file__).resolve().parents[2]  # The package may be imported through a link.
    if not (root / ".git").exists():
        return f"release {version('shape-assembly')}"
    describe = ["git", "-C", str(root), "describe", "--always", "--dirty", "--abbrev=12"]
    try:
        commit = subprocess.run(describe, capture_output=True, text=True).stdout.strip()
    except OSError:  # git is not installed.
        commit = ""
    return commit or f"unknown, in release {version('shape-assembly')}"
