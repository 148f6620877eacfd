"""The colours of every picture. Gaps, overlap and overhang also differ in pattern."""

import colorsys

PAPER = "#f7f5f0"
INK = "#2b2f38"
GAP = "#ffffff"
GAP_DOTS = "#aab0bb"
OVERLAP = "#c81e3c"
OVERHANG = "#1f2430"
_GOLDEN = (5**0.5 - 1) / 2


def fragment_colour(index: int) -> str:
    """Soft, and unlike those of the next few indices, for any number of fragments."""
    channels = colorsys.hls_to_rgb((0.57 + index * _GOLDEN) % 1, (0.66, 0.74, 0.6)[index % 3], 0.58)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)
