"""2D shape assembly. Importing this package registers `ShapeAssembly-v0` with Gymnasium."""

import gymnasium

from .canvas import Canvas
from .evaluation.agent import Agent, NotApplicable
from .evaluation.registry import make_agent
from .evaluation.runner import evaluate
from .files import load_puzzles
from .puzzle import Assembly, Pose, Puzzle

__all__ = [
    "Agent",
    "Assembly",
    "Canvas",
    "NotApplicable",
    "Pose",
    "Puzzle",
    "evaluate",
    "load_puzzles",
    "make_agent",
]

gymnasium.register(
    "ShapeAssembly-v0",
    entry_point="shape_assembly_env.env:ShapeAssemblyEnv",
    vector_entry_point="shape_assembly_env.vector:ShapeAssemblyVectorEnv",
)
