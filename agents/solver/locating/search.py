"""`locate`. The most telling pieces are sought on every scale, and narrow the search for the rest."""

import os
import warnings
from contextlib import suppress
from typing import NamedTuple

import cv2
import numpy as np
import scipy
import shapely
from PIL import Image
from threadpoolctl import threadpool_limits

from shape_assembly_env import Puzzle
from shape_assembly_env.answer import SURE_CONFIDENCE
from shape_assembly_env.arrays import Array, Floats
from shape_assembly_env.checks import check_count
from shape_assembly_env.geometry import Shape
from shape_assembly_env.places import Place, read_picture

from ..budget import Budget, OutOfTime
from .correlation import aligned, best_poses, own_tone
from .templates import PIXELS, Template, are_jigsaw_pieces, as_lab, as_xy, template_of
from .view import View, fitted_view, projected, similarities

WRONG_PICTURE = (
    "The pieces were not found on the picture. It may be another puzzle's, or too coarse, or the "
    "pieces may be too plain."
)
_MOST_PLACES = 5
_MOST_CELLS = 4000
_SCALE_STEP = 0.14
_TURNS = 24
_PILOTS = 8
_WEIGHTS = np.array([3.0, 5.0, 20.0, 1.5, 1.0, 3.0])
_NO_PLACE = np.array([4.0, 0.0])
_RIVAL = 5


class Found(NamedTuple):
    template: Template
    poses: Array  # (K, 3) on the given picture, likeliest first
    tones: Floats  # (K, 4) of the picture there
    odds: Floats  # (K,) against lying at none of them
    terms: Floats


def locate(
    puzzle: Puzzle, picture: str | os.PathLike[str], count: int | None = None
) -> list[list[Place]]:
    """For each fragment, its likeliest places on the box's picture, the best first."""
    if not isinstance(puzzle, Puzzle):
        raise ValueError(f"locate takes one Puzzle, not a {type(puzzle).__name__}. Index it.")
    locator = Locator(puzzle, picture, None if count is None else check_count("count", count, 1))
    with threadpool_limits(1, "blas"):
        locator.run(Budget(np.inf))
    if locator.is_wrong:
        warnings.warn(WRONG_PICTURE, stacklevel=2)
    return locator.places()


class Locator:
    def __init__(self, puzzle: Puzzle, picture: str | os.PathLike[str], count: int | None) -> None:
        if puzzle.faces is None:
            raise ValueError("A picture needs pieces with a print on them, and these are blank.")
        self._puzzle, self._faces, lab = puzzle, puzzle.faces, as_lab(read_picture(picture))
        self._picture = np.pad(lab, ((0, 0), (0, 0), (0, 1)))
        self._is_jigsaw = are_jigsaw_pieces(list(puzzle.fragments))
        area = 1 if self._is_jigsaw else shapely.area(puzzle.fragments).mean()
        fewest, most = (
            (0.7 * count, 4 * count) if count else (max(4, len(self._faces) / 2), _MOST_CELLS)
        )
        cells = np.exp(np.arange(np.log(fewest), np.log(max(most, 4 * fewest)), 2 * _SCALE_STEP))
        self.view = View(self._picture, np.sqrt(lab[..., 0].size / cells / area))
        self.found: dict[int, Found] = {}

    def run(self, budget: Budget) -> None:
        sizes = shapely.area(self._puzzle.fragments) ** (0 if self._is_jigsaw else 0.5)
        contrasts = [face.image[::4, ::4].std((0, 1)).sum() for face in self._faces]
        order = np.argsort(-sizes * contrasts, kind="stable")
        for batch in np.split(order, [2, 4, 8, 16, 64]):
            self._seek(batch, 10, budget)
            self._refit()
        if not self.is_wrong:
            self._seek(np.setdiff1d(order, self.sure()), 14, budget)

    def _seek(self, pieces: Array, pixels: int, budget: Budget) -> None:
        for piece in pieces.tolist():
            template = template_of(
                self._puzzle.fragments[piece], self._faces[piece], self._is_jigsaw
            )
            self.found[piece] = _sought(template, self.view, pixels, self._puzzle.flips)

    def _refit(self) -> None:
        if len(sure := [self.found[piece] for piece in self.sure()]) >= 2:
            poses = np.array(
                [f.poses[0, 0] + (f.poses[0] - f.poses[0, 0]) / f.template.size for f in sure]
            )
            tones = np.array([(own_tone(each.template), each.tones[0]) for each in sure])
            self.view = fitted_view(self._picture, poses, tones.swapaxes(0, 1), self._is_jigsaw)

    def sure(self) -> list[int]:
        return [
            i
            for i, each in self.found.items()
            if each.odds[0] > SURE_CONFIDENCE * (1 + each.odds.sum())
        ]

    @property
    def is_wrong(self) -> bool:
        return np.mean([1 - 1 / (1 + each.odds.sum()) for each in self.found.values()]) < 0.3

    def places(self) -> list[list[Place]]:
        size, places = self._picture.shape[1::-1], []
        for piece in range(len(self._faces)):
            template, poses, _, odds, _ = self.found[piece]
            axes, _, flips = similarities(poses)
            angles = (
                -np.angle(axes * np.where(flips, 1 / template.axis, template.axis), deg=True) % 360
            )
            shares = (as_xy(poses) + 0.5) / size @ (1, 1j)
            outlines = (_posed(template.outline, pose) for pose in shares[:_MOST_PLACES])
            columns = shares[:, 0].real, shares[:, 0].imag, angles, odds / (1 + odds.sum()), flips
            places.append(list(map(Place, *(each.tolist() for each in columns), outlines)))
        return places


def _posed(outline: Shape, pose: Array) -> Shape:
    return shapely.transform(outline, lambda xy: as_xy(pose[0] + xy @ (pose[1:] - pose[0])))


def _sought(template: Template, view: View, pixels: int, flips: bool) -> Found:
    count, parts = 4 if view.is_square else _TURNS, []
    turns = np.exp(2j * np.pi * np.arange(count) / count)[:, None] * (1, 1j)
    turns = np.vstack([turns, turns * (-1, 1)]) if flips else turns
    tones = np.array([np.append(own_tone(template), 1) @ view.tone_map, view.tone_spreads])
    for scale in view.scales * template.size:
        level, back, zoom = view.level(pixels / PIXELS / scale)
        poses = best_poses(template, level, turns * scale * zoom, tones, 8 + 32 // len(view.scales))
        level, fine_back, _ = view.level(1 / scale)
        poses, seen, fits = aligned(
            template, level, projected(np.linalg.inv(fine_back) @ back, poses)
        )
        misses = np.log1p(np.square((seen - tones[0]) / tones[1]).sum(1) / 4)
        terms = np.column_stack([fits, -misses, np.full(len(poses), np.log(scale)), 0 * misses])
        parts.append((projected(fine_back, poses), seen, terms))
    poses, seen, terms = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(-terms @ _WEIGHTS, kind="stable")
    poses = poses[order]
    are_same = abs(poses[:, :1] - poses[:, 0]) < PIXELS / 3 * abs(poses[:, 1] - poses[:, 0])
    distinct = ~np.tril(are_same, -1).any(1)
    order = order[distinct]
    evidence = terms[order] @ _WEIGHTS
    odds = np.exp(evidence - evidence[: _RIVAL + 1][-1] - _NO_PLACE[0])
    return Found(template, poses[distinct], seen[order], odds, terms[order])
