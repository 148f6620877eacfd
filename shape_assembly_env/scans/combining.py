"""The second step of reading: from the pages' detections to one scan, sorted and numbered."""

import statistics
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import count, product
from string import ascii_uppercase
from typing import Literal, NamedTuple

import shapely
from shapely import Polygon, affinity

from ..internal.limits import MAX_VERTICES
from ..internal.wording import listed
from ..puzzle import Properties
from . import sorting
from .duplicates import duplicates_in
from .faces import faces_of
from .notes import notes_on
from .scan import LEFT_OUT, Findings, Scan, SetAside, Sheet

# The rest is left for a target.
_VERTEX_BUDGET = 0.8 * MAX_VERTICES
# The first step of simplifying past that, as a share of a piece's size.
_FIRST_SLACK = 0.001


class Verdict(NamedTuple):
    """A piece's `label` is its number. Anything else has letters, and the `objection` to it."""

    position: int  # among its page's detections
    label: int | str
    outline: Polygon  # in the scan's unit
    objection: str | None
    properties: Properties


def verdicts_on(pages: Sequence[Findings]) -> list[list[Verdict]]:
    """For each page, in reading order. A further page changes no number of a true piece."""
    scaled = [
        [replace(d, outline=affinity.scale(d.outline, *by, 1, (0, 0))) for d in page.detections]
        for page, by in zip(pages, _scales(pages), strict=True)
    ]
    pictures = list(sorting.are_pictures(pages))
    on_sheets = [[] if is_image else own for own, is_image in zip(scaled, pictures, strict=True)]
    norms = list(sorting.norms_so_far(on_sheets))
    objections = [
        [sorting.PICTURE if is_picture else sorting.objection_to(each, so_far) for each in on_page]
        for on_page, so_far, is_picture in zip(scaled, norms, pictures, strict=True)
    ]
    accepted = [[index for index, each in enumerate(own) if not each] for own in objections]
    for page, index in duplicates_in(pages, accepted):
        objections[page][index] = sorting.DUPLICATE
    verdicts, numbers = list[list[Verdict]](), count(1)
    letters = ("".join(each) for size in count(1) for each in product(ascii_uppercase, repeat=size))
    for on_page, own in zip(scaled, objections, strict=True):
        pieces = {i: each.outline for i, each in enumerate(on_page) if not own[i]}
        others = {i: each.outline for i, each in enumerate(on_page) if own[i]}
        # Pieces may look large only since their photo was taken from nearer.
        near = next(sorting.norms_so_far([on_page])) if len(pieces) > 2 else norms[-1]
        verdicts.append([])
        for index in sorting.reading_order(pieces) + sorting.reading_order(others):
            each, label = on_page[index], next(letters) if own[index] else next(numbers)
            properties = {"doubt": doubt} if (doubt := sorting.doubt_about(each, norms[-1])) else {}
            built = {"built": True} if sorting.is_built(each.outline, near) else {}
            verdicts[-1].append(Verdict(index, label, each.outline, own[index], properties | built))
    return verdicts


def combine(
    pages: Sequence[Findings], keep: Collection[str] = (), choices: Mapping[str, bool | None] = {}
) -> Scan:
    """`keep` has labels of shapes that are pieces. `choices` say so or not, by "page/position"."""
    verdicts = verdicts_on(pages)
    if unknown := {*keep} - {str(each.label) for on_page in verdicts for each in on_page}:
        raise ValueError(
            f"There is no shape {listed(sorted(unknown))}. Give the letters that "
            "`shape-assembly show` draws."
        )
    outlines: list[Polygon] = []
    properties: list[Properties] = []
    sheets = []
    for page, on_page, (across, down) in zip(pages, verdicts, _scales(pages), strict=True):
        first, aside = len(outlines), []
        for position, label, outline, objection, own in on_page:
            if not choices.get(f"{page.name}/{position}", not objection or label in keep):
                aside.append(SetAside(outline, objection or LEFT_OUT, str(label)))
            else:
                outlines.append(outline)
                properties.append({"number": label, "sheet": page.name, **own})
        size = page.source.pixels[0] * across, page.source.pixels[1] * down
        held = range(first, len(outlines))
        sheets.append(Sheet(page.name, size, page.jpeg, held, tuple(aside), page.source))
    sorting.check_piece_count(len(outlines), pages)

    notes = [*notes_on(sheets, properties), *(n for page in pages for n in page.notes)]
    simple, slack = tuple(outlines), 0.0
    while shapely.get_num_coordinates(simple).sum() > _VERTEX_BUDGET:
        slack = 2 * slack or _FIRST_SLACK
        simple = tuple(shapely.simplify(outlines, slack * shapely.area(outlines) ** 0.5))
    if slack:
        notes.append(f"To keep to the limit on vertices, outlines stray by {slack:.1%} of a piece.")
    faces, share = faces_of(sheets, simple)
    if share < 1:
        notes.append(f"With so many pieces, faces keep only {share:.0%} of their resolution.")
    unscaled = [page.name for page in pages if not page.pixel_size]
    unit: Literal["mm", "px"] = "px" if len(unscaled) == len(pages) else "mm"
    if unscaled and unit == "mm":
        notes.append(f"No resolution is given in {listed(unscaled)}, so the others' is assumed.")
    return Scan(simple, tuple(properties), unit, tuple(notes), tuple(sheets), tuple(faces))


def _scales(pages: Sequence[Findings]) -> list[tuple[float, float]]:
    """The width and height of each page's pixels."""
    known = [page.pixel_size for page in pages if page.pixel_size]
    commonest = statistics.mode(known) if known else (1.0, 1.0)
    return [page.pixel_size or commonest for page in pages]
