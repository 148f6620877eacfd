"""The published benchmarks on square tiles, for any one-shot agent and any pictures."""

import hashlib
import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
import scipy
import shapely
from PIL import Image, ImageOps

from ..canvas import Canvas
from ..face import Face
from ..generation.seeding import seeded_rng
from ..internal.arrays import Array, Picture
from ..internal.checks import check_choice, check_count
from ..internal.limits import MAX_FRAGMENTS
from ..internal.storage import errors_at
from ..puzzle import Assembly, Pose, Puzzle
from ..scans.decoding import pages_of, pictures_in
from .agent import NotApplicable, OneShotAgent
from .harness import Clock, is_oracle, poses_of
from .registry import make_agent
from .tasks import with_work_budget

__all__ = ["PROTOCOLS", "TileProtocol", "TileResult", "cut_tiles", "run_protocol"]

_RESOLUTION = 128
# How far a tile may lie from an exact fit, as a share of its side.
_TOLERANCE = 0.25
_MAX_TURN = math.radians(10)


@dataclass(frozen=True)
class TileProtocol:
    """How a tile benchmark cuts a picture into a puzzle. Lengths are in pixels.

    The picture is cut into squares of `tile`, which lose `erosion` on each side. `turned` rotates
    each by random quarter turns, and `frame` gives agents the target. With `resized`, the picture
    is first cropped and scaled to a square of that side. Each tile is cut up to `jitter` off its
    cell.
    """

    tile: int
    erosion: int = 0
    turned: bool = False
    frame: bool = True
    resized: int | None = None
    jitter: int = 0

    def __post_init__(self) -> None:
        check_count("tile", self.tile, 1)
        check_count("erosion", self.erosion, 0, (self.tile - 1) // 2)
        check_count("jitter", self.jitter, 0, self.erosion)


PROTOCOLS = {
    "plain": TileProtocol(28),
    "turned": TileProtocol(28, turned=True),
    "worn-1": TileProtocol(28, erosion=1),
    "worn-2": TileProtocol(28, erosion=2),
    "eroded-7": TileProtocol(64, erosion=2),
    "eroded-14": TileProtocol(64, erosion=4),
    "gaps-3x3": TileProtocol(144, erosion=24, resized=398, jitter=7),
}
"""The protocols by name. docs/tiles.md says where each comes from."""


class TileResult(NamedTuple):
    """One picture's accuracies, from 0 to 1. `direct` is NaN without a frame."""

    picture: str
    direct: float
    neighbour: float
    perfect: bool
    cpu_seconds: float


def cut_tiles(pixels: Picture, protocol: TileProtocol, rng: np.random.Generator) -> Assembly:
    """Cut a picture into shuffled tiles, and return their solution. Spare pixels are dropped."""
    tile, side = protocol.tile, protocol.tile - 2 * protocol.erosion
    if protocol.resized:
        square = ImageOps.fit(Image.fromarray(pixels), (protocol.resized,) * 2)
        # The outer cells reach beyond the picture, by less than they lose.
        margin = -protocol.resized % tile
        pixels = np.pad(
            np.asarray(square), [(margin // 2, margin - margin // 2)] * 2 + [(0, 0)], "edge"
        )
    rows, columns = len(pixels) // tile, pixels.shape[1] // tile
    if not 2 <= rows * columns <= MAX_FRAGMENTS:
        raise ValueError(
            f"Its {pixels.shape[1]} x {len(pixels)} pixels hold {rows * columns:,} tiles of "
            f"{tile}, and a puzzle needs from 2 to {MAX_FRAGMENTS:,}."
        )
    faces, poses, half = [], [], side / 2
    for cell in rng.permutation(list(np.ndindex(rows, columns))):
        quarters = int(rng.integers(4)) * protocol.turned
        shift = rng.integers(-protocol.jitter, protocol.jitter + 1, 2) if protocol.jitter else 0
        top, left = tile * cell + protocol.erosion + shift
        # A copy, since a view would hand agents the whole picture.
        image = np.rot90(pixels[top : top + side, left : left + side], quarters).copy()
        faces.append(Face(image, [[1, 0, half], [0, -1, half]]))
        down, across = tile * (cell + 0.5)
        poses.append(Pose(across, tile * rows - down, -90 * quarters % 360))
    target = shapely.box(0, 0, tile * columns, tile * rows) if protocol.frame else None
    squares = [shapely.box(-half, -half, half, half)] * len(faces)
    return Assembly(Puzzle(target, squares, 4 if protocol.turned else 1, faces=faces), poses)


def run_protocol(
    agent: str | OneShotAgent, pictures: str | os.PathLike[str], protocol: str | TileProtocol
) -> Iterator[TileResult]:
    """Run a one-shot agent on a picture, or on each one in a folder, and yield its accuracies.

    A picture on which the agent is not applicable scores 0. As in a task, the name "solver" means
    the solver with a budget of work and no time limit.
    """
    if isinstance(protocol, str):
        check_choice("protocol", protocol, tuple(PROTOCOLS))
        protocol = PROTOCOLS[protocol]
    player = make_agent(with_work_budget(agent)) if isinstance(agent, str) else agent
    if not hasattr(player, "assemble"):
        raise ValueError(f"{agent} is no one-shot agent: it has no method assemble.")
    for name, path in pictures_in([Path(pictures)])[0].items():
        for page in pages_of(path, name):
            pixels = np.asarray(page.image.convert("RGB"))
            # Seeded by the whole picture, which no agent sees, so that shuffles cannot be learned.
            rng = seeded_rng(int.from_bytes(hashlib.sha256(pixels.tobytes()).digest()))
            with errors_at(page.name):
                truth = cut_tiles(pixels, protocol, rng)
            poses, seconds = _played(cast(OneShotAgent, player), truth)
            direct, neighbour = tile_accuracy(poses, truth, protocol.tile)
            yield TileResult(page.name, direct, neighbour, neighbour == 1, seconds)


def _played(agent: OneShotAgent, truth: Assembly) -> tuple[tuple[Pose | None, ...], float]:
    puzzle, clock = truth.puzzle, Clock()
    canvas = Canvas(puzzle, _RESOLUTION, int(puzzle.rotations), False) if puzzle.target else None
    if is_oracle(agent):
        agent.solution = truth  # type: ignore[attr-defined]
    try:
        with clock.running():
            poses = poses_of(agent, puzzle, seeded_rng(0), canvas)
    except NotApplicable:
        poses = (None,) * len(puzzle.fragments)
    return poses, clock.cpu_seconds


def summary_cells(results: list[TileResult]) -> dict[str, str]:
    """A table's row, by its columns. Accuracies are means over the pictures."""
    _, direct, neighbour, perfect, seconds = zip(*results, strict=True)
    return {
        "Direct, %": "" if np.isnan(direct).any() else f"{100 * np.mean(direct):.1f}",
        "Neighbour, %": f"{100 * np.mean(neighbour):.1f}",
        "Perfect": f"{sum(perfect)} of {len(results)}",
        "CPU seconds": f"{np.mean(seconds):.1f}",
    }


def tile_accuracy(
    poses: Sequence[Pose | None], truth: Assembly, pitch: float
) -> tuple[float, float]:
    """Direct and neighbour accuracy, for centred square tiles that were cut `pitch` apart.

    They are as the papers define them. Unlike `score`, they tell tiles apart by number, so a blank
    tile in another's place is wrong. So is one that is mirrored, or lies on another. Direct
    accuracy is NaN without a frame. Places and turns are complex numbers here.
    """
    side = math.sqrt(truth.puzzle.fragments[0].area)
    (places, turns), (true_places, true_turns) = _as_complex(poses), _as_complex(truth.poses)
    placed = np.flatnonzero(~np.isnan(places))
    places[placed[_pairs_within(places[placed], (1 - _TOLERANCE) * side, math.inf)]] = math.nan
    turns /= true_turns  # Now each says which way the picture faces on that tile.

    first, second = _pairs_within(true_places, 1.2 * pitch, 2).T
    heading = turns[first] * (true_places[second] - true_places[first]) / pitch
    step = (places[second] - places[first]) * heading.conj()
    # Eroded tiles may lie at their true distance, or pushed together.
    beside = (step.real > 0) & (step.real < pitch + _TOLERANCE * side)
    beside &= (abs(step.imag) < _TOLERANCE * side) & (abs(turns[first] - turns[second]) < _MAX_TURN)
    if truth.puzzle.target is None:
        return math.nan, float(beside.mean())

    middle, shares = complex(*truth.puzzle.target.centroid.coords[0]), []
    # Where turns are unknown, nothing tells which way up the whole picture is.
    for whole in (1,) if truth.puzzle.rotations == 1 else (1, 1j, -1, -1j):
        miss = places - middle - whole * (true_places - middle)
        in_cell = np.maximum(abs(miss.real), abs(miss.imag)) < pitch / 2
        shares.append(np.mean(in_cell & (abs(turns - whole) < _MAX_TURN)))
    return float(max(shares)), float(beside.mean())


def _as_complex(poses: Sequence[Pose | None]) -> tuple[Array, Array]:
    rows = [(p.x, p.y, p.angle) if p and not p.flip else (math.nan, 0, 0) for p in poses]
    x, y, angles = np.transpose(rows)
    return x + 1j * y, np.exp(1j * np.radians(angles))


def _pairs_within(places: Array, distance: float, norm: float) -> Array:
    tree = scipy.spatial.KDTree(np.column_stack([places.real, places.imag]))
    return np.asarray(tree.query_pairs(distance, norm, output_type="ndarray"))
