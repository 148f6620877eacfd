"""Every constant of the seam search.

Lengths are in sizes of a typical fragment, a size being the root of an area. "Own sizes" are those
of the fragment in hand, if it is smaller. Evidence is the natural logarithm of how much likelier a
fit is on a true seam than by chance. A tolerance is the noise's: how much a true seam's gap varies.
"""

# Outlines

# Vertices that stand out by less than this, in own sizes, are dropped: no scanner sees them, and a
# finely drawn outline then costs no more than a coarse one.
DETAIL = 4e-4
# A feature is a stretch of outline that is straight to within this, in own sizes.
FEATURE_FLATNESS = 0.01
# A feature this long, in own sizes, is a straight edge. Those round a jigsaw's knob are shorter.
STRAIGHT_LENGTH = 0.45
# A ring is a polygon if it has no more vertices than this. All its edges are then straight edges.
POLYGON_VERTICES = 16
# The least turn, in radians, at a corner that is not a polygon's. Slighter ones are too vague.
CORNER_TURN = 0.2
# Between two curves, it must turn outwards by this many radians within this reach either way.
SHARP_TURN, SHARP_REACH = 0.7, 0.025
# The distance between the points at which contact is measured, on curves and on straight edges,
CURVE_SPACING, STRAIGHT_SPACING = 1 / 25, 1 / 8
# and the least number of them on a small fragment.
LEAST_SAMPLES = 32
# The side of a cell in an outline's table of nearest edges, in own sizes; its least; and the most
# cells that a table has along a side.
CELL, LEAST_CELL, MOST_CELLS = 1 / 25, 1 / 100, 640
# Outlines further apart than this do not see each other.
SIGHT = 0.25
# Points deep inside each fragment, which find gross overlap quickly.
CORES = 6
# Islands and holes with less than this share of a fragment's area take no part in the search.
LEAST_ISLAND = 2e-3

# Evidence

# By chance, a feature misses another by about this share of its length,
CURVE_CHANCE, STRAIGHT_CHANCE = 0.15, 0.25
# a corner misses another by this share of the longer edge,
CORNER_CHANCE = 0.6
# but by no more than this, or any two long edges would seem to match,
MOST_CHANCE = 0.15
# and two angles miss a straight line by this many radians.
ANGLE_CHANCE = 0.7
# Bends that are lost in the noise count together, as one that misses by this many tolerances.
LEAST_CHANCE = 2.0
# Curves that are noisier than this count as worn, and are measured at every other sample.
COARSE = 0.012
# Outlines touch where their gap is within this many tolerances of the usual one.
TOUCHING = 4
# What a curve's feature costs if it misses by less than the second: no fragment fills such a gap.
NEAR_MISS, NARROW = 2.0, 0.1
# The least cosine between the normals of curves that face each other, and of straight edges.
FACING, PARALLEL = 0.5, 0.85
# However short two edges are, they form no seam if the sine between them is above this.
MOST_SKEW = 0.5
# A gap may be this many tolerances less than usual. Overlap beyond that costs the second for each
# unit of its length, and more the deeper it is.
FREE_DEPTH, OVERLAP_COST = 2.0, 10.0
# A core this deep in another fragment, beyond the noise, rules a join out.
FATAL_DEPTH = 0.05
# Corners are worn more than edges: their tolerance is this many times as wide.
CORNER_WEAR = 1.3
# How often two corners meet at the end of a straight seam, and how often the outline then runs
# straight on: for cuts of any kind, and for cuts that end on older ones, that cross, and that fork.
ANY_CUTS = (0.5, 0.5)
ENDING_CUTS, CROSSING_CUTS, FORKING_CUTS = (0.5, 0.98), (0.98, 0.98), (0.95, 0.02)
# Where less than the first share of all outline is straight, straight edges are the puzzle's rim,
# and fit each other by chance. From the second share on, they are seams like any other.
STRAIGHT_SHARES, LEAST_STRAIGHT_TRUST = (0.3, 0.6), 0.1
# Two fragments share a seam if this share of the smaller one's size touches.
LEAST_CONTACT = 0.06
# A contact is straight if its mean normal is this long. Two lie on one line if the product of their
# normals is above the second.
ONE_LINE, SAME_LINE = 0.995, 0.985
# A join is the best of very many, so it needs this much evidence more than its pose explains.
CHOICE_COST = 1.0
# The matcher has chosen among all pairs of points, so its joins need this much more again.
MATCHER_COST = 5.0
# Worn polygons pay this much less. Their small ones have little evidence to give, and would never
# take part in the repair. Joins that are left unfounded are cut at the end.
POLYGON_REBATE = 3.0
# Straight edges fit in many loose ways, but a true assembly leaves little outline open. So each
# unit of its seams' length is worth this much, and the second between worn curves.
CONTACT_WORTH, WORN_CONTACT_WORTH = 1.5, 5.0
# With a target, each fragment that is not in it costs this much evidence.
LOOSE_COST = 3.0

