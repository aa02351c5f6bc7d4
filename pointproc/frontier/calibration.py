"""The constants of :class:`PoissonFrontier` that no theorem sets.

They were chosen by simulation on g1, g2 and random frontiers, and not on the held-out designs of
the benchmarks. ``python -m examples.benchmarks.constants frontier`` measures what each one does.
"""

# The prior on the frontier. A pair is a log variance, relative to the square of the frontier's
# amplitude, and its spread: the prior standard deviation of that log variance. A part with too
# little variance is smoothed away, and one with too much follows the noise.
SLOPE = -0.3, 1.5
BUMPS = {0.3: (-0.8, 1.8), 0.12: (-1.6, 1.8), 0.05: (-6.5, 1.8)}  # by width
KINKS = -0.5, 0.8
INTERACTIONS = -3.0, 2.0
DECAY = 4.5  # a polynomial's variance falls like this power of its degree
KINK_LENGTH = 0.22  # how far a kink is felt, as a share of the axis
COMMON_SPREAD = 0.85  # lets all the variances move together
# These let kinks be large in one region, and small elsewhere.
REGIONAL_SPREAD = 2.5
REGION_WIDTH = 0.067
# A second prior has no kinks, which cost accuracy on a smooth frontier. Evidence weighs the two.
SMOOTH_BUMPS = {0.6: (0.0, 1.5), 0.3: (-2.0, 2.0), 0.12: (-6.0, 2.5)}
SMOOTH_LOG_ODDS = -5.0  # higher odds would smooth the peaks of small samples away

# The prior on the law of depths: the deviations of log gamma and of its three bends, the spreads
# that let bends grow (together, and singly), and the same for log c across the inputs.
MODE_DEVIATIONS = 0.5, 0.15, 0.11, 0.1
BEND_SPREADS = 1.85, 1.6
RATE_DEVIATION = 0.07
RATE_SPREAD = 2.1

# The basis. Too small a one cannot follow the frontier, and too large a one is slow.
PIECES = 4.7  # of each input's spline, times the cube root of n
PRODUCTS = 3.5  # of several inputs, times the square root of n
CRAMPED = 0.4  # the share of the basis that the initial fit may use before it is made finer
MILD_SKEW = 0.4  # the log odds of an input's median, within its range, that count as symmetric
SKEW_OF_SIZES = 1.1  # the same log odds, above which a positive input is logged
EXPECTILE = 0.85  # of the initial fit; a lower one follows the bulk, and not the frontier

# How many points are seen at their depth. The rest are censored, so that a wrong law of the deep
# ones does no harm.
SEEN = 200  # times the cube root of n
MOST_SEEN = 0.89  # as a share of n

# The prior under noise: the usual exponents, and the deviations of log c, log gamma and the bends.
# The usual noise is a share of the spread of the depths, and its log has a deviation.
NOISY_EXPONENTS = 1.05, 1.05, 1.15, 1.25
NOISY_DEVIATIONS = 1.0, 0.3, 0.35, 0.1, 0.1
USUAL_NOISE = 0.35
NOISE_DEVIATION = 0.9
SHARP_LOG_ODDS = 2.3  # of a sharp edge against noise, before the data are seen

# The prior share of gross errors. With too small a one, typos near the frontier hold it up.
GROSS_SHARE = 0.01

# Rows that carry the curve on their own. Without these, a typo in an input bends the frontier.
LONE_LEVERAGE = 0.15  # in a plain regression, above which a row is left out on trial
CARRIED_MOVE = 1.5  # of the curve, in spreads of the depths, that then calls for a fit without it
LONE_LEVEL = 0.002  # such a row is set aside if that fit gives its side of it less of a chance

# The normal fit to the posterior is too narrow, and the posterior leans away from the data.
WIDENING_INWARDS = 1.07
WIDENING_OUTWARDS = 1.28
THIN_EDGE_WIDENING = 2.0  # depths may thin out faster than any power, as log-normal ones do
THINNING = 0.4, 1.2  # the range of `Curve.thinning` over which that widening grows
UNRESOLVED = 0.06  # the splines' own error at a kink, as a share of their third differences
BAND_WIDENING = 0.35  # over gamma squared: the sharper the edge, the longer the tails
