"""Spatial relations among a drawing's shapes: containment, crossing and adjacency."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import shapely
from shapely import Polygon

from ...geometry import Shape, polygonal, polygons_of, tidied, union_of
from ...internal.arrays import Array
from ..contents import Region

# A region lies on a larger one that covers this share of it, and crosses one that covers this.
_WITHIN = 0.9
_ACROSS = 0.1
# Shapes fill an outline if they have this share of its area.
FILLING = (0.7, 1.05)
# Where each region's box meets more than this many others, they are a pile and no arrangement.
_CROWD = 100
# A page that things hang over has this many times the area of them all, which no target has.
_PAGE = 1.5
# A drawing is tangled if crossing shapes have more than this share of all the area.
_GOOD_PART = 0.1
# The most nested backdrops, such as a page, a sheet of wood on it, and a frame on that.
_MAX_BACKDROPS = 3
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
class Forest:
    """The containment forest of a drawing. `on` maps each region to those directly inside it.

    `backdrops` are former roots, such as the page, whose children became `roots`. `artwork` crosses
    other regions. In a `pile` most regions cross, so positions mean nothing. The drawing is
    `tangled` if many regions cross others with the same stroke.
    """

    roots: Sequence[Region]
    on: dict[Region, list[Region]] = field(default_factory=dict)
    artwork: Sequence[Region] = ()
    backdrops: Sequence[Region] = ()
    pile: bool = False
    tangled: bool = False

    def contents(self, region: Region) -> list[Region]:
        return self.on.get(region, [])

    def all_on(self, region: Region) -> list[Region]:
        return [each for inner in self.contents(region) for each in (inner, *self.all_on(inner))]

    def filled_share(self, region: Region) -> float:
        return area_of(self.contents(region)) / region.shape.area

    def is_outline(self, region: Region) -> bool:
        """Whether what lies on the region could be its fragments."""
        low, high = FILLING
        if not any(inner.source.name for inner in self.contents(region)):
            low = _WITHIN  # Of the faces between lines, none can be missing.
        return len(self.contents(region)) > 1 and low < self.filled_share(region) < high

    def has_margin(self, region: Region) -> bool:
        return surrounds(region.shape, [inner.shape for inner in self.contents(region)])

    def parts_of(self, root: Region, alone: bool) -> list[Region]:
        """The root's children, if they fill it and it is `alone` or drawn alike; else itself."""
        parts = self.contents(root)
        alike = alone or all(same_pen(root, part) for part in parts)
        return parts if alike and self.is_outline(root) else [root]

    def fragments_of(self, roots: Sequence[Region]) -> list[Region]:
        return [part for root in roots for part in self.parts_of(root, len(roots) == 1)]

    def with_backdrop(self, backdrop: Region) -> "Forest":
        """Treat one root as a backdrop, so that its children become roots."""
        roots = [each for b in self.roots for each in (self.contents(b) if b is backdrop else [b])]
        return replace(self, roots=roots, backdrops=[*self.backdrops, backdrop])

    def variants(self, keep: Region | None = None) -> Iterator["Forest"]:
        """Yield this forest, and then versions with more and more roots taken as backdrops."""
        forest = self
        yield forest
        for _ in range(_MAX_BACKDROPS):
            largest = max(forest.roots, key=lambda root: root.shape.area)
            holders = [
                root
                for root in forest.roots
                if root is not keep and forest.contents(root)
                if not forest.is_outline(root) or forest.has_margin(root)
                if root is largest or area_of(forest.contents(root)) > MARK * largest.shape.area
            ]
            if not holders:
                return
            forest = forest.with_backdrop(max(holders, key=lambda b: area_of(self.contents(b))))
            yield forest


def area_of(regions: Sequence[Region]) -> float:
    return sum(region.shape.area for region in regions)


def same_pen(first: Region, second: Region) -> bool:
    """Whether both are outlined alike, or are in a format without paint."""
    outlined = not first.source.only_filled and not second.source.only_filled
    return outlined and first.source.stroke == second.source.stroke


def forest_of(regions: Sequence[Region], target: Region | None = None) -> Forest:
    """Build the containment forest. A `target` is never artwork, and fragments may overhang it."""
    if (overlaps := _overlaps(regions)) is None:
        return Forest(regions, pile=True, tangled=True)
    across: dict[Region, dict[Region, float]] = defaultdict(dict)
    for small, large, area in overlaps:
        if area < _WITHIN * small.shape.area and target not in (small, large):
            across[small][large] = across[large][small] = area
    crossed = {f: sum(f.source.stroke == o.source.stroke for o in across[f]) for f in across}
    piled = [region for region, count in crossed.items() if count > 1]
    if len(piled) > 2 and area_of(piled) > area_of([f for f in regions if f is not target]) / 2:
        return Forest(regions, pile=True, tangled=True)
    artwork = _artwork(across, regions)
    host: dict[Region, Region] = {}
    for small, large, area in sorted(overlaps, key=lambda overlap: -overlap[1].shape.area):
        if area >= _WITHIN * small.shape.area and large not in artwork:
            host[small] = large
    on: dict[Region | None, list[Region]] = defaultdict(list)
    for region in regions:
        if region not in artwork:
            on[host.get(region)].append(region)
    tangled = area_of([f for f in crossed if crossed[f]]) > _GOOD_PART * area_of(regions)
    return Forest(on[None], {host: on[host] for host in on if host}, artwork, tangled=tangled)


