"""The exact distance from a point to an outline, through a grid of each cell's nearest edge."""

import math
from itertools import chain
from typing import NamedTuple

import numpy as np

from shape_assembly_env.internal.arrays import Array, Floats, Record
from shape_assembly_env.internal.compiling import tight_kernel

from ...budget import Budget
from ...transforms import dot, squared
from .rings import POLYGON_VERTICES, Ring

SIGHT = 0.25  # Outlines further apart than this do not see each other.
_CELL_SIDE = 1 / 25  # In own sizes,
_LEAST_CELL_SIDE = 1 / 100  # but no less than this,
_MOST_CELLS = 640  # and with no more than so many along a grid, to save memory.

EDGE = np.dtype(
    [
        ("start", complex),
        ("direction", complex),  # of unit length, with the inside on its left
        ("bisector", complex),  # outwards, at its start
        ("length", float),
        ("position", float),  # where it starts, counted in the matcher's points,
        ("pace", float),  # and how many of those it passes in a unit of length
        ("before", np.int64),  # the neighbouring edges of its ring
        ("after", np.int64),
    ],
    align=True,
)
CELL = np.dtype([("edge", np.int32), ("gap", np.float32)])
GRID = np.dtype(
    [
        ("origin", complex),
        ("cell", float),
        ("beyond", float),  # the gap of any point off the grid
        *((name, np.int64) for name in ("width", "height", "first_cell", "first_edge", "edges")),
    ]
)
_HALF_DIAGONAL = math.sqrt(0.5)


class Distances(NamedTuple):
    grids: Array  # (bodies,) of GRID
    edges: Array  # of EDGE, body after body
    cells: Array  # of CELL, body after body and row after row


def distances_of(rings: list[list[Ring]], sizes: Floats, target: int, budget: Budget) -> Distances:
    """From each body's rings and own size. The body `target` is inside out."""
    grids, edges = np.zeros(len(rings), GRID), _edges([*chain(*rings)], budget)
    grids["edges"] = [sum(len(ring.points) - 1 for ring in own) for own in rings]
    grids["first_edge"] = grids["edges"].cumsum() - grids["edges"]
    for grid, size in zip(grids, sizes, strict=True):
        points, margin = edges["start"][grid["first_edge"] :][: grid["edges"]], SIGHT * (1 + 1j)
        low = complex(points.real.min(), points.imag.min()) - margin
        extent = complex(points.real.max(), points.imag.max()) + margin - low
        longer_side = max(extent.real, extent.imag)
        cell = max(_CELL_SIDE * size, _LEAST_CELL_SIDE, longer_side / _MOST_CELLS)
        grid["origin"], grid["cell"] = low, cell
        grid["width"], grid["height"] = 1 + int(extent.real / cell), 1 + int(extent.imag / cell)
    cells = grids["width"] * grids["height"]
    grids["beyond"] = np.where(np.arange(len(grids)) == target, -1.0, 1.0)
    grids["first_cell"] = cells.cumsum() - cells
    distances = Distances(grids, edges, np.empty(cells.sum(), CELL))
    for body in range(len(grids)):
        budget.check()
        _fill_cells(distances, body)
    return distances


@tight_kernel
def gap_at(
    distances: Distances, body: int, point: complex, reach: float
) -> tuple[float, complex, float]:
    """How far outside the body a point is; and where the outline is nearest, its outward normal
    and its position, counted in the matcher's points.

    Beyond `reach`, on either side, the gap is only rough and the normal is 0.
    """
    grid, edges = distances.grids[body], distances.edges
    column = (point.real - grid["origin"].real) / grid["cell"]
    row = (point.imag - grid["origin"].imag) / grid["cell"]
    if not (0 <= column < grid["width"] and 0 <= row < grid["height"]):
        return grid["beyond"], 0j, 0.0
    cell = distances.cells[grid["first_cell"] + int(row) * grid["width"] + int(column)]
    clearance = abs(cell["gap"]) - _HALF_DIAGONAL * grid["cell"]
    if clearance > reach:
        return float(cell["gap"]), 0j, 0.0
    if grid["edges"] <= POLYGON_VERTICES:  # A polygon may be thinner than a cell.
        nearest, least = 0, math.inf
        for edge in range(grid["first_edge"], grid["first_edge"] + grid["edges"]):
            distance = _squared_distance(edges[edge], point)
            if distance < least:
                nearest, least = edge, distance
    else:
        nearest = _nearest_from(edges, np.int64(cell["edge"]), point)  # type: ignore[arg-type]
    gap, normal, along = _signed_gap(edges, nearest, point)
    position = edges[nearest]["position"] + along * edges[nearest]["pace"]
    # Beside a hairline spike, the nearest edge may be the one that faces away.
    if clearance > 0 and gap * cell["gap"] < 0:
        return -gap, -normal, position
    return gap, normal, position


