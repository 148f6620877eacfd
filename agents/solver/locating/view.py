"""What the pieces that are placed so far tell of the picture: its scale, slant and colours."""

from dataclasses import dataclass, field

import cv2
import numpy as np
import scipy

from shape_assembly_env.arrays import Array, Floats

from .templates import BLUR, as_xy

_TONE_SPREADS = np.array(
    [18, 10, 10, 0.45]
)  # between a piece and the picture, until they are known
_LEAST_SPREADS = np.array([1, 0.7, 0.7, 0.12])
_POSE_NOISE = 0.04  # of a pose's scale, shear and turn
_SLANT = 0.15  # how much shear and perspective are expected


@dataclass(frozen=True)
class View:
    """The picture as if seen from straight above, in which poses are sought."""

    picture: Array  # Lab, and a fourth channel that is 1 where no piece can be
    scales: Floats  # the pixels that the pieces' unit may have
    homography: Floats = field(default_factory=lambda: np.eye(3))  # from the given picture
    is_square: bool = False  # whether a jigsaw's rows are known to be level
    tone_map: Floats = field(default_factory=lambda: np.eye(5, 4))
    tone_spreads: Floats = field(default_factory=lambda: _TONE_SPREADS)
    _levels: dict[Floats, Array] = field(default_factory=dict, init=False)

    def level(self, zoom: float) -> tuple[Array, Floats]:
        """On about this scale, and the homography that takes its pixels to the given picture."""
        zoom = min(2 ** (round(5 * np.log2(zoom)) / 5), 1)
        back = np.array([[1, 0, (1 - zoom) / 2], [0, 1, (1 - zoom) / 2], [0, 0, zoom]])
        if zoom not in self._levels:
            small = cv2.resize(self.picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
            self._levels[zoom] = cv2.GaussianBlur(small, (0, 0), BLUR)
        return self._levels[zoom], np.linalg.inv(self.homography) @ back, zoom


def fitted_view(picture: Array, poses: Array, tones: Floats, is_jigsaw: bool) -> View:
    """From (N, 3) poses of the pieces' unit, and (2, N, 4) their tones and the picture's."""
    height, width = picture.shape[:2]
    middle = np.array([[1, 0, -width / 2], [0, 1, -height / 2], [0, 0, 1]])

    def homography_of(slant: Floats) -> Floats:
        stretch, shear, across, down, turn = slant
        rows = [[1 + stretch, shear, 0], [shear, 1 - stretch, 0], [across, down, 1]]
        matrix = (
            np.array(rows) / [[1], [1], [1]] * [[1, 1, 1], [1, 1, 1], [2 / width, 2 / height, 1]]
        )
        return (
            np.vstack([cv2.getRotationMatrix2D((0, 0), np.degrees(turn), 1), (0, 0, 1)])
            @ matrix
            @ middle
        )

    def residuals(values: Floats) -> Floats:
        axes, shears = similarities(projected(homography_of(values[:5]), poses))[:2]
        errors = (
            np.log(abs(axes)) - values[5],
            shears.real,
            shears.imag,
            is_jigsaw * np.angle(axes**4) / 4,
        )
        return np.append(np.ravel(errors) / _POSE_NOISE, values[:5] / _SLANT)

    axes = similarities(poses)[0]
    start = (
        0,
        0,
        0,
        0,
        is_jigsaw * np.angle(np.sum(np.sign(axes) ** 4)) / 4,
        np.median(np.log(abs(axes))),
    )
    limits = np.array([0.3, 0.3, 0.3, 0.3, 1, np.inf])
    values = scipy.optimize.least_squares(
        residuals, start, bounds=(-limits, limits), loss="cauchy"
    ).x
    homography = homography_of(values[:5])
    corners = as_xy(projected(homography, np.array([0, width, 1j * height, width + 1j * height])))
    homography[:2] -= corners.min(0)[:, None] * homography[2]
    size = np.ptp(corners, axis=0).astype(int)
    upright = cv2.warpPerspective(picture, homography, size, borderMode=cv2.BORDER_REPLICATE)
    upright[..., 3] = cv2.warpPerspective(picture[..., 3], homography, size, borderValue=1)
    # Ridge regression, towards tones that differ only by an offset.
    own, differences = tones[0] - tones[0].mean(0), tones[1] - tones[0]
    slopes = np.linalg.solve(own.T @ own + np.diag(4 * _TONE_SPREADS**2), own.T @ differences)
    offsets = np.median(errors := differences - tones[0] @ slopes, 0)
    spreads = (
        1.5 * np.median(abs(errors - offsets), 0) + _TONE_SPREADS / len(poses) + _LEAST_SPREADS
    )
    is_firm = len(poses) >= 6
    scales = np.exp(values[5] + np.array([0] if is_firm else [-0.14, 0, 0.14]))
    tone_map = np.vstack([np.eye(4) + slopes, offsets])
    return View(upright, scales, homography, is_jigsaw and is_firm, tone_map, spreads)


def projected(homography: Floats, points: Array) -> Array:
    moved = cv2.perspectiveTransform(as_xy(points).reshape(1, -1, 2).astype(float), homography)
    return np.reshape(moved @ (1, 1j), points.shape)


def similarities(poses: Array) -> tuple[Array, Array, Array]:
    """Each pose's turn and scale, after any mirroring of x; its shear; and whether it mirrors."""
    across, down = (poses[:, 1:] - poses[:, :1]).T
    flips = (across.conj() * down).imag < 0
    across = np.where(flips, -across, across)
    return (across - 1j * down) / 2, (across + 1j * down) / (across - 1j * down), flips
