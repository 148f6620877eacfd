"""What was read, in sentences for the person who took the pictures."""

from collections.abc import Iterator, Sequence

from ..internal.wording import counted, listed
from ..puzzle import Properties
from .scan import Sheet
from .sorting import CUT_OFF, DUPLICATE, DUST, MARK, PICTURE

SKIPPED = "Skipped, as no pictures of pieces"
_ADVICE = {
    "faint edge": "Part of the edge has nearly the colour of the surface. Lay it on another colour",
    "in shadow": "A shadow hides part of the edge. Move whatever casts it, or use softer light",
    "in glare": "Glare hides part of the edge. Turn off the flash, or move away from the lamp",
    "unclear edge": "Part of the edge is blurred, or lost in a pattern. Hold the camera still and "
    "closer, over a plainer surface",
    "touches another": "The outline is a guess where pieces touch. Move them apart",
    "touches the edge": "A little may lie outside the picture. Move it in",
    "unusually large": "This may be several pieces that touch or overlap",
    "unusually small": "This may be only part of a piece, or no piece at all",
}
_ON_SET_ASIDE = {
    CUT_OFF: "Left out {count} cut off by the edge of {sheets}. Keep every piece wholly in the "
    "picture.",
    DUPLICATE: "Counted each piece once: {count} on {sheets} had been photographed before.",
}


def notes_on(sheets: Sequence[Sheet], properties: Sequence[Properties]) -> Iterator[str]:
    where = sheets[0].name if len(sheets) == 1 else f"{len(sheets)} sheets"
    yield f"Found {counted(len(properties), 'piece')} on {where}."
    for reason, note in _ON_SET_ASIDE.items():
        if names := [s.name for s in sheets for each in s.set_aside if each.reason == reason]:
            yield note.format(count=counted(len(names), "shape"), sheets=listed(names))
    if pictures := [
        s.name for s in sheets if not s.fragments and {e.reason for e in s.set_aside} <= {PICTURE}
    ]:
        yield f"No loose pieces are on {listed(pictures)}. It may be the finished picture or lid."
    if marks := sum(each.reason in (DUST, MARK) for sheet in sheets for each in sheet.set_aside):
        yield (
            f"Ignored {counted(marks, 'mark')}: dust, writing, or other clutter. If one is a "
            "piece, give --keep its letter, which `shape-assembly show` draws."
        )
    if built := [str(each["number"]) for each in properties if each.get("built")]:
        yield f"Already built from several pieces, and counted as one: {listed(built)}."
    for doubt, advice in _ADVICE.items():
        if numbers := [str(each["number"]) for each in properties if each.get("doubt") == doubt]:
            noun = "piece" if len(numbers) == 1 else "pieces"
            yield f"Doubtful ({doubt}): {noun} {listed(numbers)}. {advice}."


def on_skipped(files: Sequence[str]) -> list[str]:
    return [f"{SKIPPED}: {listed(files, len(files))}."] if files else []
