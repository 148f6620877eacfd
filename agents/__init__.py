"""The learned agents and the solver. Agents are made by name, with `make_agent`."""

from typing import TYPE_CHECKING

from shape_assembly_env.internal.exports import lazy_exports

if TYPE_CHECKING:
    from .matcher.inference import Matcher as Matcher
    from .matcher.inference import load_matcher as load_matcher
    from .ppo_vertex.policy import CornerPolicy as CornerPolicy
    from .ppo_vertex.wrapper import CornerActions as CornerActions
    from .rl.policy import FragmentPolicy as FragmentPolicy
    from .rl.vec_env import Sb3VecEnv as Sb3VecEnv
    from .solver.locating.search import locate as locate
    from .solver.matching import matches as matches
    from .solver.solve import solve as solve
    from .training.config import Learner as Learner
    from .training.config import Training as Training
    from .training.curriculum import Curriculum as Curriculum
    from .training.loop import train as train
else:
    __getattr__, __dir__, __all__ = lazy_exports(__name__)
