"""SVG, read as a browser draws it."""
