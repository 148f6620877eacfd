"""The colour behind the pieces, which may drift across the picture as the light does."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...arrays import Array, Flags, Picture
from ..masks import (
    blurred,
    depths,
    filled,
    joined_to,
    lengths,
    opened,
    parts_of,
    reaches_border,
    steepness,
)

# The longer side of the small copy on which the background is studied.
_SURVEY_SIDE = 640
# The background's colour is the commonest this near to the border, as a share of the shorter side.
_BORDER = 0.05
# Over this share of the picture's side, the light changes by less than `_DRIFT` levels.
_LIGHT_SCALE = 0.04
_DRIFT = 10.0
# The tolerance of each round. The first ones spread the background from any border to the far one.
# The last ones drop pieces of nearly its colour.
_TOLERANCES = (_DRIFT,) * 12 + (_DRIFT / 2, _DRIFT / 3, _DRIFT / 3)
# The light is modelled on a grid this many times coarser than the survey.
_LIGHT_STEP = 8
# A difference, in levels, that is clearly more than uneven light.
_DISTINCT = 25.0
# The darkest parts of the pieces are those at this quantile, which leaves out the odd stain.
_DARKEST = 0.02
# A mat covers this share of the picture, fills this share of its hull, and bears this many things
# that are thicker than writing: over this share of the picture's side.
_MAT_AREA = 0.25
_MAT_FILL = 0.98
_MAT_PIECES = 3
_WRITING = 0.012
# A sheet in a transparent margin fills this share of its rectangle, has this share of its rim in
# one colour, and bears this many things. Anything else is a piece that was cut out.
_SHEET_FILL = 0.8
_SHEET_RIM = 0.7
_SHEET_PIECES = 2


@dataclass(frozen=True)
class Background:
    """`colours` (h, w, 3) and `bare`, where nothing lies, cover the picture at low resolutions.

    `thickness` is the radius of the widest disc in a typical piece, in the picture's pixels.
    In levels, `mottle` is how far the bare background typically is from `colours`, and `lift` is
    how much lighter than it nearly all parts of the pieces are: 0 if some are not.
    """

    colours: Array
    bare: Flags
    thickness: float
    mottle: float
    lift: float

    def at_size(self, height: int, width: int) -> tuple[Array, Flags]:
        size = width, height
        bare = cv2.resize(self.bare.view(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT)
        return cv2.resize(self.colours, size), bare > 0


def background_of(picture: Picture, white: bool) -> Background:
    """That along the border, unless it is known to be `white`, or the pieces lie on a mat."""
    survey, scale = _survey(picture)
    size = survey.shape[1::-1]
    seed = survey[..., 0] == survey.max() if white else _rim(np.ones(size[::-1], bool))
    light, bare, differences = _grown_from(seed, survey)
    mat = _mat(differences > _DISTINCT)
    if not white and mat.any():
        on_mat = _grown_from(_rim(mat), survey)
        radii, _ = _things(on_mat[2] > _DISTINCT)
        if (radii > _WRITING * max(size)).sum() >= _MAT_PIECES:
            light, bare, differences = on_mat
    radii, areas = _things(differences > _DISTINCT)
    thickness = np.quantile(radii, 0.5, weights=areas, method="inverted_cdf") if len(radii) else 0
    mottle = float(np.median(differences[bare]))
    lighter = (survey - cv2.resize(light, size)).mean(axis=2)[depths(~bare) > thickness / 2 + 1]
    lift = max(0, np.quantile(lighter, _DARKEST)) if len(lighter) else 0
    return Background(light, bare, float(thickness / scale), mottle, float(lift))


def colours_of_sheet(picture: Picture) -> Picture | None:
    """A small copy of the background, if the opaque part of an RGBA picture is a whole sheet."""
    survey, _ = _survey(picture)
    sheet = _mat(survey[..., 3] > 254)
    if not sheet.any():
        return None
    _, (width, height), _ = cv2.minAreaRect(np.argwhere(sheet).astype(np.int32))
    light, _, differences = _grown_from(_rim(sheet), np.ascontiguousarray(survey[..., :3]))
    radii, _ = _things(sheet & (differences > _DISTINCT))
    is_sheet = (
        sheet.sum() > _SHEET_FILL * width * height
        and (differences[_rim(sheet)] < _DISTINCT).mean() > _SHEET_RIM
        and (radii > _WRITING * max(sheet.shape)).sum() >= _SHEET_PIECES
    )
    return light.round().astype(np.uint8) if is_sheet else None


def _survey(picture: Picture) -> tuple[Array, float]:
    height, width = picture.shape[:2]
    scale = min(1.0, _SURVEY_SIDE / max(height, width))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA).astype(np.float32), scale


def _rim(region: Flags) -> Flags:
    return np.asarray(region & (depths(region) <= max(1, _BORDER * min(region.shape))))


def _grown_from(seed: Flags, survey: Array) -> tuple[Array, Flags, Array]:
    """The background's colours, where it is bare, and how far each pixel differs from it."""
    slopes = steepness(survey)
    differences = lengths(survey - _commonest(survey[seed]))
    bare = seed & (differences <= max(_DRIFT, np.quantile(differences[seed], 0.1)))
    for tolerance in _TOLERANCES:
        light = _spread(survey, bare)
        differences = lengths(survey - cv2.resize(light, survey.shape[1::-1]))
        noise = 3 * np.median(differences[bare])
        alike = differences <= max(tolerance, noise)
        alike &= slopes <= max(1.0, 3 * np.median(slopes[bare & alike]))
        # An island may be a piece of nearly the same colour, so it must match more closely.
        bare = joined_to(alike, seed) | (alike & (differences <= max(_TOLERANCES[-1], noise)))
    return light, bare, differences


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


def _mat(distinct: Flags) -> Flags:
    """Where something large and convex lies, such as a sheet of paper on a table."""
    mat = np.zeros_like(distinct)
    for window, part in parts_of(distinct, _MAT_AREA * distinct.size):
        whole = filled(part)
        hull = cv2.convexHull(np.argwhere(whole).astype(np.int32))
        if whole.sum() > _MAT_FILL * cv2.contourArea(hull):
            mat[window] |= whole
    return mat


def _things(distinct: Flags) -> tuple[Array, Array]:
    """The thicknesses and areas of what lies clear of the border, or else of the rest."""
    parts = list(parts_of(opened(distinct, 1)))
    clear = [part for window, part in parts if not reaches_border(window, distinct.shape)]
    things = clear or [part for _, part in parts]
    return np.array([depths(each).max() for each in things]), np.array([t.sum() for t in things])
