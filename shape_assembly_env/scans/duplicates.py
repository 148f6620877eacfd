"""Pieces that were photographed twice.

Dies repeat and tiles are identical, so looking alike is no proof. Two pieces are one if their
neighbours also lie alike, or if a print that no other piece has shows it.
"""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from PIL import Image

from ..geometry import edges_of, points_along
from ..internal.arrays import Array, Floats
from .scan import Findings

_POINTS = 192
_RAYS = np.array([[[0.25]], [[0.55]], [[0.8]]])  # Print is read so far out towards each point,
_PRINT_SIZE = 32  # in a copy with a piece so many pixels across.
_HARMONICS = np.r_[-10:11]  # Their magnitudes do not depend on the turn, so they find candidates.
_CANDIDATES = 4
_NEIGHBOURS = 5
# Lengths are in sizes of a piece, and colours in levels.
_MOST_MISFIT = 0.012
_MOST_SHIFT = 0.3  # from where a neighbour predicts a piece,
_MOST_TURN = 0.2  # and in radians
_MOST_TINT = 60  # between mean colours, which exposure changes
_PRINT_NOISE = 12
_LEAST_SIMILARITY = 0.75
_PROOF = 3  # So many different pieces that lie alike are no coincidence.
_NEARLY_ALL = 0.8
_RECTANGULAR = 0.9  # A tile fills this share of its box.

DetectionIndex = tuple[int, int]  # its page, and its place among that page's detections


@dataclass(frozen=True, eq=False)
class _Look:
    """`ring` has the moments of a square of area 1, whatever the slant. `axes` undo that."""

    index: DetectionIndex
    outline: shapely.Polygon
    centre: Floats
    axes: Floats
    ring: Array  # (_POINTS,) complex
    colours: Array  # (rays, _POINTS, 4) RGB, and whether that is on the piece


_Pairs = Sequence[tuple[_Look, _Look]]


def duplicates_in(
    pages: Sequence[Findings], pieces: Sequence[Sequence[int]]
) -> list[DetectionIndex]:
    """Those of each page's `pieces` that an earlier page shows too."""
    if sum(map(bool, pieces)) < 2:
        return []
    looks = [list(_looks_on(n, pages[n], own)) if own else [] for n, own in enumerate(pieces)]
    in_order = [look for on_page in looks for look in on_page]
    keys = np.abs(np.fft.fft([look.ring for look in in_order]))[:, _HARMONICS]
    copies, start = dict[_Look, _Look](), 0
    for on_page in looks:
        pairs: list[tuple[_Look, _Look]] = []
        for new, key in zip(on_page, keys[start:], strict=False):
            nearest = np.square(keys[:start] - key).sum(1).argsort()[:_CANDIDATES]
            pairs += [(new, in_order[i]) for i in nearest if _turn_between(new, in_order[i])]
        for page in sorted({old.index[0] for _, old in pairs}):
            seeds = [(new, old) for new, old in pairs if old.index[0] == page]
            copies |= _copies(seeds, on_page, looks[page], pages[page].source.pixels)
        start += len(on_page)
    return [new.index for new in copies]


def _looks_on(number: int, page: Findings, pieces: Sequence[int]) -> Iterator[_Look]:
    outlines = [page.detections[index].outline for index in pieces]
    zoom = _PRINT_SIZE / np.median(shapely.area(outlines)) ** 0.5
    size = np.ceil(zoom * np.array(page.source.pixels)).astype(int)
    image = Image.open(io.BytesIO(page.jpeg))
    image.draft("RGB", tuple(size))
    copy = np.array(image.resize(tuple(size)).convert("RGBA"))[::-1].copy()
    zoom = size / page.source.pixels
    rings = [(shapely.get_coordinates(each) * zoom).astype(np.int32) for each in outlines]
    copy[..., 3] = cv2.erode(cv2.fillPoly(0 * copy[..., 3], rings, (1,)), np.ones((5, 5)))
    for index, outline in zip(pieces, outlines, strict=True):
        shell, centre = shapely.Polygon(outline.exterior), np.array(outline.centroid.coords[0])
        m = cv2.moments((shapely.get_coordinates(shell) - centre).astype(np.float32))
        variances, ways = np.linalg.eigh([[m["mu20"], m["mu11"]], [m["mu11"], m["mu02"]]])
        axes = ways * np.sqrt(12 * variances / m["m00"]) @ ways.T
        edges = (edges_of(shell).reshape(-1, 2) - centre) @ np.linalg.inv(axes)
        ring = points_along(edges.reshape(-1, 4), _POINTS)[:, :2]
        places = ((centre + _RAYS * ring @ axes) * zoom - 0.5).astype(np.float32)
        colours = cv2.remap(copy, places[..., 0], places[..., 1], cv2.INTER_LINEAR)
        yield _Look((number, index), outline, centre, axes, ring @ (1, 1j), colours)