# A seam's gap is at most this share of its fragments' thickness, but at least the second share of
# the usual gap.
MOST_WEAR, LEAST_WEAR = 0.25, 0.1

# The matcher

# It is shown about this many points at once, as in training. Each counts as so many evaluations.
MATCHED_AT_ONCE, POINT_COST = 3200, 0.01
# Near points say much the same, so this much of a curve, or a straight edge, counts once.
VERDICT_LENGTH = 0.35
# A point may be chipped, so its log-odds never count as less than this.
LEAST_ODDS = -2.0
# Odds are against a sample of the puzzle's points: of at least so many, and as the budget allows.
LEAST_RIVALS, RIVAL_PAIRS = 256, 2_000_000

# Tiles

# A seam's evidence is its log-odds among its rivals plus the first, but never far below the second.
TILE_LEAD, TILE_FLOOR = 4.0, -6.0
# Fragments are tiles if they fill this share of their least rectangles, without and with a frame,
LEAST_TILE_SHARES = (0.99, 0.8)
# and those are equal to within this share. A frame may leave gaps of the second, of a diagonal.
TILE_SPREAD, MOST_TILE_GAP = 0.06, 0.25
# A tile's diagonal is read at no more than this many points.
MOST_TILE_POINTS = 80
# Its outermost pixels are no print if they vary by less than this share of those further in.
BLANK_RIM = 0.1
# The wears that are tried, until this share of the sides are each other's first choices.
TILE_WEARS, CLEAR_TILES = (0, 1, 2), 0.75
# Each side gets so many partners. Each one that it chooses among counts as so many evaluations.
TILE_PARTNERS, TILE_PAIR_COST = 16, 1e-5
# Chances are balanced in so many steps.
BALANCINGS = 20
# The sides that are likelier to have no mate than their best one, against those on a square's rim:
# among whole tiles, and among worn ones, where many a true seam looks no better.
RIM_SIDES = (0.7, 0.05)
# Loops are consulted in so many rounds, in which each pair counts as so many evaluations.
BELIEF_ROUNDS, BELIEF_COST = 10, 1.5e-3
# They are made of seams with at least the first chance, and suggest a seam if they have the second.
LIKELY, SUGGESTING = 0.01, 0.02
# A seam that closes no loop fares as if one had this chance.
OPEN_LOOP = 1e-3
# A suggestion is dropped once the logarithm of its chance is below this.
LEAST_BELIEF = -11.0
# A pair is a candidate if that logarithm is above this, or its own evidence is positive.
CANDIDATE_BELIEF = -7.0
# What a join must bring.
TILE_JOIN_COST = -1.0
# Repair ends after so many vain evaluations, for whole tiles and for worn ones,
TILE_PATIENCE = (500, 3000)
# or sooner if fewer seams than this are bad.
DOUBTFUL_TILE_SEAMS = 10
# This share of its tries cuts the weakest seams everywhere, up to about so many.
WIDE_TILE_CUTS, MOST_TILE_CUT = 0.3, 600
# The others lift a patch of up to this radius, and this share of them all bad seams too.
WIDEST_PATCH, BAD_TILE_CUTS = 6.0, 0.2
# This share of the tries grow past the frame at first.
FRAMELESS = 0.5
# While tiles regrow, each candidate's gain is shaken by up to this.
TILE_SHAKE = 1.0
# The weights of a seam's evidence and of its best loop in a confidence's log-odds, and the offset,
# by logistic regression on the validation pictures. The offset is 1 more, for worn tiles' sake.
TILE_CONFIDENCE = (0.04, 1.47, 1.85)

