"""Our own puzzle format, which is GeoJSON with roles and rules."""
