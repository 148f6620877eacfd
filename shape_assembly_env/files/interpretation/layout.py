"""How shapes lie to each other: on one another, across, together or assembled."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import shapely
from shapely import Polygon

from ...geometry import Shape, polygonal, polygons_of, tidied, united
from ...internal.arrays import Array
from ..contents import Figure

# A figure lies on a larger one that covers this share of it, and crosses one that covers this.
_WITHIN = 0.9
_ACROSS = 0.1
# Shapes fill an outline if they have this share of its area.
FILLING = (0.7, 1.05)
# Where each figure's box meets more than this many others, they are a pile and no arrangement.
_CROWD = 100
# A page that things hang over has this many times the area of them all, which no target has.
_PAGE = 1.5
# The share of all the area that a good part of the figures has.
_GOOD_PART = 0.1
# Such as a page, a sheet of wood on it, and a frame on that.
_MOST_SHEETS = 3
# Neighbours may lie this share of the puzzle's size apart, as a saw's kerf leaves them. A wide gap
# is believed only if nothing else explains the drawing.
KERF = 0.01
WIDE_KERF = 0.04
# What has less than this share of the area of the shape that it lies on is a mark on it.
MARK = 0.1
# Assembled shapes cover this share of their summed areas, and hide this share of their outlines.
_COVERED = 0.95
_HIDDEN = 0.12
# All but the largest may overlap by this many times that.
_ALLOWANCE = 3


@dataclass(frozen=True)
class Layout:
    """`bodies` lie on nothing but the `sheets`, and `on` has what lies directly on each figure.

    `artwork` lies across other figures. In a `pile`, most do, so that where they lie says nothing.
    It is `tangled` if a good part of them cross others that are drawn alike.
    """

    bodies: Sequence[Figure]
    on: dict[Figure, list[Figure]] = field(default_factory=dict)
    artwork: Sequence[Figure] = ()
    sheets: Sequence[Figure] = ()
    pile: bool = False
    tangled: bool = False

    def contents(self, figure: Figure) -> list[Figure]:
        return self.on.get(figure, [])

    def all_on(self, figure: Figure) -> list[Figure]:
        return [each for inner in self.contents(figure) for each in (inner, *self.all_on(inner))]

    def filled_share(self, figure: Figure) -> float:
        return area_of(self.contents(figure)) / figure.shape.area

    def is_outline(self, figure: Figure) -> bool:
        """Whether what lies on the figure could be its fragments."""
        low, high = FILLING
        if not any(inner.source.name for inner in self.contents(figure)):
            low = _WITHIN  # Of the faces between lines, none can be missing.
        return len(self.contents(figure)) > 1 and low < self.filled_share(figure) < high

    def has_margin(self, figure: Figure) -> bool:
        return surrounds(figure.shape, [inner.shape for inner in self.contents(figure)])

    def parts_of(self, body: Figure, alone: bool) -> list[Figure]:
        """What fills the body, if it stands alone or they are drawn alike; or else the body."""
        parts = self.contents(body)
        alike = alone or all(same_pen(body, part) for part in parts)
        return parts if alike and self.is_outline(body) else [body]

    def fragments_of(self, bodies: Sequence[Figure]) -> list[Figure]:
        return [part for body in bodies for part in self.parts_of(body, len(bodies) == 1)]

    def lifted_from(self, sheet: Figure) -> "Layout":
        """With one body taken for a mere sheet, on which its contents lie."""
        bodies = [each for b in self.bodies for each in (self.contents(b) if b is sheet else [b])]
        return replace(self, bodies=bodies, sheets=[*self.sheets, sheet])

    def liftings(self, keep: Figure | None = None) -> Iterator["Layout"]:
        """This layout, and then with ever more of its bodies taken for sheets."""
        layout = self
        yield layout
        for _ in range(_MOST_SHEETS):
            largest = max(layout.bodies, key=lambda body: body.shape.area)
            holders = [
                body
                for body in layout.bodies
                if body is not keep and layout.contents(body)
                if not layout.is_outline(body) or layout.has_margin(body)
                if body is largest or area_of(layout.contents(body)) > MARK * largest.shape.area
            ]
            if not holders:
                return
            layout = layout.lifted_from(max(holders, key=lambda b: area_of(self.contents(b))))
            yield layout


def area_of(figures: Sequence[Figure]) -> float:
    return sum(figure.shape.area for figure in figures)


def same_pen(first: Figure, second: Figure) -> bool:
    """Whether both are outlined alike, or are in a format without paint."""
    outlined = not first.source.only_filled and not second.source.only_filled
    return outlined and first.source.stroke == second.source.stroke


def layout_of(figures: Sequence[Figure], target: Figure | None = None) -> Layout:
    """A known `target` is never artwork, and fragments may hang over its edge."""
    if (overlaps := _overlaps(figures)) is None:
        return Layout(figures, pile=True, tangled=True)
    across: dict[Figure, dict[Figure, float]] = defaultdict(dict)
    for small, large, area in overlaps:
        if area < _WITHIN * small.shape.area and target not in (small, large):
            across[small][large] = across[large][small] = area
    crossed = {f: sum(f.source.stroke == o.source.stroke for o in across[f]) for f in across}
    piled = [figure for figure, count in crossed.items() if count > 1]
    if len(piled) > 2 and area_of(piled) > area_of([f for f in figures if f is not target]) / 2:
        return Layout(figures, pile=True, tangled=True)
    artwork = _artwork(across, figures)
    host: dict[Figure, Figure] = {}
    for small, large, area in sorted(overlaps, key=lambda overlap: -overlap[1].shape.area):
        if area >= _WITHIN * small.shape.area and large not in artwork:
            host[small] = large
    on: dict[Figure | None, list[Figure]] = defaultdict(list)
    for figure in figures:
        if figure not in artwork:
            on[host.get(figure)].append(figure)
    tangled = area_of([f for f in crossed if crossed[f]]) > _GOOD_PART * area_of(figures)
    return Layout(on[None], {host: on[host] for host in on if host}, artwork, tangled=tangled)


def _overlaps(figures: Sequence[Figure]) -> list[tuple[Figure, Figure, float]] | None:
    """The smaller, the larger, and the area that they share; None if there are too many pairs."""
    ordered = sorted(figures, key=lambda figure: figure.shape.area)
    shapes = np.array([figure.shape for figure in ordered])
    tree, bounds = shapely.STRtree(shapes), shapely.bounds(shapes)
    overlaps, pairs = [], 0
    for index, small in enumerate(ordered):
        near = tree.query(small.shape)
        near = near[near > index]
        if (pairs := pairs + len(near)) > _CROWD * len(figures):
            return None
        sides = np.minimum(bounds[near, 2:], bounds[index, 2:])
        sides -= np.maximum(bounds[near, :2], bounds[index, :2])
        near = near[sides.prod(axis=1) > _ACROSS * small.shape.area]
        areas = shapely.area(shapely.intersection(small.shape, shapes[near]))
        found = zip(near, areas, strict=True)
        overlaps += [(small, ordered[i], a) for i, a in found if a > _ACROSS * small.shape.area]
    return overlaps


def _artwork(across: dict[Figure, dict[Figure, float]], figures: Sequence[Figure]) -> list[Figure]:
    """A page, paint across outlines, and what lies mostly on several others; the worst first."""
    paint = {figure for figure in across if figure.source.only_filled}
    if area_of([figure for figure in figures if figure.source.stroke]) < area_of([*paint]) / 2:
        paint = set()  # It is the fragments that are painted.
    artwork: list[Figure] = []
    total = area_of(figures)
    for figure in sorted(
        across, key=lambda f: (f.shape.area < total / 2, f not in paint, -len(across[f]))
    ):
        under = {other: area for other, area in across[figure].items() if other not in artwork}
        over_outline = figure in paint and any(other.source.stroke for other in under)
        page = figure.shape.area > _PAGE * (total - figure.shape.area)
        if page or over_outline or (len(under) > 1 and sum(under.values()) > figure.shape.area / 2):
            artwork.append(figure)
    return artwork


def extent(shapes: Sequence[shapely.Geometry]) -> float:
    """The longer side of the box around them all."""
    left, bottom, right, top = shapely.total_bounds(shapes)
    return float(max(right - left, top - bottom))


def clusters(shapes: Sequence[shapely.Geometry], reaches: Array | float) -> list[list[int]]:
    """The indices of shapes that hang together, each within its reach of another."""
    from scipy.sparse import coo_array, csgraph  # Slow to import, and our own files need none.

    first, second = shapely.STRtree(shapes).query(shapes, "dwithin", reaches)
    links = coo_array((np.ones(len(first)), (first, second)), shape=(len(shapes),) * 2)
    count, labels = csgraph.connected_components(links, directed=False)
    return [np.flatnonzero(labels == label).tolist() for label in range(count)]


def adjoin(shapes: Sequence[Shape], kerf: float) -> bool:
    """Whether two or more shapes fill a region between them, with next to no overlap."""
    union, area = united(shapes), shapely.area(shapes).sum()
    gap = kerf * area**0.5 / 2
    joined = union.buffer(gap, quad_segs=2).buffer(-gap, quad_segs=2)
    hidden = 1 - joined.length / shapely.length(shapes).sum()
    # Or a large shape would make light of all that lies over its edge.
    beside_largest = area - shapely.area(shapes).max()
    overlap = (area - union.area) / min(area, _ALLOWANCE * beside_largest)
    return bool(overlap <= 1 - _COVERED and hidden > _HIDDEN)


def outline_around(shapes: Sequence[Shape], kerf: float = KERF) -> Shape:
    """The shapes' union, without the kerfs and slivers between them."""
    union = united(shapes)
    gap = kerf * union.area**0.5 / 2
    if union.length > _COVERED * shapely.length(shapes).sum():
        union = polygonal(union.buffer(gap, join_style="mitre").buffer(-gap, join_style="mitre"))
    parts = [
        Polygon(
            part.exterior, [r for r in part.interiors if not Polygon(r).buffer(-gap / 2).is_empty]
        )
        for part in polygons_of(union)
    ]
    return tidied(united(parts), 1e-11)


def lie_assembled(target: Shape, fragments: Sequence[Shape]) -> bool:
    """Whether most of the fragments' area is on the target, and little of it on each other."""
    area = shapely.area(fragments).sum()
    if len(fragments) < 2 or shapely.GeometryCollection(fragments).envelope.area < 0.8 * area:
        return False
    on_target = shapely.area(shapely.intersection(target, fragments)).sum()
    return bool(on_target > 0.9 * area and united(fragments).area > 0.9 * area)


def surrounds(shape: Shape, contents: Sequence[shapely.Geometry]) -> bool:
    """Whether the shape leaves a clear margin around the contents."""
    within_margin = shape.buffer(-KERF * shape.area**0.5)
    shapely.prepare(within_margin)
    return bool(shapely.contains(within_margin, contents).all())


def holes_of(shape: Shape) -> list[Polygon]:
    return [Polygon(ring) for part in polygons_of(shape) for ring in part.interiors]
