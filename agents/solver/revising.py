"""An answer that follows a person's corrections, and otherwise changes as little as it can."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import reduce
from itertools import chain, product
from threading import Event
from typing import Any

import numpy as np
import shapely

from shape_assembly_env import Answer, Pose, Puzzle, Seam
from shape_assembly_env.answer import SURE_CONFIDENCE
from shape_assembly_env.numbering import Contradiction

from .budget import Budget, OutOfTime
from .constraints import Constraints, Pair, checked_constraints, note_unmet
from .graphs import components
from .grid.search import GridSearch
from .layout import Layout, side_by_side
from .searching import Assumptions
from .solve import solve

_Seams = dict[Pair, float]
_MOST_LOOSE = 40  # With more pieces outside the largest group, the whole puzzle is solved again.
_MOST_HEAPED = 6  # So it is if a search near the corrections lays more than these on each other.
_MOST_WEAK = 20  # So many pieces at holes and doubts are searched with the corrected ones,
_WELL_HELD = 3.5  # if their seams' confidences add up to less than this, with 1 for a border.
_BARELY_HELD = 2.5  # With less than this, they may move too.


def revise(
    answer: Answer,
    together: Iterable[Pair] = (),
    apart: Collection[Pair] = (),
    left_out: Iterable[Iterable[int]] = (),
    withdrawn: Iterable[Iterable[int]] = (),
    **options: Any,
) -> Answer:
    """Corrections that agree with the answer need no search. `withdrawn` ones no longer hold.

    The pieces `left_out` join nothing. It raises `Contradiction` if no fit allows the corrections.
    `options` are those of `solve`.
    """
    new, lone = answer, set(chain(*left_out))
    banned = product(lone, {*range(len(answer.poses))} - lone)
    constraints = checked_constraints(answer.puzzle, together, [*apart, *banned])
    if marked := set(chain(*constraints.unmet(dict(answer.seams)), *withdrawn)):
        try:
            nearby = _solved_nearby(answer, constraints, marked, options.get("stop"))
            new = nearby or solve(answer.puzzle, **vars(constraints), **options)
        except (OutOfTime, KeyboardInterrupt):
            new = replace(answer, interrupted=True)
        untouched = sum(sure for pair, sure in answer.seams if marked.isdisjoint(pair))
        is_poor = constraints.unmet(dict(new.seams)) or sum(dict(new.seams).values()) < untouched
        if is_poor and (new.interrupted or new.out_of_time):  # The old answer is worth more.
            kept = replace(answer, interrupted=new.interrupted, out_of_time=new.out_of_time)
            return note_unmet(kept, constraints)
        _check(answer, new, constraints, lone.union(*apart))
        new = _same_way_up(new, answer)
    seams = dict(new.seams) | dict.fromkeys(constraints.together, 1.0)
    return replace(new, seams=tuple(map(Seam._make, seams.items())))


def _same_way_up(new: Answer, old: Answer) -> Answer:
    if old.puzzle.target or old.puzzle.rotations not in ("free", 4):
        return new
    pairs = ((old.poses[piece], new.poses[piece]) for piece in new.groups[0])
    turns = [round((was.angle - now.angle) / 90) % 4 for was, now in pairs if was and now]
    quarters = max(range(4), key=turns.count)
    poses = [pose and pose.followed_by(Pose(0, 0, 90 * quarters)) for pose in new.poses]
    return replace(new, poses=poses, grids=()) if quarters else new


def _check(old: Answer, new: Answer, constraints: Constraints, disputed: set[int]) -> None:
    """A search can force almost any seam. A false one shows in the likely seams that it costs."""
    before, after = dict(old.seams), dict(new.seams)
    if unmet := constraints.unmet(after):
        reason = "they do not fit together, or another correction needs the same side"
        raise Contradiction(sorted({*constraints.unmet(before), *unmet}), reason)
    for pair in constraints.together - before.keys():
        lost = [p for p in before.keys() - after if {*p} & {*pair} and not {*p} & disputed]
        gained = sum(after[p] for p in after.keys() - before - {pair} if {*p} & {*pair})
        all_wrong = np.prod([1 - min(before[p], SURE_CONFIDENCE) for p in lost])  # a probability
        if all_wrong <= (1 - SURE_CONFIDENCE) ** max(1, 2 * gained):
            reason = "they fit far better where they are. If one does not, mark that as wrong first"
            raise Contradiction([pair], reason)


def _solved_nearby(
    answer: Answer, constraints: Constraints, marked: set[int], stop: Event | None
) -> Answer | None:
    """By the grid search of a few free pieces, in a rim of others that keep their seams."""
    puzzle, seams, loose = answer.puzzle, dict(answer.seams), set(chain(*answer.groups[1:]))
    if puzzle.target or len(loose) > _MOST_LOOSE or not seams:
        return None
    boxes = shapely.envelope(np.array(answer.placed))
    tree, pairs = shapely.STRtree(boxes), np.array([*seams])
    margins = abs(shapely.bounds(boxes) - shapely.total_bounds(boxes[[*answer.groups[0]]]))
    held = np.bincount(pairs.ravel(), np.repeat([*seams.values()], 2), len(boxes))
    held += np.sum(shapely.area(boxes) ** 0.5 / 3 > margins.T, axis=0)
    weak = held.argsort()[: min(len(loose) + _MOST_WEAK, np.sum(held < _WELL_HELD))]
    free = {*tree.query(boxes[[*marked]])[1], *weak[held[weak] < _BARELY_HELD], *loose}
    chosen = np.unique(tree.query(boxes[[*free, *weak]])[1]).tolist()

    def among_chosen(pairs: Iterable[Pair]) -> frozenset[Pair]:
        return frozenset((chosen.index(a), chosen.index(b)) for a, b in pairs if {a, b} <= inside)

    inside, rim = set(chosen), {pair for pair in seams if free.isdisjoint(pair)}
    local = Constraints(among_chosen(rim | constraints.together), among_chosen(constraints.apart))
    search = GridSearch(Assumptions(constraints=local), Budget(np.inf), lambda draft: draft)
    search.budget.stop = stop or Event()
    faces = puzzle.faces and [puzzle.faces[i] for i in chosen]
    shapes = [puzzle.fragments[i] for i in chosen]
    part = search.assemble_jigsaw(Puzzle(None, shapes, puzzle.rotations, puzzle.flips, faces=faces))
    if part is None or Constraints(among_chosen(rim)).unmet(dict(part.seams)):
        return None
    found = {(chosen[a], chosen[b]): confidence for (a, b), confidence in part.seams}
    # The whole search knew more than this one, so only changes that a correction causes count.
    changes = [pair for pair in found.keys() ^ seams if not free.isdisjoint(pair)]
    labels = components(np.array(changes, int).reshape(-1, 2), len(boxes))
    caused = {pair for pair in changes if labels[pair[0]] in labels[[*marked]]}
    added = {pair: found[pair] for pair in caused - seams.keys()}
    kept = {pair: seams[pair] for pair in seams.keys() - caused}
    parts = components(np.array([*kept], int).reshape(-1, 2), len(boxes))
    # If other seams still hold a parted pair side by side, the less surely held piece comes out.
    stuck = (pair for pair in constraints.apart & seams.keys() if parts[pair[0]] == parts[pair[1]])
    lifted = {min(pair, key=held.__getitem__) for pair in stuck}
    kept, added = ({p: s[p] for p in s if lifted.isdisjoint(p)} for s in (kept, added))
    return _rejoined(answer, kept, added, dict(zip(chosen, part.poses, strict=True)))


def _rejoined(answer: Answer, kept: _Seams, added: _Seams, laid: dict[int, Any]) -> Answer | None:
    """The parts that kept seams hold are moved to meet as they are `laid`, unless they overlap."""
    poses = [pose or Pose(0, 0) for pose in answer.poses]
    labels = components(np.array([*kept], int).reshape(-1, 2), len(poses))
    for pair in sorted(added, key=added.__getitem__, reverse=True):
        moved, still = sorted(pair, key=lambda piece: np.sum(labels == labels[piece]))
        steps = poses[moved].inverse(), laid[moved], laid[still].inverse(), poses[still]
        for piece in np.flatnonzero((labels == labels[moved]) & (labels != labels[still])):
            poses[piece] = reduce(Pose.followed_by, steps, poses[piece])
        labels[labels == labels[moved]] = labels[still]
    seams = kept | added
    layout = Layout(poses, np.array([*seams], int).reshape(-1, 2), np.array([*seams.values()]))
    new = replace(side_by_side(answer.puzzle, layout), notes=answer.notes)
    covers = shapely.STRtree(shapely.point_on_surface(new.placed)).query(new.placed, "contains")
    heaped = set(covers[0, covers[0] != covers[1]])
    # The rim's outer sides look free to the search, so a spare piece may have been laid there.
    rest = {pair: added[pair] for pair in added if heaped.isdisjoint(pair)}
    if rest != added and len(heaped) <= _MOST_HEAPED:
        return _rejoined(answer, kept, rest, laid)
    return None if heaped else new
