"""Long work on several processes: the same numbers on a cluster, and a prompt stop."""

import signal
import subprocess
import sys
import time

import joblib
import numpy as np
import psutil
import pytest
from dask.distributed import Client, LocalCluster
from scipy import stats

import pointproc as pp
from tests.helpers import SQUARE, x, y

ENDLESS = """
import sys, joblib, pointproc as pp
from sympy.abc import x

limit = pp.PoissonLimit(pp.DensityLaw(2 * x, {x: (0, 1)}), at=0)
with joblib.parallel_config(n_jobs=int(sys.argv[1])):
    limit.convergence(pp.Box(1), n=[10**6, 10**9], size=10)
    print("ready", flush=True)
    limit.convergence(pp.Box(100), n=[10**6, 10**9], size=10**6)
"""


def long_jobs():
    limit = pp.PoissonLimit(pp.DensityLaw(x + y, SQUARE), (0, 0))
    study = pp.study(limit.empirical, limit, [pp.Box((1, 1))], [10**3, 10**9], size=6000, rng=1)
    # Each of this study's tasks runs batches of its own.
    nested = pp.PoissonLimit(stats.Normal(), 0).convergence(
        pp.Box(400), [10**6, 10**9], size=2000, rng=2
    )
    law = pp.as_law(stats.gamma(2))
    check = pp.diagnostics.check_model(law.sample(5000, rng=3), law, rng=4)
    counts = pp.PoissonLimit(pp.copulas.Gumbel(2), (1, 1)).empirical(10**15)
    many = counts.simulate([pp.Box((-k, -1)) for k in range(1, 20)], 10**5, rng=5)
    return study.compensator_std, study.poisson_pvalue, nested.compensator_mean, check.spread, many


@pytest.mark.slow
def test_a_dask_cluster_gives_the_serial_numbers(tmp_path):
    serial = long_jobs()
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path,
        ) as cluster,
        Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        spread = long_jobs()
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
        assert client.submit(pp.copulas.AMH(0.5).rate, (0, 0), (1, 1)).result().constant == 2
    assert len(done) == 2
    assert min(done.values()) > 0
    for expected, found in zip(serial, spread, strict=True):
        np.testing.assert_array_equal(found, expected)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGINT for one process")
@pytest.mark.parametrize("jobs", [1, 2])
def test_an_interrupt_stops_a_study_and_all_its_processes(tmp_path, jobs):
    (script := tmp_path / "study.py").write_text(ENDLESS)
    with subprocess.Popen(
        [sys.executable, script, str(jobs)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as study:
        try:
            assert study.stdout.readline() == "ready\n"
            time.sleep(1)
            helpers = psutil.Process(study.pid).children(recursive=True)
            study.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in study.communicate(timeout=30)[1]  # it would run for hours
        finally:
            study.kill()
    assert len(helpers) >= (jobs if jobs > 1 else 0)
    _, alive = psutil.wait_procs(helpers, timeout=3)
    assert not [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]
