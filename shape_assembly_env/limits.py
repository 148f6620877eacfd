"""Sizes past which input is refused, all far above real use."""

from .checks import check_count

MAX_FRAGMENTS = 2048
MAX_VERTICES = 500_000
MAX_ROTATIONS = 3600
MIN_RESOLUTION = 8
MAX_RESOLUTION = 2048
MAX_OBSERVATION_BYTES = 2**28
MAX_BATCH_BYTES = 2**33
MAX_FILE_BYTES = 2**28
MAX_SVG_BYTES = 2**24
MAX_SVG_ELEMENTS = 50_000
# Areas and their products must stay within a float's range.
MAX_COORDINATE = 1e60


def check_shape_count(count: int) -> None:
    if count > MAX_FRAGMENTS + 1:
        raise ValueError(
            f"It has {count:,} shapes or more; the limit is a target and {MAX_FRAGMENTS:,} "
            "fragments. Split it."
        )


def check_resolution(value: object) -> int:
    resolution = check_count("resolution", value, MIN_RESOLUTION, MAX_RESOLUTION)
    if resolution % 2:
        raise ValueError(f"resolution must be even, not {resolution}. Try {resolution + 1}.")
    return resolution
