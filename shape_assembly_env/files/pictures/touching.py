"""Parting pieces that touch, at the narrow places between them."""

import cv2
import numpy as np

from ...arrays import Array, Flags
from .masks import depths, filled, grown, opened, parts_of

# A patch this many times a typical piece's area may be several pieces, each at least `_LEAST`.
SUSPECT = 1.6
_LEAST = 0.55
# Half the width of a contact, as a share of the thickness: at most, and one that no piece has.
_WIDEST_CONTACT = 0.4
_HAIRLINE = 0.07
# Beside a hairline, a part counts as a piece from this share of the patch's thickness.
_STOUT = 0.5


def parted(patch: Flags, plain: Flags, typical_area: float) -> list[Flags]:
    """The pieces in a patch without holes. `plain` marks the background's colour."""
    suspect = patch.sum() > SUSPECT * typical_area
    # Pieces that touch twice enclose some background.
    solid = patch & ~opened(plain, 1) if suspect else patch
    depth = depths(solid)
    widest = (_WIDEST_CONTACT if suspect else _HAIRLINE) * depth.max()
    for radius in np.unique(np.geomspace(1, max(1, widest), 8).round()):
        cores = _cores(depth > radius, depth > _STOUT * depth.max())
        if cores.max() > 1:
            parts = _shared_out(solid, cores)
            if not suspect or min(part.sum() for part in parts) > _LEAST * typical_area:
                return [each for part in parts for each in parted(part, plain, typical_area)]
    return [patch]


def _cores(mask: Flags, stout: Flags) -> Array:
    """The parts of `mask` that are stout somewhere, numbered from 1."""
    cores = np.zeros(mask.shape, np.int32)
    kept = ((window, part) for window, part in parts_of(mask) if stout[window][part].any())
    for number, (window, part) in enumerate(kept, 1):
        cores[window][part] = number
    return cores


def _shared_out(solid: Flags, cores: Array) -> list[Flags]:
    """Each pixel goes to the core that reaches it first without leaving the patch."""
    owners = cores.astype(np.uint16)
    while True:
        reached = solid & (owners == 0) & grown(owners > 0, 1)
        if not reached.any():
            return [filled(owners == number) for number in range(1, cores.max() + 1)]
        owners[reached] = cv2.dilate(owners, np.ones((3, 3), np.uint8))[reached]