def _edges(rings: list[Ring], budget: Budget) -> Array:
    edges, first, steps = np.zeros(sum(len(ring.points) - 1 for ring in rings), EDGE), 0, 0
    for ring in rings:
        budget.check()
        lengths = np.diff(ring.along)
        own, index = edges[first : first + len(lengths)], np.arange(len(lengths))
        own["start"], own["length"] = ring.points[:-1], lengths
        own["direction"] = directions = np.diff(ring.points) / lengths
        own["bisector"] = -1j * np.exp(1j * np.angle(directions + directions[index - 1]))
        own["before"], own["after"] = first + (index - 1) % len(own), first + (index + 1) % len(own)
        own["pace"] = (ring.steps - 1e-6) / ring.along[-1]
        own["position"] = steps + ring.along[:-1] * own["pace"]
        first, steps = first + len(own), steps + ring.steps
    return edges


@tight_kernel
def _fill_cells(distances: Distances, body: int) -> None:
    """Mark the cells that each edge crosses, then pass edges on to the others in two sweeps."""
    grid, edges = distances.grids[body], distances.edges
    width, height = grid["width"], grid["height"]
    cells = distances.cells[grid["first_cell"] : grid["first_cell"] + width * height]
    for index in range(len(cells)):
        cells[index]["edge"], cells[index]["gap"] = grid["first_edge"], math.inf
    for edge in range(grid["first_edge"], grid["first_edge"] + grid["edges"]):
        for step in range(1 + int(2 * edges[edge]["length"] / grid["cell"])):
            point = edges[edge]["start"] + edges[edge]["direction"] * (step * grid["cell"] / 2)
            place = (point - grid["origin"]) * (1 / grid["cell"])
            _offer(grid, cells, edges, int(place.imag), int(place.real), edge)
    for way in (1, -1):
        for row in range(height) if way > 0 else range(height - 1, -1, -1):
            for column in range(width) if way > 0 else range(width - 1, -1, -1):
                for up, across in ((0, -way), (-way, -1), (-way, 0), (-way, 1)):
                    if 0 <= row + up < height and 0 <= column + across < width:
                        edge = cells[(row + up) * width + column + across]["edge"]
                        _offer(grid, cells, edges, row, column, edge)
    outside = math.copysign(1.0, grid["beyond"])
    for index in range(len(cells)):
        cells[index]["gap"] = outside * math.sqrt(cells[index]["gap"])
    for edge in range(grid["first_edge"], grid["first_edge"] + grid["edges"]):
        _flip_right_of(grid, cells, edges[edge]["start"], edges[edges[edge]["after"]]["start"])


@tight_kernel
def _flip_right_of(grid: Record, cells: Array, start: complex, end: complex) -> None:
    """Change the sign of the cells to the right of an edge. Inside is after an odd number."""
    start, end = (start - grid["origin"]) / grid["cell"], (end - grid["origin"]) / grid["cell"]
    low, high = min(start.imag, end.imag), max(start.imag, end.imag)
    for row in range(math.ceil(low - 0.5), math.ceil(high - 0.5)):
        share = (row + 0.5 - start.imag) / (end.imag - start.imag)
        first = math.ceil(start.real + share * (end.real - start.real) - 0.5)
        for index in range(row * grid["width"] + first, (row + 1) * grid["width"]):
            cells[index]["gap"] = -cells[index]["gap"]


@tight_kernel
def _nearest_from(edges: Array, nearest: int, point: complex) -> int:
    """Walk along the ring, either way, while that comes nearer."""
    least = _squared_distance(edges[nearest], point)
    for forwards in (True, False):
        while True:
            edge = edges[nearest]["after"] if forwards else edges[nearest]["before"]
            distance = _squared_distance(edges[edge], point)
            if distance >= least:
                break
            nearest, least = edge, distance
    return nearest


@tight_kernel
def _offer(grid: Record, cells: Array, edges: Array, row: int, column: int, edge: int) -> None:
    cell = cells[row * grid["width"] + column]
    centre = grid["origin"] + complex(column + 0.5, row + 0.5) * grid["cell"]
    distance = _squared_distance(edges[edge], centre)
    if distance < cell["gap"]:
        cell["edge"], cell["gap"] = edge, distance


@tight_kernel
def _squared_distance(edge: Record, point: complex) -> float:
    offset, direction = point - edge["start"], edge["direction"]
    along = min(max(dot(offset, direction), 0.0), edge["length"])
    return squared(offset - complex(along * direction.real, along * direction.imag))


@tight_kernel
def _signed_gap(edges: Array, nearest: int, point: complex) -> tuple[float, complex, float]:
    """The gap, the normal, and how far along the edge that is."""
    edge = edges[nearest]
    along = dot(point - edge["start"], edge["direction"])
    if 0 <= along <= edge["length"]:
        normal = complex(edge["direction"].imag, -edge["direction"].real)
        return dot(point - edge["start"], normal), normal, along
    vertex = edge if along < 0 else edges[edge["after"]]
    offset = point - vertex["start"]
    gap = math.copysign(math.sqrt(squared(offset)), dot(offset, vertex["bisector"]))
    normal = offset * (1 / gap) if abs(gap) > 1e-12 else vertex["bisector"]
    return gap, normal, 0.0 if along < 0 else edge["length"]
