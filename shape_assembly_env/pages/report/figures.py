"""The report's pictures, and the paired differences between a scenario's agents."""

import io
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely
from matplotlib.figure import Figure
from PIL import Image

from ...drawing import palette
from ...drawing.frame import frames_of
from ...drawing.painting import as_png, fill, paper, write
from ...evaluation.result import Result
from ...evaluation.runner import Comparison
from ...evaluation.summary import METRICS, caption, margin, scored

ByAgent = Mapping[str, Sequence[Result]]
_LEAST_ROWS, _LEAST_COLUMNS = 4, 3
# In pixels: a cell, the bands for the labels, and for a caption or the key.
_CELL, _LABEL, _CAPTION = 198, 33, 28
_LONGEST_LABEL = 25


class Difference(NamedTuple):
    """The first agent's score less the second's, on the puzzles that both played."""

    first: str
    second: str
    puzzles: int
    mean: float
    margin: float


def paired_differences(by_agent: ByAgent, score: str = "iou") -> list[Difference]:
    """Each agent against the one ranked next below it."""
    of = METRICS[score].of
    scores = {agent: {r.index: of(r) for r in results} for agent, results in by_agent.items()}
    ranked = sorted(scores, key=lambda agent: -np.mean(list(scores[agent].values())))
    differences = []
    for first, second in pairwise(ranked):
        gaps = [own - scores[second][i] for i, own in scores[first].items() if i in scores[second]]
        if gaps:
            mean = float(np.mean(gaps))
            differences.append(Difference(first, second, len(gaps), mean, margin(gaps)))
    return differences


def chart_png(by_agent: ByAgent, score: str) -> bytes:
    """The mean score against time, beside each agent's spread of scores."""
    figure = Figure((10, max(3.2, 0.34 * len(by_agent) + 0.9)), dpi=120, layout="constrained")
    (against_time, spread), measure = figure.subplots(1, 2), METRICS[score]
    for row, results in enumerate(by_agent.values()):
        values, colour = [measure.of(result) for result in results], f"C{row % 10}"
        seconds = np.maximum(1e-5, np.mean([result.seconds for result in results]))
        style = {"marker": "osD^vP*Xph"[row % 10], "markeredgecolor": palette.INK, "color": colour}
        against_time.errorbar(seconds, np.mean(values), margin(values), markersize=8, **style)
        jitter = np.linspace(-0.25, 0.25, len(values) + 2)[1:-1]
        spread.scatter(values, row + jitter, s=7, color=colour, alpha=0.7, linewidths=0)
        spread.plot(np.mean(values), row, markersize=8, **style)
    against_time.set(xscale="log", xlabel="seconds per puzzle", ylabel=f"mean {measure.heading}")
    # Within a decade, matplotlib would label minor ticks, which run into each other.
    least, most = np.log10(against_time.get_xlim())
    against_time.set_xlim(10 ** np.floor(least), 10 ** np.ceil(most))
    against_time.tick_params(which="minor", labelbottom=False)
    spread.set_yticks(range(len(by_agent)), [name[:30] for name in by_agent], parse_math=False)
    spread.set(
        xlabel=f"{measure.heading} of each puzzle, and the mean", ylim=(len(by_agent) - 0.5, -0.5)
    )
    against_time.set_visible(any(each[0].seconds >= 0 for each in by_agent.values()))  # Not NaN.
    for axes in (against_time, spread):
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    figure.savefig(buffer := io.BytesIO(), format="png")
    return buffer.getvalue()


def gallery_png(comparison: Comparison) -> bytes:
    """Like the paper's Figure 4: each scenario's first puzzles, none picked for its looks."""
    results = scored(comparison.results)
    scenarios = list(dict.fromkeys(result.scenario for result in results))
    agents = list(dict.fromkeys(result.agent for result in results))
    each = max(1, _LEAST_ROWS // max(1, len(scenarios)))
    shown = [result for result in results if result.index < each]
    rows = list(dict.fromkeys((result.scenario, result.index) for result in shown))
    columns = max(_LEAST_COLUMNS, len(agents))
    image = paper(columns * _CELL + _LABEL, len(rows) * _CELL + 2 * _LABEL + 11)
    left, side = _LABEL + (columns - len(agents)) * _CELL // 2, _CELL - _CAPTION
    for result in shown:
        x = left + _CELL * agents.index(result.agent)
        y = _LABEL + _CELL * rows.index((result.scenario, result.index))
        (board,) = frames_of([comparison.assembly(result)], side, tray=False, caption=False)
        image.paste(board, (x + _CAPTION // 2, y))
        write(image, caption(result), (x + _CELL / 2, y + side + _CAPTION / 2), 11, bold=False)
    for column, agent in enumerate(agents):
        image.paste(_label(agent), (left + _CELL * column, 0))
    for row, (scenario, _) in enumerate(rows):
        upright = _label(scenario).transpose(Image.Transpose.ROTATE_90)
        image.paste(upright, (left - _LABEL, _LABEL + _CELL * row - _CAPTION // 2))
    for number, (name, pattern) in enumerate(palette.PATTERNS.items()):
        x, y = image.width // 2 + 120 * number - 175, image.height - _CAPTION
        fill(image, shapely.box(x, y, x + 28, y + 14), pattern)
        write(image, name, (x + 36, y + 7), 14, anchor="lm", bold=False)
    return as_png(image)


def _label(name: str) -> Image.Image:
    text = name if len(name) <= _LONGEST_LABEL else f"{name[: _LONGEST_LABEL - 1]}…"
    label = paper(_CELL, _LABEL)
    write(label, " ".join(text.split()), (_CELL / 2, _LABEL / 2), 14, bold=False)
    return label
