"""The open suite's tasks, from the easiest to the hardest for the agents that we ship.

They are frozen, and a test pins their puzzles. A task that must change gets a new version in its
name, so that figures of the two are never mixed.
"""

from typing import Any, NamedTuple

PUZZLES = 10
SECONDS = 10
# It keeps a second in hand, since an answer that comes late counts for nothing.
_SOLVER = f"solver(time_limit={SECONDS - 1})"


class Task(NamedTuple):
    arguments: dict[str, Any]  # the environment's, and the conditions
    agents: tuple[str, ...]  # those of ours that have a chance within the time


def _from_pixels(**arguments: Any) -> Task:
    terms = {"rotations": 4, "pixels_only": True, "time_limit": SECONDS}
    agents = ("frn", "ppo", "greedy(beam=8)", "frn-fit", "frn-vertex", _SOLVER, "oracle")
    return Task(arguments | terms, agents)


def _from_polygons(hide_outline: bool = False, **arguments: Any) -> Task:
    terms = {"rotations": "free", "continuous": True, "time_limit": SECONDS}
    stepping = () if hide_outline else ("greedy", "frn-fit(beam=1)", "frn-vertex")
    return Task(arguments | terms | {"hide_outline": hide_outline}, (*stepping, _SOLVER, "oracle"))


TASKS = {
    "pixels-bsp-v1": _from_pixels(num_fragments=16),
    "worn-crossing-v1": _from_polygons(cuts="crossing", num_fragments=40, noise=0.02),
    "pixels-voronoi-v1": _from_pixels(cuts="voronoi", num_fragments=32),
    "pixels-jigsaw-v1": _from_pixels(cuts="jigsaw", num_fragments=36),
    "no-outline-bsp-v1": _from_polygons(hide_outline=True, num_fragments=32, noise=0.005),
    "worn-bsp-v1": _from_polygons(num_fragments=32, noise=0.005),
    "no-outline-fracture-v1": _from_polygons(
        hide_outline=True, cuts="fracture", num_fragments=24, noise=0.01
    ),
}
