"""Every constant of the exact search. Lengths are in roots of the target's area.

`eps` is the tolerance in hand: the distance within which two points are the same.
"""

# The tolerances that are tried, from a float's rounding to that of a file with three digits.
TOLERANCES = (1e-9, 1e-8, 1e-7, 1e-6, 1e-5, 5e-5, 2e-4, 1e-3, 4e-3)
# A lack of area, spread along all outlines, must be this many times less than the tolerance.
AREA_MARGIN = 10
# Joining an outline takes time in the square of its size, and one move in the product of the
# frontier's size and all the edges. Past these, the clock could not be read often enough.
MOST_VERTICES = 2500
MOST_MOVE_WORK = 1e8
# About as many comparisons of two edges as a kernel call makes before the clock is read again,
CALL_WORK = 3e6
# and as many as make one evaluation.
EVALUATION_WORK = 3e5
# The least evaluations that it counts to try a position, and to prepare an outline.
LEAST_POSITION_COST, OUTLINE_COST = 0.01, 0.3
# The beam widens by this factor with each failure, until it would need more bytes than this.
BEAM_GROWTH = 4
MEMORY = 350 * 2**20
# At first, each tolerance gets this many evaluations, and as many again while it places more.
# The tightest gets more, since most puzzles that are exact at all are exact to it.
FIRST_TRY, FIRST_TRY_TIGHTEST = 15, 300
# No looser tolerance is tried once this many are spent.
ALL_FIRST_TRIES = 1500
# That is if placing each fragment once takes fewer evaluations than the first of these. Up to the
# second, each tolerance of a file's mere rounding gets one such pass. Beyond it, the seam search is
# surely quicker.
SHORT_PASS, LONG_PASS, ROUNDING = 1000, 20_000, 1e-6
# The search for edges that add up to a wall's length gives up after this many steps.
SUM_STEPS = 1500
# Irregular fragments that fill a target seldom do so in a second way. A dead end proves little.
FINISHED_CONFIDENCE, UNFINISHED_CONFIDENCE = 0.99, 0.5

# Ends meet, and lengths agree, within this many eps: a file's rounding moves both ends of both.
JOIN = 3
# A stretch of no more than this many eps is rounding, and is dropped from the frontier.
SPECK = 2
# An angle that may be wrong by more radians than this, or is within this many times its own error
# of 0 or a straight line, is no corner that a fragment must fill.
MOST_ANGLE_ERROR, ANGLE_MARGIN = 0.15, 4
# Edges that bend by more radians than this are never merged, however short they are.
MOST_STRAIGHT_BEND = 0.1
# Two edges can run along each other only if the cosine between them is above this.
PARALLEL = 0.9
# Overlap is tested on a line this many eps outside the frontier. It is no round number, so that no
# vertex of a tidy file lies on it.
OUTSIDE = 1.37
# That line sticks out of the tip of a thin wedge, by up to this many roots of eps.
WEDGE_TIP = 0.3
# No seat is tried that is this many radians wider than its corner, whatever its error.
MOST_EXCESS_ANGLE = 0.5
# Positions are hashed on a grid of this many cells for each eps, from an origin this far off.
# Neither is round, so that tidy coordinates do not lie on the grid's lines.
KEY_CELLS, KEY_ORIGIN = 0.137, 100.123
