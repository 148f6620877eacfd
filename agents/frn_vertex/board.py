"""A puzzle as corners: those of the loose fragments, and those of the gap that they must fill.

A move lays a fragment's corner into a corner of the gap, with one of their two edges together.
So the pose comes from the geometry, and is exact at any angle.

The gap is kept shrunk by a tolerance, and grown back to find its corners. That closes the hairline
cracks between placed fragments, whose corners would otherwise crowd out the real ones.
"""

from typing import Any, NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from shape_assembly_env import NotApplicable, Pose, Puzzle
from shape_assembly_env.geometry import Shape, box_centre
from shape_assembly_env.internal.arrays import Array, Floats, Ints, Observation

from ..matcher.points import Points

REACH = 3  # Edges described on each side of a corner.
# The columns of a description. Turns are in radians, to the left. Those at the corner come first.
TURNS = slice(0, 2 * REACH - 1)
LENGTHS = slice(TURNS.stop, TURNS.stop + 2 * REACH)
# How far each of the corner's two edges runs before another fragment's corner lies on it.
STRETCHES = slice(LENGTHS.stop, LENGTHS.stop + 2)
SIZE = STRETCHES.stop  # the square root of the polygon's area
HEADING = SIZE + 1  # the direction of the edge that leaves the corner, in radians
COLUMNS = HEADING + 1
_TURN_STEPS = np.array([0, *(sign * step for step in range(1, REACH) for sign in (1, -1))])
_EDGE_STEPS = np.array([edge for step in range(REACH) for edge in (step, -1 - step)])

MAX_FRAGMENT_CORNERS = 2048
MAX_GAP_CORNERS = 48
# The edges that leave the two corners lie together, or those that arrive, or it is a compromise.
SIDES = 3
FACTS = 4  # the step of the allowed turns, the tolerance, and the loose and the gap's area
# Lengths are in sizes of a mean fragment, the square root of its area.
LEAST_TOLERANCE = 2e-5  # Files often hold only six digits.
_TOLERANCE_PER_WEAR = 1.5
_MOST_WEAR = 0.03  # Beyond this, the lack of area is more likely a lost fragment.
_MITRE_LIMIT = 30  # Tips sharper than 4 degrees come back blunt.
_MIRRORING = Pose(0, 0, 0, True)


class CornerTable(NamedTuple):
    """K corners. Outlines run with the inside on their left."""

    places: Floats  # (K, 2)
    descriptions: Floats  # (K, COLUMNS)
    owners: Ints  # (K,) the index of each one's shape

    def only(self, chosen: Array) -> "CornerTable":
        return CornerTable(self.places[chosen], self.descriptions[chosen], self.owners[chosen])


def convex_corners(shapes: Array | list[shapely.Geometry]) -> CornerTable:
    """Shapes may have holes and several parts."""
    polygons, owner_of_polygon = shapely.get_parts(shapes, return_index=True)
    rings, polygon_of_ring = shapely.get_rings(shapely.orient_polygons(polygons), return_index=True)
    points = Points([shapely.get_coordinates(ring)[:-1] @ (1, 1j) for ring in rings])
    ways = points.places[points.ahead(1)] - points.places
    headings, lengths = np.angle(ways), np.abs(ways)[points.ahead(_EDGE_STEPS).T]
    turns = (headings - headings[points.ahead(-1)] + np.pi) % (2 * np.pi) - np.pi
    places = np.column_stack([points.places.real, points.places.imag])
    polygon = polygon_of_ring[points.ring]
    descriptions = np.column_stack(
        [
            turns[points.ahead(_TURN_STEPS).T],
            lengths,
            lengths[:, :2],
            np.sqrt(shapely.area(polygons))[polygon],
            headings,
        ]
    )
    return CornerTable(places, descriptions, owner_of_polygon[polygon]).only(turns > 0)


