"""What rounding does to a density, where a step is wide across the sample's thinnest direction."""

import numpy as np

from pointproc._util.checks import Floats
from pointproc.errors import NoFit
from pointproc.inference.samples.prepared import PreparedSample

_MOST_BLURRED = 0.8  # the share of the variance along some direction that may be noise


def log_loss_to_rounding(sample: PreparedSample, at: Floats) -> Floats:
    """Return the log of the density before rounding over that after it, were the law normal."""
    rounded = sample.steps > 0
    if rounded.sum() < 2 or sample.is_small:
        return np.zeros(len(at))
    # Rounding adds a variance of step² / 12, and spreading the values again step² / 6.
    noise = sample.steps[rounded, None] / 2
    columns = sample.columns[rounded] / noise
    variances, axes = np.linalg.eigh(np.cov(columns))
    if variances[0] < 1 / _MOST_BLURRED:
        raise NoFit(
            "the columns are so nearly collinear that their rounding hides how thin the sample is, "
            "and so its density; drop one of them"
        )
    squares = ((at[:, rounded] / noise.T - columns.mean(axis=1)) @ axes) ** 2
    by_axis = -np.log1p(-1 / variances) - squares / (variances * (variances - 1))
    return np.asarray(by_axis.sum(axis=1) / 2)
