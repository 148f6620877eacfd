"""Draw the manual's pictures of three networks at work, and of the shipped photo."""

import io
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageOps

from shape_assembly_agents import solve
from shape_assembly_agents.finder.photos.camera import photograph
from shape_assembly_agents.finder.photos.pieces import scatter
from shape_assembly_env import PuzzleSource, load_puzzles, score
from shape_assembly_env.drawing.layout import in_rows
from shape_assembly_env.drawing.painting import paper, stroke, write
from shape_assembly_env.drawing.panels import posed_panel, sheet_panels
from shape_assembly_env.files import SHIPPED
from shape_assembly_env.pictures import answer_png, read_scan

IMAGES = Path(__file__).with_name("images")
SIDE, GAP, TITLE = 340, 24, 44
CHIPPED = {"cuts": "fracture", "num_fragments": 16, "chips": 0.025, "rotations": 72}
TILES = {"cuts": "tiles", "num_fragments": 36, "picture_size": 360}
PRINTED = {"cuts": "jigsaw", "num_fragments": 12, "picture_size": 512}
PHOTO, PIECE = (800, 800), 110  # in pixels


def solution_of(seed, **arguments):
    source = PuzzleSource(split="validation", **arguments)
    return source.next_entry(source.seeded(seed)).solution


def loose_and_solved(solution, puzzle):
    answer, loose = solve(puzzle, 60), replace(puzzle, target=None)
    print(f"Assembled: {score(answer, solution).assembled:.2f}")
    return [
        posed_panel("", loose, poses)[0].image for poses in (in_rows(loose.fragments), answer.poses)
    ]


def matcher(seed=0):
    solution = solution_of(seed, **CHIPPED)
    return loose_and_solved(solution, replace(solution.puzzle, target=None, rotations="free"))


def colour(seed=1):
    solution = solution_of(seed, picture="generated", **TILES)
    return loose_and_solved(solution, solution.puzzle)


def finder(seed=4):
    rng, solution = np.random.default_rng(seed), solution_of(seed, picture="generated", **PRINTED)
    pieces = scatter(rng, solution.puzzle, PHOTO, PIECE)
    pieces = [each for each in pieces if 10 < each.ring.min() < each.ring.max() < PHOTO[0] - 10]
    photo = Image.fromarray(photograph(rng, pieces, PHOTO, PIECE, blur=0.8).picture)
    with TemporaryDirectory() as folder:
        photo.save(path := Path(folder, "photo.png"))
        (panel,) = sheet_panels(read_scan(path))
    found = Image.blend(panel.image, paper(*panel.image.size), 0.45)
    for shape in panel.shapes.values():
        stroke(found, shape.boundary, "black", found.width / 170)
    return photo, found


def learned():
    """Above, what each is given. Below, what comes of it."""
    columns = {"The matcher": matcher(), "The colour network": colour(), "The finder": finder()}
    whole = paper(len(columns) * (SIDE + GAP) + GAP, TITLE + 2 * (SIDE + GAP))
    for column, (title, images) in enumerate(columns.items()):
        middle = GAP + column * (SIDE + GAP) + SIDE // 2
        write(whole, title, (middle, TITLE / 2), 20)
        for row, image in enumerate(images):
            fitted = ImageOps.contain(image, (SIDE, SIDE), Image.Resampling.LANCZOS)
            whole.paste(fitted, (middle - fitted.width // 2, TITLE + row * (SIDE + GAP)))
    return whole


def before_and_after(height=460):
    """The shipped photo, beside what the solver makes of it."""
    sources = SHIPPED["photo"], io.BytesIO(answer_png(solve(load_puzzles("photo")[0], 60)))
    halves = [ImageOps.contain(Image.open(each).convert("RGB"), (9999, height)) for each in sources]
    return Image.fromarray(np.hstack(halves))


if __name__ == "__main__":
    learned().save(IMAGES / "learned.jpg", quality=88)
    before_and_after().save(IMAGES / "photo.jpg", quality=88)
