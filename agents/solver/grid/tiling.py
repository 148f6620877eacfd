"""Equal rectangles, which only their print tells apart: their size, frame and sides."""

from dataclasses import dataclass
from math import gcd

import numpy as np
import shapely

from shape_assembly_env import Pose, Puzzle
from shape_assembly_env.geometry import box_centre
from shape_assembly_env.internal.arrays import Array, Floats

from ...colour.inference import ColourModel
from ...colour.strips import DEPTH, WEARS
from ..budget import Budget
from ..faces import pixel_size, sample_strip
from ..scaling import turn_step
from .metric import Compatibility, first_metric
from .numbering import with_mirror_images
from .sides import Colours, Feature, Sides, describe_sides, even_colours, pattern_feature

_WHOLE_SHARE = 0.99  # A tile fills this share of its least rectangle,
_CHIPPED_SHARE = 0.8  # or this, if it is chipped.
_SPREAD = 0.06  # Those rectangles are equal to within this share.
_WIDEST_GAP = 0.5  # A frame may leave gaps of this share of a tile's diagonal.

_NORMALS = np.array([-1j, 1, 1j, -1])
_MOST_POINTS = 600_000  # Faces are read pixel by pixel, unless that would make more than this.
_BLANK_RIM = 0.1  # A rim whose colours vary by less than this share of the inside's is no print.
_TILE_WEARS = (0, 1, 2)  # The colour network's heads are tried in turn,
_COARSENINGS = (2, 3, 4, 6, 8, 12)  # and then the last with so many pixels to a colour,
_FEWEST_POINTS = 8  # while a side has so many points.
_CLEAR_SHARE = 0.75  # That ends once this share of the sides are each other's first choices,
_LEAST_GAIN = 0.08  # or a coarser reading adds less than this to the share.
_PROBES = 256  # That share is measured on so many sides.
_THUMBNAIL = 24  # pixels along each side of the copy from which the context is read
_QUANTILE_RANKS = (np.array([0.1, 0.5, 0.9]) * _THUMBNAIL**2 / 2).astype(int)
_LEAST_VARIANCE = 0.003
_CONTEXT_WEIGHT = 0.35
_NETWORK_WEIGHT = 1.15
_TILE_COST = 0.1  # Evaluations for reading one face.


@dataclass(frozen=True)
class Tiling:
    """Lengths are in the puzzle's units, with a width and a height as one complex number."""

    puzzle: Puzzle
    squarings: list[Pose]  # each centres its fragment, square to the axes
    size: complex  # of what is left of a tile
    pitch: complex  # of a tile as it was cut
    frame: tuple[int, int] | None  # the columns and rows of squared tiles that fill the target
    is_chipped: bool

    @property
    def turns(self) -> int:
        """How many ways round the whole may lie: 1, 2 or 4."""
        return 4 if self.puzzle.rotations == "free" else gcd(self.puzzle.rotations, 4)

    @property
    def quarter_step(self) -> int:
        """A tile may turn among the others by multiples of so many quarters."""
        return 4 // min(self.turns, 4 if self.pitch.real == self.pitch.imag else 2)


def tiling_of(puzzle: Puzzle) -> Tiling | None:
    """None unless the fragments are printed, equal rectangles that fill any target in rows."""
    if puzzle.faces is None or len(puzzle.fragments) < 2:
        return None
    fragments = np.array(puzzle.fragments)
    # Only a frame shows that uneven edges are worn, and do not interlock.
    least = _WHOLE_SHARE if puzzle.target is None else _CHIPPED_SHARE
    if _box_shares(fragments[:1])[0] < least:  # Most puzzles end here, at no cost.
        return None
    boxes = shapely.oriented_envelope(fragments)
    corners = (shapely.get_coordinates(boxes) @ (1, 1j)).reshape(-1, 5)
    edges = np.diff(corners)
    # Each of four turns lays one edge along the x axis.
    turns, sizes = edges.conj(), np.abs(edges) + 1j * np.abs(np.roll(edges, 1, 1))
    step = turn_step(puzzle)
    offs = (np.angle(turns) + step / 2) % step - step / 2 if step else np.zeros(turns.shape)
    is_upright = sizes.imag > (1 + _SPREAD) * sizes.real
    faults = 100 * (np.abs(offs) > _SPREAD) + 10 * is_upright + np.abs(np.angle(turns))
    chosen = np.arange(len(turns)), faults.argmin(1)
    size = complex(np.median(sizes[chosen].real), np.median(sizes[chosen].imag))
    spread = max(np.abs(sizes[chosen] / size - 1).max(), np.abs(offs[chosen]).max())
    shares = _box_shares(fragments)
    if spread > _SPREAD or shares.min() < least:
        return None
    if abs(size.real - size.imag) < spread * abs(size) + 1e-9 * abs(size):
        size = min(size.real, size.imag) * (1 + 1j)
    middles = corners[:, :4].mean(1)
    angles = np.degrees(np.angle(turns) - offs)[chosen]
    squarings = [
        Pose(-middle.real, -middle.imag).followed_by(Pose(0, 0, round(angle, 9)))
        for middle, angle in zip(middles, angles, strict=True)
    ]
    is_chipped = bool(shares.min() < _WHOLE_SHARE)
    if puzzle.target is None:
        return Tiling(puzzle, squarings, size, size, None, is_chipped)
    if puzzle.target.area < (1 - 1e-6) * puzzle.target.envelope.area:
        return None
    width, height = 2 * (np.array(puzzle.target.bounds[2:]) - box_centre(puzzle.target))
    may_turn = puzzle.rotations == "free" or puzzle.rotations % 4 == 0
    for frame in [complex(width, height), complex(height, width)][: 1 + may_turn]:
        if pitch := _pitch_in(frame, size, len(squarings)):
            cells = round(frame.real / pitch.real), round(frame.imag / pitch.imag)
            return Tiling(puzzle, squarings, size, pitch, cells, is_chipped)
    return None


