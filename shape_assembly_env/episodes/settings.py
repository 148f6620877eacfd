"""The environment's arguments, checked. docs/environment.md says what each one means."""

from dataclasses import dataclass, fields
from typing import Any

from ..generation.settings import GeneratorSettings
from ..internal.checks import check_choice, check_count, check_positive
from ..internal.limits import MAX_BATCH_BYTES, MAX_OBSERVATION_BYTES, MAX_VERTICES, check_resolution

SPLITS = ("train", "validation", "test")
OBS_TYPES = ("pixels", "vertices", "colour")
RENDER_MODES = ("rgb_array", "human")
# The generator's settings that may be combined with given puzzles.
_FOR_ANY_PUZZLES = ("num_fragments", "rotations", "flips", "damage")


@dataclass(frozen=True)
class Settings(GeneratorSettings):
    split: str = "train"
    puzzles: Any = None
    max_vertices: int | None = None
    resolution: int = 128
    obs_type: str = "pixels"
    reward_type: str = "dense"
    success_iou: float = 0.95
    render_mode: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive("success_iou", self.success_iou, 1)
        check_resolution(self.resolution)
        if self.max_vertices is not None:
            check_count("max_vertices", self.max_vertices, 3, MAX_VERTICES)
        check_choice("split", self.split, SPLITS)
        check_choice("obs_type", self.obs_type, OBS_TYPES)
        check_choice("reward_type", self.reward_type, ("dense", "sparse", "in_place"))
        check_choice("render_mode", self.render_mode, (None, *RENDER_MODES))
        if self.puzzles is not None:
            if isinstance(self.num_fragments, tuple | list):
                raise ValueError(
                    "Given puzzles keep their fragments, so num_fragments is no range."
                )
            for field in fields(GeneratorSettings):
                name = field.name
                changed = str(getattr(self, name) or 0) != str(field.default or 0)
                if changed and name not in _FOR_ANY_PUZZLES:
                    raise ValueError(
                        f"Given puzzles are played as they are, so {name} cannot apply. "
                        f"Leave out {name} or puzzles."
                    )


def check_observation_size(size: int, count: int) -> None:
    if size > MAX_OBSERVATION_BYTES or size * count > MAX_BATCH_BYTES:
        raise ValueError(
            f"Observations would take {size * count / 2**20:,.0f} MiB a step; the limit is "
            f"{MAX_OBSERVATION_BYTES // 2**20} MiB for one environment and "
            f"{MAX_BATCH_BYTES // 2**20:,} MiB for a batch. "
            "Lower the resolution, or the number of fragments or environments."
        )
