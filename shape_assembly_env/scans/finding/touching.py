"""Parting pieces that touch, at the narrow places between them."""

import numpy as np

from ...arrays import Array, Flags
from ..masks import depths, filled, greatest_near, parts_of
from ..sorting import SUSPECT

# Each piece in a suspect patch has at least this share of a typical piece's area.
_LEAST = 0.55
# Half the width of a contact, as a share of the thickness: at most, and one that no piece has.
_WIDEST_CONTACT = 0.4
_HAIRLINE = 0.1
_WIDTHS_TRIED = 8
# A part may be a piece from this share of the patch's thickness. A jigsaw's knobs have less.
_STOUT = 0.55


def parted(patch: Flags, plain: Flags, typical_area: float) -> list[tuple[Flags, bool]]:
    """The pieces in a patch, and whether each touches another. `plain` is as in `Cues`."""
    suspect = patch.sum() > SUSPECT * typical_area
    # A thin gap may have been taken for part of the patch.
    solid = patch & ~plain if suspect else filled(patch)
    depth = depths(solid)
    widest = (_WIDEST_CONTACT if suspect else _HAIRLINE) * depth.max()
    for radius in np.unique(np.linspace(0, widest, _WIDTHS_TRIED).round()):
        cores = _cores(depth > radius, depth > _STOUT * depth.max())
        if cores.max() > 1:
            parts = _shared_out(solid, cores)
            if not suspect or min(part.sum() for part in parts) > _LEAST * typical_area:
                pieces = [each for part in parts for each in parted(part, plain, typical_area)]
                return [(piece, touches or bool(radius)) for piece, touches in pieces]
    return [(patch, False)]


def _cores(mask: Flags, stout: Flags) -> Array:
    """The parts of `mask` that are stout somewhere, numbered from 1."""
    cores = np.zeros(mask.shape, np.uint16)
    kept = ((window, part) for window, part in parts_of(mask) if stout[window][part].any())
    for number, (window, part) in enumerate(kept, 1):
        cores[window][part] = number
    return cores


def _shared_out(solid: Flags, cores: Array) -> list[Flags]:
    """Each pixel goes to the core that reaches it first without leaving the patch."""
    owners = cores.copy()
    while True:
        beside = greatest_near(owners, 1)
        reached = solid & (owners == 0) & (beside > 0)
        if not reached.any():
            return [owners == number for number in range(1, int(cores.max()) + 1)]
        owners[reached] = beside[reached]