# Colour

# The network reads so many points at once. Each counts as so many evaluations.
READ_AT_ONCE, READ_COST = 1024, 0.004
# The readings to choose from: the network's kind of wear, and the outermost colours to skip.
READINGS = ((0, 0), (1, 0), (1, 1), (2, 2), (3, 1))
# A stretch of so many points is judged against so many others.
COLOUR_STRETCH, COLOUR_RIVALS = 32, 48
# Colour is tried on up to so many candidates. Those with more evidence than the second are counted.
COLOUR_PROBES, TELLING = 4000, 3.0
# It is trusted if they outnumber their decoys by so many standard deviations.
LEAST_COLOUR_LEAD = 3.0
# The best so many readings are averaged, since they err in different ways.
BEST_READINGS = 3
# Its evidence is multiplied by this. A print may be scuffed or in shadow, so for each unit of a
# seam's length, it costs no more than the second.
COLOUR_WEIGHT, MOST_COLOUR_COST = 1.5, 15.0
# Colour proposes by its means over three stretches of so many points, less the second.
COLOUR_BIN, COLOUR_HEAD_START = 6, 4.0

# Twins: where a die repeats, and colour must decide

# A die repeats if the usual stretch's candidate of this rank, from 0, has this share of the best's
# evidence. Every stretch is then taken to have rivals with at least the third share of the usual.
RIVAL_RANK, REPEATING, LEAST_REPEATED = 2, 0.7, 0.7
# Of so many best candidates, this share must also have a knob. Jigsaws have over 0.8, and
# fractures about 0.4.
KNOB_PROBES, KNOBBED = 200, 0.6
# The best of many twins fit more closely than true seams do, so the tolerance is at least this.
TWIN_TOLERANCE = 0.012
# The matcher says much the same of all twins, and errs alike, so it has this share of its say.
TWIN_MATCHER_SAY = 0.4
# For each unit of length, colour costs no more than this, so that glare loses no true seam.
MOST_TWIN_COLOUR_COST = 6.0
# A contact proves nothing if it is this short, or if its mean normal is this long.
SHORT_CONTACT, FLAT_CONTACT = 0.4, 0.9
# For each unit of length, a seam that is sure among its rivals has the first evidence. Any that
# fits has the second, so that the last pieces fill the last holes. A join must bring the third.
TWIN_LEAD, TWIN_FLOOR, REPEATING_JOIN_COST = 11.0, 1.0, 5.0
# This share of a lead is log-odds. A candidate faces its rivals as if it were at least so long.
TWIN_TRUST, SHORTEST_SIDE = 0.5, 0.8
# Chances are balanced in so many steps, and loops are consulted in so many rounds. All of that
# counts as so many evaluations for each candidate.
TWIN_BALANCINGS, TWIN_ROUNDS, BALANCE_COST = 20, 5, 0.05
# The chance that a stretch has no mate.
NO_TWIN = 0.05
# Loops are made of seams with the first chance or more. To close none is as if one had the second.
LIKELY_TWIN, OPEN_TWIN_LOOP = 0.02, 0.01
# A path closes a loop if its shift and turn are this near to a candidate's.
SAME_LOOP = 0.2
# This share of the repair's tries lifts fewer than so many twins, and shakes gains by up to this.
TWIN_SWAPS, MOST_SWAPPED, TWIN_SHAKE = 0.7, 20, 3.0
# The repair ends after so many evaluations that gain less than this.
TWIN_PATIENCE, TWIN_PROGRESS = 1200, 4.0
# The weights of a seam's evidence and of its best loop in a confidence's log-odds, and the offset.
TWIN_CONFIDENCE = (0.4, 0.5, 3.5)