def _turn_between(
    new: _Look, old: _Look, expected: complex | None = None, by_print: bool = False
) -> complex | None:
    """From one ring to the other, if they look alike. `by_print`, plain faces are not enough."""
    products = np.fft.ifft(np.fft.fft(old.ring) * np.fft.fft(new.ring).conj())
    is_possible = np.abs(np.angle(products / expected)) < _MOST_TURN if expected else True
    shift = np.argmax(np.abs(products) * is_possible)
    turn, ring = complex(products[shift] / abs(products[shift])), np.roll(old.ring, -shift)
    # A flaw slides the later points along the outline, so only distances across it count.
    across = (new.ring * turn - ring) * np.exp(-1j * np.angle(np.gradient(ring)))
    if np.abs(across.imag).mean() > _MOST_MISFIT:
        return None
    both = np.array([new.colours, np.roll(old.colours, -shift, 1)], float)
    colours = both[:, both[..., 3].all(0), :3]
    if not colours.size:  # It is too thin to have a print.
        return None if by_print else turn
    means = colours.mean(1, keepdims=True)
    first, second = patterns = (colours - means) / _PRINT_NOISE
    # As in SSIM, whose constant makes plain faces agree.
    similarity = (2 * np.mean(first * second) + (not by_print)) / (2 * np.mean(patterns**2) + 1)
    is_alike = similarity > _LEAST_SIMILARITY and np.ptp(means, axis=0).max() < _MOST_TINT
    return turn if is_alike else None


def _copies(
    seeds: _Pairs, news: Sequence[_Look], olds: Sequence[_Look], frame: tuple[int, int]
) -> dict[_Look, _Look]:
    """On two pages: those that lie as they did and, in a retake, those that were moved."""
    copies: dict[_Look, _Look] = {}
    for new, old in seeds:
        if new not in copies and old not in copies.values():
            copies = _unmoved(new, old, news, olds, frame) | copies
    rest = {old: new for new, old in seeds if new not in copies and old not in copies.values()}
    moved = {new: old for old, new in rest.items() if not _has_twin(new, news)}
    proven = len(copies) + sum(_prove_by_print(new, old) for new, old in moved.items())
    is_retake = _NEARLY_ALL * min(len(news), len(olds)) < len(copies | moved) < 2 * proven
    return copies | moved if is_retake else copies


def _unmoved(
    seed: _Look, copy: _Look, news: Sequence[_Look], olds: Sequence[_Look], frame: tuple[int, int]
) -> dict[_Look, _Look]:
    """By flood fill: each pair predicts where its neighbours lie on the old page."""
    new_centres, old_centres = (np.array([each.centre for each in own]) for own in (news, olds))
    pairs, seen, misses = [(seed, copy, _turn_between(seed, copy))], {seed}, 0
    in_place = {seed: copy}  # With those that one page traces badly.
    for new, old, turn in pairs:
        offsets, size = new_centres - new.centre, old.outline.area**0.5
        for near in np.hypot(*offsets.T).argsort()[1 : 1 + _NEIGHBOURS]:
            if news[near] in seen:
                continue
            seen.add(news[near])
            arm = offsets[near] @ np.linalg.inv(new.axes) @ (1, 1j) * turn
            place = old.centre + np.array([arm.real, arm.imag]) @ old.axes
            distances = np.hypot(*(old_centres - place).T)
            other, is_there = olds[distances.argmin()], distances.min() < _MOST_SHIFT * size
            in_place |= {news[near]: other} if is_there else {}
            if is_there and (found := _turn_between(news[near], other, turn)):
                pairs.append((news[near], other, found))
            else:
                misses += is_there or np.min([place, frame - place]) > size
    different: list[_Look] = []  # Identical tiles in neat rows lie alike on any two pages.
    for new, _, _ in pairs:
        if len(different) < _PROOF and not any(_turn_between(new, each, 1) for each in different):
            different.append(new)
    is_proven = len(different) == _PROOF or (
        not misses and _prove_by_print(seed, copy) and not _has_twin(seed, news)
    )
    return in_place if is_proven and len(pairs) > misses else {}


def _has_twin(look: _Look, on_page: Sequence[_Look]) -> bool:
    return any(_turn_between(look, other) for other in on_page if other is not look)


def _prove_by_print(new: _Look, old: _Look) -> bool:
    is_tile = new.outline.area > _RECTANGULAR * new.outline.oriented_envelope.area
    return not is_tile and bool(_turn_between(new, old, by_print=True))
