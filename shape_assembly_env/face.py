"""`Face`, the image that is printed on a fragment."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from .internal.arrays import Floats, Picture


@dataclass(frozen=True, eq=False, init=False)
class Face:
    """The image that is printed on one fragment. Only the pixels inside its outline count.

    `image` is (H, W, 3) uint8 RGB. `transform` is 2 x 3, and takes the fragment's (x, y, 1) to
    (column, row), where the first pixel spans 0 to 1. The face keeps read-only copies of both.
    """

    image: Picture = field(repr=False)
    transform: Floats

    def __init__(self, image: ArrayLike, transform: ArrayLike) -> None:
        object.__setattr__(self, "image", _checked_image(image))
        object.__setattr__(self, "transform", _checked_transform(transform))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Face)
            and np.array_equal(self.transform, other.transform)
            and np.array_equal(self.image, other.image)
        )

    def __hash__(self) -> int:
        return hash((self.image.shape, *self.transform.flat))

    def __reduce__(self) -> tuple[type["Face"], tuple[Picture, Floats]]:
        """Pickling alone would make the arrays writable again."""
        return Face, (self.image, self.transform)

    def colours_at(self, points: ArrayLike) -> Floats:
        """RGB from 0 to 255 at (..., 2) points of the fragment, by bilinear interpolation."""
        height, width = self.image.shape[:2]
        pixels = np.asarray(points, float) @ self.transform[:, :2].T + self.transform[:, 2]
        last = np.array([width - 1, height - 1])
        centred = np.clip(pixels - 0.5, 0, last)
        low = centred.astype(np.intp)
        high = np.minimum(low + 1, last)
        across, down = np.split(centred - low, 2, axis=-1)
        # Taking rows of a flat array is several times as fast as indexing by row and column.
        flat = self.image.reshape(-1, 3)
        upper, lower = (
            flat.take(row + low[..., 0], 0) * (1 - across)
            + flat.take(row + high[..., 0], 0) * across
            for row in (width * low[..., 1], width * high[..., 1])
        )
        colours: Floats = upper * (1 - down) + lower * down
        return colours


def _checked_image(given: ArrayLike) -> Picture:
    image = np.array(given, order="C")
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
        raise ValueError(
            f"A face's image must be (H, W, 3) uint8 RGB, not {image.shape} {image.dtype}."
        )
    image.flags.writeable = False
    return image


def _checked_transform(given: ArrayLike) -> Floats:
    try:
        transform = np.array(given, float)
    except (TypeError, ValueError):
        transform = np.empty(0)
    if transform.shape != (2, 3) or not np.isfinite(transform).all():
        raise ValueError(f"A face's transform must be 2 x 3 finite numbers, not {given!r}.")
    if transform[0, 0] * transform[1, 1] == transform[0, 1] * transform[1, 0]:
        raise ValueError("A face's transform must be invertible: this one flattens the fragment.")
    transform.flags.writeable = False
    return transform
