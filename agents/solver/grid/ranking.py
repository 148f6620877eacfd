"""The grid search's beliefs as candidate joins, with no placement."""

import numpy as np

from shape_assembly_env import Puzzle
from shape_assembly_env.internal.arrays import Array

from ...colour.inference import shipped_colour_model
from ..budget import Budget
from ..confidence import probabilities
from ..scaling import Scaling, scaling_of
from ..searching import Joins
from ..transforms import compose_all, identities, invert_all
from . import jigsaws
from .beliefs import SeamBeliefs
from .evidence import bounded_logits
from .icp import fit_sides
from .learning import learn
from .metric import Compatibility, first_metric
from .sides import Sides
from .tiling import Tiling, tile_sides, tiling_of

_LOOPED_SHARE = 0.5  # Pieces are a grid's if this share of them close loops. Of few, all must.


def grid_joins(puzzle: Puzzle, budget: Budget) -> Joins | None:
    """None if the pieces are no grid."""
    if tiling := tiling_of(puzzle):
        return _of_tiles(tiling, budget)
    if (quads := jigsaws.quadrilaterals_of(puzzle, budget)) is None:
        return None
    sides = jigsaws.sides_of(quads, shipped_colour_model() if puzzle.faces else None, budget)
    beliefs = _beliefs(sides, budget)
    looped = np.unique(sides.piece_of(beliefs.pairs[beliefs.are_confirmed]))
    least = _LOOPED_SHARE if sides.pieces > jigsaws.FEW_PIECES else 1
    if len(looped) < least * sides.pieces or sides.curves is None:
        return None
    rotations, shifts = fit_sides(sides.curves, np.ascontiguousarray(beliefs.pairs)).transforms.T
    return _joins(quads.scaling, identities(sides.pieces), beliefs, shifts, rotations)


def _of_tiles(tiling: Tiling, budget: Budget) -> Joins:
    sides, lost = tile_sides(tiling, shipped_colour_model(), budget)
    beliefs, scaling = _beliefs(sides, budget), scaling_of(tiling.puzzle)
    pitch = tiling.pitch + (0 if tiling.frame else lost * (1 + 1j))
    own, other = 1j ** (beliefs.pairs.T % 4 - 1)  # The sides' normals.
    shifts = (own.real * pitch.real + 1j * own.imag * pitch.imag) / scaling.unit
    squarings = scaling.transforms(tiling.squarings)
    squarings[:, 0] += scaling.origin / scaling.unit
    return _joins(scaling, squarings, beliefs, shifts, -own / other)


def _beliefs(sides: Sides, budget: Budget) -> SeamBeliefs:
    *_, (_, beliefs) = learn(Compatibility(sides, first_metric(sides), budget))
    return beliefs


def _joins(
    scaling: Scaling, frames: Array, beliefs: SeamBeliefs, shifts: Array, rotations: Array
) -> Joins:
    """`frames` lay the pieces as their sides were read, and the rest lay second sides on first."""
    count, pieces = len(frames), beliefs.pairs // 4
    frames = np.vstack([frames, compose_all(frames, np.array([[0j, 1, -1]]))])
    laid = np.column_stack([shifts, rotations, np.ones_like(shifts)])
    first, second = frames[pieces.T]
    transforms = compose_all(compose_all(second, laid), invert_all(first))
    # A seam between two mirror images repeats that between the pieces themselves.
    kept = (pieces < count)[np.arange(len(pieces)), (pieces % count).argmin(1)]
    shares = np.array([np.exp(beliefs.unary), np.exp(beliefs.with_loops), beliefs.best_loop])
    shares = shares.clip(0, 1)
    features = np.vstack([shares, bounded_logits(shares)]).T
    # The means are over the rivals for each side.
    confidences = probabilities("grid-matches", features, beliefs.pairs, shares[1])
    scores = confidences[kept], beliefs.unary[kept, None]
    return Joins(scaling, pieces[kept] % count, transforms[kept], *scores)
