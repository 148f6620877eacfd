"""The environment's arguments, checked. docs/environment.md says what each one means."""

from dataclasses import dataclass
from typing import Any

from ..checks import check_choice, check_positive
from ..generation.settings import GeneratorSettings
from ..limits import check_resolution

SPLITS = ("train", "validation", "test")
OBS_TYPES = ("pixels", "vertices")
RENDER_MODES = ("rgb_array", "human")
_FOR_GENERATION = ("target", "cuts", "missing", "eroded", "distorted")


@dataclass(frozen=True)
class Settings(GeneratorSettings):
    split: str = "train"
    puzzles: Any = None
    resolution: int = 128
    obs_type: str = "pixels"
    reward_type: str = "dense"
    success_iou: float = 0.95
    render_mode: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive("success_iou", self.success_iou, 1)
        check_resolution(self.resolution)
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
