"""Which pixels belong to pieces.

No one threshold will do: a shadow may be darker than its piece, and a piece as pale as the paper.
So we mark what is surely background and what is surely piece, weigh the evidence on each pixel in
between, and choose the boundary that best follows both that evidence and the crisp edges.
"""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from ...arrays import Array, Flags
from ..masks import grown, labelled, opened, parts_of, shrunk
from .cues import BINS, Cues
from .min_cut import cheapest_region

# In pixels: how far an edge's blur reaches, and half the widest gap in an edge that is bridged.
_BLUR = 2
# As shares of a piece's thickness, from the sure background: shadows are near, and pieces deep.
_NEAR = 0.25
_DEEP = 0.45
_LONGEST_SHADOW = 0.7
# In the units of `Cues`: the most hue that a shadow has, and the most glow that glare has. Beyond
# the last, a pixel is surely on a piece.
_SHADOW_HUE = 1.3
_GLARE = 5.0
_SURE_TINT = 4.0
# What a pixel gains by lying on a piece, where a pixel's length of boundary off any edge costs 1.
_WALLED_IN = 0.02  # edges shut it off from the background
_EXPOSED = -0.01  # none does, and the background is near
_FAMILIAR = 0.06  # its colour is common on pieces; as much is lost if it is common around them
_TINTED = 0.03  # for each of its first two units of hue or glow beyond the noise
_CORE = 0.06  # it is deep, and far from the background's colour
_LEAST_TOLL = 0.03
# In bins: how far a colour speaks for those like it.
_LIKENESS = 0.6
# A larger cut would take minutes and gigabytes, so each pixel is then judged by its gain alone.
_MOST_UNDECIDED = 600_000


def covered_pixels(cues: Cues, thickness: float, least_area: float) -> tuple[Flags, bool]:
    """The pixels, and whether some patch was too large to be judged with care.

    `thickness` is a typical piece's, in pixels. Patches under `least_area` are not judged.
    """
    tints = np.maximum(cues.hue, cues.glow)
    outside = _open_ground(opened(cues.flat & (tints < 1), _BLUR + 1), cues.plain)
    passable = (cues.edges < 0.5) & (cues.hue < _SHADOW_HUE) & (cues.glow < _GLARE)
    exposed = grown(_open_ground(shrunk(passable, _BLUR), cues.plain), _BLUR)
    inside = shrunk(tints > _SURE_TINT, _BLUR + 1) | shrunk(~exposed & cues.stark, 8 * _BLUR)
    gains = _gains(cues, outside, exposed, thickness) + _TINTED * (tints - 1).clip(0, 2)
    covered, rough = np.zeros_like(inside), False
    for window, patch in parts_of(~outside, least_area, margin=1):
        sure, tolls = patch & inside[window], 1 + _LEAST_TOLL - cues.edges[window]
        if (undecided := patch & ~sure).sum() > _MOST_UNDECIDED:
            covered[window] |= sure | (undecided & (gains[window] > 0))
            rough = True
        else:
            covered[window] |= cheapest_region(sure, undecided, gains[window], tolls)
    return covered, rough


def _open_ground(mask: Flags, plain: Flags) -> Flags:
    """The parts with some of the background's colour that reach the border, or have the most."""
    labels = labelled(mask)
    plain_areas = np.bincount(labels[mask & plain], minlength=labels.max() + 1)
    kept = np.zeros(len(plain_areas), bool)
    kept[np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])] = True
    kept[plain_areas.argmax()] = True
    return np.asarray((kept & (plain_areas > 0))[labels])


def _gains(cues: Cues, outside: Flags, exposed: Flags, thickness: float) -> Array:
    depth = cv2.distanceTransform((~outside).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    near = depth < _NEAR * thickness
    dimmed, far = (cues.hue < 1) & (cues.glow < -1), depth > _LONGEST_SHADOW * thickness
    shaded = dimmed & near
    if (dimmed & far).sum() < far.sum() / 2:
        # The pieces do not look like shadows, so more of what does may be taken for one.
        shaded |= dimmed & exposed & ~cues.flat & ~far
    deep = (depth > _DEEP * thickness) & ~shaded
    walled = shrunk(~exposed, _BLUR)
    collar = grown(outside, _BLUR + 1) & ~outside
    surroundings = ((exposed & near) | shaded | collar) & grown(~outside, 2 * _BLUR)
    gains = _FAMILIAR * _familiarity(cues.bins, (walled & ~near) | deep, surroundings)
    gains[walled & ~shaded] += _WALLED_IN
    gains[exposed & near] += _EXPOSED
    gains[deep & cues.stark] += _CORE
    return gains


def _familiarity(bins: Array, on_pieces: Flags, around_them: Flags) -> Array:
    """From -1, for a colour that is found only around the pieces, to 1 for one only on them."""
    counts = (np.bincount(bins[where], minlength=BINS**3) for where in (on_pieces, around_them))
    on, off = (
        gaussian_filter(c.reshape(BINS, BINS, BINS), _LIKENESS, output=float) for c in counts
    )
    return np.asarray(((on - off) / (on + off + 0.1)).astype(np.float32).ravel()[bins])
