"""What a picture's transparency means: pieces that are cut out, or a margin around a sheet."""

import numpy as np
from PIL import Image

from .background import colours_of_sheet

# Pieces on a transparent background are shown on this.
_BACKDROP = "#d8d8d8"
# With less than this share of it transparent, a picture is traced by its colours.
_LEAST_SHARE = 0.01


def layers_of(image: Image.Image) -> tuple[Image.Image, Image.Image, bool]:
    """The RGB images to show and to trace, and whether a transparent margin was filled in.

    Cut-outs are traced by their opacity, as black on white.
    """
    if image.mode == "RGB":
        return image, image, False
    alpha = image.getchannel("A")
    behind = colours_of_sheet(np.asarray(image)) if alpha.getextrema()[0] != 255 else None
    shown = Image.new("RGB", (1, 1), _BACKDROP) if behind is None else Image.fromarray(behind)
    shown = shown.resize(image.size, Image.Resampling.BILINEAR)
    shown.paste(image, mask=alpha)
    cut_out = behind is None and np.mean(np.asarray(alpha) < 128) > _LEAST_SHARE
    judged = alpha.point(lambda level: 255 - level).convert("RGB") if cut_out else shown
    return shown, judged, behind is not None
