"""Ways for a fragment to lose some of its area, with shapely."""

from collections.abc import Callable

import numpy as np
import shapely
from shapely import MultiPolygon, Polygon

from ..arrays import Floats
from ..geometry import Shape, longer_side, polygonal, polygons_of, ring_of
from .compiled.damage import CORNER_TRIES
from .compiled.outlines import Rings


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
    corners = rng.random(len(ring)).argsort()[:CORNER_TRIES]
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
    """The fragment with the outer outline of each of its parts worn."""
    parts: list[Polygon] = []
    for part in polygons_of(fragment):
        ring = ring_of(shapely.remove_repeated_points(part))
        shell = Polygon(wear(Rings(ring, np.array([0, len(ring)]))).points)
        parts += polygons_of(shell.intersection(part)) if part.interiors else [shell]
    return polygonal(MultiPolygon(parts))


def _pull(ring: Floats, reach: int, wanted: float) -> Polygon | None:
    """Pull the first vertex, in place of those nearer than `reach`, until the area is `wanted`."""
    kept = ring[reach : len(ring) - reach + 1]
    inwards = np.array(Polygon(ring).centroid.coords[0]) - ring[0]
    base = kept[0] - kept[-1]
    loss_per_step = (base[0] * inwards[1] - base[1] * inwards[0]) / 2
    if loss_per_step <= 0:
        return None
    steps = (Polygon([ring[0], *kept]).area - wanted) / loss_per_step
    dented = Polygon([ring[0] + steps * inwards, *kept])
    return dented if steps > 0 and abs(dented.area - wanted) <= 1e-9 * wanted else None
