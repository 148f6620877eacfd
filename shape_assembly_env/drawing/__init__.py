"""The one way to draw an assembly: pictures, animations and SVG. Only `window` imports pygame."""
