"""Where pieces go, drawn on the box's picture."""

import os
from collections.abc import Mapping, Sequence

from PIL import ImageOps
from shapely import affinity

from ..answer import SURE_CONFIDENCE
from ..places import Place, read_picture
from .numbered import captioned, draw_outline
from .painting import as_png, write

_SURE, _UNSURE = "#00c853", "#ff9100"
_SIZE = 1600, 1600
_LEAST_SHOWN = 0.1  # confidence, of any place but a piece's first
_LEAST_LABEL = 13  # pixels


def places_png(picture: str | os.PathLike[str], places: Mapping[str, Sequence[Place]]) -> bytes:
    """The picture with the likeliest places of some pieces, which are given by their numbers."""
    image, labels = ImageOps.contain(read_picture(picture), _SIZE), []
    for number, own in places.items():
        for place in (*own[:1], *(each for each in own[1:] if each.confidence >= _LEAST_SHOWN)):
            shape = affinity.scale(place.outline, *image.size, origin=(0, 0))
            is_sure = place.confidence >= SURE_CONFIDENCE
            draw_outline(image, shape.boundary, _SURE if is_sure else _UNSURE)
            labels.append((number if is_sure else f"{number}: {place.confidence:.0%}", shape))
    for text, shape in labels:
        size = max(_LEAST_LABEL, shape.area**0.5 / 5)
        write(image, text, shape.centroid.coords[0], size, halo="white")
    return as_png(captioned(image, "Green: a sure place. Orange: a possible one, with its chance."))
