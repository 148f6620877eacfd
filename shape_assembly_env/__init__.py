"""2D shape assembly. Importing this package registers its environments with Gymnasium."""

from . import launch  # noqa: F401

# isort: split
import gymnasium

from .answer import Answer, Seam
from .canvas import Canvas
from .continuous_canvas import ContinuousCanvas
from .data import PuzzleData
from .env import ShapeAssemblyContinuousEnv, ShapeAssemblyEnv
from .episodes.batch import State
from .episodes.source import PuzzleSource
from .evaluation.agent import Agent, Explanation, NotApplicable, OneShotAgent
from .evaluation.comparison import Comparison
from .evaluation.registry import make_agent
from .evaluation.result import Result
from .evaluation.runner import evaluate
from .evaluation.summary import Summary
from .evaluation.tasks import Task, get_task
from .face import Face
from .files import load_puzzles
from .files.saving import save_puzzles
from .generation.targets import PAPER_TARGETS
from .pages.report import write_report
from .puzzle import Assembly, Pose, Puzzle
from .puzzle_set import PuzzleEntry, PuzzleSet
from .scores import Score, Twin, neighbours, score, twins
from .vector import ShapeAssemblyContinuousVectorEnv, ShapeAssemblyVectorEnv

__all__ = [
    "PAPER_TARGETS",
    "Agent",
    "Answer",
    "Assembly",
    "Canvas",
    "Comparison",
    "ContinuousCanvas",
    "Explanation",
    "Face",
    "NotApplicable",
    "OneShotAgent",
    "Pose",
    "Puzzle",
    "PuzzleData",
    "PuzzleEntry",
    "PuzzleSet",
    "PuzzleSource",
    "Result",
    "Score",
    "Seam",
    "ShapeAssemblyContinuousEnv",
    "ShapeAssemblyContinuousVectorEnv",
    "ShapeAssemblyEnv",
    "ShapeAssemblyVectorEnv",
    "State",
    "Summary",
    "Task",
    "Twin",
    "evaluate",
    "get_task",
    "load_puzzles",
    "make_agent",
    "neighbours",
    "save_puzzles",
    "score",
    "twins",
    "write_report",
]

gymnasium.register(
    "ShapeAssembly-v0",
    entry_point="shape_assembly_env.env:ShapeAssemblyEnv",
    vector_entry_point="shape_assembly_env.vector:ShapeAssemblyVectorEnv",
)
gymnasium.register(
    "ShapeAssemblyContinuous-v0",
    entry_point="shape_assembly_env.env:ShapeAssemblyContinuousEnv",
    vector_entry_point="shape_assembly_env.vector:ShapeAssemblyContinuousVectorEnv",
)
