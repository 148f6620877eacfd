"""Parsing CSS colours, for SVG paints and for choosing shapes by colour."""

from tinycss2.color4 import parse_color  # type: ignore[import-untyped]


def hex_colour(value: str) -> str | None:
    """A CSS colour as #rrggbb, or None if it is none that we can convert."""
    colour = parse_color(value)
    if colour is None or isinstance(colour, str) or colour.space not in ("srgb", "hsl", "hwb"):
        return None
    channels = colour.to("srgb").coordinates
    return "#" + "".join(f"{round(255 * min(max(c or 0, 0), 1)):02x}" for c in channels)
