import os

import matplotlib
import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

matplotlib.use("Agg")

# Seeded and quick by default; EXAMPLES=500 searches afresh, for longer.
settings.register_profile(
    "pointproc",
    max_examples=int(os.environ.get("EXAMPLES", "30")),
    derandomize="EXAMPLES" not in os.environ,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("pointproc")


@pytest.fixture(autouse=True, scope="session")
def _one_thread():
    """Parallel test workers already fill the cores, and BLAS threads would fight over them."""
    with threadpool_limits(1):
        yield


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    import matplotlib.pyplot as plt

    plt.close("all")
