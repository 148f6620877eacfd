"""2D shape assembly. Importing this package registers its environments with Gymnasium."""

from .internal import launch  # noqa: F401

# isort: split
from typing import TYPE_CHECKING

import gymnasium

from .evaluation import catalogue as _catalogue
from .internal.exports import lazy_exports

if TYPE_CHECKING:
    from .answer import Answer as Answer
    from .answer import Grid as Grid
    from .answer import Seam as Seam
    from .canvas import Canvas as Canvas
    from .continuous_canvas import ContinuousCanvas as ContinuousCanvas
    from .data import PuzzleData as PuzzleData
    from .env import ShapeAssemblyContinuousEnv as ShapeAssemblyContinuousEnv
    from .env import ShapeAssemblyEnv as ShapeAssemblyEnv
    from .episodes.batch import State as State
    from .episodes.source import PuzzleSource as PuzzleSource
    from .evaluation.agent import Agent as Agent
    from .evaluation.agent import Explanation as Explanation
    from .evaluation.agent import NotApplicable as NotApplicable
    from .evaluation.agent import OneShotAgent as OneShotAgent
    from .evaluation.registry import make_agent as make_agent
    from .evaluation.result import Result as Result
    from .evaluation.runner import Comparison as Comparison
    from .evaluation.runner import evaluate as evaluate
    from .evaluation.summary import Summary as Summary
    from .evaluation.tasks import Task as Task
    from .evaluation.tasks import get_task as get_task
    from .face import Face as Face
    from .files import load_puzzles as load_puzzles
    from .files.saving import save_puzzles as save_puzzles
    from .generation.targets import PAPER_TARGETS as PAPER_TARGETS
    from .joining.env import ShapeAssemblyJoinEnv as ShapeAssemblyJoinEnv
    from .matching import Match as Match
    from .pages.report import write_report as write_report
    from .places import Place as Place
    from .puzzle import Assembly as Assembly
    from .puzzle import Pose as Pose
    from .puzzle import Puzzle as Puzzle
    from .puzzle_set import PuzzleEntry as PuzzleEntry
    from .puzzle_set import PuzzleSet as PuzzleSet
    from .scores import Score as Score
    from .scores import Twin as Twin
    from .scores import neighbours as neighbours
    from .scores import recall_at as recall_at
    from .scores import score as score
    from .scores import twins as twins
    from .vector import ShapeAssemblyContinuousVectorEnv as ShapeAssemblyContinuousVectorEnv
    from .vector import ShapeAssemblyVectorEnv as ShapeAssemblyVectorEnv
else:
    __getattr__, __dir__, __all__ = lazy_exports(__name__)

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
gymnasium.register(
    "ShapeAssemblyJoin-v0", entry_point="shape_assembly_env.joining.env:ShapeAssemblyJoinEnv"
)
for _task in _catalogue.OPEN_V3 | _catalogue.EASY_V3:
    gymnasium.register(
        f"ShapeAssembly/{_task}",
        entry_point="shape_assembly_env.evaluation.tasks:task_env",
        vector_entry_point="shape_assembly_env.evaluation.tasks:task_vector_env",
        kwargs={"task": _task},
        # The environment that it opens has both of these wrappers already.
        order_enforce=False,
        disable_env_checker=True,
    )