def _box_shares(shapes: Array) -> Floats:
    return np.asarray(shapely.area(shapes) / shapely.area(shapely.oriented_envelope(shapes)))


def _pitch_in(frame: complex, size: complex, count: int) -> complex:
    """Worn tiles fill the frame if all lost as much; whole ones may be too few or too many."""
    columns = np.flatnonzero(count % np.arange(1, count + 1) == 0) + 1
    pitches = frame.real / columns + 1j * frame.imag * columns / count
    whole = np.rint([frame.real / size.real, frame.imag / size.imag]).clip(1)
    pitches = np.append(pitches, complex(frame.real / whole[0], frame.imag / whole[1]))
    gaps, slack = pitches - size, _SPREAD * min(size.real, size.imag) / 2
    widest = np.append(np.full(len(columns), _WIDEST_GAP * abs(size)), slack)
    fits = (np.abs(gaps.real - gaps.imag) < slack) & (-slack < gaps.real) & (gaps.real < widest)
    if not fits.any():
        return 0j
    pitch = complex(pitches[fits.argmax()])
    return pitch.real * (1 + 1j) if np.isclose(pitch.real, pitch.imag) else pitch


def tile_sides(tiling: Tiling, model: ColourModel, budget: Budget) -> tuple[Sides, float]:
    """Also the width of the print that seems lost between two tiles, in the puzzle's units."""
    faces, directions = tiling.puzzle.faces or (), np.arange(4)
    perimeter = 2 * (tiling.size.real + tiling.size.imag)
    pixel = max(pixel_size(faces[0]), perimeter * len(faces) / _MOST_POINTS)
    size, finest = _printed_part(tiling, pixel, budget)
    features = _context_features(tiling, size, budget)
    gap = (tiling.pitch - size).real
    kinds = np.resize(directions, len(features[0].own))
    may_face = (directions[:, None] - directions + 2) % tiling.quarter_step == 0

    best: tuple[float, Sides, float] | None = None
    for wear, spacing in _heads_and_spacings(size, pixel, gap):
        strips = finest if spacing == pixel else _strips(tiling, size, spacing, budget)
        sides = Sides(len(faces), kinds, may_face, features, _colours(model, strips, wear, budget))
        share = _mutual_share(sides, budget)
        if not best or share > best[0] + _LEAST_GAIN * (spacing > pixel):
            best = share, sides, WEARS[wear].gaps[0] * spacing
        elif spacing > pixel:
            break
        if share > _CLEAR_SHARE:
            break
    assert best is not None
    return best[1], max(gap, best[2])


def _heads_and_spacings(size: complex, pixel: float, gap: float) -> list[tuple[int, float]]:
    """The network's heads and the spacings of colours to try, from what the known gap calls for on.

    The widest gap that the network knows is a few colours, so wider ones are read more coarsely.
    """
    coarse = [pixel * factor for factor in _COARSENINGS]
    coarse = [each for each in coarse if _FEWEST_POINTS * each <= min(size.real, size.imag)]
    readings = [(wear, pixel) for wear in _TILE_WEARS]
    readings += [(_TILE_WEARS[-1], each) for each in coarse]
    misses = [abs(WEARS[wear].gaps[0] * spacing - gap) for wear, spacing in readings]
    return readings[int(np.argmin(misses)) :]


def _colours(model: ColourModel, strips: list[Array], wear: int, budget: Budget) -> Colours:
    """Short sides repeat their points, so that all sides have as many."""
    lengths = np.array([each.shape[2] for each in strips])
    shares = (np.arange(lengths.max()) + 0.5) / lengths.max()
    both = []
    for own, length in zip(strips, lengths, strict=True):
        readings = [describe_sides(model, own, wear, budget)]
        if wear:  # The network errs otherwise on a mirrored negative, so the two are averaged.
            readings.append(describe_sides(model, 255 - own[:, :, ::-1], wear, budget)[:, :, ::-1])
        both.append(np.concatenate(readings, -2)[:, :, (shares * length).astype(int)])
    descriptors = np.stack(both, 2).reshape(-1, *both[0].shape[2:])
    repeats = np.resize(lengths.max() / lengths, len(descriptors))
    return Colours(descriptors, model.point_weights[wear] / repeats, _NETWORK_WEIGHT)


