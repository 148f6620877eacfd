"""Noticing pieces that lie the other way up: by shape alone, they find a place as mirror images."""

from dataclasses import replace

import numpy as np

from shape_assembly_env import Answer, Puzzle, Seam
from shape_assembly_env.answer import SURE_CONFIDENCE
from shape_assembly_env.internal.arrays import Flags
from shape_assembly_env.internal.wording import listed
from shape_assembly_env.numbering import numbers_of

from .budget import Budget, OutOfTime
from .freeform.assembling import assemble
from .grid.search import GridSearch
from .searching import Assumptions

_FEW = 60  # Among more pieces, only a grid is tried again,
_MOST = 1100  # and only up to so many, since that takes several times the memory.
_BARE = 0.25  # A back has this share of the usual face's contrast, or less.


def note_face_down(answer: Answer, budget: Budget) -> Answer:
    """For photographed pieces. Their seams with the others lose their confidence."""
    puzzle, count = answer.puzzle, len(answer.poses)
    sheets = np.array([str(properties.get("sheet", "")) for properties in puzzle.properties[1:]])
    if puzzle.flips or not all(sheets) or not _may_have_face_down(answer):
        return answer
    two_sided, assumptions = Puzzle(None, puzzle.fragments, "free", True), Assumptions()
    try:
        trial = GridSearch(assumptions, budget, lambda draft: draft).assemble_jigsaw(two_sided)
        if trial is None and count <= _FEW:
            trial = assemble(two_sided, assumptions, budget, lambda draft: draft)
    except OutOfTime:
        trial = None
    if trial is None:
        return answer
    flips = np.array([pose and pose.flip for pose in trial.poses], bool)
    is_tie = 2 * flips.sum() == count and not flips[sheets.argmax()]  # The first sheet decides it.
    turned = (flips != is_tie) & np.isin(range(count), trial.groups[0])
    if not (turned & _are_in_place(trial)).any():
        return answer
    note = (
        f"Pieces of {listed(sheets[turned])} seem to lie the other way up. Turn these over, and "
        f"replace the picture: {listed(np.array(numbers_of(puzzle))[turned], count)}."
    )
    seams = (Seam((a, b), 0.0 if turned[a] != turned[b] else each) for (a, b), each in answer.seams)
    return replace(answer, seams=tuple(seams), notes=(*answer.notes, note))


def _may_have_face_down(answer: Answer) -> bool:
    if (count := len(answer.poses)) > _FEW:
        return count <= _MOST and len(answer.groups) > 1
    # In a small puzzle, a piece may be forced into the last hole. Then only its bare back shows it.
    contrasts = [face.image[::4, ::4].std((0, 1)).max() for face in answer.puzzle.faces or ()]
    has_bare_face = bool(contrasts) and min(contrasts) < _BARE * np.median(contrasts)
    return has_bare_face or not _are_in_place(answer).all()


def _are_in_place(answer: Answer) -> Flags:
    """The pieces of the largest group that have a sure seam."""
    sure = [seam.fragments for seam in answer.seams if seam.confidence >= SURE_CONFIDENCE]
    return np.isin(range(len(answer.poses)), np.intersect1d(sure, answer.groups[0]))
