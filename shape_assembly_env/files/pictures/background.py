"""The colour behind the pieces, which may drift across the picture as the light does."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...arrays import Array, Flags, Picture
from .masks import blurred, depths, lengths, opened, parts_of, steepness

# The longer side of the small copy on which the background is studied.
_SURVEY_SIDE = 640
# The background's colour is the commonest this near to the border, as a share of the shorter side.
_BORDER = 0.05
# Over this share of the picture's side, the light changes by less than `_DRIFT` levels.
_LIGHT_SCALE = 0.04
_DRIFT = 10.0
# Enough for the known background to spread from any border to the far one.
_ROUNDS = 12
# The light is modelled on a grid this many times coarser than the survey.
_LIGHT_STEP = 8
# A difference, in levels, that is clearly more than uneven light.
_DISTINCT = 25.0


@dataclass(frozen=True)
class Background:
    """`colours` (h, w, 3) and `bare`, where nothing lies, cover the picture at low resolutions.

    `thickness` is the radius of the widest disc in a typical piece, in the picture's pixels.
    """

    colours: Array
    bare: Flags
    thickness: float

    def at_size(self, height: int, width: int) -> tuple[Array, Flags]:
        bare = cv2.resize(self.bare.view(np.uint8), (width, height), interpolation=0)
        return cv2.resize(self.colours, (width, height)), bare > 0


def background_of(picture: Picture) -> Background:
    height, width = picture.shape[:2]
    scale = min(1.0, _SURVEY_SIDE / max(height, width))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    survey = cv2.resize(picture, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    slopes = steepness(survey)
    border = depths(np.ones(size[::-1], bool)) <= max(1, _BORDER * min(size))
    differences = lengths(survey - _commonest(survey[border]))
    bare = border & (differences <= max(_DRIFT, np.quantile(differences[border], 0.1)))
    for _ in range(_ROUNDS):
        light = _spread(survey, bare)
        differences = lengths(survey - cv2.resize(light, size))
        tolerance = max(_DRIFT, 3 * np.median(differences[bare]))
        flat = slopes <= max(1.0, 3 * np.median(slopes[bare]))
        bare = (differences <= tolerance) & flat
    return Background(light, bare, _thickness(differences > _DISTINCT) / scale)


def _commonest(colours: Array) -> Array:
    """(N, 3) -> (3,): of a sample, the colour with most others near it."""
    sample = colours[:: max(1, len(colours) // 600)]
    company = (lengths(sample[:, None] - sample) < _DRIFT).sum(axis=1)
    return np.asarray(sample[company.argmax()])


def _spread(survey: Array, bare: Flags) -> Array:
    """The local mean of the bare pixels. Far from any, ever wider means take over."""
    size = max(1, survey.shape[1] // _LIGHT_STEP), max(1, survey.shape[0] // _LIGHT_STEP)
    weighted = np.dstack([survey * bare[..., None], bare.astype(np.float32)])
    sums = cv2.resize(weighted, size, interpolation=cv2.INTER_AREA)
    sigma = _LIGHT_SCALE * max(size)
    total = sum(blurred(sums, sigma * 3**step) * 0.01**step for step in range(3))
    total = total + sums.mean(axis=(0, 1)) * 0.01**3
    return np.asarray(total[..., :3] / total[..., 3:], np.float32)


def _thickness(distinct: Flags) -> float:
    parts = [part for _, part in parts_of(opened(distinct, 1))]
    if not parts:
        return 0.0
    radii, areas = [depths(part).max() for part in parts], [part.sum() for part in parts]
    return float(np.quantile(radii, 0.5, weights=areas, method="inverted_cdf"))
