"""Correcting the camera, for pieces that were photographed at a slant or from several places.

`photos` has the model of a camera, and applies it. `guessing` gives a start from the pieces' sizes,
`fitting` adjusts cameras and poses to close a draft's seams, and `search` takes turns between that
and the seam search. `notes` says what was done.
"""
