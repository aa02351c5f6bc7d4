"""Compare with pyextremes and scikit-dimension, which it needs: ``tails_peers [samples]``."""

import sys
import time
import warnings

import numpy as np
import pandas as pd
from pyextremes import EVA
from skdim.id import MLE

from examples.benchmarks import dimension as shapes
from examples.benchmarks.tails_coverage import LAWS
from examples.benchmarks.timing import best, header, row, seconds
from pointproc import extremes, neighbours

N, RESAMPLES = 2000, 100


def ours(sample):
    return extremes.fit_tail(sample).return_level(10 * N).confidence_interval()


def theirs(sample):
    """The same threshold, with no declustering, and its bootstrap at the default size."""
    model = EVA(pd.Series(sample, pd.date_range("2000-01-01", periods=N)))
    model.get_extremes("POT", threshold=extremes.fit_tail(sample).threshold, r="1h")
    model.fit_model(distribution="genpareto")
    return model.get_return_value(10 * N, "1D", alpha=0.95, n_samples=RESAMPLES)[1:]


def measured(interval, samples, truth):
    """Return the coverage, and the time for one sample."""
    start = time.perf_counter()
    low, high = np.transpose([interval(sample) for sample in samples])
    return np.mean((low <= truth) & (truth <= high)), (time.perf_counter() - start) / len(samples)


def main(size=50):
    rng = np.random.default_rng(0)
    header("Level at 10 n", "Coverage", "pyextremes'", "Time", "pyextremes / ours")
    for name in "normal", "Student(4)":
        samples, truth = LAWS[name].rvs((size, N), random_state=rng), LAWS[name].isf(0.1 / N)
        (covered, took), (peer, peer_took) = (measured(f, samples, truth) for f in (ours, theirs))
        row(name, f"{covered:.2f}", f"{peer:.2f}", seconds(took), f"{peer_took / took:.0f}")

    header("`dimension`", "Time", "`MLE` / ours")
    for shape, dim in (shapes.sphere, 2), (shapes.swiss_roll, 3), (shapes.cube, 6):
        points = shape(dim, rng)
        took = best(lambda points=points: neighbours.dimension(points))
        peer_took = best(lambda points=points: MLE().fit(points))
        row(
            f"{shape.__name__.replace('_', ' ')}, d = {dim}",
            seconds(took),
            f"{peer_took / took:.1f}",
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(*map(int, sys.argv[1:]))
