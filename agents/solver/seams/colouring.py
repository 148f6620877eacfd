"""Reading the print along outlines, and measuring whether it says anything about their seams.

Nothing is assumed of the faces. Each candidate is weighed twice: with its partner's print, and with
a decoy's. Plain backs, a white jigsaw and uneven light do as well with the decoy.
"""

from collections.abc import Iterator

import numpy as np

from shape_assembly_env.arrays import Array, Floats
from shape_assembly_env.compiling import kernel
from shape_assembly_env.geometry import box_centre

from ...colour.inference import ColourModel
from ...colour.strips import DEPTH, OFFSETS, TAIL
from ...matcher.points import STEP
from ..budget import Budget
from ..scaling import Scaling
from . import tuning
from .contact import colour_of
from .motions import load
from .noise import Noise
from .outlines import Outlines
from .prints import FINENESS, Prints, run_score
from .reading import pixel_of, strip_of, traits_of
from .rings import Ring
from .vectors import Vectors


def trusted_prints(
    outlines: Outlines, readings: Iterator[Prints], noise: Noise, candidates: Array, budget: Budget
) -> Prints | None:
    """The readings under which most candidates beat their decoys, if that is no chance."""
    candidates = candidates[candidates["second"] != outlines.target][: tuning.COLOUR_PROBES]
    trusted: list[tuple[int, Prints]] = []
    for prints in readings:
        decoyed = prints._replace(decoy=len(prints.usual) // (len(outlines.bodies) - 1) * 3 // 2)
        budget.spend(2 * tuning.FIT_COST * len(candidates))
        real, false = (
            (_colours(outlines._replace(prints=each), noise, candidates) > tuning.TELLING).sum()
            for each in (prints, decoyed)
        )
        lead, deviation = real - false, np.sqrt(real + false)
        if lead > tuning.LEAST_COLOUR_LEAD * deviation:
            trusted = sorted([*trusted, (lead, prints)], key=lambda each: -each[0])
            del trusted[tuning.BEST_READINGS :]
    if not trusted:
        return None
    traits = np.concatenate([prints.traits for _, prints in trusted], 2)
    together = Prints(traits, float(np.mean([prints.say for _, prints in trusted])), prints.usual)
    return together._replace(usual=_usual_scores(together))


def readings_of(
    outlines: Outlines,
    rings: list[list[Ring]],
    scaling: Scaling,
    model: ColourModel,
    budget: Budget,
) -> Iterator[Prints]:
    """One for each way in which the edges may be worn."""
    puzzle, strips, taps, count = scaling.puzzle, [], [], 0
    depth = DEPTH + max(skipped for _, skipped in tuning.READINGS)
    for fragment, face, own in zip(puzzle.fragments, puzzle.faces or (), rings, strict=False):
        budget.check()
        spacing = max(pixel_of(face), scaling.unit * STEP / FINENESS)
        for ring in own:
            points = FINENESS * ring.steps
            step = ring.along[-1] / points
            along = (np.arange(points) + 0.5) * step
            ways = ring.at(along + 2 * step) - ring.at(along - 2 * step)
            places = scaling.unit * ring.at(along) + complex(*box_centre(fragment))
            strips.append(strip_of(face, places, -1j * np.exp(1j * np.angle(ways)), spacing, depth))
            taps.append(count + (np.arange(points)[:, None] + OFFSETS) % points)
            count += points
    columns, around = np.concatenate(strips), np.concatenate(taps)
    for wear, skipped in tuning.READINGS:
        inner = columns[:, skipped : skipped + DEPTH]
        traits = traits_of(model, inner, around, wear, puzzle.flips, budget)
        prints = Prints(traits, model.says[wear], np.zeros(count))
        budget.spend(tuning.READ_COST * count)
        yield prints._replace(usual=_usual_scores(prints))


def colour_vectors(prints: Prints) -> Vectors:
    """For the matcher's points: a dot product that stands in for a short stretch's log-odds."""
    offsets = np.arange(tuning.COLOUR_BIN) - tuning.COLOUR_BIN // 2
    means = np.mean([np.roll(prints.traits[..., :3], -offset, 1) for offset in offsets], 0)
    shifts = np.array([-1, 0, 1]) * tuning.COLOUR_BIN
    bins = (np.arange(1, len(prints.usual), FINENESS)[:, None] + shifts) % len(prints.usual)
    colours = (means[0, :, 0] - means[0, :, 0].mean(0))[bins]
    weights = (prints.say * TAIL * tuning.COLOUR_BIN / 2 / means[0, :, 1])[bins]
    asking = []
    for way in (-1, 1)[: len(means)]:
        own, weight = (each[:, ::way].reshape(len(bins), -1) for each in (colours, weights))
        start = tuning.COLOUR_HEAD_START - (weight * own**2).sum(1, keepdims=True)
        asking.append(np.hstack([-weight, 2 * weight * own, start]))
    facing = colours.reshape(len(bins), -1)
    answering = np.hstack([facing**2, facing, np.ones((len(bins), 1))])
    return Vectors(np.array(asking, np.float32), answering.astype(np.float32))


@kernel
def _usual_scores(prints: Prints) -> Floats:
    """Each stretch against others from all over the puzzle: the log of their mean odds."""
    count, length = len(prints.usual), min(tuning.COLOUR_STRETCH, len(prints.usual) // 2)
    usual = np.empty(count)
    for start in range(0, count, length):
        own, total = min(start, count - length), -np.inf
        for rival in range(tuning.COLOUR_RIVALS):
            other = (own + (rival + 1) * count // (tuning.COLOUR_RIVALS + 1)) % (count - length)
            total = np.logaddexp(total, run_score(prints, 0, own, other, length))
        for point in range(own, own + length):
            usual[point] = (total - np.log(tuning.COLOUR_RIVALS)) / length
    return usual


@kernel
def _colours(outlines: Outlines, noise: Noise, candidates: Array) -> Floats:
    colours = np.empty(len(candidates))
    for index, each in enumerate(candidates):
        motion = load(each["motion"])
        colours[index] = colour_of(outlines, noise, each["first"], each["second"], motion)
    return colours
