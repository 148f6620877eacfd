"""Assemblies side by side, like the paper's Figure 4: a row for each puzzle, a column per agent."""

from matplotlib.figure import Figure

from ...drawing import palette
from ...drawing.plot import legend_handles, plot_assembly
from ...evaluation.comparison import Comparison
from ...evaluation.result import Result
from ...evaluation.summary import scored
from ...puzzle import scene_of

_LEAST_ROWS = 4
_PANEL_INCHES = 1.8
_CAPTION_INCHES = 0.26
_LONGEST_LABEL = 25


def gallery_figure(comparison: Comparison) -> Figure:
    """Each scenario's first puzzles, so that nothing is picked for its looks."""
    results = scored(comparison.results)
    scenarios = list(dict.fromkeys(result.scenario for result in results))
    agents = list(dict.fromkeys(result.agent for result in results))
    each = max(1, _LEAST_ROWS // max(1, len(scenarios)))
    shown = [result for result in results if result.index < each]
    rows = list(dict.fromkeys((result.scenario, result.index) for result in shown))
    width, height = max(3, len(agents)) * _PANEL_INCHES + 0.3, len(rows) * _PANEL_INCHES + 0.7
    figure = Figure((width, height), dpi=110, facecolor=palette.PAPER)
    left, side = (width - len(agents) * _PANEL_INCHES + 0.3) / 2, _PANEL_INCHES

    def write(x: float, y: float, text: str, rotation: float = 0, size: float = 10) -> None:
        text = text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…"
        figure.text(x / width, 1 - y / height, text, ha="center", va="center", size=size,
                    rotation=rotation, color=palette.INK, parse_math=False)  # fmt: skip

    for result in shown:
        x = left + side * agents.index(result.agent)
        y = 0.3 + side * rows.index((result.scenario, result.index))
        box = (
            (x + _CAPTION_INCHES / 2) / width,
            1 - (y + side - _CAPTION_INCHES) / height,
            (side - _CAPTION_INCHES) / width,
            (side - _CAPTION_INCHES) / height,
        )
        plot_assembly(figure.add_axes(box), scene_of(comparison.assembly(result)))
        # Wholly below the panel, which overhanging fragments may fill to its edge.
        write(x + side / 2, y + side - _CAPTION_INCHES / 2, _caption(result), size=8)
    for column, agent in enumerate(agents):
        write(left + side * (column + 0.5), 0.18, agent)
    for row, (scenario, _) in enumerate(rows):
        write(left - 0.12, 0.3 + side * (row + 0.45), scenario, rotation=90)
    figure.legend(handles=legend_handles(), loc="lower center", ncols=3, frameon=False)
    return figure


def _caption(result: Result) -> str:
    if result.outline_hidden:
        return "" if result.recall is None else f"recall {result.recall:.0%}"
    in_place = "" if result.in_place is None else f", {result.in_place:.0%} in place"
    return f"IoU {result.iou:.3f}{in_place}"
