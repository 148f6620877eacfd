"""What `solve` gives a search, and what the search reports back while it works."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from shape_assembly_env import Answer, Match, Pose
from shape_assembly_env.internal.arrays import Array, Floats, Ints
from shape_assembly_env.matching import MatchFunction

from ..colour.inference import ColourModel
from ..matcher.inference import Matcher
from .constraints import Constraints, Pair
from .scaling import Scaling
from .transforms import apply_all


@dataclass(frozen=True)
class Assumptions:
    """A network that is `None` is the shipped one, which is loaded only if it is needed."""

    matcher: Matcher | None = None
    colour: ColourModel | None = None
    precision: float = 0.0  # in the puzzle's units; closer fits than this prove nothing
    constraints: Constraints = field(default_factory=Constraints)
    matches: MatchFunction | None = None  # in place of the search's own proposals
    least_confidence: float = 0.5  # of a seam that alone joins two groups
    neighbours: Sequence[Pair] = ()  # those that lie side by side on the box's picture


@dataclass(frozen=True)
class Joins:
    """A search's candidates, from which `matches` makes its list."""

    scaling: Scaling
    pairs: Ints  # (K, 2) fragments
    transforms: Array  # (K, 3) that take the second into the first's frame
    confidences: Floats  # (K,)
    scores: Floats  # (K, S) as in `Match`

    def matches(self) -> list[Match]:
        """In the puzzle's units, likeliest first."""
        scaling, rotations = self.scaling, self.scaling.puzzle.rotations
        first, second = scaling.centres[self.pairs.T]
        transforms, angles = self.transforms.copy(), np.angle(self.transforms[:, 1], deg=True)
        if rotations != "free":
            angles = np.rint(angles / 360 * rotations) * 360 / rotations
        transforms[:, 0] = first + scaling.unit * transforms[:, 0]
        transforms[:, 1] = np.exp(1j * np.radians(angles))
        shifts = apply_all(transforms, -second)
        columns = shifts.real, shifts.imag, angles % 360, transforms[:, 2].real < 0
        poses = map(Pose, *(column.tolist() for column in columns))
        scores = self.confidences.clip(0, 1).tolist(), map(tuple, self.scores.tolist())
        found = map(Match, *self.pairs.T.tolist(), poses, *scores)
        return sorted(found, key=lambda match: -match.confidence)


@dataclass(frozen=True)
class Draft:
    """What a search would answer if it were stopped now. Most drafts are never looked at."""

    rank: tuple[float, ...]  # higher is better, among the drafts of one search
    largest_group: int  # its size
    answer: Callable[[], Answer]


Report = Callable[[Draft], Draft]  # Returns the best that has been reported so far.
