import os
import signal
import subprocess
import sys
import time

import pytest

import pointproc as pp
from pointproc.numerics import worker

SCRIPT = """
import multiprocessing, joblib, pointproc as pp
from sympy.abc import x

def index(theta):
    return pp.CdfLaw(x ** (theta + 2), {x: (0, 1)}).rate(0, 1).index

print(index(1))
print(joblib.Parallel(n_jobs=2)(joblib.delayed(index)(theta) for theta in (2, 3)))
with multiprocessing.get_context("fork").Pool(1) as daemons:
    print(daemons.map(index, [4]))
"""


def test_a_derivation_that_runs_on_is_stopped_and_the_next_one_works():
    first = worker.run(os.getpid)
    with pp.time_limit(0.2), pytest.raises(pp.RateUndecided, match="time_limit"):
        worker.run(time.sleep, 600)
    with pytest.raises(ProcessLookupError):
        os.kill(first, 0)
    assert worker.run(os.getpid) not in (first, os.getpid())


def test_rates_keep_the_limit_and_a_longer_one_helps():
    copula = pp.copulas.AMH(0.125)
    with pp.time_limit(1e-6), pytest.raises(pp.RateUndecided, match="took more than"):
        copula.rate((1, 1), (-1, -1))
    assert copula.rate((1, 1), (-1, -1)).index == 2


def test_in_an_unguarded_script_a_joblib_worker_and_a_daemon(tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    output = subprocess.check_output([sys.executable, script], text=True, timeout=120)
    assert output.split("\n") == ["3", "[4, 5]", "[6]", ""]


def test_an_idle_worker_survives_an_interrupt_of_its_group():
    os.kill(first := worker.run(os.getpid), signal.SIGINT)
    assert worker.run(os.getpid) == first
