"""Draw the manual's picture of the cuts."""

from pathlib import Path

from shape_assembly_env import PuzzleSource
from shape_assembly_env.drawing.frame import frames_of
from shape_assembly_env.drawing.painting import paper, write

SIDE, TITLE, COLUMNS = 220, 16, 5
PANELS = {
    '"bsp"': {},
    '"mondrian"': {"cuts": "mondrian"},
    '"voronoi"': {"cuts": "voronoi"},
    '"crossing"': {"cuts": "crossing"},
    '"fracture"': {"cuts": "fracture"},
    '"jigsaw"': {"cuts": "jigsaw"},
    '"tiles", with a picture': {"cuts": "tiles", "picture": "generated", "picture_size": SIDE},
    '"crossing", noise=0.01': {"cuts": "crossing", "noise": 0.01},
    '"fracture", noise=0.005': {"cuts": "fracture", "noise": 0.005},
    '"fracture", chips=0.03': {"cuts": "fracture", "chips": 0.03},
}

if __name__ == "__main__":
    image = paper(COLUMNS * SIDE, 2 * (SIDE + TITLE))
    for number, (title, arguments) in enumerate(PANELS.items()):
        source = PuzzleSource(num_fragments=12, **arguments)
        solution = source.next_entry(source.seeded(1)).solution
        x, y = number % COLUMNS * SIDE, number // COLUMNS * (SIDE + TITLE) + TITLE
        image.paste(next(frames_of([solution], SIDE, tray=False, caption=False)), (x, y))
        write(image, title, (x + SIDE / 2, y + 2), 15, bold=False)
    image.save(Path(__file__).with_name("images") / "cuts.png")