def _overlaps(regions: Sequence[Region]) -> list[tuple[Region, Region, float]] | None:
    """The smaller, the larger, and the area that they share; None if there are too many pairs."""
    ordered = sorted(regions, key=lambda region: region.shape.area)
    shapes = np.array([region.shape for region in ordered])
    tree, bounds = shapely.STRtree(shapes), shapely.bounds(shapes)
    overlaps, pairs = [], 0
    for index, small in enumerate(ordered):
        near = tree.query(small.shape)
        near = near[near > index]
        if (pairs := pairs + len(near)) > _CROWD * len(regions):
            return None
        sides = np.minimum(bounds[near, 2:], bounds[index, 2:])
        sides -= np.maximum(bounds[near, :2], bounds[index, :2])
        near = near[sides.prod(axis=1) > _ACROSS * small.shape.area]
        areas = shapely.area(shapely.intersection(small.shape, shapes[near]))
        found = zip(near, areas, strict=True)
        overlaps += [(small, ordered[i], a) for i, a in found if a > _ACROSS * small.shape.area]
    return overlaps


def _artwork(across: dict[Region, dict[Region, float]], regions: Sequence[Region]) -> list[Region]:
    """The crossing regions to ignore: a page, fills over outlines, and shapes on several others."""
    paint = {region for region in across if region.source.only_filled}
    if area_of([region for region in regions if region.source.stroke]) < area_of([*paint]) / 2:
        paint = set()  # It is the fragments that are painted.
    artwork: list[Region] = []
    total = area_of(regions)
    for region in sorted(
        across, key=lambda f: (f.shape.area < total / 2, f not in paint, -len(across[f]))
    ):
        under = {other: area for other, area in across[region].items() if other not in artwork}
        over_outline = region in paint and any(other.source.stroke for other in under)
        page = region.shape.area > _PAGE * (total - region.shape.area)
        if page or over_outline or (len(under) > 1 and sum(under.values()) > region.shape.area / 2):
            artwork.append(region)
    return artwork


def extent(shapes: Sequence[shapely.Geometry]) -> float:
    """The longer side of the box around them all."""
    left, bottom, right, top = shapely.total_bounds(shapes)
    return float(max(right - left, top - bottom))


def clusters(shapes: Sequence[shapely.Geometry], reaches: Array | float) -> list[list[int]]:
    """The connected components of the shapes, as indices. Shapes within reach are linked."""
    from scipy.sparse import coo_array, csgraph  # Slow to import, and our own files need none.

    first, second = shapely.STRtree(shapes).query(shapes, "dwithin", reaches)
    links = coo_array((np.ones(len(first)), (first, second)), shape=(len(shapes),) * 2)
    count, labels = csgraph.connected_components(links, directed=False)
    return [np.flatnonzero(labels == label).tolist() for label in range(count)]


def adjoin(shapes: Sequence[Shape], kerf: float) -> bool:
    """Whether two or more shapes fill a region between them, with next to no overlap."""
    union, area = union_of(shapes), shapely.area(shapes).sum()
    gap = kerf * area**0.5 / 2
    joined = union.buffer(gap, quad_segs=2).buffer(-gap, quad_segs=2)
    hidden = 1 - joined.length / shapely.length(shapes).sum()
    # Otherwise one large shape would hide any amount of overlap among the rest.
    beside_largest = area - shapely.area(shapes).max()
    overlap = (area - union.area) / min(area, _ALLOWANCE * beside_largest)
    return bool(overlap <= 1 - _COVERED and hidden > _HIDDEN)


def outline_around(shapes: Sequence[Shape], kerf: float = KERF) -> Shape:
    """The shapes' union, without the kerfs and slivers between them."""
    union = union_of(shapes)
    gap = kerf * union.area**0.5 / 2
    if union.length > _COVERED * shapely.length(shapes).sum():
        union = polygonal(union.buffer(gap, join_style="mitre").buffer(-gap, join_style="mitre"))
    parts = [
        Polygon(
            part.exterior, [r for r in part.interiors if not Polygon(r).buffer(-gap / 2).is_empty]
        )
        for part in polygons_of(union)
    ]
    return tidied(union_of(parts), 1e-11)


def lie_assembled(target: Shape, fragments: Sequence[Shape]) -> bool:
    """Whether most of the fragments' area is on the target, and little of it on each other."""
    area = shapely.area(fragments).sum()
    if len(fragments) < 2 or shapely.GeometryCollection(fragments).envelope.area < 0.8 * area:
        return False
    on_target = shapely.area(shapely.intersection(target, fragments)).sum()
    return bool(on_target > 0.9 * area and union_of(fragments).area > 0.9 * area)


def surrounds(shape: Shape, contents: Sequence[shapely.Geometry]) -> bool:
    """Whether the shape leaves a clear margin around the contents."""
    within_margin = shape.buffer(-KERF * shape.area**0.5)
    shapely.prepare(within_margin)
    return bool(shapely.contains(within_margin, contents).all())


def holes_of(shape: Shape) -> list[Polygon]:
    return [Polygon(ring) for part in polygons_of(shape) for ring in part.interiors]
