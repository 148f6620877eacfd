"""Proposals: rough ways in which two bodies might meet. `mirror` is -1 if one is mirrored.

They come from corners that go together, and from runs of points that the matcher takes for mates.
"""

import math
from collections.abc import Iterator

import numpy as np

from shape_assembly_env.internal.arrays import Array, Flags, Floats, Ints
from shape_assembly_env.internal.compiling import kernel, tight_kernel

from ...budget import Budget
from ...transforms import invert_all
from ..geometry.outlines import Outlines
from ..geometry.rings import on_ring
from ..scoring.contact import RANDOM_ANGLE_MISS, RANDOM_CORNER_MISS
from ..scoring.networks import LEAST_ODDS, Embeddings, log_odds

PROPOSAL = np.dtype(
    [
        ("first", np.int64),  # The lower of the two bodies, so never the target.
        ("second", np.int64),
        ("transform", complex, 3),  # that takes the first into the second's frame
        ("mismatch", float),  # from 0, for the likeliest, to about 1
        ("reach", float),  # how far off the transform may be, noise apart
    ]
)
_MOST_OFF_STEP = 0.15  # Where turns come in steps, a proposal may be so many radians off one.
_SAME_SHIFT = 0.1  # ICP takes proposals to one place if they agree to so many own sizes,
_SAME_ANGLE = 0.15  # and to so many radians.
_CORNER_PAIRS = 20_000  # Each corner gets its share of so many partners,
_CORNER_PARTNERS = (8, 64)  # within these bounds.
_CORNERS_AT_ONCE = 2**17  # Pairs of corners between two readings of the clock.
# Which edge of a corner can lie along which of another's, by whether one body is mirrored.
_FACING_EDGES = {1: [("ahead", "behind")], -1: [("ahead", "ahead"), ("behind", "behind")]}
_QUERIES = 2400  # About so many points look for their mates,
_QUERY_STRIDES = (3, 11)  # as far as these bounds on their stride allow.
_RUN_PAIRS = 8000  # Each gets its share of so many partners,
_RUN_PARTNERS = (6, 16)  # within these bounds.
_MANY_KEYS = 12_000  # Of more points than this, only every other one can be a partner.
_RUN_REACH = 7  # A run is so many points either way.
_RUN_ERROR = 0.05  # How far its transform may be off.
_SCORES_AT_ONCE = 2**23
_ROWS_AT_ONCE = 256
_RUN = np.dtype([("own", complex), ("other", complex), ("rotation", complex), ("score", float)])


def distinct(proposals: Array, outlines: Outlines, costs: Floats, fineness: int = 1) -> Array:
    """The cheapest of each set of like transforms, in the order of their costs."""
    cells = _SAME_SHIFT / fineness * outlines.bodies["size"].clip(max=1)
    first, second, order = proposals["first"], proposals["second"], costs.argsort(kind="stable")
    shift, rotation, mirror = proposals["transform"].T
    cell, keys = np.minimum(cells[first], cells[second]), np.zeros(len(proposals), np.int64)
    angle = np.angle(rotation) / _SAME_ANGLE * fineness
    for part in (first, second, mirror.real, shift.real / cell, shift.imag / cell, angle):
        keys = keys * 1_000_003 + np.rint(part).astype(np.int64)
    return proposals[order[np.sort(np.unique(keys[order], return_index=True)[1])]]


def _is_free(used: Ints, bodies: Ints | int, sectors: Ints) -> Flags:
    return np.asarray(used[bodies] >> sectors & 1 == 0)


def _mirrored(points: Array, mirror: int | Array) -> Array:
    return np.where(np.asarray(mirror).real > 0, points, -points.conj())


def _off_step(rotations: Array, turn_step: float) -> Floats:
    """The angle from the nearest allowed turn to each."""
    return np.asarray((np.angle(rotations) + turn_step / 2) % turn_step - turn_step / 2)


