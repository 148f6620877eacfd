"""Colours, noise and layers, and the tables painted with them: paper, cloth, wood and clutter."""

import colorsys
import string
from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from shape_assembly_env.internal.arrays import Array, Floats, Picture

Extent = tuple[int, int]  # Rows and columns.
_SUPERSAMPLING = 4
_NOISE_CELL = 3.0
SQUARE = np.array([(-1.0, -1), (1, -1), (1, 1), (-1, 1)])
_CIRCLE = np.exp(2j * np.pi * np.arange(64) / 64).view(float).reshape(-1, 2)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def heading(rng: Generator) -> Floats:
    """A random unit vector."""
    angle = rng.uniform(0, 2 * np.pi)
    return np.array([np.cos(angle), np.sin(angle)])


def rotate(points: Floats, way: Floats) -> Floats:
    """Rotate and scale the points, such that (1, 0) goes to `way`."""
    return np.asarray(points @ np.array([way, (-way[1], way[0])]))


def any_colour(rng: Generator) -> Array:
    """Most things in a home are nearly black, nearly white or brown."""
    hue, saturation, value = rng.random(), rng.random(), rng.uniform(0.2, 1)
    kind = rng.random()
    if kind < 0.25:
        saturation, value = 0.3 * saturation**2, rng.uniform(0, 0.25)
    elif kind < 0.5:
        saturation, value = 0.15 * saturation**2, rng.uniform(0.65, 1)
    elif kind < 0.62:
        return brown(rng)
    return np.array(colorsys.hsv_to_rgb(hue, saturation, value), np.float32)


def brown(rng: Generator) -> Array:
    """Of wood, cardboard or clay."""
    shade = rng.uniform((0.04, 0.05, 0.25), (0.13, 0.6, 0.9))
    return np.array(colorsys.hsv_to_rgb(*shade), np.float32)


@cache
def _noise_tile() -> Array:
    white = np.random.default_rng(0).standard_normal((768, 768), np.float32)
    smooth = cv2.GaussianBlur(white, (0, 0), _NOISE_CELL / 2)
    return np.asarray(smooth / smooth.std())


def noise(rng: Generator, extent: Extent, cell: float, stretch: float = 1.0) -> Array:
    """(H, W) of spread 1, in blotches `cell` wide and `stretch` times as long."""
    axes = rotate(np.eye(2), heading(rng)) * [[1 / stretch], [1]] * _NOISE_CELL / cell
    to_tile = np.column_stack([axes, rng.uniform(0, 768, 2)])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(_noise_tile(), to_tile, extent[::-1], None, flags, cv2.BORDER_REFLECT)


def ramp(extent: Extent, slope: Floats) -> Array:
    """(H, W): each pixel's (x, y) times `slope`."""
    rows, columns = (np.arange(count, dtype=np.float32) for count in extent)
    return np.asarray(columns * float(slope[0]) + rows[:, None] * float(slope[1]))


