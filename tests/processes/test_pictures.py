"""What each picture holds: its labels, its data, and the axes that it was given."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats

import pointproc as pp
from tests.helpers import close


@pytest.fixture
def ax():
    return plt.subplots()[1]


def labels(ax):
    legend = ax.get_legend()
    assert legend is None or not legend.get_frame_on()
    return [
        ax.get_xlabel(),
        ax.get_ylabel(),
        *(x.get_text() for x in (legend.texts if legend else [])),
    ]


def markers(ax):
    return [line.get_marker() for line in ax.lines]


def test_a_count_on_a_line(ax):
    assert pp.PointPath([-2, 1, 4]).plot(ax) is ax
    assert labels(ax) == ["$t$", "$N$ on $[0, t]$"]
    (t, count), (rug, _) = (line.get_data() for line in ax.lines)
    assert list(rug) == [-2, 1, 4]
    assert [t[0], t[-1], len(t)] == close([-2.1, 4.2, 406])
    assert (count == (t <= -2) * 1 + (t >= 1) + (t >= 4)).all()
    assert t[t < 1].max() == close(1 - 1e-9, 1e-12)  # the step is upright


def test_a_martingale_on_a_line(ax):
    N = pp.SingleJumpProcess(stats.expon())
    assert (2 * N - pp.StarCompensator(N)).observe([1]).plot(ax) is ax
    assert labels(ax) == ["$t$", "value on $[0, t]$", r"$2N - \Lambda$", "$N$", r"$\Lambda$"]
    assert pp.integral(np.sin, N).observe([1]).plot().get_ylabel() == r"$\int f\,d(N)$ on $[0, t]$"


def test_a_path_without_points_still_has_a_view():
    assert list(pp.PointPath([]).plot().lines[0].get_xdata()[[0, -1]]) == [0, 1]


def test_points_in_their_window(ax):
    path = pp.PoissonProcess(pp.copulas.FGM(0), 30).sample(pp.Box((1, 0.5)), rng=0)
    assert path.plot(ax) is ax
    assert labels(ax) == ["$t_1$", "$t_2$"]
    assert ax.collections[0].get_paths()[0].get_extents().bounds == (0, 0, 1, 0.5)
    shade = pp.PointPath([(-1, 2), (1, 4)]).plot().collections[:-1]
    corners = np.concatenate([part.get_paths()[0].vertices for part in shade])
    assert (corners.min(axis=0) < (-1, 0)).all()
    assert (corners.max(axis=0) > (1, 4)).all()


def test_surfaces(ax):
    region, N = pp.Box((1, 0.5)) | pp.Box((0.5, 1)), pp.PoissonProcess(pp.copulas.FGM(0), 30)
    assert N.sample(region, rng=0).plot(ax, counts=True) is ax
    assert labels(ax) == ["$t_1$", "$t_2$"]
    assert ax.collections[0].colorbar.ax.get_ylabel() == "$N$ on $[0, t]$"
    assert ax.collections[0].norm.vmin == 0
    martingale = (N - pp.StarCompensator(N)).sample(region, rng=0)
    mesh, dots = martingale.plot().collections
    assert mesh.norm.vmin == -mesh.norm.vmax
    assert (dots.get_offsets() == martingale.points).all()
    values = mesh.get_array()
    assert values.mask[60:, 60:].all()
    assert values.mask.sum() == 3600
    assert values[10, 100] == close(martingale((100.5 / 120, 10.5 / 120)))


def test_the_limits_picture(ax):
    limit = pp.PoissonLimit(stats.expon(), 1)
    assert limit.plot(ax, n=[100], orthant=-1) is ax
    h = np.log1p(np.e / 100)
    assert labels(ax) == ["$t$", "mass ratio", "$W(t)$", "$h = 0.027$"]
    W, ratio = ax.lines
    assert (W.get_color(), W.get_linewidth()) == ("0.75", 5)
    assert ratio.get_xdata() == close(np.linspace(0, 3, 121))
    assert ratio.get_ydata() == close(np.expm1(h * ratio.get_xdata()) / np.expm1(h))
    plane = pp.PoissonLimit(pp.copulas.FGM(0), (0, 0)).plot()
    assert labels(plane)[::3] == ["$t_1$, with the other sides at 1", "$h = 0.1$"]
    assert labels(plane)[4:] == ["$h = 0.01$", "$h = 0.0001$"]


def test_the_convergence_picture_and_table(ax):
    report = pp.PoissonLimit(stats.expon(), 0).convergence(pp.Box(2), [10**15, 100], size=9, rng=0)
    assert report.plot(ax) is ax
    names = ["$|nF(A) - W(A)|$", "total variation to Poisson($nF$)", r"sd of $\Lambda(A)$"]
    assert labels(ax) == ["sample size $n$", "error", *names, "total variation to the limit"]
    assert markers(ax) == ["o", "s", "^", "D"]
    bias, _, spread, _ = (line.get_ydata() for line in ax.lines)
    assert np.isnan([bias[0], spread[0]]).all()  # rounding is left out
    assert [bias[1], spread[1]] == close([0.01, report.compensator_std[1]])
    title, head, _, last, note = str(report).split("\n")
    assert title == "At (0,), on A = Box((2.0,)), the limit's mean W(A) is 2."
    assert head.startswith("    n  n F(A)  n F(A) - W(A)  TV to the limit  TV to Poisson(n F)  ")
    assert head.endswith("compensator mean  compensator sd")
    assert last.startswith("  100    1.99      -1.00e-02        4.993e-03           4.553e-03 ")
    assert note == "Compensator: joint filtration, 9 replications."


def report(mean, **change):
    fields = {
        "n": (10, 1000),
        "size": 5,
        "limit_mean": np.array([[0.5, 0.0]]),
        "mean": np.array(mean)[:, None],
        "compensator_mean": None,
        "compensator_std": None,
        "poisson_pvalue": np.array([0, 0.5]),
        "independence_pvalue": np.array([0, 0.004]),
    }
    return pp.Study(**(fields | change))


def test_a_studys_table_and_picture(ax):
    means = [[0.7, 0.1], [0.5, 0.004]]
    plain = report(means)
    assert str(plain).split("\n") == [
        "   n  mean error  Poisson p  independence p",
        "  10    4.00e-01          0               0",
        "1000    4.00e-03        0.5           0.004",
        "The mean (no compensator is known) settles on the limit's mean: yes",
        "The counts are Poisson: yes",
        "Disjoint sets and distinct centres are independent: NO",
        "The error goes like n^-1.00.",
    ]
    full = report(means, compensator_mean=plain.mean, compensator_std=np.array([[[0.15, 0]]] * 2))
    assert full.compensator_error == close([0.5, 0.3])
    assert "compensator error" in str(full).split("\n")[0].split("  ")
    assert "The compensator settles on the limit's mean: NO" in str(full).split("\n")
    assert full.plot(ax) is ax
    names = [
        "error of the mean",
        "error of the compensator",
        "p-value: Poisson",
        "p-value: independent",
    ]
    assert labels(ax) == ["sample size $n$", "relative error, or p-value", *names]
    assert markers(ax) == ["o", "s", "^", "v"]
    assert [line.get_ydata()[0] for line in ax.lines] == close([0.4, 0.5, 1e-12, 1e-12])
    assert len(report([[0.5 + 1e-15, 0]] * 2).plot().lines) == 2


def test_a_two_sided_limit_is_drawn_on_its_positive_side(ax):
    pp.PoissonLimit(stats.expon(), 1).plot(ax, n=[100])
    t, ratio = ax.lines[1].get_data()
    h = -np.log1p(-np.e / 100)
    assert ratio == close(np.expm1(-h * t) / np.expm1(-h))
