"""What a person is told about each piece, and in which order to lay them."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from math import dist

import numpy as np

from ...answer import SURE_CONFIDENCE, Answer
from ...face import Face
from ...geometry import Shape
from ...numbering import numbers_of
from ...scans.scan import Scan

Point = tuple[float, float]


@dataclass(frozen=True)
class GuidePiece:
    number: str
    key: str  # The browser remembers it by this, also in the guide to a later answer.
    sheet: int
    pose: dict[str, float] | None  # None if no place was found for it.
    seams: dict[int, float]  # its neighbours, each with its confidence
    doubt: str | None  # Why its outline may be wrong.
    built: bool  # It is a part that the person has put together already.


def pieces_of(answer: Answer, scan: Scan | None) -> list[GuidePiece]:
    puzzle, seams = answer.puzzle, defaultdict[int, dict[int, float]](dict)
    for (first, second), confidence in answer.seams:
        seams[first][int(second)] = seams[second][int(first)] = float(confidence)
    sheets = enumerate(scan.sheets if scan else ())
    sheet_of = {index: place for place, sheet in sheets for index in sheet.fragments}
    alone = {group[0] for group in answer.groups if len(group) == 1 and puzzle.target is None}
    # Pieces are known as they were given, since the solver may correct outlines and faces.
    outlines, faces = (scan.outlines, None) if scan else (puzzle.fragments, puzzle.faces)
    properties = scan.properties if scan else puzzle.properties[1:]
    return [
        GuidePiece(
            number,
            f"{number}:{fingerprint(outlines[index], faces[index] if faces else None)}",
            sheet_of.get(index, 0),
            None if pose is None or index in alone else vars(pose),
            seams[index],
            properties[index].get("doubt") if scan else None,
            bool(properties[index].get("built")),
        )
        for index, (number, pose) in enumerate(zip(numbers_of(puzzle), answer.poses, strict=True))
    ]


def fingerprint(outline: Shape, face: Face | None = None) -> str:
    bounds = " ".join(f"{bound:.4g}" for bound in outline.bounds).encode()
    pixels = face.image.tobytes() if face else b""
    return f"{zlib.crc32(bounds + pixels):x}"


def building_order(
    answer: Answer, pieces: list[GuidePiece], spots: Mapping[int, Point]
) -> list[int]:
    """The pieces that have a place. `spots` says where each goes, y down.

    A piece joins ones that are laid, by a doubtful seam only if no sure one is left. The person
    stays at a sheet while it has such a piece, and then goes to the sheet that has most. A group
    grows from any built part, or from its top left corner or, if it is spread over sheets, from its
    middle: a longer rim has more pieces ready on each sheet, which saves visits.
    """
    laid = dict[int, None]()  # A set that keeps its order.
    groups = [[i for i in group if pieces[i].pose] for group in (*answer.groups, spots)]
    for group in filter(None, groups):
        points = np.array([spots[index] for index in group])
        is_spread = len({pieces[index].sheet for index in group}) > 1
        distances = np.hypot(*(points - points.mean(0)).T) if is_spread else points.sum(1)
        for place in np.lexsort([distances, [not pieces[index].built for index in group]]):
            if group[place] not in laid:
                laid |= _grown_from(group[place], pieces, spots)
    return list(laid)


def _grown_from(last: int, pieces: list[GuidePiece], spots: Mapping[int, Point]) -> dict[int, None]:
    laid: dict[int, None] = {last: None}
    # The pieces that could come next, with how many laid ones each joins.
    joins, surely = Counter[int](), set[int]()
    while True:
        seams = pieces[last].seams
        joins.update(other for other in seams if pieces[other].pose and other not in laid)
        surely.update(other for other in seams if seams[other] >= SURE_CONFIDENCE)
        if not joins:
            return laid
        by_sheet = defaultdict(list)
        for index in sorted(joins.keys() & surely or joins):
            by_sheet[pieces[index].sheet].append(index)
        choices = by_sheet.get(pieces[last].sheet) or max(by_sheet.values(), key=len)
        # A nook holds a piece best, and the eye need not travel far from the last one.
        *_, last = min((-joins[i], dist(spots[i], spots[last]), i) for i in choices)
        laid[last] = None
        del joins[last]
