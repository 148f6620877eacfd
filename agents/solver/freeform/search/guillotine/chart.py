"""The likeliest blocks of each number of fragments, and the best way to share all among them."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from shape_assembly_env.internal.arrays import Array, Flags, Ints
from shape_assembly_env.internal.compiling import kernel

from ....budget import Budget
from . import gluing
from .gluing import ALLOWANCE, BLOCK, CORNER, GLUING, MOST_CORNERS, CutModel, sides_of

_MOST_FRAGMENTS = 64  # A block's members are the bits of one integer.
_FEW_FRAGMENTS = 40  # More may use up the time, so even the trial's parse is offered.
_DEPTHS = (0.01, 0.02, 0.04, 0.08, 0.16)  # The depths of wear that are tried,
_FALLEN = 0.98  # until the objective falls to this share of the best,
_FINER = 1.4  # and then the best of them times and over this.
_MOST_WEAR = 0.36  # A corner is worn by at most this share of its fragment's thickness,
_SPREAD = 0.27  # and misses its usual place by this share of the depth.
_TRIAL_WIDTH = 12  # About so many blocks of each size are kept while the wear is chosen.
_TRIES = ((1.0, 50), (1.3, 100), (1.6, 200))  # Then these factors of its depth, and these widths.
_MOST_BLOCKS = 0.25  # Fragments that make more blocks than this share of them were not cut so.
_RANDOM_TARGET_MISS = 0.1  # By chance, corners miss the target's by this share of its radius.
_SLOTS_FOR_A_BLOCK = 100  # So that few good gluings collide in the hash table.
_PAIRS_IN_AN_EVALUATION = 3e5
_FIT = np.dtype([("evidence", float), ("turn", complex), ("shift", complex)])


class Cutting(NamedTuple):
    """Polygons are complex corners, counter-clockwise."""

    fragments: Sequence[Array]
    target: Array | None
    step: float  # between the allowed turns, in radians; 0 if any is allowed
    flips: bool


class CornerWear(NamedTuple):
    depth: float  # by up to which corners are out of place
    lost: float  # the part of that which is inwards, and not just blur


class Parse(NamedTuple):
    objective: float  # first, so that parses compare by it
    wear: CornerWear
    crossing: bool  # whether every cut ran across the whole puzzle
    labels: Ints  # (fragments,) each one's block, named after one of its members
    transforms: Array  # (fragments, 3)
    in_target: bool  # whether all is one block, which lies in the target


def parses(cutting: Cutting, mean_gap: float | None, budget: Budget) -> Iterator[Parse]:
    """Ever more thorough ones, under the wear that explains most. None if it was not cut so.

    `mean_gap` is what the area that they lack implies, if that is known.
    """
    corners = [len(ring) for ring in cutting.fragments]
    # Each such cut adds four corners, and cuts that fork add more.
    has_more = sum(corners) > 4 * (len(corners) - 1) + 2 * MOST_CORNERS
    if has_more or len(corners) > _MOST_FRAGMENTS or max(corners) > MOST_CORNERS:
        return

    def parse(depth: float, crossing: bool, width: int) -> Parse:
        wear = CornerWear(depth, depth if mean_gap is None else min(depth, 2 * mean_gap))
        return _Chart(cutting, wear, crossing, width, budget).parse()

    trial = parse(_DEPTHS[0], False, _TRIAL_WIDTH)
    for depth in _DEPTHS[1:]:
        if (deeper := parse(depth, False, _TRIAL_WIDTH)).objective < _FALLEN * trial.objective:
            break
        trial = max(trial, deeper)
    trial = max(trial, parse(trial.wear.depth, True, _TRIAL_WIDTH))
    depths = trial.wear.depth / _FINER, trial.wear.depth * _FINER
    trial = max(trial, *(parse(d, trial.crossing, _TRIAL_WIDTH) for d in depths))
    # One true cut that misses by far keeps the whole apart, so later tries are more lenient.
    tries = (parse(more * trial.wear.depth, trial.crossing, width) for more, width in _TRIES)
    for each in chain([trial] * (len(corners) > _FEW_FRAGMENTS), tries):
        if (blocks := len(set(each.labels))) <= 1 + _MOST_BLOCKS * len(corners):
            yield each._replace(wear=trial.wear)
        if blocks == 1 and (each.in_target or (cutting.target is None and each is not trial)):
            return


class _Chart:
    def __init__(
        self, cutting: Cutting, wear: CornerWear, crossing: bool, width: int, budget: Budget
    ) -> None:
        self._count, self._wear = len(cutting.fragments), wear
        self._target, self._cuts = cutting.target, CutModel(cutting.step, crossing)
        self._blocks, self._corners = _single_blocks(cutting.fragments, wear, cutting.flips)
        self._sides = sides_of(self._blocks, self._corners, 0)
        self._starts = [0, 0, len(self._sides)]  # of the sides of each size of block
        for size in range(2, self._count + 1):
            self._add_blocks(size, width, budget)

    def parse(self) -> Parse:
        """The best block, then the best that shares no fragment with it, and so on."""
        blocks, labels = self._blocks, np.arange(self._count)
        transforms, total = np.zeros((self._count, 3), complex), 0.0
        sizes = np.bitwise_count(blocks["members"])
        fits = np.zeros(len(blocks), _FIT)
        fits["turn"] = 1
        if self._target is not None:
            whole = (sizes == self._count) & (blocks["count"] == len(self._target))
            fits[whole] = _fits_to(self._target, self._corners[whole], self._cuts.step)
        objectives = blocks["evidence"] + fits["evidence"] - ALLOWANCE * (sizes - 1.0)
        in_target = bool(fits["evidence"][objectives.argmax()] > 0)
        while np.isfinite(objectives[best := int(objectives.argmax())]):
            members = self._lay(best, fits[best]["turn"], fits[best]["shift"], transforms)
            labels[members], total = members[0], total + objectives[best]
            objectives[blocks["members"] & blocks["members"][best] != 0] = -np.inf
        return Parse(total, self._wear, self._cuts.crossing, labels, transforms, in_target)

    def _lay(self, index: int, turn: complex, shift: complex, transforms: Array) -> list[int]:
        block = self._blocks[index]
        first, second = block["halves"]
        if second < 0:
            transforms[first] = shift, turn, 1 if index < self._count else -1
            return [first]
        moved = turn * block["turn"], shift + turn * block["shift"]
        return self._lay(first, turn, shift, transforms) + self._lay(second, *moved, transforms)

    def _add_blocks(self, size: int, width: int, budget: Budget) -> None:
        table = np.zeros(_SLOTS_FOR_A_BLOCK * width + 1, GLUING)
        sides, starts = self._sides, self._starts
        for smaller in range(1, size // 2 + 1):
            own, other = ((starts[each], starts[each + 1]) for each in (smaller, size - smaller))
            budget.spend((own[1] - own[0]) * (other[1] - other[0]) / _PAIRS_IN_AN_EVALUATION)
            gluing.offer_gluings(sides, own, other, self._cuts, table)
        gluings = table[table["evidence"] > 0]
        gluings = gluings[np.argsort(-gluings["evidence"], kind="stable")]
        members = np.bitwise_or.reduce(sides["members"][gluings["sides"]], axis=1)
        quota = len(gluings) if size == self._count else 1 + width * size // self._count
        gluings = gluings[_within_quota(members, self._count, quota)]
        blocks = np.zeros(len(gluings), BLOCK)
        corners = np.zeros((len(gluings), MOST_CORNERS), CORNER)
        gluing.glue(gluings, sides, self._corners, self._cuts, blocks, corners)
        new = sides_of(blocks, corners, len(self._blocks))
        self._blocks = np.concatenate([self._blocks, blocks])
        self._corners = np.concatenate([self._corners, corners])
        self._sides = np.concatenate([sides, new])
        starts.append(len(self._sides))


def _fits_to(target: Array, corners: Array, step: float) -> Array:
    """How each block's corners lie best on the target's (Procrustes), and the evidence of that."""
    count, fits = len(target), np.zeros(len(corners), _FIT)
    if not len(corners):  # The target may have more corners than a block has room for.
        return fits
    places, variances = corners["place"][:, :count], corners["variance"][:, :count].mean(1)
    middles = places.mean(1)
    own = (places - middles[:, None])[:, None]
    starts = np.array([np.roll(target, start) for start in range(count)]) - target.mean()
    angles = np.angle((starts * own.conj()).sum(2))
    turns = np.exp(1j * (step * np.rint(angles / step) if step else angles))
    misses = (np.abs(own * turns[..., None] - starts) ** 2).sum(2)
    fits["turn"] = turns[np.arange(len(turns)), misses.argmin(1)]
    fits["shift"] = target.mean() - fits["turn"] * middles
    parameters = 2 * count - 3
    spread = np.maximum(misses.min(1) / parameters, variances)
    random_miss = _RANDOM_TARGET_MISS * np.abs(starts).mean()
    fits["evidence"] = (parameters / 2 * np.log(random_miss**2 / spread)).clip(0)
    return fits


def _single_blocks(rings: Sequence[Array], wear: CornerWear, flips: bool) -> tuple[Array, Array]:
    """Each fragment, and then each mirrored, with its corners moved back out by the usual wear."""
    sides = [*rings, *(-ring[::-1].conj() for ring in rings if flips)]
    keys = np.random.PCG64(0).random_raw((len(sides), MOST_CORNERS + 1))
    blocks, corners = np.zeros(len(sides), BLOCK), np.zeros((len(sides), MOST_CORNERS), CORNER)
    corners["key"] = keys[:, 1:]
    for index, ring in enumerate(sides):
        edges = np.roll(ring, -1) - ring
        thickness = (ring.conj() * edges).imag.sum() / np.abs(edges).sum()
        share = 1.0 if wear.lost <= _MOST_WEAR * thickness else _MOST_WEAR * thickness / wear.lost
        units = edges / np.abs(edges)
        outwards = -1j * np.exp(1j * np.angle(units + np.roll(units, 1)))
        corners["place"][index, : len(ring)] = ring + outwards * share * wear.lost / 2
        corners["variance"][index] = (_SPREAD * share * wear.depth) ** 2
        fragment = index % len(rings)
        key = keys[index, : len(ring) + 1].sum()
        blocks[index] = 1 << fragment, key, 0, (fragment, -1), 1, 0, len(ring)
    return blocks, corners


@kernel
def _within_quota(members: Array, count: int, quota: int) -> Flags:
    """Of ranked blocks, those that are among the first `quota` of any of their fragments."""
    taken, kept = np.zeros(count, np.int64), np.zeros(len(members), np.bool_)
    wanting = ~np.uint64(0)
    for index in range(len(members)):
        if members[index] & wanting:
            kept[index] = True
            for fragment in range(count):
                bit = np.uint64(1) << np.uint64(fragment)
                taken[fragment] += members[index] & bit != 0
                if taken[fragment] >= quota:
                    wanting &= ~bit
    return kept
