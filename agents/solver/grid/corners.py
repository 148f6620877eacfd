"""The four corners of a piece, among the sharp turns of its outline. Points are complex numbers."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from shape_assembly_env.internal.arrays import Array, Floats, Ints

_SHARPEST_TURNS = 14
_QUADRILATERALS = np.array(list(combinations(range(_SHARPEST_TURNS), 4)))
_CHORD = 0.16  # of a piece's width. A turn is measured between chords that span a rounded corner.
# How far a true quadrilateral strays from a rectangle, as standard deviations.
_ANGLE_SPREAD = 0.15  # radians: its angles from right ones
_BLUNTNESS_SPREAD = 0.35  # radians: the outline's turn at a corner, below a right angle
_BISECTOR_SPREAD = 0.3  # radians: the way that the outline points there, from the corner's bisector
_AREA_SPREAD = 0.15  # the logarithm of its area over the piece's, which has tabs and sockets
_CENTRE_SPREAD = 0.06  # piece sizes: its middle from the piece's centroid


class CornerChoices(NamedTuple):
    """For each of N pieces its C likeliest sets of corners, the likeliest first."""

    corners: Ints  # (N, C, 4) among the points of its ring, counter-clockwise
    costs: Floats  # (N, C) as negative log-likelihoods, 0 for a rectangle


def find_corners(rings: Array, choices: int) -> CornerChoices:
    """From (N, P) evenly spaced points that run counter-clockwise round each piece."""
    pieces, count = np.arange(len(rings))[:, None], rings.shape[1]
    ahead = np.roll(rings, -1, 1)
    triangles = (rings.conj() * ahead).imag / 2
    areas, lengths = triangles.sum(1), np.abs(ahead - rings).sum(1)
    centroids = (triangles * (rings + ahead)).sum(1) / (3 * areas)
    widths = 4 * areas / lengths
    reach = np.rint(_CHORD * widths / lengths * count).clip(2).astype(int)[:, None]
    arriving = rings - rings[pieces, (np.arange(count) - reach) % count]
    leaving = rings[pieces, (np.arange(count) + reach) % count] - rings
    turns = np.angle(leaving * arriving.conj())

    sharpest = _highest_peaks(turns, int(np.median(reach)))
    points = (rings - centroids[:, None])[pieces, sharpest] / np.sqrt(areas)[:, None]
    outwards = np.angle(arriving - leaving)[pieces, sharpest]
    costs = _costs(points, turns[pieces, sharpest], outwards)
    best = costs.argsort(1, kind="stable")[:, :choices]
    return CornerChoices(sharpest[pieces[..., None], _QUADRILATERALS[best]], costs[pieces, best])


def _highest_peaks(turns: Floats, reach: int) -> Ints:
    """(N, _SHARPEST_TURNS) in their order on the ring. Each is the highest within `reach`."""
    is_peak = np.ones(turns.shape, bool)
    for shift in range(1, reach + 1):
        is_peak &= (turns > np.roll(turns, shift, 1)) & (turns >= np.roll(turns, -shift, 1))
    heights = np.where(is_peak, turns, -np.inf)  # Other points only make up the number.
    return np.sort(np.argsort(-heights, 1, kind="stable")[:, :_SHARPEST_TURNS], 1)


def _costs(points: Array, turns: Floats, outwards: Floats) -> Floats:
    """(N, quadrilaterals) from the sharpest turns, about the centroid of a piece of area 1."""
    chords = np.angle(points[:, None] - points[:, :, None]).astype(np.float32)
    leaving = chords[:, _QUADRILATERALS, np.roll(_QUADRILATERALS, -1, 1)]
    angles = (leaving - np.roll(leaving, 1, 2)) % (2 * np.pi)
    bisectors = leaving - (angles + np.pi) / 2
    askew = (outwards[:, _QUADRILATERALS] - bisectors + np.pi) % (2 * np.pi) - np.pi
    blunt = (np.pi / 2 - turns).clip(0)[:, _QUADRILATERALS]
    corners = points[:, _QUADRILATERALS]
    first, second = corners[..., 2] - corners[..., 0], corners[..., 3] - corners[..., 1]
    areas = ((first.conj() * second).imag / 2).clip(1e-9)
    at_corners = (
        ((angles - np.pi / 2) / _ANGLE_SPREAD) ** 2
        + (blunt / _BLUNTNESS_SPREAD) ** 2
        + (askew / _BISECTOR_SPREAD) ** 2
    )
    overall = (np.log(areas) / _AREA_SPREAD) ** 2 + (np.abs(corners.mean(2)) / _CENTRE_SPREAD) ** 2
    return np.asarray((at_corners.sum(2) + overall) / 2)