# Settling

# Runs are first drawn together from this far, then from ever less, by the factor.
FIRST_REACH, REACH_FACTOR = 0.05, 0.5
# That is first done roughly: with this share of the reach as tolerance, on every so many samples.
ROUGHNESS, ROUGH_STRIDE = 1 / 8, 3
# A join is settled from this many tolerances away, in at most this many steps.
JOIN_REACH, JOIN_STEPS = 6.0, 4
# After its first step, a group is relaxed from this many tolerances away.
RELAX_REACH = 3.0
# Keeps a fragment from sliding along a straight seam.
DAMPING = 1e-3

# Proposals

# About this many points ask for their mates, as far as these bounds on their stride allow.
ASKING_POINTS, ASKING_STRIDES = 2400, (3, 11)
# Of more than this, only every other one answers.
MANY_POINTS = 12_000
# Where they are many more than the first number, only so many answer each batch of like points.
MOST_ANSWERS, LIKE_POINTS = 12_000, 96
# Among more corners than the first, each is compared with so many of each likely kind.
MANY_CORNERS, LIKE_CORNERS = 4000, 400
# A run reaches this many points either way.
RUN_REACH = 7
# Each such point or corner gets as many partners as the budget of pairs allows, within the bounds.
RUN_PAIRS, RUN_PARTNERS = 8000, (6, 16)
CORNER_PAIRS, CORNER_PARTNERS = 20_000, (8, 64)
# Proposals are one if they agree to within this many own sizes, and radians.
SAME_PLACE, SAME_ANGLE = 0.1, 0.15
# Where turns come in steps, a proposal may be this many radians off one.
OFF_STEP = 0.15
# Each stretch of outline keeps as many candidates as this budget allows, within the bounds.
CANDIDATES, CANDIDATES_EACH = 4000, (8, 40)
# Fewer proposals than this can be weighed again and again, under each noise that comes to mind.
FEW_PROPOSALS = 12_000

# Noise

# From a float's rounding to heavy wear.
TOLERANCES = (1e-7, 1e-5, 1e-4, 4e-4, 1e-3, 2e-3, 3.5e-3, 6e-3, 0.01, 0.016, 0.025, 0.04, 0.06)
# Polygons that fit more closely than this are unworn. Worn ones fit within the bounds below.
EXACT, WORN = 1e-4, (3e-3, 0.04)
# If all of them fit this closely, with every seam sure, that is no chance and no wear is tried.
CLOSE = 1e-3
# The noise is measured on so many fragments, by the best few seams of their likeliest proposals.
PROBED_FRAGMENTS, PROBED_SEAMS = 24, 3
# The matcher ranks its proposals well, so curves need fewer of them than polygons.
PROBES_EACH = (8, 24)
# Among more fragments than this, look-alikes outrank the true mates, so all proposals are probed.
WELL_RANKED = 300
# It is then refined in steps of this factor.
NOISE_FACTOR = 0.75
# Wear only takes away, so worn straight edges lie so many tolerances apart: at a first guess, whose
# tolerance is too tight, and where all tolerances are tried.
FIRST_WEAR_GAP, WEAR_GAP = 1.5, 2.5
# Where corners are worn by up to some depth, the gap and the tolerance are these shares of it.
GAP_OF_DEPTH, TOLERANCE_OF_DEPTH = 0.7, 0.27
# Thin fragments lose less, so the others' gap is wider than the mean by this factor.
GAP_OF_MEAN = 1.15
# Worn curves are also tried with gaps that are wider by so many tolerances.
WIDENINGS = (1.25, 2.5)
# Inset edges keep their directions, to this tolerance. Their gaps vary by one of these shares:
# little if all fragments are inset, and much if only some are.
INSET_TOLERANCE, INSET_SPREADS = 1e-4, (0.25, 0.7)
# For what is left over, the tolerance widens by the factor, between these bounds.
FIRST_LOOSE, LOOSEST, LOOSENING = 2e-3, 0.1, 2.5
# With no target, taking that in may cost at most this share of the evidence.
MOST_LOSS = 0.1

