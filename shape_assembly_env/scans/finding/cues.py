"""What each pixel says about whether it lies on a piece, on the background, or between them."""

from typing import NamedTuple

import cv2
import numpy as np

from ...arrays import Array, Flags, Picture
from ..masks import blurred, dots, greatest_near, lengths, steepness
from .background import Background

# Blurs, in pixels: one that evens out grain, and one that takes away an edge but not a shadow.
_GRAIN = 0.6
_WIDE = 2.0
# Something stands out from this many times its median on the background,
_SIGNIFICANT = 4.0
# and from these, however clean the picture: in levels, and twice in levels per pixel.
_LEAST_DIFFERENCE = 5.0
_LEAST_SLOPE = 1.2
_LEAST_DETAIL = 0.8
# Among pieces that are all light, less than these shares of their lift is a smudge, or its edge.
_SMUDGE = 0.2
_SMUDGE_EDGE = 0.06
# An outline is faint where the chance of an edge is less than this, or where nothing within this
# many pixels is this many times as far from the background's colour as what just stands out.
_FAINT_CHANCE = 0.3
_FAINT_REACH = 3
_FAINT_DIFFERENCE = 3.0
# In levels: a difference that the outer, wider part of a shadow does not reach.
_STARK = 75.0
# A shadow takes on colour from its piece, by up to this share of how much it dims. JPEG smears
# this share of a colour over this many pixels.
_SHADOW_TINT = 0.07
_SMEAR = 0.15
_SMEAR_REACH = 5
# The wide blur takes the first share or less from a shadow's slope, and the second from an edge's.
_CRISP = (0.15, 0.35)
# A soft slope may still be an edge: its part in an edge's strength, and its chance of being one.
_SOFT_STRENGTH = 0.3
_SOFT_CHANCE = 0.15
# An edge is as likely as not at this share of what stands out.
_EVEN_CHANCE = 0.45
# Each channel's difference from the background is counted in this many bins, finest near zero.
BINS = 40


class Cues(NamedTuple):
    """All (H, W). `hue` and `glow` are in units of the least difference that stands out."""

    edges: Array  # from 0 to 1: how surely an edge runs here
    faint: Flags  # an outline here would be hard to see
    flat: Flags  # no slope stands out
    plain: Flags  # the background's colour
    stark: Flags  # far from the background's colour
    hue: Array  # how far the colour is from any that light or shade could give the background
    glow: Array  # how much lighter than the background; negative if darker
    bins: Array  # the colour, as a number under BINS ** 3


def cues_of(picture: Picture, background: Background) -> Cues:
    colours = blurred(picture.astype(np.float32), _GRAIN)
    behind, bare = background.at_size(*picture.shape[:2])
    edges, flat = _edges(colours, bare, _SMUDGE_EDGE * background.lift)
    colours -= behind
    differences = lengths(colours)
    tolerance = _standing_out(differences, bare, max(_LEAST_DIFFERENCE, _SMUDGE * background.lift))
    hue, glow = _hue_and_glow(colours, differences, behind + 1)
    plain, stark = differences < tolerance, differences > _STARK
    faint = greatest_near(edges, 1) < _FAINT_CHANCE
    faint |= greatest_near(differences, _FAINT_REACH) < _FAINT_DIFFERENCE * tolerance
    return Cues(edges, faint, flat, plain, stark, hue / tolerance, glow / tolerance, _bins(colours))


def _standing_out(values: Array, bare: Flags, least: float) -> float:
    sample = values[bare]
    return max(least, _SIGNIFICANT * float(np.median(sample[:: 1 + len(sample) // 100_000])))


def _edges(colours: Array, bare: Flags, smudge: float) -> tuple[Array, Flags]:
    """An edge is strong, crisp, and on the crest of its slope."""
    slopes = steepness(colours)
    detail = np.minimum(slopes, steepness(colours - blurred(colours, _WIDE)))
    low, high = _CRISP
    crisp = ((detail / (slopes + 1e-3) - low) / (high - low)).clip(0, 1)
    strength = detail + _SOFT_STRENGTH * (slopes - detail)
    crest = strength / (greatest_near(strength, 2) + 1e-3)
    even = _EVEN_CHANCE * _standing_out(strength, bare, max(_LEAST_DETAIL, smudge))
    strong = strength**2 / (strength**2 + even**2)
    edges = strong * crest**2 * (_SOFT_CHANCE + (1 - _SOFT_CHANCE) * crisp)
    return edges, slopes < _standing_out(slopes, bare, _LEAST_SLOPE)


def _hue_and_glow(shifts: Array, differences: Array, behind: Array) -> tuple[Array, Array]:
    """The parts of each shift in colour that lie across and along the background's own colour."""
    glow = dots(shifts, behind) / lengths(behind)
    hue = np.sqrt((differences**2 - glow**2).clip(0))
    return hue - _SHADOW_TINT * (-glow).clip(0) - _SMEAR * greatest_near(hue, _SMEAR_REACH), glow


def _bins(shifts: Array) -> Array:
    halves = np.linspace(-1, 1, 256)
    table = ((np.sign(halves) * np.abs(halves) ** 0.5 + 1) * BINS / 2).clip(0, BINS - 1)
    levels = cv2.convertScaleAbs(shifts, alpha=0.5, beta=127.5)
    red, green, blue = cv2.split(cv2.LUT(levels, table.astype(np.uint16)))
    return np.asarray((red * BINS + green) * BINS + blue)
