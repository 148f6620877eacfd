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


def check_limit(count: float, limit: int, finding: str, remedy: str) -> None:
    """Refuse a count above its limit. `finding` is a clause with {} in place of the count."""
    if count > limit:
        finding = finding.replace("{}", f"{count:,.0f}")
        raise ValueError(f"{finding}; the limit is {limit:,}. {remedy}")


def check_shape_count(count: int) -> None:
    check_limit(count - 1, MAX_FRAGMENTS, "Besides a target, it has {} shapes or more", "Split it.")


def check_drawn_count(count: int) -> None:
    remedy = "Remove or hide its artwork."
    check_limit(count, MAX_DRAWN_SHAPES, "It has {} closed shapes or more", remedy)


def check_face_pixels(count: int) -> None:
    remedy = "Split the puzzles, or scale the faces down."
    check_limit(count, MAX_FACE_PIXELS, "The faces have {} pixels or more", remedy)


def check_resolution(value: object) -> int:
    resolution = check_count("resolution", value, MIN_RESOLUTION, MAX_RESOLUTION)
    if resolution % 2:
        raise ValueError(f"resolution must be even, not {resolution}. Try {resolution + 1}.")
    return resolution
