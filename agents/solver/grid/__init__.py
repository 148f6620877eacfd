"""The grid search, for pieces with four corners: jigsaws, tiles, strips and cut rectangles.

1. Sides: `jigsaws` cuts outlines at their `corners`, and `tiling` reads equal rectangles.
2. Compatibility: `metric` scores pairs of sides, `beliefs` turns scores into probabilities, and
   `learning` takes turns between the two, so that the metric is learned from this puzzle.
3. Placement: `growth` lays pieces on a `board`, `repair` improves it, and `placement` runs both.
4. The answer: `evidence` judges seams, and `answers` turns cells into poses.

`search` is the whole of it in order.
"""
