"""The hand-made rule: lie on free target, and touch as much as possible."""

from collections.abc import Sequence

from .fit.beam import BeamAgent, BeamState
from .fit.maps import Places, Surface
from .joining import GreedyJoins

_PEAKS_EACH = 3
_PROPOSALS = 32


class Greedy(BeamAgent):
    """The fragment, orientation and pixel with the most 6 x overlap + contact.

    A `beam` above 1 makes it a beam search of that width, over the sum of the same score.
    """

    def __init__(self, beam: int = 1) -> None:
        super().__init__(beam)
        self.joining = GreedyJoins()
        self.aids = "maps, search" if beam > 1 else "maps"

    def propose(self, positions: Sequence[BeamState]) -> list[Places]:
        return [
            Surface(free).best_places(self._footprints, available, _PEAKS_EACH, _PROPOSALS)
            for free, available in positions
        ]
