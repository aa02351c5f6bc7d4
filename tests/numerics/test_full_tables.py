"""A table that has no room to grow still gives the integrals that it can, and no others."""

import numpy as np
import pytest

import pointproc as pp
from pointproc.numerics.quadrature import slices, table
from pointproc.numerics.quadrature.integrand import NO_HINTS, Integrand
from tests.helpers import close

NO_BREAKS = [np.empty(0)] * 2


class NearPole(Integrand):
    """The function 1 / ((1 - x) (1 - y))."""

    cuts = ((), ())

    def __call__(self, log_r, hints=NO_HINTS):
        return -sum(np.log1p(-np.exp(x)) for x in log_r)


@pytest.mark.parametrize("kind", [table.Table, slices.Slices.of])
def test_its_errors_still_bound_the_truth(kind, monkeypatch):
    monkeypatch.setattr(table, "_MOST_NODES", 17 * 17 * 22)
    monkeypatch.setattr(slices, "_MOST_CELLS", 8)
    low, high = np.zeros((2, 2)), np.array([(0.1, 0.1), (0.999, 0.999)])
    found = kind(NearPole(), low[1], high[1], NO_BREAKS)

    def refine():
        while found.split_for(low, high, np.log([1e-11, 1e-8])):
            pass

    with pytest.raises(pp.AccuracyError, match="too large"):
        refine()
    values, errors = np.exp(found.log_estimates(low, high))
    truth = np.log1p(-high).prod(axis=1)
    assert values[0] == close(truth[0])
    assert abs(values[1] - truth[1]) < errors[1]
