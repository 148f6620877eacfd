"""Checks of arguments, each of which raises a ValueError that names the argument."""

import pkgutil
from numbers import Integral, Real
from typing import Any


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
    """Raise an error that lists the `choices`, unless `value` is one of them."""
    if value not in choices:
        raise ValueError(f"Unknown {name} {value!r}. Choose from {', '.join(map(str, choices))}.")


def load_by_name(name: str, label: str) -> Any:
    """Import the user's "module:attribute", or raise an error that calls it `label`."""
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(
            f"Cannot load {label} {name!r}: {error}. Check the spelling, and that the module is "
            "installed or in the working folder."
        ) from None
