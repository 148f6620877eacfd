"""Pictures cut into tiles, whose sides the colour network learns to pair."""

import io
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from shape_assembly_env import PuzzleSource
from shape_assembly_env.internal.arrays import Array, Ints, Picture

from .strips import DEPTH, Wear, Windows, taps_along, windows_of

# A sample's picture has so many pixels along a side, and its tiles lie so many apart.
_SIDE, PITCH = 280, 28
# Each photo is kept at these lengths of its longer side, or as near as it goes.
_SCALES = (420, 560, 680, 800, 1100, 1600)
_GENERATED = 48
# Every so many photos, one is kept for validation.
_HELD_OUT = 10


class Sample(NamedTuple):
    windows: Windows  # of the points of all sides, side after side
    sides: int
    mates: Ints  # (seams, 2) the sides that face each other


def photos_in(folder: Path, split: str) -> list[Picture]:
    paths = sorted(path for path in folder.iterdir() if path.suffix.lower() in (".jpg", ".png"))
    if len(paths) < 2:
        raise ValueError(f"{folder} needs at least 2 pictures, as .jpg or .png files.")
    pictures = []
    for number, path in enumerate(paths):
        if (number % _HELD_OUT == 1) == (split == "validation"):
            image = Image.open(path).convert("RGB")
            for length in _SCALES:
                scale = max(min(1, length / max(image.size)), _SIDE / min(image.size))
                size = round(scale * image.width), round(scale * image.height)
                pictures.append(np.asarray(image.resize(size, Image.Resampling.LANCZOS)))
    return pictures


def generated_pictures(split: str) -> list[Picture]:
    source = PuzzleSource(picture="generated", num_fragments=1, picture_size=_SIDE + 8, split=split)
    rng = source.seeded(0)
    puzzles = [source.next_entry(rng).puzzle for _ in range(_GENERATED)]
    return [face.image[3:-3, 3:-3] for puzzle in puzzles for face in puzzle.faces or ()]


def sample_of(picture: Picture, wear: Wear, rng: np.random.Generator) -> Sample:
    top, left = rng.integers(np.array(picture.shape[:2]) - _SIDE + 1)
    pixels = _varied(picture[top : top + _SIDE, left : left + _SIDE], rng)
    across, length = _SIDE // PITCH, PITCH - rng.choice(wear.gaps)
    tiles = pixels.reshape(across, PITCH, across, PITCH, 3).swapaxes(1, 2)
    tiles = tiles.reshape(-1, PITCH, PITCH, 3)[:, :length, :length].astype(np.float32)
    # The bottom, right, top and left sides.
    turned = [np.rot90(tiles, -side, (1, 2))[:, : -DEPTH - 1 : -1] for side in range(4)]
    strips = np.stack(turned, 1).reshape(-1, DEPTH, length, 3).swapaxes(1, 2)
    strips = _roughened(strips, rng) if wear.rough else strips
    sides = np.arange(len(strips)).reshape(across, across, 4)
    beside, above = (sides[:, :-1, 1], sides[:, 1:, 3]), (sides[:-1, :, 0], sides[1:, :, 2])
    mates = np.vstack([np.stack(pairs, -1).reshape(-1, 2) for pairs in (beside, above)])
    windows = windows_of(strips.reshape(-1, DEPTH, 3), taps_along(len(strips), length))
    return Sample(windows, len(strips), mates)


def _varied(pixels: Picture, rng: np.random.Generator) -> Picture:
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


def _roughened(strips: Array, rng: np.random.Generator) -> Array:
    """As real pieces are: a little askew, lit differently, and scuffed or shaded at the edge."""
    count, length = strips.shape[:2]
    along = (np.arange(length) + rng.normal(0, 0.5, (count, 1))).clip(0, length - 1.001)
    sides, low, share = np.arange(count)[:, None], along.astype(int), along[..., None, None] % 1
    strips = strips[sides, low] * (1 - share) + strips[sides, low + 1] * share
    light = rng.normal(0, 0.1, (count, 1, 1, 1)) + rng.normal(0, 0.02, (count, 1, 1, 3))
    strips *= np.exp(rng.random() * light)
    scuffs = rng.uniform(0, 0.5) * rng.random((count, 1, 1)) * rng.random((count, length, 1))
    strips[:, :, 0] += scuffs * (rng.uniform(0, 255) - strips[:, :, 0])
    return np.asarray(strips + rng.uniform(0, 2) * rng.standard_normal(strips.shape, np.float32))
