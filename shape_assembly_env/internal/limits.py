"""Sizes past which input is refused, all far above real use."""

from .checks import check_count

MAX_FRAGMENTS = 5000
MAX_VERTICES = 1_000_000
MAX_ROTATIONS = 3600
MIN_RESOLUTION = 8
MAX_RESOLUTION = 2048
MAX_OBSERVATION_BYTES = 2**28
MAX_BATCH_BYTES = 2**33
MAX_FILE_BYTES = 2**28
MAX_SVG_BYTES = 2**24
MAX_SVG_ELEMENTS = 50_000
MAX_SVG_NUMBERS = 1_000_000
MAX_DXF_BYTES = 2**24
MAX_DXF_ENTITIES = 50_000
MAX_CSV_BYTES = 2**26
# Of all the faces in one file, which a few bytes of PNG could otherwise make fill the memory.
MAX_FACE_PIXELS = 2**28
# Of a drawing, artwork and all.
MAX_DRAWN_SHAPES = 10_000
MAX_CROSSINGS = 20_000
# Areas and their products must stay within a float's range.
MAX_COORDINATE = 1e60


def check_shape_count(count: int) -> None:
    if count > MAX_FRAGMENTS + 1:
        raise ValueError(
            f"It has {count:,} shapes or more; the limit is a target and {MAX_FRAGMENTS:,} "
            "fragments. Split it."
        )


def check_drawn_count(count: int) -> None:
    if count > MAX_DRAWN_SHAPES:
        raise ValueError(
            f"It has {count:,} closed shapes or more; the limit is {MAX_DRAWN_SHAPES:,}. "
            "Remove or hide its artwork."
        )


def check_face_pixels(count: int) -> None:
    if count > MAX_FACE_PIXELS:
        raise ValueError(
            f"The faces have {count:,} pixels or more; the limit is {MAX_FACE_PIXELS:,}. "
            "Split the puzzles, or scale the faces down."
        )


def check_resolution(value: object) -> int:
    resolution = check_count("resolution", value, MIN_RESOLUTION, MAX_RESOLUTION)
    if resolution % 2:
        raise ValueError(f"resolution must be even, not {resolution}. Try {resolution + 1}.")
    return resolution
