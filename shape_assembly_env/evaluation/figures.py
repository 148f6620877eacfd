"""The figures of a result's row. Means, tables, charts and captions all take them from here."""

import math
from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

from .result import Result


class Figure(NamedTuple):
    heading: str
    style: str
    measure: Callable[[Result], float | None]
    needs_outline: bool = False

    def of(self, result: Result) -> float:
        """NaN where it is not known."""
        value = None if self.needs_outline and result.outline_hidden else self.measure(result)
        return math.nan if value is None else float(value)

    def text(self, mean: float, margin: float = math.nan) -> str:
        return "" if math.isnan(mean) else with_margin(mean, margin, self.style)


# By the names of `Summary`'s fields.
FIGURES = {
    "iou": Figure("IoU", ".3f", attrgetter("iou"), needs_outline=True),
    "in_place": Figure("In place", ".1%", attrgetter("in_place")),
    "recall": Figure("Recall", ".1%", attrgetter("recall")),
    "coverage": Figure("Coverage", ".3f", attrgetter("coverage"), needs_outline=True),
    "coverage_95": Figure("Cov@0.95", ".0%", lambda r: r.coverage >= 0.95, needs_outline=True),
    "success_rate": Figure("Success", ".0%", attrgetter("is_success"), needs_outline=True),
    "seconds": Figure("Seconds", ".3f", attrgetter("seconds")),
}


def with_margin(mean: float, margin: float, style: str = ".3f") -> str:
    if math.isnan(mean):
        return "N/A"
    return format(mean, style) + ("" if math.isnan(margin) else f" ± {margin:{style.lstrip('+')}}")


def caption(result: Result) -> str:
    """Two figures to put under a picture of the assembly."""
    figures = [FIGURES["recall" if result.outline_hidden else "iou"], FIGURES["in_place"]]
    texts = {figure.heading: figure.text(figure.of(result)) for figure in figures}
    return ", ".join(f"{heading} {text}" for heading, text in texts.items() if text)