def shorten_stretches(corners: CornerTable, points: Floats, tolerance: float) -> None:
    """Shorten each edge's stretch to the first of the (P, 2) points that lies on it."""
    leaving, turn = corners.descriptions[:, HEADING], corners.descriptions[:, 0]
    directions = np.exp(1j * np.column_stack([leaving, leaving - turn + np.pi]))
    offsets = (points - corners.places[:, None]) @ (1, 1j)
    along_edges = offsets[:, None] / directions[..., None]
    on_edge = (np.abs(along_edges.imag) < 2 * tolerance) & (along_edges.real > 4 * tolerance)
    stretches = corners.descriptions[:, STRETCHES]
    np.minimum(stretches, along_edges.real.min(2, initial=np.inf, where=on_edge), out=stretches)


class CornerMove(NamedTuple):
    corner: int  # of the loose fragments
    gap_corner: int
    side: int


class CornerBoard:
    """`slack` is how far placed fragments may lie from where they fit, in the puzzle's units."""

    def __init__(self, puzzle: Puzzle, slack: float = 0.0) -> None:
        if puzzle.target is None:
            raise NotApplicable("The corner network needs the target's outline.")
        self.puzzle = puzzle
        self._unit = float(np.sqrt(shapely.area(puzzle.fragments).mean()))
        self._centres = np.array([box_centre(each) for each in (*puzzle.fragments, puzzle.target)])
        self.step = 0.0 if puzzle.rotations == "free" else 2 * np.pi / puzzle.rotations

        shapes = self._scaled([*puzzle.fragments, puzzle.target])
        fragments = shapely.simplify(shapes[:-1], LEAST_TOLERANCE)
        self.target: Shape = shapes[-1]
        self._areas = shapely.area(shapes[:-1])
        lack = self.target.area - self._areas.sum()
        outline = shapely.length(fragments).sum()
        wear = min(lack / outline, _MOST_WEAR)
        self.tolerance = max(LEAST_TOLERANCE, _TOLERANCE_PER_WEAR * wear, slack / self._unit)
        if wear > LEAST_TOLERANCE:
            fragments = regrow(fragments, wear * outline)
        if puzzle.flips:
            fragments = np.append(fragments, shapely.transform(fragments, _MIRRORING.move))

        self.loose = convex_corners(fragments)
        if len(self.loose.places) > MAX_FRAGMENT_CORNERS:
            raise NotApplicable(
                f"The corner network reads up to {MAX_FRAGMENT_CORNERS:,} convex corners, and "
                f"these fragments have {len(self.loose.places):,}."
            )
        self._covers = _buffer(fragments, self.tolerance)
        self._shrunk_gap: BaseGeometry = _buffer(self.target, -self.tolerance)
        self._placed = np.zeros(len(puzzle.fragments), bool)
        self._placed_corners = np.empty((0, 2))
        self._update_gap()

    def observation(self) -> Observation:
        """What the network reads: a row for each corner, and a few facts of the whole."""
        shares = np.array([self._areas[~self._placed].sum(), self._gap_area]) / self.target.area
        return {
            "fragment_corners": self.loose.descriptions.astype(np.float32),
            "gap_corners": self.gap.descriptions.astype(np.float32),
            "facts": np.array([self.step, self.tolerance, *shares], np.float32),
        }

    def angles(self, corners: Array | int, gap_corners: Array | int) -> Floats:
        """(..., SIDES) the allowed turn, in radians, that best lays each side's edges together."""
        own, gap = self.loose.descriptions[corners], self.gap.descriptions[gap_corners]
        leaving = gap[..., HEADING] - own[..., HEADING]
        mismatch = own[..., 0] - gap[..., 0]
        # Wear changes the direction of a long edge least.
        weights = np.minimum(own[..., LENGTHS], gap[..., LENGTHS])[..., :2] ** 2
        between = leaving + mismatch * weights[..., 1] / weights.sum(-1)
        angles = np.stack([leaving, leaving + mismatch, between], -1)
        return np.rint(angles / self.step) * self.step if self.step else angles

    def pose(self, move: CornerMove) -> tuple[int, Pose]:
        """The fragment that a move places, and its pose in the puzzle's units."""
        flip, fragment = divmod(int(self.loose.owners[move.corner]), len(self._placed))
        degrees = np.degrees(self.angles(move.corner, move.gap_corner)[move.side]) % 360
        corner = Pose(0, 0, degrees).move(self.loose.places[move.corner])
        centre = Pose(0, 0, degrees, bool(flip)).move(self._centres[fragment])
        x, y = (self.gap.places[move.gap_corner] - corner) * self._unit + self._centres[-1] - centre
        return fragment, Pose(x, y, degrees, bool(flip))

    def scaled_pose(self, fragment: int, pose: Pose) -> Pose:
        """A pose of the puzzle, as one of the board's own centred, scaled and mirrored shapes."""
        x, y = (pose.move(self._centres[fragment]) - self._centres[-1]) / self._unit
        return Pose(x, y, pose.angle)

    def place(self, fragment: int, pose: Pose) -> None:
        count = len(self._placed)
        shape, scaled = fragment + count * pose.flip, self.scaled_pose(fragment, pose)
        corners = scaled.move(self.loose.places[self.loose.owners == shape])
        self._placed_corners = np.concatenate([self._placed_corners, corners])
        self._placed[fragment] = True
        self.loose = self.loose.only(self.loose.owners % count != fragment)
        if not self._placed.all():
            self._shrunk_gap = self._shrunk_gap.difference(scaled.apply(self._covers[shape]))
            self._update_gap()

    def _update_gap(self) -> None:
        gap = shapely.simplify(_buffer(self._shrunk_gap, self.tolerance), self.tolerance)
        self._gap_area = gap.area
        # Every fragment must go somewhere, even if no room is left.
        self.gap = _keep_longest_edges(convex_corners([self.target if gap.is_empty else gap]))
        shorten_stretches(self.gap, self._placed_corners, self.tolerance)

    def _scaled(self, shapes: list[shapely.Geometry]) -> Array:
        centres = self._centres.repeat(shapely.get_num_coordinates(shapes), axis=0)
        return np.asarray(shapely.transform(shapes, lambda xy: (xy - centres) / self._unit))


