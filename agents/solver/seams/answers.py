"""From the search's groups to poses in the puzzle's own units."""

import numpy as np
import shapely

from shape_assembly_env import Answer, Assembly, Pose, Seam, neighbours
from shape_assembly_env.arrays import Array, Ints

from ..ambiguity import SHAPES_REPEAT
from ..scaling import Scaling
from . import tuning
from .confidence import confidences, may_be_strangers
from .groups import Groups
from .motions import still
from .twins import are_twinned


def answer_of(groups: Groups | None, scaling: Scaling, finished: bool) -> Answer:
    """With a target, only what lies in it is placed. With none, the groups lie side by side."""
    puzzle, count = scaling.puzzle, len(scaling.puzzle.fragments)
    names = np.arange(count) if groups is None else groups.table.group[:count]
    members = sorted(
        np.split(names.argsort(kind="stable"), np.flatnonzero(np.diff(np.sort(names))) + 1),
        key=lambda bodies: (-len(bodies), bodies[0]),
    )
    motions = still(count) if groups is None else groups.table.poses[:count].copy()
    if puzzle.target is None:
        _lay_side_by_side(motions, members, groups, scaling)
        placed = np.ones(count, bool)
    elif groups is None:
        placed = np.zeros(count, bool)
    elif (
        not finished and groups.loose.all() and len(members[0]) > 1
    ):  # Better than nothing: the largest group.
        _lay_side_by_side(motions, members[:1], groups, scaling)
        placed = np.isin(np.arange(count), members[0])
    else:
        placed = ~groups.loose
    poses: list[Pose | None] = [
        scaling.pose(index, shift, np.angle(turn), side.real < 0) if placed[index] else None
        for index, (shift, turn, side) in enumerate(motions)
    ]
    seams = () if groups is None else _seams_of(Assembly(puzzle, poses), groups)
    held = [bodies.tolist() for bodies in members if placed[bodies[0]]]
    held += [[body] for body in np.flatnonzero(~placed).tolist()]
    is_curved = (
        groups is not None and groups.noise.straight_trust < 1
    )  # Straight edges all look alike.
    repeats = (
        groups is not None
        and is_curved
        and not groups.outlines.shapes_repeat  # Then colour has told the twins apart.
        and are_twinned(groups).sum() > tuning.MANY_TWINS * len(seams)
    )
    notes = (SHAPES_REPEAT,) if repeats else ()
    return Answer(puzzle, poses, groups=tuple(map(tuple, held)), seams=seams, notes=notes)


def _seams_of(assembly: Assembly, groups: Groups) -> tuple[Seam, ...]:
    """Every pair of neighbours within a group. One whose outlines do not fit has no confidence."""
    pairs = groups.seams[["first", "second"]].tolist()
    chances = confidences(groups)
    if may_be_strangers(groups):
        chances = np.where(groups.seams["told"] > 0, chances, chances.clip(max=0.5))
    known, group = dict(zip(pairs, chances.tolist(), strict=True)), groups.table.group
    return tuple(
        Seam((first, second), known.get((first, second), 0.0))
        for first, second in (
            sorted(known) if groups.outlines.tiles.pitch else neighbours(assembly)
        )
        if group[first] == group[second]
    )


def _lay_side_by_side(
    motions: Array, members: list[Ints], groups: Groups | None, scaling: Scaling
) -> None:
    """Turn each group upright, and move them into rows. The first is centred on the origin."""
    bounds = shapely.bounds(scaling.puzzle.fragments) / scaling.unit
    halves = (bounds[:, 2:] - bounds[:, :2]) @ (0.5, 0.5j)
    extents = []
    for bodies in members:
        if groups is None or len(bodies) == 1:
            motions[bodies] = still(1)
            extents.append(2 * halves[bodies[0]])
        else:
            extents.append(_set_upright(motions, bodies, groups))
    sizes = np.array(extents) + tuning.GROUP_SPACING * (1 + 1j)
    width = max(sizes.real.max(), np.sqrt(1.5 * sizes.real @ sizes.imag))
    x = y = row_height = 0.0
    for bodies, size in zip(members, sizes, strict=True):
        if x + size.real > width:
            x, y, row_height = 0.0, y - row_height, 0.0
        motions[bodies, 0] += complex(x, y) + (size - sizes[0]).conjugate() / 2
        x, row_height = x + size.real, max(row_height, size.imag)


def _set_upright(motions: Array, bodies: Ints, groups: Groups) -> complex:
    """Centre the group, wider than high and mostly unmirrored. Returns its width and height."""
    outlines, own = groups.outlines, motions[bodies]
    if own[:, 2].real.mean() < 0:
        own = np.column_stack([-own[:, 0].conj(), own[:, 1].conj(), -own[:, 2]])
    grids, points = outlines.distances.grids[bodies], []
    for grid, (shift, turn, side) in zip(grids, own, strict=True):
        corners = outlines.distances.edges["start"][grid["first_edge"] :][: grid["edges"]]
        points.append(shift + turn * (corners if side.real > 0 else -corners.conj()))
    flat = np.concatenate(points)
    hull = shapely.linestrings(flat.real, flat.imag).convex_hull  # type: ignore[union-attr]
    sides = np.diff(shapely.get_coordinates(hull.minimum_rotated_rectangle)[:3] @ (1, 1j))
    upright = 1 if outlines.step else np.exp(-1j * np.angle(max(sides, key=abs)))
    flat *= upright
    low, high = complex(flat.real.min(), flat.imag.min()), complex(flat.real.max(), flat.imag.max())
    own[:, :2] *= upright
    own[:, 0] -= (low + high) / 2
    motions[bodies] = own
    return high - low
