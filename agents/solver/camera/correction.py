"""A photographed puzzle as it would be seen from straight above, and three ways to get nearer.

A search guesses the cameras if it has nothing to go on, then takes turns between assembling the
corrected puzzle and fitting the cameras to its layout, and evens out the light last.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from shape_assembly_env import Puzzle
from shape_assembly_env.internal.arrays import Floats
from shape_assembly_env.internal.wording import listed

from ..budget import Budget
from ..layout import Layout
from .fitting import adjust_bundle, cameras_from_sizes
from .light import relight
from .photos import STRETCH, Photos

# A first correction must change the gaps by this much, as a flatbed scanner's errors stay below it.
LEAST_FIRST_CHANGE = 2.5e-3
_LEAST_LATER_CHANGE = 1e-3  # A smaller one is not worth assembling the puzzle again.
RELIT = "Evened out the light, which differs from piece to piece."
_NOTHING = 0.005  # Shares that would be printed as 0%.
_MOST_NAMED = 6


@dataclass(frozen=True)
class Correction:
    photos: Photos  # has the puzzle as it was given
    cameras: Floats  # (photos, PARAMETERS)
    relit: Puzzle | None = None

    @cached_property
    def puzzle(self) -> Puzzle:
        """The corrected one. It is the given one itself while there is nothing to correct."""
        if self.relit is not None:
            return self.relit
        return self.photos.corrected(self.cameras) if self.cameras.any() else self.photos.puzzle

    @property
    def notes(self) -> tuple[str, ...]:
        on_cameras = (_describe(self.photos, self.cameras),) if self.cameras.any() else ()
        return on_cameras if self.relit is None else (*on_cameras, RELIT)


class Fit(NamedTuple):
    correction: Correction
    layout: Layout  # of that correction's puzzle, with its poses refined
    matters: bool  # whether the change is large enough to assemble the puzzle again


def uncorrected(puzzle: Puzzle) -> Correction | None:
    """Where to start. It is `None` unless every fragment names its "sheet"."""
    if not all("sheet" in properties for properties in puzzle.properties[1:]):
        return None
    photos = Photos(puzzle)
    return Correction(photos, photos.upright())


def guess_cameras(correction: Correction, may_slant: bool = True) -> Correction | None:
    """From the pieces alone, or `None` if they show no trend. Without slant, only scales differ."""
    cameras = cameras_from_sizes(correction.photos, may_slant)
    return None if cameras is None else Correction(correction.photos, cameras)


def fit_cameras(correction: Correction, layout: Layout, budget: Budget) -> Fit:
    """The cameras that close the seams of a layout of `correction.puzzle`. Some may be wrong."""
    photos, cameras = correction.photos, correction.cameras
    least = _LEAST_LATER_CHANGE if cameras.any() else LEAST_FIRST_CHANGE
    cameras, refined, matters = adjust_bundle(photos, cameras, layout, least, budget)
    return Fit(Correction(photos, cameras), refined, matters)


def even_light(correction: Correction, layout: Layout) -> Correction:
    """With faces whose print runs on across the layout's seams. The outlines stay as they are."""
    if correction.puzzle.faces is None or not len(layout.pairs):
        return correction
    relit = relight(correction.puzzle, correction.photos, correction.cameras, layout)
    return replace(correction, relit=relit)


def _describe(photos: Photos, cameras: Floats) -> str:
    """What was corrected, for a person. Only what shows in whole percents is named."""
    sizes = 1 / photos.magnifications(cameras)
    typical, accounts = np.exp(photos.means(np.log(sizes))), []
    walls = np.abs(photos.walls(cameras, photos.centres, np.arange(len(sizes))))
    walls /= np.sqrt(photos.areas.mean())
    for photo, name in enumerate(photos.names):
        own, stretch = photos.photo == photo, np.hypot(*cameras[photo, STRETCH])
        scale = typical[photo] / typical[0] - 1
        faults = {
            "a tilt of {} in scale across it": sizes[own].max() / sizes[own].min() - 1,
            "foreshortening by {}": 2 * stretch / (1 + stretch),
            f"a scale {{}} {'above' if scale > 0 else 'below'} the first photo's": abs(scale),
            "side walls of up to {} of a piece": walls[own].max(),
        }
        named = [text.format(f"{share:.0%}") for text, share in faults.items() if share > _NOTHING]
        accounts += [f"{name} ({', '.join(named)})"] if named else []
    return f"Corrected the camera in {listed(accounts or photos.names, _MOST_NAMED)}."
