"""Sizes past which input is refused, all far above real use."""

from numbers import Integral, Real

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


def check_count(name: str, value: object, low: int, high: int | None = None) -> int:
    """Return `value` as an int, or say why it is no whole number from `low` to `high`."""
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    count = int(value) if whole else low - 1  # type: ignore[call-overload]
    if count < low or (high is not None and count > high):
        span = f"of {low} or more" if high is None else f"from {low} to {high}"
        raise ValueError(f"{name} must be a whole number {span}, not {value!r}.")
    return int(count)


def check_positive(name: str, value: object, high: float = float("inf")) -> float:
    """Return `value` as a float, or say why it is not above 0 and at most `high`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) <= high:
        ceiling = "" if high == float("inf") else f" and at most {high:g}"
        raise ValueError(f"{name} must be a number above 0{ceiling}, not {value!r}.")
    return float(value)


def check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise ValueError(f"Unknown {name} {value!r}. Choose from {', '.join(map(str, choices))}.")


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
