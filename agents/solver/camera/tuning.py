"""Every constant of the camera's correction. Lengths are in sizes of a typical fragment."""

# The model

# Beyond this tilt at the farthest point, the horizon would be near the pieces. Beyond this stretch,
# they would be seen from 65 degrees off the vertical.
MOST_TILT, MOST_STRETCH = 0.6, 0.4
# Through a phone's usual lens, a tilt moves the nadir this many times as far.
NADIR_PER_TILT = 8.0
# How far from 0 a camera's scale, stretch, tilt, wall and nadir usually are.
USUAL_CAMERA = (0.5, 0.1, 0.1, 0.01, 0.5)
# A photo of fewer pieces than this shows nothing but its scale.
FEW_PIECES = 4

# Guessing

# A trend counts if it is so many standard errors from none, among at least so many pieces.
SIGNIFICANT, ENOUGH_PIECES = 3.0, 8
# No guess is tried if the first draft's largest firm group has this share of each photo's pieces.
GOOD_DRAFT = 0.4
# A slant that shows in the pieces' sizes would loosen the seams beyond this tolerance.
TIGHT = 0.005

# Fitting

# Outlines are sampled this far apart, and one in so many samples looks for its mate,
SPACING, STRIDE = 1 / 32, 2
# which is within this reach, and faces it to within this cosine.
REACH, FACING = 0.1, 0.8
# Neighbouring gaps err alike, so each counts as this share of a measurement.
SAMPLE_WORTH = 0.2
# Fewer mates than this, which are those of about four seams, are not fitted.
LEAST_MATES = 100
# A gap that is off by this many times the scatter counts half. The scatter is at least the second.
OUTLYING, LEAST_SCATTER = 2.0, 3e-4
# Keeps a fragment from sliding along a straight seam, and a group from drifting.
DAMPING = 100.0
# A fit ends when a step changes the gaps by less than this share of their scatter, or at the most.
SETTLED, MOST_STEPS = 0.1, 12
# The evaluations that it counts for each seam in a step.
STEP_COST = 0.1
# Fitting a number explains one measurement's variance by chance. So many are taken off, to be safe.
CHANCE_CHANGE = 3.0

# Light, in levels of 255

# It is left as it is if this share of the seams are sure.
WELL_LIT = 0.95
# The print is read this far inside an outline. Each pair of colours is this share of a measurement.
INSIDE, COLOUR_WORTH = 0.03, 0.2
# The scatter that is allowed between such a pair, in each round of the fit.
LIGHT_SCATTERS = (40, 20, 10, 6, 6)
# A piece's light differs by the second number from that of so many nearest pieces in its photo,
LIT_ALIKE, LIGHT_STEP = 4, 25.0
# and by this from the usual.
USUAL_LIGHT = 60.0
# In the first share of the pieces, the second share of the print or more may turn black.
CRUSHED_SHARE, DARKEST_SHARE = 0.03, 0.02

# Drafting again

# That is worth its time if the cameras change the gaps by this much, and by this share of their
# scatter.
LEAST_CHANGE, LEAST_SHARE = 1e-3, 0.3
# The first correction must change them by more, as a flatbed scanner's errors stay below this.
FIRST_CHANGE = 2.5e-3
# Drafts vary by chance. A guess must gain this share of the evidence, and a fit may lose as much.
LUCK = 0.05
MOST_ROUNDS = 6
