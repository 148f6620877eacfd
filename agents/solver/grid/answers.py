"""From a placement to an answer: its poses, and each group's rows and columns."""

from dataclasses import replace
from math import gcd

import numpy as np
import shapely

from shape_assembly_env import Answer, Grid, Pose, Puzzle
from shape_assembly_env.geometry import Shape, box_centre
from shape_assembly_env.internal.arrays import Array, Ints

from ..ambiguity import SHAPES_REPEAT
from ..layout import Layout, side_by_side
from ..pose_graph import improve_poses
from ..scaling import turn_step
from .evidence import fit_well
from .icp import fit_sides
from .jigsaws import Quadrilaterals
from .numbering import next_side
from .placement import GridPlacement
from .sides import Sides
from .tiling import Tiling

_FEWEST_PIECES = 4  # of a group that gets a `Grid`
_OVERHANG = 0.01  # A group that is so much larger than the target still fits it.
_UNSURE = 0.5  # Below this mean confidence, a note says why an answer may be wrong.
_ALL_FIT = 0.95
_WIDE_GAP = 0.25  # as a share of a tile
_GAPS_TOO_WIDE = (
    "The gaps between the tiles are too wide for their colours to say which lie side by side, so "
    "this answer is mostly a guess."
)

_FINE_POINTS = 128  # along a side, so that exact pieces get exact poses
_ANCHORS = np.array([0.1, 0.9])  # Two sides are pinned together at these shares of their length.
_STEPS = 4
_LEAST_MISFIT = 1e-4
_STIFFNESS = 1e4  # of a typical seam, against the pose graph's damping


def jigsaw_answer(
    puzzle: Puzzle, notes: tuple[str, ...], placement: GridPlacement, layout: Layout
) -> Answer:
    answer = replace(side_by_side(puzzle, layout), notes=notes)
    if puzzle.target is not None:
        answer = _fit_to_target(answer, puzzle.target)
    answer = _add_grids(answer, placement)
    # A whole jigsaw in which all pieces fit, and yet could change places, has twins.
    is_whole = any(grid.is_closed and not grid.empty for grid in answer.grids)
    has_twins = is_whole and _is_unsure(placement)
    has_twins = has_twins and fit_well(placement.sides, placement.pairs).mean() > _ALL_FIT
    return replace(answer, notes=answer.notes + (SHAPES_REPEAT,) * bool(has_twins))


def tile_answer(tiling: Tiling, lost: float, placement: GridPlacement) -> Answer:
    """With no frame, the tiles lie apart by the width that is `lost` between them."""
    puzzle = tiling.puzzle
    pitch = tiling.pitch + (0 if tiling.frame else lost * (1 + 1j))
    # Whole tiles stand in for worn ones, whose outlines would not show the rows exactly.
    whole = shapely.box(-pitch.real / 2, -pitch.imag / 2, pitch.real / 2, pitch.imag / 2)
    ideal = Puzzle(puzzle.target, [whole] * len(puzzle.fragments), tiling.turns, puzzle.flips)
    first_mirrored = 4 * len(placement.places)
    on_cells = [
        Pose(x * pitch.real, y * pitch.imag, -90 * bottom % 360, bottom >= first_mirrored)
        for x, y, bottom in placement.places.tolist()
    ]
    answer = side_by_side(ideal, _layout(on_cells, placement))
    if puzzle.target is not None:
        answer = _fit_to_target(answer, puzzle.target, in_corner=True)
    both = zip(tiling.squarings, answer.poses, strict=True)
    poses = [pose and squaring.followed_by(pose) for squaring, pose in both]
    answer = _add_grids(replace(answer, puzzle=puzzle, poses=poses), placement)
    is_guess = lost > _WIDE_GAP * min(tiling.size.real, tiling.size.imag) and _is_unsure(placement)
    return replace(answer, notes=answer.notes + (_GAPS_TOO_WIDE,) * is_guess)


def _fit_to_target(answer: Answer, target: Shape, in_corner: bool = False) -> Answer:
    """Only the largest group, which lies in the middle already, turned as most pieces came.

    Tiles are moved into the top left corner, so that too few still lie on its rows and columns.
    """
    main, puzzle = answer.groups[0], answer.puzzle
    size, middle = np.ptp(np.reshape(target.bounds, (2, 2)), axis=0), box_centre(target)
    extent = np.ptp(shapely.total_bounds([answer.placed[i] for i in main]).reshape(2, 2), axis=0)
    headings = np.radians([pose.angle for i in main if (pose := answer.poses[i])])
    step = 1 if puzzle.rotations == "free" else 4 // gcd(puzzle.rotations, 4)

    def rank(quarters: int) -> tuple[float, float]:
        overhang = (np.roll(extent, quarters) / size - 1 - _OVERHANG).clip(0).sum()
        return overhang, -np.cos(headings + quarters * np.pi / 2).sum()

    quarters, shift = min(range(0, 4, step), key=rank), np.zeros(2)
    if in_corner:
        shift = (size - np.roll(extent, quarters)) * (-0.5, 0.5)
    x, y = middle + shift
    move = Pose(*-middle).followed_by(Pose(x, y, 90 * quarters))
    poses: list[Pose | None] = [None] * len(answer.poses)
    for piece in main:
        poses[piece] = (pose := answer.poses[piece]) and pose.followed_by(move)
    others = tuple((piece,) for piece, pose in enumerate(poses) if pose is None)
    seams = tuple(seam for seam in answer.seams if poses[seam.fragments[0]])
    return replace(answer, poses=poses, groups=(main, *others), seams=seams)


