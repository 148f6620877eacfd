"""The learned agents and the exact solver. Agents are made by name, with `make_agent`."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .rl.policy import FragmentPolicy
    from .rl.vec_env import Sb3VecEnv
    from .solver.strategy import solve

__all__ = ["FragmentPolicy", "Sb3VecEnv", "solve"]
_HOMES = {"FragmentPolicy": ".rl.policy", "Sb3VecEnv": ".rl.vec_env", "solve": ".solver.strategy"}


def __getattr__(name: str) -> Any:
    """Import on demand, so that solving a puzzle does not wait for torch."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name], __name__), name)
