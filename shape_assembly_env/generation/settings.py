"""The environment's arguments that decide how new puzzles are made."""

from dataclasses import dataclass
from typing import Any

from ..checks import check_choice, check_count, check_positive
from ..limits import MAX_FRAGMENTS, MAX_ROTATIONS
from ..puzzle import Rotations

CUTS = ("bsp", "mondrian", "voronoi")


@dataclass(frozen=True)
class GeneratorSettings:
    target: Any = "square"
    num_fragments: int | None = None
    cuts: str = "bsp"
    rotations: Rotations | None = None
    flips: bool | None = None
    missing: int = 0
    eroded: int = 0
    distorted: int = 0
    damage: float = 0.1

    def __post_init__(self) -> None:
        if self.num_fragments is not None:
            check_count("num_fragments", self.num_fragments, 1, MAX_FRAGMENTS)
        if self.rotations not in (None, "free"):
            check_count('rotations, unless "free",', self.rotations, 1, MAX_ROTATIONS)
        for name in ("missing", "eroded", "distorted"):
            check_count(name, getattr(self, name), 0)
        check_positive("damage", self.damage, 0.5)
        check_choice("cuts", self.cuts, CUTS)
        check_choice("flips", self.flips, (None, False, True))
