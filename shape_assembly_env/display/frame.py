"""One picture of an episode: the board, and the fragments still to place."""

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from ..arrays import Picture
from ..puzzle import Assembly
from . import palette
from .plot import as_png, plot_assembly, plot_tray

HEIGHT = 384


def _figure(assembly: Assembly, tray: bool, height: int) -> Figure:
    panels = 2 if tray else 1
    figure = Figure((3 * panels, 3), dpi=height / 3, facecolor=palette.PAPER)
    plot_assembly(figure.add_axes((0, 0, 1 / panels, 1)), assembly)
    if tray:
        plot_tray(figure.add_axes((0.5, 0, 0.5, 1)), assembly)
    caption = f"IoU {assembly.iou:.3f}"
    figure.text(
        0.5 / panels,
        0.012,
        caption,
        color=palette.INK,
        ha="center",
        size=9 * (HEIGHT / height) ** 0.7,
    )
    return figure


def assembly_png(assembly: Assembly, height: int = HEIGHT, tray: bool = True) -> bytes:
    return as_png(_figure(assembly, tray and None in assembly.poses, height))


def draw_frame(assembly: Assembly) -> Picture:
    """(HEIGHT, 2 HEIGHT, 3) uint8."""
    canvas = FigureCanvasAgg(_figure(assembly, True, HEIGHT))
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3].copy()