def _mutual_share(sides: Sides, budget: Budget) -> float:
    """Of some sides, those that are the first choice of their own first choice."""
    compatibility = Compatibility(sides, first_metric(sides), budget)
    every = np.arange(len(sides.kinds))
    queries = every[:: len(every) // _PROBES | 1]
    chosen = compatibility.first_choices(queries)
    return float(np.mean(compatibility.first_choices(chosen) == queries))


def _context_features(tiling: Tiling, size: complex, budget: Budget) -> tuple[Feature, ...]:
    """Of the half tile behind each side, which is more than the network sees.

    They are its range of colours, its roughness, and where its lines of text or the like run.
    """
    steps = (np.arange(_THUMBNAIL) + 0.5) / _THUMBNAIL - 0.5
    grid = np.stack(np.meshgrid(steps * size.real, steps * size.imag, indexing="ij"), -1)
    pixels = []
    for face, squaring in zip(tiling.puzzle.faces or (), tiling.squarings, strict=True):
        budget.spend(_TILE_COST)
        pixels.append(face.colours_at(squaring.inverse().move(grid)))
    colours = even_colours(np.array(pixels, np.float32))
    turned = np.stack([np.rot90(colours, -side, (1, 2)) for side in range(4)], 1)
    halves = with_mirror_images(turned[:, :, :, : _THUMBNAIL // 2], tiling.puzzle.flips)
    channels = np.moveaxis(halves, -1, 2).reshape(-1, 3, *halves.shape[2:4])
    ranges = np.sort(channels.reshape(len(channels), 3, -1))[..., _QUANTILE_RANKS]
    spreads = [np.square(np.diff(channels, axis=axis)).mean((2, 3)) for axis in (2, 3)]
    roughness = np.log(np.hstack([*spreads, channels.var((2, 3))]) + _LEAST_VARIANCE)
    lines = channels[:, 0].mean(2) - channels[:, 0].mean((1, 2))[:, None]
    features = ranges[:, None], roughness[:, None], lines
    return tuple(pattern_feature(each, _CONTEXT_WEIGHT) for each in features)


def _printed_part(tiling: Tiling, pixel: float, budget: Budget) -> tuple[complex, list[Array]]:
    """Its size and strips. Pixels that are the same on every tile are a border, or rubbed off."""
    size = tiling.size
    while True:
        strips = _strips(tiling, size, pixel, budget)
        ends = np.concatenate([each[..., [0, DEPTH - 1], :].reshape(-1, 2, 3) for each in strips])
        outermost, innermost = ends.std(0).sum(1)
        if outermost >= _BLANK_RIM * innermost or min(size.real, size.imag) < 3 * pixel:
            return size, strips
        size -= 2 * pixel * (1 + 1j)


def _strips(tiling: Tiling, size: complex, spacing: float, budget: Budget) -> list[Array]:
    """Bottom and top, and then right and left, each as (N or 2 N, 2, points, DEPTH, 3) colours."""
    puzzle, (points, normals, starts) = tiling.puzzle, _rim_of(size, spacing)
    tiles, faces = [], puzzle.faces or ()
    for face, squaring, shape in zip(faces, tiling.squarings, puzzle.fragments, strict=True):
        budget.spend(_TILE_COST)
        back = squaring.inverse()
        turn = np.exp(1j * np.radians(back.angle))
        within = shape.buffer(-pixel_size(face)) if tiling.is_chipped else None
        places = turn * points + complex(back.x, back.y)
        tiles.append(sample_strip(face, places, turn * normals, spacing, within=within))
    bottom, right, top, left = np.split(np.array(tiles), starts[1:-1], 1)
    return [
        with_mirror_images(np.stack([bottom, top], 1), puzzle.flips, (0, 1)),
        with_mirror_images(np.stack([right, left], 1), puzzle.flips, (1, 0)),
    ]


def _rim_of(size: complex, spacing: float) -> tuple[Array, Array, list[int]]:
    """Points round a rectangle, their normals, and where each side's begin."""
    sides, starts = [], [0]
    for side, normal in enumerate(_NORMALS):
        length, depth = (size.imag, size.real) if side % 2 else (size.real, size.imag)
        count = max(1, round(length / spacing))
        sides.append(normal * (depth / 2 + 1j * ((np.arange(count) + 0.5) / count - 0.5) * length))
        starts.append(starts[-1] + count)
    return np.concatenate(sides), _NORMALS.repeat(np.diff(starts)), starts
