"""Chipped fragments, by a method that shares nothing with the environment or with training."""

from dataclasses import replace

import numpy as np
import shapely

from shape_assembly_env import Assembly


def chipped(truth, share, seed):
    """Discs are cut out all along each outline, and then its corners are rounded.

    Their mean radius is `share` of a typical fragment's size, and they lie two radii apart.
    """
    rng, fragments = np.random.default_rng(seed), []
    depth = share * np.sqrt(shapely.area(truth.puzzle.fragments)).mean()
    for shape in truth.puzzle.fragments:
        count = round(shape.length / (2 * depth))
        centres = shapely.line_interpolate_point(shape.exterior, rng.random(count), normalized=True)
        discs = shapely.buffer(centres, depth * rng.uniform(0.3, 1.7, count), quad_segs=4)
        rest = shape.difference(shapely.union_all(discs)).buffer(-depth).buffer(depth)
        fragments.append(max(shapely.get_parts(rest), key=shapely.area))
    return Assembly(replace(truth.puzzle, fragments=fragments, faces=None), truth.poses)
