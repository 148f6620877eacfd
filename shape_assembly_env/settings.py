"""The environment's arguments, checked. docs/environment.md says what each one means."""

from dataclasses import dataclass
from typing import Any

from .limits import (
    MAX_FRAGMENTS,
    MAX_ROTATIONS,
    check_choice,
    check_count,
    check_positive,
    check_resolution,
)

CUTS = ("bsp", "mondrian", "voronoi")
SPLITS = ("train", "validation", "test")
OBS_TYPES = ("pixels", "vertices")
RENDER_MODES = ("rgb_array", "human")
_FOR_GENERATION = ("target", "cuts", "missing", "eroded", "distorted")


@dataclass(frozen=True)
class Settings:
    target: Any = "square"
    num_fragments: int | None = None
    cuts: str = "bsp"
    rotations: int | None = None
    flips: bool | None = None
    missing: int = 0
    eroded: int = 0
    distorted: int = 0
    damage: float = 0.1
    split: str = "train"
    puzzles: Any = None
    resolution: int = 128
    obs_type: str = "pixels"
    reward_type: str = "dense"
    success_iou: float = 0.95
    render_mode: str | None = None

    def __post_init__(self) -> None:
        if self.num_fragments is not None:
            check_count("num_fragments", self.num_fragments, 1, MAX_FRAGMENTS)
        if self.rotations is not None:
            check_count("rotations", self.rotations, 1, MAX_ROTATIONS)
        for name in ("missing", "eroded", "distorted"):
            check_count(name, getattr(self, name), 0)
        check_positive("damage", self.damage, 0.5)
        check_positive("success_iou", self.success_iou, 1)
        check_resolution(self.resolution)
        check_choice("cuts", self.cuts, CUTS)
        check_choice("flips", self.flips, (None, False, True))
        check_choice("split", self.split, SPLITS)
        check_choice("obs_type", self.obs_type, OBS_TYPES)
        check_choice("reward_type", self.reward_type, ("dense", "sparse"))
        check_choice("render_mode", self.render_mode, (None, *RENDER_MODES))
        if self.puzzles is not None:
            for name in _FOR_GENERATION:
                if str(getattr(self, name)) != str(getattr(Settings, name)):
                    raise ValueError(
                        f"Given puzzles are played as they are, so {name} cannot apply. "
                        f"Leave out {name} or puzzles."
                    )
