"""The definitions of the open suite's tasks.

They are frozen, and a test pins their puzzles. A task that must change gets a new version in its
name, so that figures of the two are never mixed. This module imports nothing heavy, because the
package registers a Gymnasium id for each v3 task as it loads.
"""

from typing import Any, NamedTuple


class Definition(NamedTuple):
    arguments: dict[str, Any]
    conditions: dict[str, bool]
    training: dict[str, Any] | None = None


_PIXELS = {"pixels_only": True}
_POLYGONS = {"continuous": True}
_NO_OUTLINE = {"continuous": True, "hide_outline": True}
_QUARTERS, _FREE = {"rotations": 4}, {"rotations": "free"}
_FRACTURE = {"cuts": "fracture", "num_fragments": 24, **_FREE}
_TILES = {"cuts": "tiles", "num_fragments": 36, **_QUARTERS}
_VORONOI = {"cuts": "voronoi", "num_fragments": 32, **_FREE}
_V2: dict[str, tuple[dict[str, Any], dict[str, bool]]] = {
    "pixels-bsp": ({"num_fragments": 16, **_QUARTERS}, _PIXELS),
    "worn-crossing": ({"cuts": "crossing", "num_fragments": 40, "noise": 0.02, **_FREE}, _POLYGONS),
    "pixels-voronoi": ({"cuts": "voronoi", "num_fragments": 32, **_QUARTERS}, _PIXELS),
    "pixels-jigsaw": ({"cuts": "jigsaw", "num_fragments": 36, **_QUARTERS}, _PIXELS),
    "no-outline-bsp": ({"num_fragments": 32, "noise": 0.005, **_FREE}, _NO_OUTLINE),
    "worn-bsp": ({"num_fragments": 32, "noise": 0.005, **_FREE}, _POLYGONS),
    "no-outline-fracture": ({**_FRACTURE, "noise": 0.01}, _NO_OUTLINE),
    "chipped-fracture": ({**_FRACTURE, "chips": 0.03}, _NO_OUTLINE),
    "worn-tiles": ({**_TILES, "noise": 0.005, "picture": "generated"}, _POLYGONS),
    "printed-fracture": ({**_FRACTURE, "chips": 0.03, "picture": "generated"}, _NO_OUTLINE),
    "many-bsp": ({"num_fragments": 64, "noise": 0.005, **_FREE}, _POLYGONS),
    "crumbled-fracture": ({**_FRACTURE, "chips": 0.05}, _NO_OUTLINE),
    "incomplete-fracture": (
        {**_FRACTURE, "num_fragments": 36, "missing": 12, "chips": 0.03},
        _NO_OUTLINE,
    ),
    "two-sided-voronoi": ({**_VORONOI, "noise": 0.01, "flips": True}, _NO_OUTLINE),
    "printed-voronoi": ({**_VORONOI, "chips": 0.05, "picture": "generated"}, _NO_OUTLINE),
}
OPEN_V2 = {f"{name}-v2": Definition(*each) for name, each in _V2.items()}


def _rectangles(*sizes: tuple[int, int]) -> list[list[tuple[int, int]]]:
    return [[(0, 0), (width, 0), (width, height), (0, height)] for width, height in sizes]


def _varied(name: str, target: Any = "random") -> Definition:
    """A v2 task, cut from other outlines than the square."""
    arguments, conditions = _V2[name]
    return Definition({**arguments, "target": target}, conditions)


OPEN_V3 = {
    "two-sided-voronoi-v3": _varied("two-sided-voronoi"),
    "crumbled-fracture-v3": _varied("crumbled-fracture"),
    "incomplete-fracture-v3": _varied("incomplete-fracture"),
    "printed-voronoi-v3": _varied("printed-voronoi"),
    "many-bsp-v3": _varied("many-bsp"),
    "no-outline-bsp-v3": _varied("no-outline-bsp"),
    "worn-crossing-v3": _varied("worn-crossing"),
    "worn-tiles-v3": _varied("worn-tiles", _rectangles((6, 6), (9, 4), (4, 9), (12, 3))),
    "unseen-cuts-v3": Definition(
        {**_FRACTURE, "target": "random", "cuts": "jigsaw", "chips": 0.05},
        _NO_OUTLINE,
        {**_FRACTURE, "target": "random", "noise": 0.01},
    ),
}
_EASY_FRAGMENTS = 8


def _easier(arguments: dict[str, Any]) -> dict[str, Any]:
    """With eight fragments to place and half the wear."""
    easy = arguments | {k: arguments[k] / 2 for k in ("noise", "chips") if k in arguments}
    easy["num_fragments"] = _EASY_FRAGMENTS
    if "missing" in easy:
        easy |= {"num_fragments": _EASY_FRAGMENTS + 2, "missing": 2}
    if easy.get("cuts") == "tiles":
        easy["target"] = _rectangles((4, 2), (2, 4))
    return easy


EASY_V3 = {
    name.replace("-v3", "-easy-v3"): Definition(
        _easier(arguments), conditions, training and _easier(training)
    )
    for name, (arguments, conditions, training) in OPEN_V3.items()
}
