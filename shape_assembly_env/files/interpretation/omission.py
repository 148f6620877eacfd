"""Leaving out shapes that a person says are no pieces. The rest keep their numbers."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TypeVar

from ...internal.wording import listed
from ...numbering import numbers_of
from ...puzzle import Puzzle
from ...scans.scan import LEFT_OUT, Scan, SetAside, Sheet
from .reading import Reading

Item = TypeVar("Item")


def leaving_out(reading: Reading, numbers: Collection[str]) -> Reading:
    """Remove the fragments with these numbers. The solution no longer applies, and is dropped."""
    if not numbers:
        return reading
    kept = [i for i, number in enumerate(numbers_of(reading.puzzle)) if number not in numbers]
    if not kept:
        raise ValueError("Every piece is left out. Keep at least one.")
    note = f"Left out, as you asked: {listed(numbers)}."
    return replace(
        reading,
        puzzle=_puzzle_of(kept, reading.puzzle),
        solution=None,
        note=f"{reading.note} {note}".strip(),
        scan=reading.scan and _scan_of(kept, reading.scan, note),
        drawn=reading.drawn and _puzzle_of(kept, reading.drawn),
        to_file=_only(kept, reading.to_file),
    )


def _puzzle_of(kept: Sequence[int], puzzle: Puzzle) -> Puzzle:
    whole, *properties = puzzle.properties
    numbered = [
        each if str(each.get("number")) == number else {**each, "number": number}
        for each, number in zip(properties, numbers_of(puzzle), strict=True)
    ]
    return replace(
        puzzle,
        fragments=_only(kept, puzzle.fragments),
        properties=(whole, *_only(kept, numbered)),
        faces=puzzle.faces and _only(kept, puzzle.faces),
    )


def _scan_of(kept: Sequence[int], scan: Scan, note: str) -> Scan:
    def sheet_of(sheet: Sheet) -> Sheet:
        start, stop = (bisect_left(kept, i) for i in (sheet.fragments.start, sheet.fragments.stop))
        gone = sorted({*sheet.fragments} - {*kept[start:stop]})
        aside = (SetAside(scan.outlines[index], LEFT_OUT) for index in gone)
        return replace(sheet, fragments=range(start, stop), set_aside=(*sheet.set_aside, *aside))

    return replace(
        scan,
        outlines=_only(kept, scan.outlines),
        properties=_only(kept, scan.properties),
        faces=_only(kept, scan.faces),
        sheets=tuple(map(sheet_of, scan.sheets)),
        notes=(*scan.notes, note),
    )


def _only(kept: Sequence[int], items: Sequence[Item]) -> tuple[Item, ...]:
    """Select the kept items from a list that has one for each fragment, or is empty."""
    return tuple(items[index] for index in kept) if items else ()
