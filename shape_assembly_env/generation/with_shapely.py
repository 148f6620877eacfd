"""Cuts and damage for any target, with shapely. Targets here are about one unit across."""

from collections.abc import Callable

import numpy as np
import shapely
from shapely import LineString, MultiPolygon, Polygon

from ..geometry import Shape, is_convex, is_plain, longer_side, polygonal, polygons_of, ring_of
from ..internal.arrays import Array, Floats
from ..kernels.resetting import UNIFORMS_PER_CUT, choose_chord
from .compiled.outlines import Rings, crossing_places, sub_ring

PAPER_SIDES = (4, 8)
MIN_SHARE = 0.2
CHORD_TRIES = 200
# Areas are compared to this many decimals, so that rounding does not order equal ones.
AREA_DECIMALS = 12
# Points are drawn over the bounding box in batches of so many for each site.
_POINTS_PER_SITE = 4
_CORNER_TRIES = 32


def follows_paper(shape: Shape, cuts: str) -> bool:
    """Whether the paper's rule can cut the shape, and so every fragment of it."""
    if cuts not in ("bsp", "mondrian") or not is_convex(shape):
        return False
    sides = shapely.get_num_coordinates(shape) - 1
    if cuts == "mondrian":
        return bool(sides == 4 and shape.envelope.area <= shape.area * (1 + 1e-13))
    return bool(PAPER_SIDES[0] <= sides <= PAPER_SIDES[1])


def cut_by_chords(
    target: Shape, count: int, rng: np.random.Generator, mondrian: bool
) -> list[Shape]:
    """Halve every fragment in every round; a last, partial round takes the largest first."""
    fragments = [target]
    while len(fragments) < count:
        fragments.sort(key=lambda fragment: -round(fragment.area, AREA_DECIMALS))
        halved = min(len(fragments), count - len(fragments))
        halves = [
            half for fragment in fragments[:halved] for half in _halve(fragment, rng, mondrian)
        ]
        fragments = halves + fragments[halved:]
    return fragments


def cut_voronoi(target: Shape, count: int, rng: np.random.Generator) -> list[Shape]:
    """The cells of `count` points drawn evenly over the target."""
    if count == 1:
        return [target]
    low, high = np.reshape(target.bounds, (2, 2))
    sites = np.empty((0, 2))
    while len(sites) < count:
        points = low + (high - low) * rng.random((_POINTS_PER_SITE * count, 2))
        sites = np.concatenate([sites, points[shapely.contains_xy(target, *points.T)]])
    cells = shapely.voronoi_polygons(
        shapely.MultiPoint(sites[:count]), extend_to=target.envelope.buffer(1), ordered=True
    )
    return _without_islands(shapely.intersection(target, shapely.get_parts(cells)))


def _without_islands(cells: Array) -> list[Shape]:
    """Give each cell's detached parts, in a concave target, to the neighbour they touch most."""
    ranked = [sorted(polygons_of(cell), key=lambda part: -part.area) for cell in cells]
    fragments: list[Shape] = [parts[0] for parts in ranked]
    for owner, parts in enumerate(ranked):
        for island in parts[1:]:
            borders = shapely.length(shapely.intersection(island, fragments))
            best = int(borders.argmax()) if borders.max() > 0 else owner
            fragments[best] = polygonal(fragments[best].union(island))
    return fragments


def _halve(fragment: Shape, rng: np.random.Generator, mondrian: bool) -> list[Shape]:
    if follows_paper(fragment, "mondrian" if mondrian else "bsp"):
        ring = ring_of(fragment)
        chord = choose_chord(len(ring), mondrian, rng.random(UNIFORMS_PER_CUT))
        return _split_ring(ring, chord[0] + chord[1], chord[2] + chord[3])
    # No single chord can part a ring-shaped or scattered fragment, but a whole line does.
    for split in [_split_by_chord, _split_by_line] if is_plain(fragment) else [_split_by_line]:
        for _ in range(CHORD_TRIES):
            halves = split(fragment, rng, mondrian)
            if halves and min(half.area for half in halves) >= MIN_SHARE * fragment.area:
                return halves
    raise ValueError(
        "No straight cut leaves a fifth of the target on each side. Try a plainer one."
    )


