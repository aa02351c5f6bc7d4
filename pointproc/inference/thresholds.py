"""How many of the points nearest to a centre to use: more have less variance, and more bias."""

import numpy as np

from pointproc._util.checks import Floats
from pointproc.inference import calibration

_PILOT = 30  # the fewest points from which the index is estimated to choose k


def growing_count(n: int, multiple: float, power: float, least: float, most: float) -> float:
    """Return ``multiple * n**power``, within bounds. With a power below 1, both errors vanish."""
    return max(least, min(multiple * n**power, most))


def usual_count(n: int, multiple: float) -> int:
    """Return a multiple of √n, but at most a quarter of the sample."""
    return round(growing_count(n, multiple, 0.5, least=1, most=n / 4))


def count_before_bend(distances: Floats) -> int:
    """Return how many of some ordered distances follow a power law closely enough to fit.

    Under a power law the scaled spacings ``i log(r[i + 1] / r[i])`` are independent and alike.
    The law bends at the last k up to which they show no trend (Guillou and Hall, 2001). The bias
    there is already several standard errors, so k is cut until it is a fraction of one. For that,
    the bias is taken to be of the first order in r, and so of order ``k**(1 / index)``.
    """
    ranks = np.arange(1.0, len(distances))
    spacings = ranks * np.diff(np.log(distances))
    totals = np.maximum(spacings.cumsum(), np.finfo(float).tiny)
    trends = 2 * (ranks * spacings).cumsum() / totals - (ranks + 1)
    scores = trends / np.sqrt(ranks / 3)
    # The scores wander, so one that passes by chance beyond the bend must not count.
    squares = np.r_[0, (scores**2).cumsum()]
    stops = ranks.astype(int)
    starts = stops // 2
    is_straight = (squares[stops] - squares[starts]) / (stops - starts) < calibration.TREND**2
    bend = int(stops[is_straight].max(initial=1))
    # The bend biases the index too, which is therefore estimated again after a first cut.
    order = totals[bend - 1] / bend
    first = max(_cut_back(bend, order), min(bend, _PILOT))
    order = min(order, totals[first - 1] / first, 1)
    return int(np.clip(_cut_back(bend, order), calibration.FEWEST_CHOSEN, len(distances)))


def _cut_back(bend: int, order: float) -> int:
    """Return the k at which a bias of order ``k**order`` is tolerable, if it shows at the bend."""
    bias_at_bend = calibration.TREND * np.sqrt(1 + 2 * order) / order  # in standard errors
    return int(bend * min(calibration.BIAS_TO_NOISE / bias_at_bend, 1) ** (1 / (order + 0.5)))