def point_on_point(
    outlines: Outlines,
    pairs: tuple[Ints, Ints],
    points: tuple[Array, Array],
    rotation: Array,
    mirror: int | Array,
    mismatch: Floats,
    reach: float,
) -> Array:
    """Proposals that take each of the first points onto the second."""
    possible = (pairs[0] != pairs[1]) & np.isfinite(mismatch)
    if outlines.turn_step:
        off = _off_step(rotation, outlines.turn_step)
        rotation, possible = rotation * np.exp(-1j * off), possible & (np.abs(off) < _MOST_OFF_STEP)
    shift = points[1] - rotation * _mirrored(points[0], mirror)
    transforms = np.column_stack([shift, rotation, np.full_like(shift, mirror)])
    backwards = pairs[0] > pairs[1]
    transforms[backwards] = invert_all(transforms[backwards])
    proposals = np.empty(len(shift), PROPOSAL)
    proposals["first"], proposals["second"] = np.minimum(*pairs), np.maximum(*pairs)
    proposals["transform"], proposals["mismatch"], proposals["reach"] = transforms, mismatch, reach
    return np.asarray(proposals[possible])


def from_corners(outlines: Outlines, used: Ints, mirror: int, budget: Budget) -> Iterator[Array]:
    """For the sectors that are not among each body's `used`."""
    corners, bodies = outlines.corners, np.arange(len(used)).repeat(outlines.bodies["corners"])
    for edges in _FACING_EDGES[mirror]:
        queries, offered = (
            np.flatnonzero(_is_free(used, bodies, corners[f"{edge}_sector"])) for edge in edges
        )
        if not len(queries) or not len(offered):
            continue
        wanted = np.clip(_CORNER_PAIRS // len(queries), *_CORNER_PARTNERS)
        partners = min(len(offered), int(wanted))
        other = corners[offered]
        for some in np.array_split(queries, 1 + len(queries) * len(offered) // _CORNERS_AT_ONCE):
            budget.check()
            own = corners[some, None]
            rotations = other[edges[1]] * _mirrored(own[edges[0]], mirror).conj()
            mismatch = _mismatch(own, other, edges)
            if outlines.turn_step:
                off = np.abs(_off_step(rotations, outlines.turn_step)) / _MOST_OFF_STEP
                mismatch = np.where(off < 1, mismatch * _unlikeness(off), np.inf)
            mismatch[bodies[some, None] == bodies[offered]] = np.inf
            row = np.arange(len(some)).repeat(partners)
            column = mismatch.argpartition(partners - 1, axis=1)[:, :partners].ravel()
            chosen = offered[column]
            pairs = bodies[some[row]], bodies[chosen]
            points = own["point"][row, 0], corners["point"][chosen]
            best = np.sqrt(mismatch[row, column])
            yield point_on_point(outlines, pairs, points, rotations[row, column], mirror, best, 0.0)


def _mismatch(own: Array, other: Array, edges: tuple[str, str]) -> Floats:
    """Small if two angles make a straight line or a full turn, or their edges are as long."""
    angles = own["angle"] + other["angle"]
    closing = np.minimum(np.abs(angles - np.pi), np.abs(angles - 2 * np.pi))
    lengths = own[f"{edges[0]}_length"], other[f"{edges[1]}_length"]
    difference = np.abs(lengths[0] - lengths[1]) / (RANDOM_CORNER_MISS * np.maximum(*lengths))
    mismatch = _unlikeness(closing / RANDOM_ANGLE_MISS) * _unlikeness(difference)
    return np.where(angles > 2 * np.pi + RANDOM_ANGLE_MISS, np.inf, mismatch)


def _unlikeness(miss: Floats) -> Floats:
    """Never 0, or a product of these would lose its other factors."""
    return np.asarray(np.clip(miss, 1e-9, 1))


def from_runs(
    outlines: Outlines,
    embeddings: Embeddings,
    by_shape: Embeddings,
    used: Ints,
    mirror: int,
    budget: Budget,
) -> list[Array]:
    """For the sectors that are not among each body's `used`.

    `embeddings` choose pairs of points, and the matcher's own, `by_shape`, fit a run round each.
    """
    points, queries = outlines.points, embeddings.queries[-1 if mirror < 0 else 0]
    if not queries.size:
        return []
    free = np.flatnonzero(_is_free(used, points["body"], points["sector"]))
    stride = int(np.clip(len(free) // _QUERIES, *_QUERY_STRIDES))
    offered, asked = free[:: 1 + (len(free) > _MANY_KEYS)], free[::stride]
    keys, key_points = np.ascontiguousarray(embeddings.keys[offered].T), points[offered]
    partners = int(np.clip(_RUN_PAIRS // max(1, len(asked)), *_RUN_PARTNERS))
    rows = min(_ROWS_AT_ONCE, 1 + _SCORES_AT_ONCE // max(1, len(offered)))

    def proposals(part: slice) -> Array:
        scores, step = queries[asked[part]] @ keys, outlines.turn_step
        best = _best_columns(scores, points[asked[part]], key_points, mirror, step, partners)
        row, column = np.nonzero(best >= 0)
        own, other = asked[part][row], offered[best[row, column]]
        runs = _runs(points, by_shape, own, other, mirror)
        pairs, middles = (points["body"][own], points["body"][other]), (runs["own"], runs["other"])
        mismatch = 1 / (1 + np.exp(runs["score"] / 4))
        return point_on_point(
            outlines, pairs, middles, runs["rotation"], mirror, mismatch, _RUN_ERROR
        )

    return budget.in_parts(proposals, len(asked), rows)


@kernel
def _best_columns(
    scores: Array, rows: Array, columns: Array, mirror: int, step: float, count: int
) -> Ints:
    """For each row, the `count` highest peaks on other bodies, or -1 where there are fewer."""
    best, kept = np.full((len(rows), count), -1), np.empty(count)
    for row in range(len(rows)):
        own, lowest, least = scores[row], 0, LEAST_ODDS
        for place in range(count):
            kept[place] = least
        for column in range(len(columns)):
            score = own[column]
            if score <= least or columns[column]["body"] == rows[row]["body"]:
                continue
            if score < own[column - 1] or score < own[min(column + 1, len(columns) - 1)]:
                continue
            if step and _is_off_step(
                rows[row]["tangent"], columns[column]["tangent"], mirror, step
            ):
                continue
            best[row, lowest], kept[lowest] = column, score
            for place in range(count):
                lowest = place if kept[place] < kept[lowest] else lowest
            least = kept[lowest]
    return best


@tight_kernel
def _is_off_step(own: complex, other: complex, mirror: int, step: float) -> bool:
    turn = -other * (own.conjugate() if mirror > 0 else own)
    angle = math.atan2(turn.imag, turn.real)
    return abs((angle + step / 2) % step - step / 2) > 3 * _MOST_OFF_STEP


@kernel
def _runs(points: Array, embeddings: Embeddings, own: Ints, other: Ints, mirror: int) -> Array:
    """Each pair's run, and the rotation about its middles that fits it best (Procrustes)."""
    runs = np.zeros(len(own), _RUN)
    for index in range(len(own)):
        run, weights, score, product = runs[index], 0.0, 0.0, 0j
        for offset in range(-_RUN_REACH, _RUN_REACH + 1):
            # A neighbour runs along the same seam the other way, unless it is mirrored.
            mine = on_ring(points[own[index]], own[index] + offset, 1)
            theirs = on_ring(points[other[index]], other[index] - mirror * offset, 1)
            odds = log_odds(embeddings, int(mirror < 0), mine, theirs)
            weight = 1e-3 + 1 / (1 + math.exp(2 - odds))
            place, opposite = points[mine]["place"], points[theirs]["place"]
            run["own"] += weight * place
            run["other"] += weight * opposite
            product += weight * opposite * (place.conjugate() if mirror > 0 else -place)
            weights, score = weights + weight, score + max(odds, 0.0)
        run["own"] *= 1 / weights
        run["other"] *= 1 / weights
        product -= weights * run["other"] * (run["own"].conjugate() if mirror > 0 else -run["own"])
        run["rotation"] = product * (1 / abs(product)) if product else 1
        run["score"] = score / (2 * _RUN_REACH + 1)
    return runs
