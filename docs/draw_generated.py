"""Draw the manual's sheet of generated pictures."""

from pathlib import Path

from PIL import Image

from shape_assembly_env import PuzzleSource

SIDE, GAP, COLUMNS, ROWS = 136, 4, 8, 2

if __name__ == "__main__":
    source = PuzzleSource(num_fragments=1, picture="generated", picture_size=SIDE)
    sheet = Image.new("RGB", (COLUMNS * (SIDE + GAP) - GAP, ROWS * (SIDE + GAP) - GAP), "white")
    for seed in range(COLUMNS * ROWS):
        (face,) = source.next_entry(source.seeded(seed)).puzzle.faces
        row, column = divmod(seed, COLUMNS)
        sheet.paste(Image.fromarray(face.image), (column * (SIDE + GAP), row * (SIDE + GAP)))
    sheet.save(Path(__file__).with_name("images") / "generated.jpg", quality=88)
