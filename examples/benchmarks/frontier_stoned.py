"""Set PoissonFrontier beside pyStoNED on noisy firms. It needs pystoned, and ipopt on the path.

python -m examples.benchmarks.frontier_stoned [replications]
"""

import contextlib
import io
import sys
import time

import numpy as np

from examples.benchmarks.frontier_noise import Firms
from examples.benchmarks.timing import header, row
from pointproc.frontier import PoissonFrontier


def stoned(X, y):
    """Return the frontier at X: concave least squares in logs, shifted by the method of moments."""
    from pystoned import CNLS, StoNED, constant

    with contextlib.redirect_stdout(io.StringIO()):
        model = CNLS.CNLS(y, X, cet=constant.CET_MULT, fun=constant.FUN_PROD, rts=constant.RTS_VRS)
        model.optimize(constant.OPT_LOCAL, "ipopt")
        shift = StoNED.StoNED(model).get_unconditional_expected_inefficiency(constant.RED_MOM)
    return y * np.exp(shift - np.asarray(model.get_residual()))


def ours(X, y):
    return PoissonFrontier().fit(X, y).predict(X)


def main(replications=6):
    header("Frontier", "Estimator", "Error", "Seconds")
    for shape in "firms", "logistic":
        firms, rng = Firms(100, 0.1, shape=shape), np.random.default_rng(0)
        samples = [firms.sample(rng)[:2] for _ in range(replications)]
        for name, fit in ("pyStoNED", stoned), ("`PoissonFrontier`", ours):
            started = time.perf_counter()
            errors = [np.abs(np.log(fit(X, y) / firms.frontier(X))).mean() for X, y in samples]
            seconds = (time.perf_counter() - started) / replications
            row(shape, name, f"{np.mean(errors):.3f}", f"{seconds:.2f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
