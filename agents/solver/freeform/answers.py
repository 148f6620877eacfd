"""From the search's state to layouts and answers, in the puzzle's own units."""

from dataclasses import replace

import numpy as np
import shapely

from shape_assembly_env import Answer, Pose, Seam, neighbours

from ..ambiguity import SHAPES_REPEAT, doubt_ambiguous_shapes
from ..layout import Layout, side_by_side
from .search.confidence import are_inner, are_knobbed, confidences, shapes_repeat
from .search.joins import SEAM, pairs_of
from .search.state import SearchState

_CORNER_REACH = 0.15  # Within this distance of a jigsaw piece, in its own sizes,
_CORNER_LENGTH = 0.5  # less than this much of another's outline is only a corner.


def layout_of(state: SearchState) -> Layout:
    """For the camera's correction: with the seams between fragments that have evidence."""
    seams = state.seams
    kept = (seams["evidence"] > 0) & (seams["second"] < state.outlines.fragments)
    return Layout(_poses_of(state), pairs_of(seams)[kept], confidences(state)[kept])


def _poses_of(state: SearchState) -> list[Pose]:
    return state.problem.scaling.poses(state.groups.poses[: state.outlines.fragments])


def answer_of(state: SearchState, notes: tuple[str, ...] = (), is_final: bool = False) -> Answer:
    """With a target, only what lies in it is placed. With none, the groups lie side by side."""
    puzzle = state.problem.scaling.puzzle
    pairs = pairs_of(state.seams)[are_inner(state)]
    layout = Layout(_poses_of(state), pairs, np.zeros(len(pairs)))  # `_seams_of` rates them.
    if puzzle.target is None:
        answer = side_by_side(puzzle, layout)
    elif is_final or state.main[:-1].any() or not len(layout.pairs):
        answer = _only(Answer(puzzle, layout.poses), np.flatnonzero(state.main[:-1]).tolist())
    else:  # There was no time to place anything, and the largest group is better than nothing.
        answer = side_by_side(puzzle, layout)
        answer = _only(answer, list(answer.groups[0]))
    seams = _seams_of(state, _joined_pairs(answer, state))
    answer = replace(answer, seams=seams, notes=notes + (SHAPES_REPEAT,) * shapes_repeat(state))
    return answer if state.problem.has_colour else doubt_ambiguous_shapes(answer)


def _seams_of(state: SearchState, pairs: list[tuple[int, int]]) -> tuple[Seam, ...]:
    """Neighbours whose outlines do not fit are judged too, as seams with no evidence."""
    known = set(map(tuple, pairs_of(state.seams).tolist()))
    unknown = np.zeros(len(others := [pair for pair in pairs if pair not in known]), SEAM)
    unknown["first"], unknown["second"] = np.reshape(others, (-1, 2)).T
    state = state.copy()
    state.seams = np.concatenate([state.seams, unknown], dtype=SEAM)
    rated = dict(Layout((), pairs_of(state.seams), confidences(state)).seams)
    return tuple(Seam(pair, rated[pair]) for pair in pairs)


def _joined_pairs(answer: Answer, state: SearchState) -> list[tuple[int, int]]:
    """The neighbours within each group. Where four jigsaw pieces meet, two may touch corners."""
    labels, seams = state.groups.label, state.seams
    is_long = (seams["length"] > _CORNER_LENGTH) | state.are_required(seams)
    long, knobbed = set(map(tuple, pairs_of(seams)[is_long].tolist())), are_knobbed(state)
    return [
        pair
        for pair in neighbours(answer)
        if labels[pair[0]] == labels[pair[1]]
        and (pair in long or not (knobbed[list(pair)].all() and _touch_corners(answer, pair)))
    ]


def _touch_corners(answer: Answer, pair: tuple[int, int]) -> bool:
    first, second = (answer.placed[fragment] for fragment in pair)
    size = shapely.area([first, second]).min() ** 0.5
    near = shapely.buffer(second, _CORNER_REACH * size)
    return bool(
        shapely.length(shapely.intersection(shapely.boundary(first), near)) < _CORNER_LENGTH * size
    )


def _only(answer: Answer, placed: list[int]) -> Answer:
    """With these fragments as one group, and the others not placed."""
    loose = sorted(set(range(len(answer.poses))) - set(placed))
    poses = list(answer.poses)
    for fragment in loose:
        poses[fragment] = None
    groups = filter(None, [tuple(placed), *((fragment,) for fragment in loose)])
    return Answer(answer.puzzle, poses, groups=tuple(groups))