def coverage(extent: Extent, rings: Sequence[Floats]) -> Array:
    """(H, W): how much of each pixel the rings cover. The first pixel spans 0 to 1."""
    fine: Array = np.zeros(np.multiply(extent, _SUPERSAMPLING), np.uint8)
    for ring in rings:
        path = [fixed_point(ring * _SUPERSAMPLING)]
        cv2.fillPoly(fine, path, (255,), shift=4)
        cv2.polylines(fine, path, True, (128,), shift=4)  # The ring halves the pixels on it.
    for _ in range(2):  # Halving is OpenCV's fast path.
        fine = cv2.resize(fine, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return fine * np.float32(1 / 255)


def fixed_point(ring: Floats) -> Array:
    """As OpenCV draws with `shift=4`: in 16ths, from the first pixel's centre."""
    return np.asarray(np.rint(16 * (ring - 0.5)), np.int32)


def blurred(layer: Array, sigma: float) -> Array:
    if sigma < 3:
        return cv2.GaussianBlur(layer, (0, 0), max(sigma, 0.1))
    box = (2 * round(sigma * 1.2) + 1,) * 2
    return cv2.blur(cv2.blur(layer, box), box)


def to_rgb(layer: Array) -> Array:
    """(H, W) -> (H, W, 3). NumPy is slow to broadcast along so short an axis."""
    return cv2.cvtColor(layer.astype(np.float32, copy=False), cv2.COLOR_GRAY2RGB)


def solid(extent: Extent, colour: Array) -> Array:
    return cv2.merge([np.full(extent, level, np.float32) for level in colour])


def blend(below: Array, above: Array, share: Array) -> Array:
    """`above` is a layer or a colour, and `share` (H, W) says how much of it shows."""
    if above.ndim == 1:
        above = solid(share.shape, above)
    return np.asarray(below + (above - below) * to_rgb(share))


def table(rng: Generator, extent: Extent, size: float, colour: Array) -> Array:
    """A surface mostly of this colour."""
    layer = surface(rng, extent, size, colour)
    while rng.random() < 0.35:
        layer = _add_second_surface(rng, layer, size)
    if rng.random() < 0.2:
        layer = blend(layer, any_colour(rng), writing(rng, extent, 0.8 * size))
    while rng.random() < 0.33:
        layer = _add_clutter(rng, layer, size)
    if rng.random() < 0.4:
        layer = blend(layer, any_colour(rng), _dust(rng, extent, size))
    return layer


def surface(rng: Generator, extent: Extent, size: float, colour: Array) -> Array:
    kinds = [_paper, _paper, _paper, _paper, _cloth, _cloth, wood, wood, _stone, _pattern]
    kind = kinds[rng.integers(len(kinds))]
    shading = kind(rng, extent, size)
    if kind is _pattern:
        return blend(solid(extent, colour), any_colour(rng), shading)
    return np.asarray(solid(extent, colour) + solid(extent, 0.12 + colour) * to_rgb(shading))


def _paper(rng: Generator, extent: Extent, size: float) -> Array:
    grain = noise(rng, extent, log_uniform(rng, 0.7, 3)) * log_uniform(rng, 0.002, 0.04)
    if rng.random() < 0.3:  # Folds, and the edges of sheets that overlap.
        grain += _lines(rng, extent, size * rng.uniform(1.5, 6), 1) * rng.uniform(-0.25, 0.15)
    return grain


def _cloth(rng: Generator, extent: Extent, size: float) -> Array:
    pitch = max(2.2, size * log_uniform(rng, 0.015, 0.12))
    way, slack = heading(rng) * 2 * np.pi / pitch, noise(rng, extent, 5 * pitch)
    warp, weft = (np.sin(ramp(extent, each) + slack) for each in (way, way[::-1] * (1, -1)))
    weave = warp + rng.random() * weft + noise(rng, extent, pitch / 2)
    creases = np.abs(noise(rng, extent, size * rng.uniform(0.3, 1.5), rng.uniform(1, 6))) - 0.8
    return np.asarray(weave * log_uniform(rng, 0.01, 0.14) + creases * log_uniform(rng, 0.01, 0.16))


def wood(rng: Generator, extent: Extent, size: float) -> Array:
    width, seed = max(1.0, size * log_uniform(rng, 0.015, 0.1)), rng.integers(2**32)
    # One seed gives the three one direction.
    fibres, bands, pores = (
        noise(np.random.default_rng(seed), extent, width * cell, stretch)
        for cell, stretch in ((1, 25), (6, 12), (0.8, 7))
    )
    grain = fibres + np.sin(bands * rng.uniform(1, 6)) - rng.uniform(0, 6) * (pores - 1).clip(0)
    planks = _lines(rng, extent, size * rng.uniform(2, 9), 1.5) * (rng.random() < 0.3)
    return np.asarray(grain * log_uniform(rng, 0.02, 0.14) - 0.5 * planks)


def _stone(rng: Generator, extent: Extent, size: float) -> Array:
    return _mottle(rng, extent, size * log_uniform(rng, 0.015, 0.08)) * log_uniform(rng, 0.02, 0.14)


def _mottle(rng: Generator, extent: Extent, cell: float) -> Array:
    return np.asarray(sum(noise(rng, extent, max(1, cell) * 3**n) * rng.random() for n in range(3)))


def _pattern(rng: Generator, extent: Extent, size: float) -> Array:
    """A cutting mat's grid, or a tablecloth's checks."""
    pitch = max(4.0, size * log_uniform(rng, 0.15, 1.5))
    width = pitch / 2 if rng.random() < 0.25 else max(0.7, pitch * rng.uniform(0.02, 0.08))
    return _lines(rng, extent, pitch, width) * rng.uniform(0.1, 0.8)


def _lines(rng: Generator, extent: Extent, pitch: float, width: float) -> Array:
    way = square_heading(rng) if rng.random() < 0.65 else heading(rng)
    places = (ramp(extent, each) / pitch + rng.random() for each in (way, way[::-1] * (1, -1)))
    along, across = (
        (0.5 + width / 2 - pitch * np.abs(each - np.rint(each))).clip(0, 1) for each in places
    )
    return np.asarray((along + across * (rng.random() < 0.7)) / 2)


def square_heading(rng: Generator, spread: float = 0.03) -> Floats:
    """A heading. People lay things out nearly square to the picture, more often than not."""
    angle = rng.integers(4) * np.pi / 2 + rng.normal(0, spread)
    return np.array([np.cos(angle), np.sin(angle)])


def _add_second_surface(rng: Generator, layer: Array, size: float) -> Array:
    """The surface is a sheet, a mat or a tray that ends, or another lies on it."""
    extent = layer.shape[:2]
    half = size * rng.uniform(2, 7, 2)
    way = square_heading(rng, log_uniform(rng, 0.01, 0.5))
    on_edge = SQUARE[0] * (1, np.clip(rng.uniform(-2, 2), -1, 1)) * half
    ring = rotate(SQUARE * half - on_edge, way)
    inwards = ring.mean(axis=0) / np.hypot(*ring.mean(axis=0))
    ring += (rng.uniform(0.3, 0.7, 2) - inwards * rng.uniform(0, 0.45)) * extent[::-1]
    sheet = coverage(extent, [ring])
    other = surface(rng, extent, size, brown(rng) if rng.random() < 0.4 else any_colour(rng))
    below, above = (other, layer) if sheet.mean() > 0.2 else (layer, other)
    shadow = coverage(extent, [ring + heading(rng) * size * rng.uniform(0, 0.06)])
    below = below * to_rgb(1 - blurred(shadow, size * 0.02) * rng.uniform(0, 0.6))
    layer = blend(below, above, sheet)
    if rng.random() < 0.3:  # A tray's rim, which is lit from one side.
        slope = blurred(sheet, size * rng.uniform(0.04, 0.2))
        rim = solid(extent, any_colour(rng)) * to_rgb(1 + rng.normal(0, 0.5) * (slope - shadow))
        layer = blend(layer, rim, (20 * slope * (1 - slope) - 2).clip(0, 1))
    return layer


def artwork(rng: Generator, extent: Extent, size: float, backdrop: Array) -> Picture:
    """Busy print in a few colours, often the background's too: foliage, bars, discs and lettering.

    Shapes of all sizes hide each other, as in the dead leaves model of natural images.
    """
    colours = [backdrop, backdrop * rng.random(), *(any_colour(rng) for _ in range(3))]
    colours += [rng.uniform(0, 0.1, 3), rng.uniform(0.85, 1, 3)]
    palette = rng.permutation(colours)[: rng.integers(3, 8)]
    field = _mottle(rng, extent, size * log_uniform(rng, 0.02, 0.12))
    shades = cv2.resize((255 * palette[None]).astype(np.uint8), (256, 1))
    image = cv2.LUT(to_rgb(128 + field * rng.uniform(10, 80)).clip(0, 255).astype("u1"), shades)
    slimness = rng.uniform(0, 1.3)
    for _ in range(int(log_uniform(rng, 1, 40) * min(8, np.prod(extent) / size**2))):
        radius = size * log_uniform(rng, 0.02, 0.25)
        half = radius * np.exp(rng.normal(slimness, 0.5) * np.array([1, -1]))
        ring = SQUARE * half if rng.random() < 0.6 else rotate(_CIRCLE[::4] * half, heading(rng))
        path = fixed_point(ring + rng.random(2) * extent[::-1])
        colour = 255 * palette[rng.integers(len(palette))] * rng.uniform(0.7, 1.1)
        cv2.fillPoly(image, [path], colour.tolist(), cv2.LINE_AA, 4)
    layer = image * to_rgb((1 + field * rng.uniform(0, 0.2)) / 255)
    while rng.random() < 0.6:  # Bold letters, with borders.
        ink = writing(rng, extent, size * rng.uniform(0.5, 2))
        for width in np.sort(rng.uniform(0, size / 9, rng.integers(1, 4)))[::-1]:
            disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * int(width) + 1,) * 2)
            layer = blend(layer, any_colour(rng), cv2.dilate(ink, disc))
    return np.asarray((255 * layer).clip(0, 255), np.uint8)


