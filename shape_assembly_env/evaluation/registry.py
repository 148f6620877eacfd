"""Agents and trainers by name. Each is imported only when asked for."""

import inspect
import json
import pkgutil
import re
from contextlib import suppress
from typing import Any

from ..episodes.settings import OBS_TYPES
from ..internal.checks import check_choice, load_by_name
from .agent import JOINS, AnyAgent

AGENTS = {
    "random": "shape_assembly_baselines.random_agent:RandomAgent",
    "oracle": "shape_assembly_baselines.oracle:Oracle",
    "greedy": "shape_assembly_baselines.greedy:Greedy",
    "sa": "shape_assembly_baselines.annealing:Annealing",
    "bo": "shape_assembly_baselines.bayesian:BayesianOptimisation",
    "vgan": "shape_assembly_agents.vgan.agent:VganAgent",
    "frn-paper": "shape_assembly_agents.frn.agent:FrnPaperAgent",
    "frn": "shape_assembly_agents.frn.agent:FrnAgent",
    "frn-fit": "shape_assembly_agents.frn_fit.agent:FitAgent",
    "ppo": "shape_assembly_agents.rl.agent:PpoAgent",
    "frn-vertex": "shape_assembly_agents.frn_vertex.agent:FrnVertexAgent",
    "ppo-vertex": "shape_assembly_agents.frn_vertex.agent:PpoVertexAgent",
    "frn-join": "shape_assembly_agents.frn_join.agent:JoinAgent",
    "solver": "shape_assembly_agents.solver.agent:SolverAgent",
}
# These give all poses at once, and take no steps.
ONE_SHOT_AGENTS = {"glue": "shape_assembly_baselines.gluing:Gluing"}
BUILT_IN = AGENTS | ONE_SHOT_AGENTS
SOLVER = "shape_assembly_agents.solver.solve:solve"
REVISER = "shape_assembly_agents.solver.revising:revise"
TRAINING_LOOP = "shape_assembly_agents.training.loop:train"
TRAINERS = {
    "matcher": "shape_assembly_agents.matcher.training:MatcherTraining",
    "finder": "shape_assembly_agents.finder.training:FinderTraining",
    "colour": "shape_assembly_agents.colour.training:ColourTraining",
    "vgan": "shape_assembly_agents.vgan.training:VganTraining",
    "frn-paper": "shape_assembly_agents.frn.training:FrnPaperTraining",
    "frn": "shape_assembly_agents.frn.training:FrnTraining",
    "frn-fit": "shape_assembly_agents.frn_fit.training:FitTraining",
    "frn-join": "shape_assembly_agents.frn_join.training:JoinTraining",
    "ppo": "shape_assembly_agents.rl.training:PpoTraining",
    "frn-vertex": "shape_assembly_agents.frn_vertex.training:FrnVertexTraining",
    "ppo-vertex": "shape_assembly_agents.ppo_vertex.training:PpoVertexTraining",
}


def make_agent(name: str, /, **options: Any) -> Any:
    """Make a built-in agent, or your own as "module:Class". Options go to its constructor.

    They may also follow the name, as on the command line: "greedy(beam=8)". The agent is an
    `Agent`, a `OneShotAgent` or both.
    """
    name, written = parse_agent(name)
    factory, options = agent_factory(name), written | options
    signature = inspect.signature(factory)
    try:
        signature.bind(**options)
    except TypeError as error:
        known = ", ".join(signature.parameters) or "none"
        raise ValueError(f"Agent {name!r}: {error}. Its options are: {known}.") from None
    return checked_agent(factory(**options), name)


def checked_agent(agent: Any, name: str) -> AnyAgent:
    if hasattr(agent, "assemble") and not hasattr(agent, "act"):
        return agent  # type: ignore[no-any-return]
    lacking = [member for member in ("obs_type", "reset", "act") if not hasattr(agent, member)]
    if lacking:
        raise ValueError(f"{name!r} is no agent: give it {' and '.join(lacking)}, or assemble.")
    check_choice("obs_type", agent.obs_type, (*OBS_TYPES, JOINS))
    return agent  # type: ignore[no-any-return]


def agent_factory(name: str) -> Any:
    if name in BUILT_IN:
        return pkgutil.resolve_name(BUILT_IN[name])
    if ":" not in name:
        raise ValueError(
            f"Unknown agent {name!r}. Choose from {', '.join(BUILT_IN)}, or give module:Class."
        )
    return load_by_name(name, "agent")


def parse_agent(text: str) -> tuple[str, dict[str, Any]]:
    """Split "name(key=value, ...)". A value is read as JSON if it is JSON, else kept as text."""
    match = re.fullmatch(r"([^()]+?)\s*(?:\((.*)\))?", text.strip())
    pairs = [item.split("=", 1) for item in match[2].split(",")] if match and match[2] else []
    if not match or any(len(pair) != 2 for pair in pairs):
        raise ValueError(f"Cannot read agent {text!r}. Write name or name(option=value, ...).")
    options: dict[str, Any] = {}
    for key, value in pairs:
        name = key.strip().replace("-", "_")
        options[name] = value = value.strip().strip("'")
        with suppress(ValueError):
            options[name] = json.loads(value.lower() if value in ("True", "False") else value)
    return match[1], options


def split_agents(text: str) -> list[str]:
    """Split at the commas outside brackets."""
    return [name.strip() for name in re.split(r",(?![^()]*\))", text) if name.strip()]
