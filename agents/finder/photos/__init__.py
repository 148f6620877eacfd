"""Made-up photos and scans of the environment's fragments, whose true outlines are known.

`pieces` varies the fragments and lays them out, `textures` paints what they lie on, and `camera`
paints and lights the scene and takes the picture. Lengths are in pixels, y down, and `size` is the
square root of a typical piece's area. A layer is float32, with colours from 0 to 1.
"""
