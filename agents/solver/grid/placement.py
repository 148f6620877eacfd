"""Placing all pieces: on one board if they are plain, and on one for each group of a jigsaw."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from shape_assembly_env.internal.arrays import Flags, Floats, Ints
from shape_assembly_env.kernels.streams import seeded_stream

from ..graphs import components
from .beliefs import SeamBeliefs, fallback_beliefs, linked_sides
from .board import GridBoard, GridRules, Seams, board_of, objective, seams_of
from .evidence import SEAM_COST, candidates_of, confidences, fit_well, full_evidence, sure_groups
from .growth import Preferences, grow
from .metric import Compatibility
from .numbering import NONE, pairs_of
from .repair import repair
from .sides import Sides

Frame = tuple[int, int]  # columns and rows
_Report = Callable[["GridPlacement"], None]

_WIDEST = 250  # With no frame, a group may have so many rows and columns.
_MOST_ASPECT = 4.0  # of the rectangles that are tried for plain pieces with no frame.
_TRIAL_EFFORT = 0.05  # Each gets this share of the repair, as do holes and lesser groups.
_FRAME_BONUS = 1.02  # Pieces that fill a rectangle exactly are likelier to have made one.
_ONE_GROUP = 0.9  # Groups are parts unless one has this share of the pieces.
_NEARLY_WHOLE = 0.75  # A group that fills this share of its rectangle has its holes looked into.
_WORST_TRUE = 0.01  # A piece stays there if one seam scores as this quantile of the group's do.

_TRIES_AT_ONCE = 16
_LAYING_COST = 3e-3  # Evaluations for each piece that is laid,
_TRY_COST = 1e-4  # and for each piece of the puzzle in each try.
_PATIENCE = 10.0  # The repair gives up after so many fruitless evaluations for each side in doubt,
_MOST_PATIENCE = 1500.0  # or after so many in all.
_LEAST_PROGRESS = 2.0  # in evidence
_REPORT_INTERVAL = 300.0  # evaluations


class GridPlacement(NamedTuple):
    sides: Sides
    places: Ints  # (N, 3) as a board has them, but each group has its own columns and rows
    groups: Ints  # (N,) labels
    pairs: Ints  # (S, 2) the sides that make seams
    confidences: Floats  # (S,)

    @property
    def main(self) -> Flags:
        """The pieces of the largest group."""
        return np.asarray(self.groups == np.bincount(self.groups).argmax())


class Placer:
    """Places the pieces by one round's beliefs, and reports each placement."""

    def __init__(
        self, compatibility: Compatibility, beliefs: SeamBeliefs, repairs: bool, report: _Report
    ) -> None:
        self.compatibility, self.beliefs, self.report = compatibility, beliefs, report
        self.repairs = repairs  # A draft is not repaired.
        self._stream = seeded_stream(0)
        self._sides = sides = compatibility.sides
        self._forbidden = sides.between(compatibility.constraints.apart)
        linked = linked_sides(compatibility, beliefs)
        links = np.full(len(sides.kinds), NONE)
        links[linked] = linked[:, ::-1]
        self._candidates = candidates_of(beliefs, sides, linked, self._forbidden)
        frame = (min(sides.pieces, _WIDEST),) * 2
        self._rules = GridRules(
            self._candidates, sides.borders, links, 1, frame, False, SEAM_COST, full_evidence(sides)
        )

    def plain(self, frame: Frame | None, turn_step: int) -> GridPlacement:
        """Any two sides fit, so all pieces make one group. They may choose their own frame."""
        unframed = self._rules._replace(turn_step=turn_step, fills=True, seam_cost=0.0)
        frames = [frame] if frame else [*_rectangles(self._sides.pieces, turn_step), unframed.frame]
        tried = []
        for each in frames:
            rules = unframed._replace(frame=each)
            board = self._grow_from_seed(rules)
            self._repair(rules, board, 0 if frame else _TRIAL_EFFORT)
            kept, evidence = objective(rules, seams_of(rules.candidates, board))
            bonus = 1 if each == unframed.frame else _FRAME_BONUS
            tried.append((kept, bonus * evidence, rules, board))
        _, _, rules, board = max(tried, key=lambda each: each[:2])
        self._repair(rules, board, 1, shown=True)
        return self._placement([board.places])

    def jigsaw(self) -> GridPlacement:
        """In groups, unless that leaves parts and all pieces also fit together as one rectangle."""
        parts = self._in_groups()
        if not self.repairs or parts.main.mean() > _ONE_GROUP:
            return parts
        whole = Placer(self.compatibility, self.beliefs, True, lambda _: None).plain(None, 1)
        is_box = fit_well(self._sides, whole.pairs).sum() > _ONE_GROUP * self._sides.possible_seams
        return whole if is_box else parts

    def _in_groups(self) -> GridPlacement:
        """The largest sure group is set aside, and what is left starts afresh."""
        sides = self._sides
        groups: list[Ints] = []
        is_free = np.ones(sides.pieces, bool)
        while len((candidates := self._candidates.among(sides.of_pieces(is_free))).mates):
            rules = self._rules._replace(candidates=candidates)
            board = self._grow_from_seed(rules)
            self._repair(rules, board, _TRIAL_EFFORT if groups else 1)
            labels = sure_groups(sides, seams_of(rules.candidates, board), rules.links)
            is_member = labels == np.bincount(labels).argmax()
            if is_member.sum() < 2:
                break
            board.places[~is_member, 2] = NONE
            groups.append(self._fill_holes(board.places, is_free & ~is_member))
            is_free &= groups[-1][:, 2] == NONE
        return self._placement(groups)

    def _grow_from_seed(self, rules: GridRules) -> GridBoard:
        """From the piece whose sides have the best first choices."""
        count, candidates = self._sides.pieces, rules.candidates
        firsts = np.append(candidates.guidance + candidates.evidence, 0)[candidates.starts[:-1]]
        firsts = firsts.clip(0) * (np.diff(candidates.starts) > 0)
        seed = firsts.reshape(-1, 4)[:count].sum(1).argmax()
        places = np.full((count, 3), NONE)
        places[seed] = 0, 0, 4 * seed
        board = board_of(places, max(rules.frame))
        self._grow(rules, board)
        return board

    def _grow(self, rules: GridRules, board: GridBoard) -> None:
        by_guidance = Preferences(1.0, np.full(len(rules.links), NONE), 0.0, 0.0)
        laid = grow(rules, board, by_guidance, self._stream)
        self.compatibility.budget.spend(_LAYING_COST * laid + _TRY_COST * len(board.places))

    def _repair(
        self, rules: GridRules, board: GridBoard, share: float, shown: bool = False
    ) -> None:
        """In place, with this share of the usual patience. Gains are reported if it is `shown`."""
        budget = self.compatibility.budget
        best = objective(rules, seams_of(rules.candidates, board))
        improved_at, reported_at = budget.spent, -np.inf
        patience = min(_PATIENCE * _count_doubts(rules, board), _MOST_PATIENCE)
        while budget.spent < improved_at + share * self.repairs * patience:
            laid = repair(rules, board, _TRIES_AT_ONCE, self._stream)
            score = objective(rules, seams_of(rules.candidates, board))
            if score > (best[0], best[1] + _LEAST_PROGRESS):
                best, improved_at = score, budget.spent
                if shown and budget.spent > reported_at + _REPORT_INTERVAL:
                    reported_at = budget.spent
                    self._placement([board.places])
            budget.spend(_LAYING_COST * laid + _TRY_COST * _TRIES_AT_ONCE * len(board.places))

    def _fill_holes(self, places: Ints, is_free: Flags) -> Ints:
        """A badly traced piece is nobody's likely mate, but the last holes show its place."""
        sides, is_laid = self._sides, places[:, 2] != NONE
        columns, rows = (np.ptp(places[is_laid, :2], axis=0) + 1).tolist()
        if not (is_free.any() and _NEARLY_WHOLE <= is_laid.sum() / (columns * rows) < 1):
            return places
        board = board_of(places, max(columns, rows))
        mates = seams_of(self._candidates, board).mates
        loose = sides.of_pieces(is_free)
        is_open = (mates == NONE) & _are_on_board(places, len(mates))
        queries, targets = np.flatnonzero(is_open | loose), np.flatnonzero(loose)
        beliefs = fallback_beliefs(self.compatibility, queries, targets)
        candidates = candidates_of(beliefs, sides, pairs_of(mates), self._forbidden)
        rules = self._rules._replace(candidates=candidates, frame=(columns, rows), seam_cost=0.0)
        self._grow(rules, board)
        self._repair(rules, board, _TRIAL_EFFORT)
        pairs = pairs_of(seams_of(rules.candidates, board).mates)
        # A badly traced piece still has some good sides. One of another puzzle has none.
        scores, pieces = self.compatibility.scores(pairs), sides.piece_of(pairs)
        if not len(own := scores[is_laid[pieces].all(1)]):  # The repair has undone the group.
            return places
        least = np.quantile(own, _WORST_TRUE, method="lower")
        is_laid[pieces[scores >= least]] = True
        board.places[~is_laid, 2] = NONE
        return board.places

    def _placement(self, boards: list[Ints]) -> GridPlacement:
        """From each board's places. It is reported too."""
        sides, links = self._sides, self._rules.links
        places = np.arange(sides.pieces)[:, None] * np.array([0, 0, 4])
        seams = Seams(np.full(len(links), NONE), np.zeros(len(links)))
        for own in boards:
            is_laid = own[:, 2] != NONE
            board = board_of(own, int(np.ptp(own[is_laid, :2], axis=0).max()) + 1)
            mates, evidence = seams_of(self._candidates, board)
            places[is_laid] = own[is_laid]
            seams = Seams(np.maximum(seams.mates, mates), seams.evidence + evidence)
        pairs = pairs_of(seams.mates)
        confidence = confidences(sides, self.beliefs, self._candidates, seams)
        confidence[links[pairs[:, 0]] == pairs[:, 1]] = 1
        groups = components(sides.piece_of(pairs), sides.pieces)
        placement = GridPlacement(sides, places, groups, pairs, confidence)
        self.report(placement)
        return placement


