"""Pictures cut into tiles, whose sides the colour network learns to pair."""

import io
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from shape_assembly_env import PuzzleSource
from shape_assembly_env.internal.arrays import Array, Ints, Picture

from .strips import DEPTH, SeamWear, Windows, taps_along, windows_of

_CROP = 280  # pixels along each side of the square that is cut into tiles
_PITCH = 28  # pixels from one tile to the next
_SCALES = (420, 560, 680, 800, 1100, 1600)  # Each photo is kept with these longer sides, if it can.
_GENERATED_PICTURES = 48
_VALIDATION_INTERVAL = 10  # One photo in so many is kept for validation.


class TileSample(NamedTuple):
    windows: Windows  # of the points of all sides, side after side
    sides: int
    mates: Ints  # (seams, 2) the sides that face each other


def load_photos(folder: Path, split: str) -> list[Picture]:
    paths = sorted(path for path in folder.iterdir() if path.suffix.lower() in (".jpg", ".png"))
    if len(paths) < 2:
        raise ValueError(f"{folder} needs at least 2 pictures, as .jpg or .png files.")
    pictures = []
    for number, path in enumerate(paths):
        if (number % _VALIDATION_INTERVAL == 1) == (split == "validation"):
            image = Image.open(path).convert("RGB")
            for length in _SCALES:
                scale = max(min(1, length / max(image.size)), _CROP / min(image.size))
                size = round(scale * image.width), round(scale * image.height)
                pictures.append(np.asarray(image.resize(size, Image.Resampling.LANCZOS)))
    return pictures


def generated_pictures(split: str) -> list[Picture]:
    source = PuzzleSource(picture="generated", num_fragments=1, picture_size=_CROP + 8, split=split)
    rng = source.seeded(0)
    puzzles = [source.next_entry(rng).puzzle for _ in range(_GENERATED_PICTURES)]
    return [face.image[3:-3, 3:-3] for puzzle in puzzles for face in puzzle.faces or ()]


def cut_into_tiles(picture: Picture, wear: SeamWear, rng: np.random.Generator) -> TileSample:
    top, left = rng.integers(np.array(picture.shape[:2]) - _CROP + 1)
    pixels = _augment(picture[top : top + _CROP, left : left + _CROP], rng)
    across = _CROP // _PITCH
    length = _PITCH - rng.choice(wear.gaps)
    tiles = pixels.reshape(across, _PITCH, across, _PITCH, 3).swapaxes(1, 2)
    tiles = tiles.reshape(-1, _PITCH, _PITCH, 3)[:, :length, :length].astype(np.float32)
    # The bottom, right, top and left sides.
    turned = [np.rot90(tiles, -side, (1, 2))[:, : -DEPTH - 1 : -1] for side in range(4)]
    strips = np.stack(turned, 1).reshape(-1, DEPTH, length, 3).swapaxes(1, 2)
    strips = _add_edge_wear(strips, rng) if wear.rough else strips
    sides = np.arange(len(strips)).reshape(across, across, 4)
    beside, above = (sides[:, :-1, 1], sides[:, 1:, 3]), (sides[:-1, :, 0], sides[1:, :, 2])
    mates = np.vstack([np.stack(pairs, -1).reshape(-1, 2) for pairs in (beside, above)])
    windows = windows_of(strips.reshape(-1, DEPTH, 3), taps_along(len(strips), length))
    return TileSample(windows, len(strips), mates)


def _augment(pixels: Picture, rng: np.random.Generator) -> Picture:
    """Few photos must stand for all, so each is turned, recoloured and degraded."""
    pixels = np.rot90(pixels, int(rng.integers(4)))[:, :: rng.choice([-1, 1])]
    pixels = pixels[..., rng.permutation(3)] if rng.random() < 0.3 else pixels
    levels = pixels.astype(np.float32) / 255
    grey = levels.mean(2, keepdims=True)
    levels = (grey + rng.uniform(0.3, 1.1) * (levels - grey)).clip(0) ** rng.uniform(0.7, 1.3)
    levels *= 255 * rng.uniform(0.7, 1.3) * rng.uniform(0.9, 1.1, 3)
    if rng.random() < 0.3:
        levels += rng.uniform(0, 2) * rng.standard_normal(grey.shape, np.float32)
    pixels = levels.round().clip(0, 255).astype(np.uint8)
    if rng.random() < 0.3:
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, "JPEG", quality=int(rng.integers(70, 98)))
        pixels = np.asarray(Image.open(file))
    return pixels


def _add_edge_wear(strips: Array, rng: np.random.Generator) -> Array:
    """Imitate real pieces: a little askew, lit differently, and scuffed or shaded at the edge."""
    count, length = strips.shape[:2]
    along = (np.arange(length) + rng.normal(0, 0.5, (count, 1))).clip(0, length - 1.001)
    sides = np.arange(count)[:, None]
    low = along.astype(int)
    share = along[..., None, None] % 1
    strips = strips[sides, low] * (1 - share) + strips[sides, low + 1] * share
    light = rng.normal(0, 0.1, (count, 1, 1, 1)) + rng.normal(0, 0.02, (count, 1, 1, 3))
    strips *= np.exp(rng.random() * light)
    scuffs = rng.uniform(0, 0.5) * rng.random((count, 1, 1)) * rng.random((count, length, 1))
    strips[:, :, 0] += scuffs * (rng.uniform(0, 255) - strips[:, :, 0])
    return np.asarray(strips + rng.uniform(0, 2) * rng.standard_normal(strips.shape, np.float32))
