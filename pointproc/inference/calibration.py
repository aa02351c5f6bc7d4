"""The constants of inference that no theorem sets.

``python -m examples.benchmarks.constants inference`` measures what each one does.
"""

# The score of a trend in the spacings at which a power law is taken to bend. With a lower one,
# chance ends the search early, and the intervals are wider than they need be.
TREND = 1.5
# The bias of the index that is aimed at, in standard errors. The bend is often seen late, so
# the true bias is larger, and a higher aim loses coverage.
BIAS_TO_NOISE = 0.12
# The fewest points that are chosen. With fewer, an interval says next to nothing.
FEWEST_CHOSEN = 12

# Dependence between rows is allowed for where its p-value is below this. A higher level would
# widen more intervals on independent rows, and a lower one would miss weak dependence.
DEPENDENCE_LEVEL = 0.01
# It is looked for among this many √n of the rows that matter. Fewer would hold too few clusters.
MEMORY_ROWS = 4.0

# The share of its ranks' variance that ties may take from a column, in a copula's fit. Past it,
# as with fewer than 15 equal levels or a heap of a sixth, average ranks bias the parameters.
MOST_TIED = 0.005
