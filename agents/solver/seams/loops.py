"""How firmly a seam is held: one that closes a loop of good seams is seldom there by chance."""

import numpy as np

from shape_assembly_env.arrays import Array, Floats, Ints
from shape_assembly_env.compiling import kernel, tight_kernel


@kernel
def components(seams: Array, bodies: int) -> Ints:
    """Each body's connected component, numbered in the order of their lowest bodies."""
    lower = np.arange(bodies)  # Rem's union-find: each body points to a lower one, or itself.
    for seam in seams:
        first, second = seam["first"], seam["second"]
        while lower[first] != lower[second]:
            if lower[first] < lower[second]:
                first, second = second, first
            above, lower[first] = lower[first], lower[second]
            first = above
    count = 0
    for body in range(bodies):
        is_lowest = lower[body] == body
        lower[body] = count if is_lowest else lower[lower[body]]
        count += is_lowest
    return lower


@kernel
def loop_strengths(seams: Array, bodies: int) -> Floats:
    """For each seam, the least evidence on the best loop through it; 0 if it is on none."""
    strengths, order = np.zeros(len(seams)), np.argsort(-seams["evidence"])
    # A forest of the strongest seams: each body's parent, and the seam that leads there.
    parent, upwards = np.full(bodies, -1), np.full(bodies, -1)
    for index in order:
        first, second, evidence = (
            seams[index]["first"],
            seams[index]["second"],
            seams[index]["evidence"],
        )
        if evidence <= 0:
            break
        _make_root(parent, upwards, first)
        if _root(parent, second) != first:
            parent[first], upwards[first] = second, index
            continue
        strengths[index], body = evidence, second
        while body != first:
            strengths[upwards[body]] = max(strengths[upwards[body]], evidence)
            body = parent[body]
    return strengths


@kernel
def cut_strengths(seams: Array, bodies: int) -> Floats:
    """For each seam of the strongest spanning forest, the evidence of all the seams between the two
    parts that it joins. The other seams get -inf."""
    strengths = np.full(len(seams), -np.inf)
    parent, upwards = np.full(bodies, -1), np.full(bodies, -1)
    for index in np.argsort(-seams["evidence"]):
        first, body = seams[index]["first"], seams[index]["second"]
        _make_root(parent, upwards, first)
        if _root(parent, body) != first:
            parent[first], upwards[first] = body, index
            strengths[index] = seams[index]["evidence"]
            continue
        while body != first:
            strengths[upwards[body]] += seams[index]["evidence"]
            body = parent[body]
    return strengths


@kernel
def firmest_paths(seams: Array, supports: Floats, bodies: int) -> Floats:
    """For each seam, the least support on the best path between its bodies, which may be itself."""
    firmness, parent, upwards = supports.copy(), np.full(bodies, -1), np.full(bodies, -1)
    for index in np.argsort(-supports):
        first, body = seams[index]["first"], seams[index]["second"]
        _make_root(parent, upwards, first)
        if _root(parent, body) != first:
            parent[first], upwards[first] = body, index
            continue
        firmness[index] = np.inf
        while body != first:
            firmness[index], body = min(firmness[index], supports[upwards[body]]), parent[body]
    return firmness


@tight_kernel
def _root(parent: Ints, body: int) -> int:
    while parent[body] >= 0:
        body = parent[body]
    return body


@tight_kernel
def _make_root(parent: Ints, upwards: Ints, body: int) -> None:
    below, seam = -1, -1
    while body >= 0:
        above, next_seam = parent[body], upwards[body]
        parent[body], upwards[body] = below, seam
        below, seam, body = body, next_seam, above
