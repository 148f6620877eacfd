"""A face as a member of its feature: a PNG in a data URL, and the transform."""

import base64
import io
from collections.abc import Iterable
from typing import Any

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngImageFile

from ....face import Face

_DATA_URL = "data:image/png;base64,"


def face_member(face: Face) -> dict[str, Any]:
    png = io.BytesIO()
    Image.fromarray(face.image).save(png, "PNG")
    url = _DATA_URL + base64.b64encode(png.getvalue()).decode()
    return {"image": url, "transform": face.transform.tolist()}


def pixels_of(faces: Iterable[Face | None]) -> int:
    return sum(face.image.size // 3 for face in faces if face)


def face_in(member: Any) -> Face:
    image = image_in(member)
    if image.mode.startswith("I") or image.has_transparency_data:
        raise ValueError("Its face must be an opaque PNG of 8 bits a channel. Save it so.")
    try:
        return Face(np.asarray(image.convert("RGB")), member["transform"])
    except (OSError, SyntaxError) as error:
        raise ValueError(f"Its face is a damaged PNG ({error}).") from None


def image_in(member: Any) -> Image.Image:
    """Open a face's PNG, reading only its header."""
    url = member.get("image") if isinstance(member, dict) else None
    if not isinstance(url, str) or not url.startswith(_DATA_URL):
        raise ValueError(f"Its face needs an image that starts with {_DATA_URL!r}.")
    try:
        return PngImageFile(io.BytesIO(base64.b64decode(url.removeprefix(_DATA_URL))))
    except (OSError, SyntaxError, ValueError) as error:
        raise ValueError(f"Its face is a damaged PNG ({error}).") from None
