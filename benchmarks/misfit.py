"""How badly an assembly fits together, judged without the solution.

IoU cannot tell: worn fragments leave room, so every packing without overlap has the truth's IoU.
"""

import numpy as np
import shapely

from shape_assembly_env.geometry import edges_of
from shape_assembly_env.scores.contacts import Contours, facing

SAMPLES = 256
# Two colours so far apart, in levels out of 255, count as half a match.
HALF_MATCH = 16


def misfit(assembly, tolerance):
    """The share of the fragments' outlines that faces no other outline within `tolerance`.

    The target's outline counts as a neighbour, if there is one. A fragment that is not placed faces
    nothing. With faces, a stretch between two fragments counts as far as their colours differ.
    """
    puzzle = assembly.puzzle
    laid = [fragment for fragment, pose in enumerate(assembly.poses) if pose]
    if not laid:
        return 1.0
    shapes = [assembly.placed[fragment] for fragment in laid]
    edges = [edges_of(shape) for shape in shapes]
    if puzzle.target is not None:
        edges.append(edges_of(puzzle.target)[:, [2, 3, 0, 1]])  # Turned inside out.
        shapes.append(puzzle.target)
    starts, lengths = np.cumsum([0, *map(len, edges)]), shapely.length(shapes)
    outlines = Contours(np.concatenate(edges), starts, shapely.area(shapes), lengths)
    _, others, gaps = facing(outlines, SAMPLES, tolerance)
    matched = (others >= 0).astype(float)
    if puzzle.faces:
        for own, fragment in enumerate(laid):
            points, outwards = samples_on(edges[own])
            across = points + gaps[own, :, None] * outwards
            for other in set(others[own]) & set(range(len(laid))):
                seam = others[own] == other
                here = colours_at(assembly, fragment, points[seam])
                there = colours_at(assembly, laid[other], across[seam])
                matched[own, seam] /= 1 + np.linalg.norm(here - there, axis=1) / HALF_MATCH
    matched_length = (matched.mean(1) * lengths)[: len(laid)].sum()
    return float(1 - matched_length / shapely.length(puzzle.fragments).sum())


def samples_on(edges):
    """The points from which `facing` looks, and the outward normals there."""
    ways = edges[:, 2:] - edges[:, :2]
    lengths = np.linalg.norm(ways, axis=1)
    ends = lengths.cumsum()
    along = (np.arange(SAMPLES) + 0.5) * ends[-1] / SAMPLES
    edge = np.searchsorted(ends, along)
    ways = ways[edge] / lengths[edge, None]
    return edges[edge, 2:] - (ends[edge] - along)[:, None] * ways, ways[:, ::-1] * (1, -1)


def colours_at(assembly, fragment, points):
    return assembly.puzzle.faces[fragment].colours_at(
        assembly.poses[fragment].inverse().move(points)
    )
