"""The grid search as `solve` calls it. Photos are corrected only while that removes doubts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from shape_assembly_env import Answer, Puzzle
from shape_assembly_env.answer import SURE_CONFIDENCE

from ...colour.inference import ColourModel, shipped_colour_model
from ..budget import Budget
from ..camera import correction as camera
from ..layout import Layout
from ..searching import Assumptions, Draft, Report
from . import jigsaws
from .answers import jigsaw_answer, jigsaw_layout, tile_answer
from .learning import learn
from .metric import Compatibility, first_metric
from .placement import GridPlacement, Placer
from .sides import Sides
from .tiling import Tiling, tile_sides

_RECTANGULAR = 0.995  # A jigsaw's target fills this share of its bounding box.
_SURE_SHARE = 0.97  # An assembly with so many of its seams sure needs no better cameras or light.
_POOR_SHARE = 0.5  # With fewer, the cameras are guessed from the pieces' sizes.
_MOST_FITS = 3  # of the cameras, and of the light
_LEAST_GAIN = 0.005  # in that share, for a guess or new light to be kept
_TOLERATED_LOSS = 0.03  # in that share, for fitted cameras to be kept, since assemblies vary


class _Assembly(NamedTuple):
    quads: jigsaws.Quadrilaterals
    placement: GridPlacement
    possible_seams: float  # how many the sides could make

    @property
    def expected_recall(self) -> float:
        """The expected share of right seams, among those that the sides could make."""
        return float(self.placement.confidences.sum() / self.possible_seams)

    @property
    def is_sure(self) -> bool:
        sure = np.sum(self.placement.confidences >= SURE_CONFIDENCE)
        return bool(sure >= _SURE_SHARE * self.possible_seams)

    @property
    def layout(self) -> Layout:
        return jigsaw_layout(self.quads, self.placement)[0]


@dataclass(frozen=True)
class GridSearch:
    assumptions: Assumptions
    budget: Budget
    report: Report

    def assemble_tiles(self, tiling: Tiling) -> Answer:
        sides, lost = tile_sides(tiling, self._colour_model(), self.budget)
        frame, turn_step = tiling.frame, tiling.quarter_step
        answer_of = partial(tile_answer, tiling, lost)
        return answer_of(self._place(sides, lambda each: each.plain(frame, turn_step), answer_of))

    def assemble_jigsaw(self, puzzle: Puzzle) -> Answer | None:
        """None if the pieces or their target do not look like a grid's."""
        if puzzle.target and puzzle.target.area < _RECTANGULAR * puzzle.target.envelope.area:
            return None
        if (best := self._assemble(puzzle, ())) is None:
            return None
        if (correction := camera.uncorrected(puzzle)) is None:
            return jigsaw_answer(puzzle, (), best.placement, best.layout)
        best, correction = self._correct_photos(best, correction)
        layout, misfit = jigsaw_layout(best.quads, best.placement)
        # Cameras that the search did not need may still close the picture's seams.
        may_gain = misfit > camera.LEAST_FIRST_CHANGE or correction.cameras.any()
        if may_gain and not correction.relit:
            fit = camera.fit_cameras(correction, layout, self.budget)
            correction, layout = fit[:2] if fit.matters else (correction, layout)
        return jigsaw_answer(correction.puzzle, correction.notes, best.placement, layout)

    def _correct_photos(
        self, best: _Assembly, correction: camera.Correction
    ) -> tuple[_Assembly, camera.Correction]:
        def adopt(other: camera.Correction, least_gain: float = _LEAST_GAIN) -> bool:
            nonlocal best, correction
            new = self._assemble(other.puzzle, other.notes)
            if new is None or new.expected_recall < best.expected_recall + least_gain:
                return False
            best, correction = new, other
            return True

        if best.expected_recall < _POOR_SHARE and (guess := camera.guess_cameras(correction)):
            adopt(guess)
        for _ in range(_MOST_FITS):
            if best.is_sure:
                break
            fit = camera.fit_cameras(correction, best.layout, self.budget)
            if not (fit.matters and adopt(fit.correction, -_TOLERATED_LOSS)):
                break
        for _ in range(_MOST_FITS if correction.puzzle.faces else 0):
            if best.is_sure or not adopt(camera.even_light(correction, best.layout)):
                break
        return best, correction

    def _assemble(self, puzzle: Puzzle, notes: tuple[str, ...]) -> _Assembly | None:
        if (quads := jigsaws.quadrilaterals_of(puzzle, self.budget)) is None:
            return None
        sides = jigsaws.sides_of(quads, self._colour_model() if puzzle.faces else None, self.budget)

        def answer_of(placement: GridPlacement) -> Answer:
            return jigsaw_answer(puzzle, notes, placement, jigsaw_layout(quads, placement)[0])

        place = Placer.jigsaw if quads.has_knobs else lambda placer: placer.plain(None, 1)
        placement = self._place(sides, place, answer_of)
        possible_seams = sides.possible_seams if quads.has_knobs else len(placement.pairs)
        return _Assembly(quads, placement, possible_seams)

    def _place(
        self,
        sides: Sides,
        place: Callable[[Placer], GridPlacement],
        answer_of: Callable[[GridPlacement], Answer],
    ) -> GridPlacement:
        """A draft after each round of learning, and a repaired placement after the last."""
        constraints, neighbours = self.assumptions.constraints, self.assumptions.neighbours

        def report(placement: GridPlacement) -> None:
            unmet = constraints.unmet(sides.piece_of(placement.pairs))
            rank = -len(unmet), float(placement.confidences.sum()), len(placement.pairs)
            self.report(Draft(rank, int(placement.main.sum()), partial(answer_of, placement)))

        first = Compatibility(sides, first_metric(sides), self.budget, constraints, neighbours)
        for compatibility, beliefs in learn(first):
            place(Placer(compatibility, beliefs, False, report))
        return place(Placer(compatibility, beliefs, True, report))

    def _colour_model(self) -> ColourModel:
        return self.assumptions.colour or shipped_colour_model()