def _is_unsure(placement: GridPlacement) -> bool:
    return bool(placement.confidences.sum() < _UNSURE * len(placement.pairs))


def _add_grids(answer: Answer, placement: GridPlacement) -> Answer:
    groups = [list(group) for group in answer.groups if len(group) >= _FEWEST_PIECES]
    grids = (_grid(answer, placement.sides, group, placement.places[group]) for group in groups)
    return replace(answer, grids=tuple(grids))


def _grid(answer: Answer, sides: Sides, group: list[int], places: Ints) -> Grid:
    cells = places[:, :2] - places[:, :2].min(0)
    # Each edge of the rectangle needs a border on most of the pieces that lie along it.
    along = cells[:, 1] == 0, *(cells == cells.max(0)).T, cells[:, 0] == 0
    is_closed = all(
        sides.borders[next_side(places[on_edge, 2], direction)].mean() > 0.5
        for direction, on_edge in enumerate(along)
    )
    table = np.full(cells.max(0) + 1, None)
    table[*cells.T] = group
    # The answer may have turned or mirrored the group, which its pieces' centres show.
    centres = shapely.get_coordinates(shapely.centroid([answer.puzzle.fragments[i] for i in group]))
    poses = [answer.poses[piece] for piece in group]
    laid = [pose.move(centre) for pose, centre in zip(poses, centres, strict=True) if pose]
    steps = np.linalg.lstsq(cells - cells.mean(0), np.array(laid))[0] @ [[0, 1], [-1, 0]]
    if abs(steps[0, 1]) + abs(steps[1, 0]) > abs(steps[0, 0]) + abs(steps[1, 1]):
        table, steps = table.T, steps[::-1]
    table = np.flip(table, tuple(np.flatnonzero(steps.diagonal() < 0)))
    return Grid(tuple(map(tuple, table.tolist())), is_closed if sides.borders.any() else None)


def jigsaw_layout(quads: Quadrilaterals, placement: GridPlacement) -> tuple[Layout, float]:
    """By ICP on each seam, and pose-graph optimisation. Also the seams' median misfit."""
    by_piece, count = quads.curves(_FINE_POINTS), len(placement.places)
    curves, pairs = by_piece.reshape(-1, _FINE_POINTS), placement.pairs
    transforms = _on_lattice(by_piece, placement.places)
    if not len(pairs):
        return _layout(quads.scaling.poses(transforms), placement), 0.0
    fits = fit_sides(curves, pairs)
    misfits = fits.misfits + _LEAST_MISFIT
    # The same points of each seam, on its first piece and on its second.
    own = curves[pairs[:, :1], (_ANCHORS * _FINE_POINTS).astype(int)]
    anchors = np.array([own, (own - fits.transforms[:, 1:]) / fits.transforms[:, :1]])
    pieces, step = pairs // 4 % count, turn_step(quads.scaling.puzzle)
    for done in range(_STEPS):
        is_fixed = bool(step) and done == _STEPS - 1
        if is_fixed:
            _snap(transforms, placement.groups, step)
        arms = transforms[pieces.T, 1:2] * anchors
        laid = arms + transforms[pieces.T, :1]
        errors = misfits + np.abs(laid[1] - laid[0]).mean(1) * (done > 1)
        weights = _STIFFNESS / (1 + (errors / np.median(errors)) ** 4 / 16)
        # How each anchor moves with x, y and the turn, and then how it should.
        columns = np.stack(np.broadcast_arrays(1 + 0j, 1j, 1j * arms[0], laid[1] - laid[0]), -1)
        equations = np.einsum("ski,skj->sij", columns[..., :3].conj(), columns).real
        equations = equations * weights[:, None, None]
        improve_poses(transforms, pieces, equations, np.arange(count), not is_fixed)
    return _layout(quads.scaling.poses(transforms), placement), float(np.median(errors))


def _layout(poses: list[Pose], placement: GridPlacement) -> Layout:
    return Layout(poses, np.sort(placement.sides.piece_of(placement.pairs)), placement.confidences)


def _on_lattice(curves: Array, places: Ints) -> Array:
    """(N, 3) transforms that lay each piece squarely on its cell."""
    pieces, bottoms = np.divmod(places[:, 2], 4)
    corners = curves[pieces[:, None], (bottoms[:, None] + np.arange(4)) % 4, 0]
    chords = (np.roll(corners, -1, 1) - corners) * np.array([1, -1j, -1, 1j])
    rotations = np.exp(-1j * np.angle(chords.sum(1)))
    width, height = np.median(np.abs(chords), 0)[:2]
    shifts = places[:, :2] @ (width, 1j * height) - rotations * corners.mean(1)
    return np.column_stack([shifts, rotations, np.where(pieces < len(places), 1, -1)])


def _snap(transforms: Array, groups: Ints, step: float) -> None:
    """Turn each group as little as will bring its pieces to the allowed angles."""
    phases = np.exp(2j * np.pi * np.angle(transforms[:, 1]) / step)
    means = np.bincount(groups, phases.real) + 1j * np.bincount(groups, phases.imag)
    transforms[:, :2] *= np.exp(-1j * np.angle(means) * step / (2 * np.pi))[groups, None]
    transforms[:, 1] = np.exp(1j * step * np.rint(np.angle(transforms[:, 1]) / step))
