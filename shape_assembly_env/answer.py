"""What the solver returns."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from .puzzle import Assembly

__all__ = ["EXACT_IOU", "SURE_CONFIDENCE", "Answer", "Seam"]

EXACT_IOU = 0.999
"""The IoU from which an answer counts as exact."""
SURE_CONFIDENCE = 0.9
"""The confidence from which a seam is sure. Below it, a seam is shown as doubtful."""


class Seam(NamedTuple):
    """Two fragments that lie side by side, and a confidence from 0 to 1 that they belong so."""

    fragments: tuple[int, int]
    confidence: float


@dataclass(frozen=True)
class Answer(Assembly):
    """The best assembly that `solve` found.

    `groups` are the tuples of fragments that hold together, largest first, and `seams` are the
    joins within them. With no target, the groups lie side by side. `interrupted` says that Ctrl-C
    ended the search, and `out_of_time` that its time limit did, so that more time may help.
    `notes` are sentences for a person, on what was corrected and why the answer may be wrong.

    If the camera was corrected, `puzzle` has the corrected outlines and faces, in the same order.
    Each keeps its place and its turn on its sheet, so the poses roughly fit the given ones too.
    """

    interrupted: bool = False
    groups: tuple[tuple[int, ...], ...] = ()
    seams: tuple[Seam, ...] = ()
    out_of_time: bool = False
    notes: tuple[str, ...] = ()

    @property
    def exact(self) -> bool:
        """Whether there is a target, and the fragments fill it to an IoU of 0.999 or more."""
        return self.iou >= EXACT_IOU


def joins_of(answer: Answer) -> dict[str, Any]:
    """The groups and seams as JSON, by the fragments' places in the file, from 0."""
    return {
        "groups": [list(map(int, group)) for group in answer.groups],
        "seams": [
            {"fragments": list(map(int, seam.fragments)), "confidence": float(seam.confidence)}
            for seam in answer.seams
        ],
    }
