"""The constants of joint extremes that no theorem sets.

``python -m examples.benchmarks.constants extremes`` measures what each one does.
"""

# How many rows lie beyond a default threshold, as multiples of √n. More rows give a narrower
# interval, until the bias of a lower threshold costs it its coverage.
PIVOT_ROWS = 1.0
PARETO_ROWS = (2.0, 4.0)  # in a wide cube, and in a narrow one
PROBABILITY_ROWS = 1.15  # over d - 1
TAIL_ROWS = 3.0  # of one column
CLUSTER_ROWS = 4.0  # for the extremal index
TEST_ROWS = 9.0  # with fewer, the test has little power
BEND_ROWS = 10.0  # with fewer, the bend is mostly noise, which widens the interval

# With fewer rows in all, the Pareto likelihood too often has no maximum.
FEWEST_ROWS_FOR_GPD = 250
# Times (1 - quantile)**(1/3): how far below 1 a dependent law's shape may lie at a finite
# threshold. Without it, the test rejects Student's copula too often.
TEST_ALLOWANCE = 1 / 6
# The bounds on shape / scale in the fit of a bend. Without them, noise widens the interval.
BEND_RANGE = (1 / 4, 3.0)
# From a cube with a larger side, negative dependence may yet fade, as Frank's does.
WIDE_SIDE = 0.2

# Ties cost an interval its level past these, so the fit is refused.
MOST_BLUR = 2.5  # the mean square of the log width of a row's ties
MOST_CAPPED = 0.7  # rows tied at the very end of a column, over √k
MOST_HEAPED = 0.8  # the median log width of ties that are left in heaps, times √k
# From this step of rounding, over the mean excess and times √k, the place of a threshold within
# its step biases the fit of one column.
COARSE_STEP = 0.5
# From this step, over the mean excess, a cell is too wide for its midpoint to stand for it.
COARSEST_STEP = 0.75
# A second mode makes return levels wrong, so a default fit is refused where its largest values lie
# closer together than this chance allows.
TOP_MISFIT_LEVEL = 1e-4
# Below this chance, intervals also span those of the counts, which assume no Pareto law.
TOP_DOUBT_LEVEL = 0.06

# Dependence is measured among at least this many √n rows, since a few cannot show their own.
INFLATION_ROWS = 2.0
# One column's Pareto fit takes its count's inflation whole up to this. A record with no great storm
# shows little of either, and beyond it the intervals would be wider than they need be.
FULL_INFLATION = 4.5
# The share of a count's extra variance that a joint tail's index has. With all of it, intervals
# are wider than they need be.
INDEX_SHARE = 0.55

# Upper bounds lie farther out by these many standard errors. Weak asymptotic dependence, as in
# Student's copula, shows only slowly, so η and joint probabilities are estimated too low.
ETA_ALLOWANCE = 0.25
PROBABILITY_ALLOWANCE = 0.3
# The same for one column. The Pareto likelihood's shape is too low in a small sample, and a light
# tail's shape is too low at any finite threshold.
TAIL_ALLOWANCE = 0.4
# Negative dependence may also deepen towards the corner, as a Gaussian law's does. The lower bound
# of a log probability then reaches farther: by this share, times the cube of the repulsion.
DEEPENING = 3.0

# In a fitted joint tail: the rows beyond each margin's threshold, and beyond the level at which the
# copula is censored, as multiples of √n. With more, the model's bias costs intervals their level.
MARGIN_ROWS = 4.0
COPULA_ROWS = 8.0
# In intervals, the copulas' log likelihoods are divided by this: the truth is seldom among them.
TEMPERING = 2.0
# A light tail's shape is too low at any finite threshold. Its upward errors are longer by this
# share, in full from LIGHT_SHAPE down.
LIGHT_STRETCH = 0.5
LIGHT_SHAPE = -0.1
# The p-value of the counts in the joint tail below which even the best family is refused.
MISFIT_LEVEL = 1e-4
