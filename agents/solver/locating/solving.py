"""Solving with the box's picture. Its places guide the search, or stand in where that fails."""

from dataclasses import replace

import numpy as np
import shapely

from shape_assembly_env import Answer, Assembly, Grid, Pose, Puzzle, Seam, neighbours
from shape_assembly_env.places import PicturePath

from ..budget import Budget, OutOfTime
from ..constraints import Constraints
from ..layout import groups_of
from ..scaling import Scaling
from .search import NOT_FOUND, Locator

_LIKELY = 0.7  # A piece is laid where it has this confidence.
_WIDE_GAP = 0.05  # as a share of a piece


def lay_by_picture(puzzle: Puzzle, picture: PicturePath, budget: Budget, reserve: float) -> Answer:
    """An answer by the picture alone. It stops early enough to leave `reserve` seconds."""
    locator = Locator(puzzle, picture, None)
    answer = Answer(puzzle, [None] * len(puzzle.fragments))
    try:
        for done, _ in enumerate(locator.steps(), 1):
            budget.check(reserve)
            if done >= 8 and locator.is_wrong_picture():  # The clearest pieces come first.
                break
    except (OutOfTime, KeyboardInterrupt) as stop:
        is_late = isinstance(stop, OutOfTime)
        answer = replace(answer, out_of_time=is_late, interrupted=not is_late)
    places = locator.best_places(_LIKELY)
    if locator.is_wrong_picture() or not places:
        return replace(answer, notes=(NOT_FOUND,))
    outlines = shapely.transform([p.outline for p in places.values()], lambda xy: xy * locator.size)
    zoom = np.median(shapely.area(puzzle.fragments)[list(places)] / shapely.area(outlines)) ** 0.5
    centroids = shapely.get_coordinates(shapely.centroid(puzzle.fragments)) @ (1, 1j)
    middle = shapely.total_bounds(outlines).reshape(2, 2).mean(0)
    poses = list(answer.poses)
    for piece, (x, y, angle, *_) in places.items():
        shift = ((x, y) * locator.size - middle) @ (1, -1j)
        poses[piece] = Scaling(puzzle, zoom, centroids).pose(piece, shift, np.radians(angle), False)
    pairs = neighbours(Assembly(puzzle, poses))
    seams = tuple(Seam((i, j), places[i].confidence * places[j].confidence) for i, j in pairs)
    return replace(answer, poses=poses, groups=groups_of(np.array(pairs), len(poses)), seams=seams)


def needs_no_search(pictured: Answer, constraints: Constraints) -> bool:
    """Whether most are placed, and are so worn that their outlines no longer meet."""
    pairs = [seam.fragments for seam in pictured.seams]
    unplaced = pictured.poses.count(None)
    if not pairs or constraints.unmet(pairs) or 3 * unplaced > len(pictured.poses):
        return pictured.interrupted
    first, second = np.array(pictured.placed)[np.transpose(pairs)]
    gaps = shapely.distance(first, second) / np.sqrt(shapely.area(first))
    return pictured.interrupted or bool(np.median(gaps) > _WIDE_GAP)


def combine_answers(answer: Answer, pictured: Answer, constraints: Constraints) -> Answer:
    """The picture's, if it clearly adds more seams than it loses; or else the search's, upright."""
    # What takes each fragment from its pose in the search's answer to that on the picture.
    both = zip(answer.poses, pictured.poses, strict=True)
    moves = [old and new and old.inverse().followed_by(new) for old, new in both]
    pairs = [seam.fragments for seam in pictured.seams]
    # The search has a seam too if one fragment's move also brings the other to its place.
    beside = ((moves[i], answer.placed[j], pictured.placed[j]) for i, j in pairs)
    added = sum(not (m and old and m.apply(old).centroid.within(new)) for m, old, new in beside)
    found = pictured.poses
    lost = sum(confidence for (i, j), confidence in answer.seams if not (found[i] and found[j]))
    if added > lost + len(pairs) / 5 and not constraints.unmet(pairs):
        return replace(pictured, interrupted=answer.interrupted)
    return replace(_turn_upright(answer, moves), notes=answer.notes + pictured.notes)


def _turn_upright(answer: Answer, moves: list[Pose | None]) -> Answer:
    """By the quarter turns that most of its largest group would take to lie as on the picture."""
    votes = [round(move.angle / 90) % 4 for piece in answer.groups[0] if (move := moves[piece])]
    turns = 4 if answer.puzzle.rotations == "free" else answer.puzzle.rotations
    quarters = max((each for each in range(4) if each * turns % 4 == 0), key=votes.count)
    x, y = answer.puzzle.target.centroid.coords[0] if answer.puzzle.target else (0, 0)
    turn = Pose(-x, -y).followed_by(Pose(x, y, 90 * quarters))
    tables = ((np.rot90(np.array(g.cells), quarters).tolist(), g.is_closed) for g in answer.grids)
    grids = tuple(Grid(tuple(map(tuple, table)), is_closed) for table, is_closed in tables)
    turned = replace(answer, poses=[p and p.followed_by(turn) for p in answer.poses], grids=grids)
    is_worse = not quarters or turned.iou < answer.iou - 1e-6  # A target may allow no such turn.
    return answer if is_worse else turned