def writing(rng: Generator, extent: Extent, size: float) -> Array:
    """(H, W): the ink of some letters and numbers."""
    ink, height = np.zeros(extent, np.uint8), size * rng.uniform(0.15, 0.75)
    font, weight = int(rng.integers(8)), max(1, round(height * log_uniform(rng, 0.03, 0.16)))
    for x, y in rng.random((rng.integers(1, 9), 2)) * extent[::-1]:
        letters = list(string.ascii_letters + string.ascii_uppercase + 4 * string.digits)
        text = "".join(rng.choice(letters, rng.choice([1, 1, 2, 3, 8])))
        cv2.putText(ink, text, (int(x), int(y)), font, height / 22, (255,), weight, cv2.LINE_AA)
    return ink * np.float32(1 / 255)


def _add_clutter(rng: Generator, layer: Array, size: float) -> Array:
    """A pencil, a cable, a coin, a marker for the scale, or a lamp's foot."""
    extent, kind = layer.shape[:2], rng.random()
    if kind < 0.1:
        ring = SQUARE * size * rng.uniform(0.3, 1)
    elif kind < 0.5:
        ring = np.vstack([SQUARE[:2], [(1.15, 0)], SQUARE[2:]]) * (rng.uniform(1, 4), 1)
        ring *= (size, size * rng.uniform(0.05, 0.16))
    elif kind < 0.58:
        ring = np.vstack([_CIRCLE[:32], _CIRCLE[31::-1] * rng.uniform(0.93, 0.98)]) * 3 * size
    elif kind < 0.82:
        ring = _CIRCLE * size * rng.uniform(0.2, 0.5)
    else:
        ring = _CIRCLE * (1, rng.uniform(0.8, 1)) * size * rng.uniform(1.3, 4)
    way = heading(rng)
    ring = rotate(ring - 0.7 * rng.choice(ring), way) + rng.random(2) * extent[::-1]
    shadow = coverage(extent, [ring + heading(rng) * size * rng.uniform(0, 0.2)])
    layer = layer * to_rgb(1 - blurred(shadow, size * 0.06) * rng.uniform(0.1, 0.7))
    stripes = np.sin(ramp(extent, way[::-1] * (1, -1) * rng.uniform(20, 60) / size)) > 0
    paint = blend(solid(extent, any_colour(rng)), any_colour(rng), stripes * (kind < 0.35))
    if kind < 0.1:  # Black and white squares, in a black frame.
        code = np.pad(np.pad(rng.random((5, 5)) < 0.5, 1), 1, constant_values=True)
        place = cv2.getAffineTransform(*np.array([4.5 * SQUARE[:3] + 4, ring[:3]], np.float32))
        shades = (0.1 + 0.75 * code).astype(np.float32)
        paint = to_rgb(cv2.warpAffine(shades, place, extent[::-1], None, cv2.INTER_NEAREST))
    return blend(layer, paint, coverage(extent, [ring]))


def _dust(rng: Generator, extent: Extent, size: float) -> Array:
    """Specks, lint and hairs."""
    dust = np.zeros(extent, np.uint8)
    for start in rng.random((rng.integers(1, 30), 2)) * extent[::-1]:
        steps = rng.normal(heading(rng), 0.7, (5, 2)) * size * log_uniform(rng, 0.001, 0.04)
        path = fixed_point(start + steps.cumsum(0))
        level = int(rng.integers(40, 256))
        cv2.polylines(dust, [path], False, (level,), 1, cv2.LINE_AA, 4)
    return dust * np.float32(1 / 255)
