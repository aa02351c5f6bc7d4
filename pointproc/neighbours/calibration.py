"""The constants of the density's intervals that no theorem sets.

``python -m examples.benchmarks.constants neighbours`` measures what each one does.
"""

# The default k is this, times n**(4 / (d + 4)) / d. With more, the bias costs coverage.
NEIGHBOURS = 0.3
# The fewest neighbours that are examined for flatness. Fewer would not show an edge.
EXAMINED = 32

# A widening starts at the first of two p-values, and is whole at the second.
EDGE = (0.2, 0.02)  # for an unknown edge, which leaves part of the ball empty
SLOPE = (1e-3, 1e-5)  # for a steep tail, where the ball's mean density exceeds its centre's
BEND = (0.02, 1e-3)  # for a peak or a hollow
RIDGE = (0.02, 0.004)  # for a ridge that is thinner than the ball
# Likewise in standard errors of bias, so that a bias which is lost in the noise widens nothing.
SLOPE_NOISE = (0.8, 2.5)
BEND_NOISE = (0.5, 1.0)
BLUR_NOISE = (0.2, 0.5)  # for rounding across a ridge
# The same for a ball that is nearly as wide as the sample, whose bias is judged by a normal law.
BIAS_TO_NOISE = (0.6, 1.0)
# How far an edge may be nearer than the neighbours' centroid puts it, in radii.
DEPTH_ERROR = 0.3
# The p-values of an empty core at which the density may be zero: next to an edge, and elsewhere.
EMPTY_AT_AN_EDGE = 1e-3
EMPTY = 1e-7
# How long a series stays far out, as a share of its memory. Without it, intervals are too low
# where a slow series has seldom been.
EXCURSION = 0.25

# Ratios of variances, beyond what chance gives, at which a sample is whitened: as a whole, and
# within neighbourhoods. A round ball across a thin ridge would be mostly empty.
ELONGATED = 3.0
LOCALLY_ELONGATED = 1.5
# The ratio of an ellipse's axes that is left unwhitened, which keeps the bounding box's faces.
MOST_OBLIQUE = 2

# An integral's bias, as a multiple of what halving k changes. It is 2 if the bias is linear in k.
HALVING = 2.0

# The neighbours of each point from which a dimension is extrapolated. Fewer give more noise.
DIMENSION_NEIGHBOURS = 30
# The factor by which shared neighbours multiply its variance, when every point is a centre.
OVERLAP = 2.0
# The relative bias that edges may leave in it, per ratio of a neighbour's distance to the sample's.
EDGE_BIAS = 0.1
# The same for curvature, per squared ratio for the farthest neighbour. Few rows make that large.
CURVATURE_BIAS = 0.04
# Crowded values make a dimension too low. A column is crowded past this ratio of the two sides of
# its central 90%, or of the density in its first or last twentieth to its typical one.
MOST_SKEW = 2.5
MOST_CROWDED = 2.2
# Such columns are left alone while neighbours' distances vary at most this much more than under a
# flat density. Making them uniform would bend a circle, and raise its dimension.
MOST_UNEVEN = 1.2
# A design is more even than a random sample, and so looks up to twice its dimension, below this
# share of a Poisson process's variance of distances, or past this ratio of jumps to their noise.
LEAST_VARIANCE = 0.85
MOST_JUMPS = 12.0
# The relative bias that thinning leaves: from the gap around each point, and from bends.
THINNING_BIAS = 0.2
# The fewest separate rows of a smooth path. With fewer, a curve's folds pass for a surface.
FEWEST_ON_A_PATH = 500
