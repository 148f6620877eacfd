"""What a picture shows."""

from collections.abc import Sequence
from typing import NamedTuple

from ..geometry import Shape


class Scene(NamedTuple):
    target: Shape | None
    fragments: Sequence[Shape]  # as they were given
    placed: Sequence[Shape | None]  # each where it lies, or None if it is loose
    iou: float