def _are_on_board(places: Ints, sides: int) -> Flags:
    """For each side, whether its piece is laid, and that way up."""
    return np.asarray(np.isin(np.arange(sides) // 4, places[:, 2] // 4))


def _count_doubts(rules: GridRules, board: GridBoard) -> int:
    """The laid sides whose seam is not likely by its loops, or that may yet find a mate."""
    candidates = rules.candidates
    mates, guidance = seams_of(candidates._replace(evidence=candidates.guidance), board)
    is_weak = guidance < rules.full_evidence - 1
    may_join = (np.diff(candidates.starts) > 0) & (not rules.fills)
    is_unmet = (rules.links != NONE) & (rules.links != mates)
    is_doubtful = np.where(mates == NONE, may_join, is_weak) | is_unmet
    return int(np.sum(is_doubtful & _are_on_board(board.places, len(mates))))


def _rectangles(count: int, turn_step: int) -> list[Frame]:
    """Those that the pieces would fill. If pieces turn by quarters, so do frames."""
    frames = [(count // rows, rows) for rows in range(1, count + 1) if count % rows == 0]
    frames = [each for each in frames if max(each) <= _MOST_ASPECT * min(each)]
    return [(columns, rows) for columns, rows in frames if turn_step > 1 or columns >= rows]
