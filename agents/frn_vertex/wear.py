"""Growing worn fragments back, so that their slack does not add up from one to the next."""

import numpy as np
import shapely

from shape_assembly_env.arrays import Array


def regrown(fragments: Array, area: float) -> Array:
    """Move every vertex outwards by one distance, such that the fragments gain about `area`.

    Moving the edges instead would carry a sharp tip much further than it was worn.
    """
    fragments = shapely.orient_polygons(fragments)
    moves, gain = [], 0.0
    for ring in shapely.get_rings(shapely.get_parts(fragments)):
        edges = np.diff(shapely.get_coordinates(ring) @ (1, 1j))
        directions = edges / np.abs(edges)
        tangents = directions + np.roll(directions, 1)
        tangents /= np.abs(tangents)
        gain += ((edges + np.roll(edges, 1)) / tangents).real.sum() / 2
        normals = np.column_stack([tangents.imag, -tangents.real])
        moves += [normals, normals[:1]]  # A ring repeats its first vertex.
    return shapely.transform(fragments, lambda xy: xy + area / gain * np.concatenate(moves))
