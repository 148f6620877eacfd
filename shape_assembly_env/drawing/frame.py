"""One picture of an episode: the board, and the fragments still to place."""

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from ..arrays import Picture
from . import palette
from .plot import as_png, plot_assembly, plot_tray
from .scene import Scene

HEIGHT = 384
_LARGEST_CAPTION = 13  # Points, in a picture 216 points high.


def _figure(scene: Scene, tray: bool, height: int) -> Figure:
    panels = 2 if tray else 1
    figure = Figure((3 * panels, 3), dpi=height / 3, facecolor=palette.PAPER)
    plot_assembly(figure.add_axes((0, 0, 1 / panels, 1)), scene)
    if tray:
        plot_tray(figure.add_axes((0.5, 0, 0.5, 1)), scene)
    caption = "" if scene.target is None else f"IoU {scene.iou:.3f}"
    figure.text(
        0.5 / panels,
        0.012,
        caption,
        color=palette.INK,
        # Overhanging fragments may reach this far.
        bbox={"facecolor": palette.PAPER, "linewidth": 0, "pad": 1},
        ha="center",
        # Larger in a small picture, but never so large that it reaches the target's outline.
        size=min(_LARGEST_CAPTION, 9 * (HEIGHT / height) ** 0.7),
    )
    return figure


def scene_png(scene: Scene, height: int = HEIGHT, tray: bool = True) -> bytes:
    return as_png(_figure(scene, tray and None in scene.placed, height))


def draw_frame(scene: Scene) -> Picture:
    """(HEIGHT, 2 HEIGHT, 3) uint8."""
    canvas = FigureCanvasAgg(_figure(scene, True, HEIGHT))
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3].copy()
