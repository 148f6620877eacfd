"""Telling that printed fragments are equal rectangles, and standing exact ones in for them."""

from dataclasses import dataclass, replace
from math import gcd

import numpy as np
import shapely

from shape_assembly_env import Answer, Pose, Puzzle
from shape_assembly_env.arrays import Array, Floats
from shape_assembly_env.geometry import Shape, box_centre

from ..scaling import turn_step
from . import tuning
from .proposals import off_step


@dataclass(frozen=True)
class Tiling:
    """Lengths are in the puzzle's units, with a width and a height as one complex number."""

    puzzle: Puzzle
    squarings: list[Pose]  # each centres its fragment, square to the axes
    size: complex  # of what is left of a tile
    pitch: complex  # of a tile as it was cut
    frame: complex | None  # the target, as the squared tiles would fill it
    is_chipped: bool

    def exact(self) -> Puzzle:
        """The tiles as they were cut. Their frame floats with them, so there is no target."""
        puzzle, half = self.puzzle, self.pitch / 2
        turns = 4 if puzzle.rotations == "free" else gcd(puzzle.rotations, 4)
        tile = shapely.box(-half.real, -half.imag, half.real, half.imag)
        turns = turns if half.real == half.imag else min(turns, 2)
        return Puzzle(None, [tile] * len(self.squarings), turns, puzzle.flips)

    def restored(self, answer: Answer, gap: float) -> Answer:
        """From an answer to `exact`. Only its largest group goes into a frame.

        With no frame, the tiles are moved apart by the gap that wear has left.
        """
        groups, framing = answer.groups, Pose(0, 0)
        if self.frame is None:
            wider, taller = 1 + gap / self.pitch.real, 1 + gap / self.pitch.imag
            spread = [p and replace(p, x=wider * p.x, y=taller * p.y) for p in answer.poses]
            answer = replace(answer, poses=spread)
        placed = set(range(len(answer.poses)) if self.frame is None else groups[0])
        if self.puzzle.target is not None:
            groups = (groups[0], *((tile,) for group in groups[1:] for tile in group))
            framing = self._framing([answer.poses[tile] for tile in placed], self.puzzle.target)
        poses = [
            squaring.followed_by(pose).followed_by(framing) if pose and tile in placed else None
            for tile, (squaring, pose) in enumerate(zip(self.squarings, answer.poses, strict=True))
        ]
        seams = tuple(seam for seam in answer.seams if seam.fragments[0] in placed)
        return replace(answer, puzzle=self.puzzle, poses=poses, groups=groups, seams=seams)

    def _framing(self, poses: list[Pose | None], target: Shape) -> Pose:
        """Into the target's top left corner, turned as most tiles came if the frame allows."""
        places = np.array([(pose.x, pose.y) for pose in poses if pose])
        half = np.array([self.pitch.real, self.pitch.imag]) / 2
        corners = np.array([places.min(0) - half, places.max(0) + half])
        left, bottom, right, top = target.bounds
        quarters = np.bincount([round(-pose.angle / 90) % 4 for pose in poses if pose], minlength=4)
        for quarter in np.argsort(-quarters, kind="stable"):
            turned = Pose(0, 0, 90 * quarter).move(corners)
            if (np.ptp(turned, axis=0) < half + np.array([right - left, top - bottom])).all():
                break
        return Pose(left - turned[:, 0].min(), top - turned[:, 1].max(), 90 * quarter)


def tiling_of(puzzle: Puzzle) -> Tiling | None:
    """None unless the fragments are printed, equal rectangles that fill any target in rows."""
    if puzzle.faces is None or len(puzzle.fragments) < 2:
        return None
    fragments = np.array(puzzle.fragments)
    # Only a frame shows that uneven edges are worn, and do not interlock.
    least = tuning.LEAST_TILE_SHARES[puzzle.target is not None]
    if _box_shares(fragments[:1])[0] < least:  # Most puzzles end here, at no cost.
        return None
    boxes = shapely.oriented_envelope(fragments)
    corners = (shapely.get_coordinates(boxes) @ (1, 1j)).reshape(-1, 5)
    edges = np.diff(corners)
    # Each of four turns lays one edge along the x axis.
    turns, sizes = edges.conj(), np.abs(edges) + 1j * np.abs(np.roll(edges, 1, 1))
    offs = off_step(turns, turn_step(puzzle)) if turn_step(puzzle) else np.zeros(turns.shape)
    is_upright = sizes.imag > (1 + tuning.TILE_SPREAD) * sizes.real
    faults = 100 * (np.abs(offs) > tuning.TILE_SPREAD) + 10 * is_upright + np.abs(np.angle(turns))
    chosen = np.arange(len(turns)), faults.argmin(1)
    size = complex(np.median(sizes[chosen].real), np.median(sizes[chosen].imag))
    spread = max(np.abs(sizes[chosen] / size - 1).max(), np.abs(offs[chosen]).max())
    shares = _box_shares(fragments)
    if spread > tuning.TILE_SPREAD or shares.min() < least:
        return None
    if abs(size.real - size.imag) < spread * abs(size) + 1e-9 * abs(size):
        size = min(size.real, size.imag) * (1 + 1j)
    squarings = [
        Pose(-middle.real, -middle.imag).followed_by(Pose(0, 0, round(angle, 9)))
        for middle, angle in zip(
            corners[:, :4].mean(1), np.degrees(np.angle(turns) - offs)[chosen], strict=True
        )
    ]
    is_chipped = bool(shares.min() < tuning.LEAST_TILE_SHARES[0])
    if puzzle.target is None:
        return Tiling(puzzle, squarings, size, size, None, is_chipped)
    for frame in _frames(puzzle, puzzle.target):
        if pitch := _pitch_in(frame, size, len(squarings)):
            return Tiling(puzzle, squarings, size, pitch, frame, is_chipped)
    return None


def _box_shares(shapes: Array) -> Floats:
    return np.asarray(shapely.area(shapes) / shapely.area(shapely.oriented_envelope(shapes)))


def _frames(puzzle: Puzzle, target: Shape) -> list[complex]:
    """The target's size, and on its side if it may be turned; none unless it is a rectangle."""
    if target.area < (1 - 1e-6) * target.envelope.area:
        return []
    width, height = 2 * (np.array(target.bounds[2:]) - box_centre(target))
    turns = puzzle.rotations == "free" or puzzle.rotations % 4 == 0
    return [complex(width, height), complex(height, width)][: 1 + turns]


def _pitch_in(frame: complex, size: complex, count: int) -> complex:
    """Worn tiles fill the frame if all lost as much; whole ones may be too few or too many."""
    columns = np.flatnonzero(count % np.arange(1, count + 1) == 0) + 1
    pitches = frame.real / columns + 1j * frame.imag * columns / count
    whole = np.rint([frame.real / size.real, frame.imag / size.imag]).clip(1)
    pitches = np.append(pitches, complex(frame.real / whole[0], frame.imag / whole[1]))
    gaps, slack = pitches - size, tuning.TILE_SPREAD * min(size.real, size.imag) / 2
    widest = np.append(np.full(len(columns), tuning.MOST_TILE_GAP * abs(size)), slack)
    fits = (np.abs(gaps.real - gaps.imag) < slack) & (-slack < gaps.real) & (gaps.real < widest)
    if not fits.any():
        return 0j
    pitch = complex(pitches[fits.argmax()])
    return pitch.real * (1 + 1j) if np.isclose(pitch.real, pitch.imag) else pitch