def _split_by_chord(fragment: Shape, rng: np.random.Generator, mondrian: bool) -> list[Shape]:
    """The two sides of a random chord, or nothing if it leaves the fragment."""
    ring = ring_of(fragment)
    if mondrian:
        places = _axis_chord(ring, rng)
    else:
        distances = np.hypot(*(np.roll(ring, -1, axis=0) - ring).T).cumsum()
        along = rng.random(2) * distances[-1]
        places = np.interp(along, [0, *distances], np.arange(len(ring) + 1))
    if int(places[0]) == int(places[1]):
        return []
    halves = _split_ring(ring, places[0], places[1])
    inside = all(half.is_valid for half in halves) and (
        sum(half.area for half in halves) <= fragment.area * (1 + 1e-12)
    )
    return halves if inside else []


def _axis_chord(ring: Floats, rng: np.random.Generator) -> Floats:
    """The two positions on the ring of a random horizontal or vertical chord."""
    for_axis, for_level, for_stretch = rng.random(3)
    axis = int(2 * for_axis)
    level = ring[:, axis].min() + for_level * np.ptp(ring[:, axis])
    places = crossing_places(ring, (0.0, 1.0, -level) if axis else (-1.0, 0.0, level))
    stretches = np.reshape(places, (-1, 2))
    return np.asarray(stretches[int(for_stretch * len(stretches))])


def _split_ring(ring: Floats, one: float, other: float) -> list[Shape]:
    """Cut between two places, each an edge's index plus a share along that edge."""
    ends = sorted((one, other))
    return [Polygon(sub_ring(ring, start, end, ring[:0])) for start, end in (ends, ends[::-1])]


def _split_by_line(fragment: Shape, rng: np.random.Generator, mondrian: bool) -> list[Shape]:
    for_angle, for_offset = rng.random(2)
    angle = np.pi * for_angle
    normal = np.eye(2)[int(2 * for_angle)] if mondrian else np.array([np.cos(angle), np.sin(angle)])
    heights = shapely.get_coordinates(fragment) @ normal
    point = normal * (heights.min() + for_offset * np.ptp(heights))
    reach = 4 * np.array([-normal[1], normal[0]])
    line = LineString([point - reach, point + reach])
    return [
        polygonal(fragment.intersection(line.buffer(side, single_sided=True))) for side in (4, -4)
    ]


def erode(fragment: Shape, share: float) -> Shape:
    """Move every side inwards by the same distance."""
    from scipy.optimize import brentq  # Slow to import, and most scenarios do no damage.

    def inset(distance: float) -> Shape:
        return polygonal(fragment.buffer(-distance, join_style="mitre", mitre_limit=100))

    wanted = (1 - share) * fragment.area
    return inset(brentq(lambda d: inset(d).area - wanted, 0, longer_side(fragment), xtol=1e-14))


def distort(fragment: Shape, share: float, rng: np.random.Generator) -> Shape | None:
    """Pull one corner inwards, or return None if no corner has that much room.

    On a round outline one corner spans too little area, so its neighbours give way too.
    """
    main, *others = sorted(polygons_of(fragment), key=lambda part: -part.area)
    ring = ring_of(main)
    wanted = Polygon(ring).area - share * fragment.area
    corners = rng.random(len(ring)).argsort()[:_CORNER_TRIES]
    reach = 1
    while 2 * reach < len(ring):
        for corner in corners:
            dented = _pull(np.roll(ring, -corner, axis=0), reach, wanted)
            if dented is not None:
                result = Polygon(dented.exterior, list(main.interiors))
                if result.is_valid and result.difference(main).area < 1e-12 * main.area:
                    return polygonal(MultiPolygon([result, *others]))
        reach += (reach + 1) // 2
    return None


def with_outlines(fragment: Shape, wear: Callable[[Rings], Rings]) -> Shape:
    """Apply `wear` to the outer ring of each of the fragment's parts."""
    parts: list[Polygon] = []
    for part in polygons_of(fragment):
        ring = ring_of(shapely.remove_repeated_points(part))
        shell = Polygon(wear(Rings(ring, np.array([0, len(ring)]))).points)
        parts += polygons_of(shell.intersection(part)) if part.interiors else [shell]
    return polygonal(MultiPolygon(parts))


def _pull(ring: Floats, reach: int, wanted: float) -> Polygon | None:
    """Pull the first vertex inwards until the area is `wanted`, dropping those within `reach`."""
    kept = ring[reach : len(ring) - reach + 1]
    inwards = np.array(Polygon(ring).centroid.coords[0]) - ring[0]
    base = kept[0] - kept[-1]
    loss_per_step = (base[0] * inwards[1] - base[1] * inwards[0]) / 2
    if loss_per_step <= 0:
        return None
    steps = (Polygon([ring[0], *kept]).area - wanted) / loss_per_step
    dented = Polygon([ring[0] + steps * inwards, *kept])
    return dented if steps > 0 and abs(dented.area - wanted) <= 1e-9 * wanted else None