# Joining

# Joins are made in order of their lead over their best rival, plus this share of their own gain.
GAIN_SHARE = 0.25
# So many of the strongest joins are compared by that.
SHORTLIST = 48
# Two candidates make the same join if their shifts and turns differ by less than this together.
SAME_JOIN = 0.3
# A fragment this many tolerances wide could lie unnoticed in another two's seam.
SLIVER = 6
# Room for this many near neighbours of each body, in one join.
NEAR_PAIRS_EACH = 40
# In a group of up to this many, any change may matter to every member.
SMALL_GROUP = 24
# Progress is reported each time the largest group has grown by this factor.
REPORT_GROWTH = 1.3
# A larger group is relaxed as a whole each time it has grown by this factor.
RELAX_GROWTH = 1.15

# Repair

# The noise is fitted again, and more is proposed, at most this many times.
ROUNDS = 3
# A change in evidence of less than this, for each so many fragments, is no news.
LEAST_PROGRESS, FEW_FRAGMENTS = 0.5, 64
# Repair ends after this many vain tries in a row: the first number if all seams are sure or the
# patience, in evaluations, is spent; and otherwise the second.
LEAST_FAILURES, MOST_FAILURES, PATIENCE = 12, 150, 400
# This share of the tries takes apart all groups but the main one, if there are any.
DISSOLVINGS = 0.2
# Of the rest, this share cuts the weakest seams everywhere, up to about so many.
WEAK_CUTS, MOST_CUT = 0.35, 200
# The others lift up to so many fragments around one that fits badly; this share of them as a whole.
MOST_LIFTED, KEPT_WHOLE = 8, 0.25
# A fragment fits badly by how far it falls short of this quantile, and any has the second's chance.
USUAL_QUANTILE, LEAST_TROUBLE = 0.75, 0.03
# While it regrows, each candidate's gain is shaken by up to this share of a join's cost.
SHAKE = 0.2
# The evaluations that it counts to fit one pair of outlines, and to begin one try.
FIT_COST, TRIAL_COST = 0.02, 2.0
# The same for a pair of tiles.
TILE_COST = 0.004

# The answer

# A seam with this much evidence beyond its rivals' is as likely right as wrong.
EVEN_ODDS = 2.0
# The weights of firmness, lead and precision in a confidence's log-odds, by logistic regression on
# worn validation puzzles. The offset is 1.7 more than fitted, so that sure seams are 99% right.
CONFIDENCE_WEIGHTS, CONFIDENCE_OFFSET = (0.97, 0.44, 1.28), 3.8
# More precision than this, in tolerances across a fragment, makes a seam no surer.
MOST_PRECISION = 30
# Two parts of worn curves stay together if their seams add up to this many chance fits.
CUT_LEAD = 1.3
# A compact group's open outline is at most this many times as long as its convex hull.
LONGEST_RIM = 1.7
# Only seams of less confidence than this are cut from it.
LEAST_CONFIDENCE = 0.06
# Wrong seams seldom close a loop, so one that does need beat only this share of chance.
LOOP_DISCOUNT = 0.5
# A twin fits with this share of a seam's evidence, and with at least the second.
TWIN_SHARE, LEAST_TWIN_EVIDENCE = 0.96, 15.0
# Two fragments that lie this near, and move to places as near, may close a loop.
TWIN_REACH = 2.5
# Where this share of the seams have twins, shapes repeat, and a twin needs only the second share.
MANY_TWINS, LOOSE_TWIN_SHARE = 0.3, 0.6
# A seam with less than this share of the usual evidence for its length holds nothing together.
FEEBLE = 0.25
# A sheet went badly if this share of its pieces did. It lies the other way up if its pieces fit
# those of other sheets this many times better when they are mirrored.
SUSPECT_SHARE, MIRRORED_LEAD = 0.25, 1.5
# Groups are laid this far apart, so that nobody takes them for joined.
GROUP_SPACING = 0.8
