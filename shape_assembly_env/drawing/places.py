"""Where pieces go, drawn on the box's picture."""

from collections.abc import Mapping, Sequence

from PIL import ImageOps
from shapely import affinity

from ..answer import SURE_CONFIDENCE
from ..places import PicturePath, Place, read_picture
from .painting import as_png, stroke, write


def places_png(picture: PicturePath, places: Mapping[str, Sequence[Place]]) -> bytes:
    """Places by the pieces' numbers: green if sure, and otherwise orange with their confidence."""
    image = ImageOps.contain(read_picture(picture), (1600, 1600))
    for number, own in places.items():
        for *_, confidence, outline in (*own[:1], *(p for p in own[1:] if p.confidence >= 0.1)):
            shape = affinity.scale(outline, *image.size, origin=(0, 0))
            is_sure, size = confidence >= SURE_CONFIDENCE, max(13, shape.area**0.5 / 5)
            stroke(image, shape.boundary, "black", 6)
            stroke(image, shape.boundary, "lime" if is_sure else "orange", 3)
            label = number if is_sure else f"{number}: {confidence:.0%}"
            write(image, label, shape.centroid.coords[0], size, halo="white")
    return as_png(image)
