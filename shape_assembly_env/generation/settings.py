"""The environment's arguments that decide how new puzzles are made."""

import os
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..internal.checks import check_choice, check_count, check_positive
from ..internal.limits import MAX_FRAGMENTS, MAX_ROTATIONS
from ..kernels.resetting import drawn_count
from ..puzzle import Rotations

CUTS = ("bsp", "mondrian", "voronoi", "crossing", "fracture", "jigsaw", "tiles")
# Deeper wear than this share of the target would leave little to recognise.
MAX_NOISE = 0.1
# The same, as a share of a fragment.
MAX_CHIPS = 0.1
GENERATED = "generated"
MIN_PICTURE_SIZE, MAX_PICTURE_SIZE = 8, 2048


class Counts(NamedTuple):
    """The fewest and the most fragments that a puzzle may have."""

    least: int
    most: int

    def drawn(self, uniform: float) -> int:
        """The count of a draw that begins with this uniform."""
        return self.most if self.least == self.most else drawn_count(uniform, *self)


def checked_counts(given: object) -> Counts:
    """Parse `num_fragments`, which is a number or a pair (least, most)."""
    if not isinstance(given, tuple | list):
        given = [check_count("num_fragments", given, 1, MAX_FRAGMENTS)] * 2
    if len(given) != 2:
        raise ValueError(f"num_fragments must be a number or (least, most), not {given!r}.")
    least = check_count("The least of num_fragments", given[0], 1, MAX_FRAGMENTS)
    return Counts(least, check_count("The most of num_fragments", given[1], least, MAX_FRAGMENTS))


@dataclass(frozen=True)
class GeneratorSettings:
    target: Any = "square"
    num_fragments: int | tuple[int, int] | None = None
    cuts: Any = "bsp"
    rotations: Rotations | None = None
    flips: bool | None = None
    missing: int = 0
    eroded: int = 0
    distorted: int = 0
    damage: float = 0.1
    noise: float = 0.0
    chips: float = 0.0
    picture: Any = None
    picture_size: int | None = None

    def __post_init__(self) -> None:
        if self.num_fragments is not None:
            checked_counts(self.num_fragments)
        if self.rotations not in (None, "free"):
            check_count('rotations, unless "free",', self.rotations, 1, MAX_ROTATIONS)
        for name in ("missing", "eroded", "distorted"):
            check_count(name, getattr(self, name), 0)
        check_positive("damage", self.damage, 0.5)
        if self.noise != 0:
            check_positive("noise, unless 0,", self.noise, MAX_NOISE)
        if self.chips != 0:
            check_positive("chips, unless 0,", self.chips, MAX_CHIPS)
        if not callable(self.picture) and not isinstance(self.picture, str | os.PathLike | None):
            raise ValueError(
                f'picture must be "{GENERATED}", a file, a folder or a function of (size, rng), '
                f"not {type(self.picture).__name__}."
            )
        if self.picture == "":
            raise ValueError(f'picture is empty. Give "{GENERATED}" or a path, or leave it out.')
        if self.picture_size is not None:
            check_count("picture_size", self.picture_size, MIN_PICTURE_SIZE, MAX_PICTURE_SIZE)
            if self.picture is None:
                raise ValueError("picture_size needs a picture. Give one, or leave it out.")
        if not callable(self.cuts) and not (isinstance(self.cuts, str) and ":" in self.cuts):
            check_choice("cuts", self.cuts, (*CUTS, "or module:function"))
        check_choice("flips", self.flips, (None, False, True))
