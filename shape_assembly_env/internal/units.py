"""Units of length, each in CSS pixels."""

CSS_UNITS = {"px": 1, "pt": 96 / 72, "pc": 16, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4}
PIXELS_PER_UNIT = CSS_UNITS | {"ft": 96 * 12, "m": 96 / 0.0254}