def pad_batch(observations: list[Observation], sizes: dict[str, int] | None = None) -> Observation:
    """One batch. Rows of zeros fill the corners up to `sizes`, or to the most that any has."""
    batch = {"facts": np.array([each["facts"] for each in observations])}
    for name in ("fragment_corners", "gap_corners"):
        size = sizes[name] if sizes else max(len(each[name]) for each in observations)
        batch[name] = np.zeros((len(observations), size, COLUMNS), np.float32)
        for rows, each in zip(batch[name], observations, strict=True):
            rows[: len(each[name])] = each[name]
    return batch


def _buffer(shapes: Any, distance: float) -> Any:
    return shapely.buffer(shapes, distance, join_style="mitre", mitre_limit=_MITRE_LIMIT)


def _keep_longest_edges(corners: CornerTable) -> CornerTable:
    if len(corners.places) <= MAX_GAP_CORNERS:
        return corners
    shorter = corners.descriptions[:, LENGTHS][:, :2].min(1)
    return corners.only(np.argsort(-shorter, kind="stable")[:MAX_GAP_CORNERS])


def regrow(fragments: Array, area: float) -> Array:
    """Move every vertex outwards by one distance, such that the fragments gain about `area`.

    The slack of worn fragments would otherwise add up. Moving the edges instead would carry a sharp
    tip much further than it was worn.
    """
    fragments = shapely.orient_polygons(fragments)
    moves, gain = [], 0.0
    for ring in shapely.get_rings(shapely.get_parts(fragments)):
        edges = np.diff(shapely.get_coordinates(ring) @ (1, 1j))
        directions = edges / np.abs(edges)
        tangents = directions + np.roll(directions, 1)
        tangents /= np.abs(tangents)
        gain += ((edges + np.roll(edges, 1)) / tangents).real.sum() / 2
        normals = np.column_stack([tangents.imag, -tangents.real])
        moves += [normals, normals[:1]]  # A ring repeats its first vertex.
    return shapely.transform(fragments, lambda xy: xy + area / gain * np.concatenate(moves))
