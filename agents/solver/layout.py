"""Where a search has put the fragments, and the answer that this gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from shape_assembly_env import Answer, Pose, Puzzle, Seam
from shape_assembly_env.drawing.layout import shelved
from shape_assembly_env.internal.arrays import Array, Floats, Ints

from .graphs import components
from .scaling import scaling_of, turn_step
from .transforms import apply_all, compose_all, identities

_GROUP_SPACING = 0.8  # In fragment sizes: wide enough that nobody takes two groups for one.
_ASPECT = 1.5  # The rows of groups are about this much wider than high, as a screen is.


@dataclass(frozen=True)
class Layout:
    """Poses are in the puzzle's own units. Groups that no pair joins may overlap each other."""

    poses: Sequence[Pose]
    pairs: Ints  # (S, 2) the fragments that share a seam, the lower first
    confidences: Floats  # (S,) from 0 to 1

    @property
    def seams(self) -> tuple[Seam, ...]:
        rows = zip(self.pairs.tolist(), self.confidences.tolist(), strict=True)
        return tuple(sorted(Seam((first, second), each) for (first, second), each in rows))


def groups_of(pairs: Ints, count: int) -> tuple[tuple[int, ...], ...]:
    """The groups that the pairs make of so many fragments, largest first."""
    labels = components(np.array(pairs, np.int64).reshape(-1, 2), count)
    groups = np.split(labels.argsort(kind="stable"), np.bincount(labels).cumsum()[:-1])
    return tuple(sorted((tuple(group.tolist()) for group in groups), key=len, reverse=True))


def side_by_side(puzzle: Puzzle, layout: Layout) -> Answer:
    """The groups, upright and in rows. The largest is centred on the origin, or on any target."""
    scaling, groups = scaling_of(puzzle), groups_of(layout.pairs, len(layout.poses))
    transforms, extents = scaling.transforms(layout.poses), []
    hulls = [
        (shapely.get_coordinates(hull) @ (1, 1j) - centre) / scaling.unit
        for hull, centre in zip(shapely.convex_hull(puzzle.fragments), scaling.centres, strict=True)
    ]
    for group in map(list, groups):
        own = [hulls[fragment] for fragment in group]
        # A fragment that joins nothing stays as it was given, so that people recognise it.
        turned = _upright(transforms[group], own, puzzle) if len(group) > 1 else identities(1)
        points = _posed(turned, own)
        low, high = (complex(end(points.real), end(points.imag)) for end in (np.min, np.max))
        transforms[group] = turned - ((low + high) / 2, 0, 0)
        extents.append(high - low + _GROUP_SPACING * (1 + 1j))
    for members, centre in zip(groups, _centres_in_rows(np.array(extents)), strict=True):
        transforms[members, 0] += centre
    return Answer(puzzle, scaling.poses(transforms), groups=groups, seams=layout.seams)


def _posed(transforms: Array, hulls: list[Array]) -> Array:
    return apply_all(transforms.repeat(list(map(len, hulls)), 0), np.concatenate(hulls))


def _upright(transforms: Array, hulls: list[Array], puzzle: Puzzle) -> Array:
    """A group mostly unmirrored, with its long side as level as the allowed turns can make it."""
    if transforms[:, 2].real.mean() < 0:
        transforms = compose_all(transforms, np.array([[0j, 1, -1]]))
    points = _posed(transforms, hulls)
    rectangle = shapely.oriented_envelope(shapely.linestrings(points.real, points.imag))
    slant = np.angle(max(np.diff(shapely.get_coordinates(rectangle)[:3] @ (1, 1j)), key=abs))
    turn = -slant
    if step := turn_step(puzzle):
        turns = step * np.rint((np.array([0, np.pi, -np.pi]) - slant) / step)
        turn = min(turns, key=lambda each: (round(abs(np.sin(slant + each)), 6), abs(each)))
    return compose_all(transforms, np.array([[0, np.exp(1j * turn), 1]]))


def _centres_in_rows(extents: Array) -> Array:
    """For boxes of these widths and heights, from left to right and then downwards."""
    width = max(extents.real.max(), np.sqrt(_ASPECT * extents.real @ extents.imag))
    corners = shelved(np.column_stack([extents.real, extents.imag]), width) @ (1, 1j)
    return np.asarray((corners + (extents - extents[0]) / 2).conj())
