"""Draw the manual's picture of the cuts."""

from pathlib import Path

from matplotlib import colormaps
from matplotlib.figure import Figure

from shape_assembly_env import PuzzleSource

PANELS = {
    '"bsp"': {},
    '"mondrian"': {"cuts": "mondrian"},
    '"voronoi"': {"cuts": "voronoi"},
    '"crossing"': {"cuts": "crossing"},
    '"fracture"': {"cuts": "fracture"},
    '"jigsaw"': {"cuts": "jigsaw"},
    '"crossing", noise=0.01': {"cuts": "crossing", "noise": 0.01},
    '"fracture", noise=0.005': {"cuts": "fracture", "noise": 0.005},
}

if __name__ == "__main__":
    figure = Figure(figsize=(10, 5.4), layout="constrained")
    for axes, (title, arguments) in zip(figure.subplots(2, 4).flat, PANELS.items(), strict=True):
        source = PuzzleSource(num_fragments=12, **arguments)
        for index, fragment in enumerate(source.next_entry(source.seeded(1)).solution.placed):
            axes.fill(*fragment.exterior.xy, fc=colormaps["Set3"](index), ec="0.2", lw=0.6)
        axes.set(title=title, aspect=1, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        axes.axis("off")
    figure.savefig(Path(__file__).with_name("images") / "cuts.png", dpi=90)
