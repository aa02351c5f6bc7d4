import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import mpmath
import numpy as np
import pytest
import sympy as sp
from scipy import special, stats

import pointproc as pp
from pointproc.numerics.symbolic.timeouts import in_time
from tests.helpers import UNIT, close, x

SCRIPT = """
import multiprocessing, sys, joblib, pointproc as pp
from concurrent.futures import ProcessPoolExecutor
from scipy import stats
from sympy.abc import x

def index(theta):
    return pp.CdfLaw(x ** (theta + 2), {x: (0, 1)}).rate(0, 1).index

print(index(1))
print(joblib.Parallel(n_jobs=2)(joblib.delayed(index)(theta) for theta in (2, 3)))
fork = multiprocessing.get_context("fork")
with fork.Pool(1) as daemons:
    print(daemons.map(index, [4]))
with ProcessPoolExecutor(1, fork) as pool:
    print(list(pool.map(index, [5])))
sys.stderr = None
limit = pp.PoissonLimit(stats.beta(6, 3), at=0)
print(limit.convergence(pp.Box(1), [100], size=10, rng=0).limit_mean)
"""


def run_on():
    while True:
        with mpmath.workdps(77):
            sp.expand((x + 1) ** 30).evalf(subs={x: 2})


def test_a_derivation_that_runs_on_is_stopped_in_any_thread():
    def attempt():
        with pp.time_limit(0.05), pytest.raises(pp.RateUndecided, match="time_limit"):
            in_time(run_on)
        return in_time(sum, [1, 2])

    threads = threading.active_count()
    assert attempt() == 3
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(attempt).result() == 3
    assert (mpmath.mp.dps, threading.active_count()) == (15, threads)


def test_rates_keep_the_limit_and_a_longer_one_helps():
    law = pp.CdfLaw((x - sp.sin(x)) ** 5 / (1 - sp.sin(1)) ** 5, UNIT)
    with pp.time_limit(1e-6), pytest.raises(pp.RateUndecided, match="took more than"):
        law.rate(0, 1)
    assert law.rate(0, 1).index == 15


def test_in_child_processes_of_every_kind_and_with_no_console(tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    output = subprocess.check_output([sys.executable, script], text=True, timeout=120)
    assert output.split("\n") == ["3", "[4, 5]", "[6]", "[7]", "1.0", ""]


@pytest.fixture
def _restless_threads():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.usefixtures("_restless_threads")
def test_threads_get_the_numbers_that_one_would():
    cancelling = pp.CdfLaw((x - sp.sin(x)) / (1 - sp.sin(1)), UNIT)

    def errors(k):
        h, shape = 10.0 ** -np.linspace(5 + k / 100, 30 + k % 6 * 50, 20), 1 + k / 7
        exact = 3 * np.log(h) - np.log(6 * (1 - np.sin(1)))
        law = pp.as_law(stats.gamma(shape))
        return (
            np.abs(cancelling.log_mass(0, h[:, None]) - exact).max(),
            law.log_mass(0, 1e-30) - shape * np.log(1e-30) + special.gammaln(shape + 1),
            law.rate(0, 1).log_constant + special.gammaln(shape + 1),
        )

    with ThreadPoolExecutor(4) as pool:
        assert np.abs(list(pool.map(errors, range(16)))).max() < 1e-8
    assert mpmath.mp.dps == 15


@pytest.mark.parametrize("digits", [3, 200])
def test_a_users_precision_is_neither_used_nor_changed(digits):
    shape = 2 + sp.Rational(digits, 7)
    with mpmath.workdps(digits):
        law = pp.DensityLaw(x ** (shape - 1) * sp.exp(-x) / sp.gamma(shape), {x: (0, sp.oo)})
        constant, mass = law.rate(0, 1).log_constant, law.mass(1, 2)
        tiny = pp.CdfLaw((1 - sp.cos(x / digits)) / (1 - sp.cos(sp.S.One / digits)), UNIT).mass(
            0, 1e-30
        )
        start = 1.234567891 + digits
        shifted = pp.as_law(stats.gamma(7.37)).mass(start, 1)
        distance = pp.poisson_distance(10, 0.3)
        assert mpmath.mp.dps == digits
    shape = float(shape)
    assert constant == close(-special.gammaln(shape + 1))
    assert mass == close(special.gammainc(shape, 3) - special.gammainc(shape, 1))
    assert tiny == close(1e-60 / (2 * digits * np.sin(0.5 / digits)) ** 2)
    assert shifted == close(-np.diff(stats.gamma.sf([start, start + 1], 7.37))[0])
    assert distance == close(0.0864088822)


@pytest.mark.parametrize("kind", [np.random.PCG64, np.random.MT19937, np.random.Philox])
def test_replications_follow_the_state_of_any_generator(kind):
    def pvalue(bits):
        def process(n):
            return pp.EmpiricalPointProcess(stats.uniform(), n, scale=1 / n)

        rng = np.random.Generator(bits)
        return pp.study(process, lambda B: B.volume, pp.Box(1), [100], rng=rng).poisson_pvalue[0]

    used = kind(1)
    used.random_raw(10)
    assert pvalue(kind(1)) != pvalue(used)
    assert pvalue(kind(1).jumped()) == pvalue(kind(1).jumped())
