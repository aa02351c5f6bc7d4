"""Every call that takes a sample treats containers, bad values and units alike."""

import datetime
import importlib

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pointproc as pp
from pointproc import diagnostics, extremes, neighbours
from tests.helpers import close

# Distinct whole numbers, which every container holds exactly.
SAMPLE = stats.rankdata(pp.copulas.Gumbel(1.5).sample(600, rng=0), axis=0) * 7 + [0, 2]
CENTRE, SIDE = np.array([2003.0, 2005.0]), 4300.0


def uniform(unit, dim=2):
    return pp.ProductLaw([stats.uniform(0, SIDE * unit)] * dim)


def first_column(sample):
    return sample[0] if isinstance(sample, pd.DataFrame) else np.reshape(sample, (-1, 2))[:, 0]


def compensator(sample, unit):
    process = pp.EmpiricalPointProcess(uniform(unit), max(len(sample), 1), scale=unit)
    return pp.StarCompensator(process).observe(sample)(CENTRE)


# Each takes a sample and the unit that it is in, and gives numbers that do not depend on the unit.
CALLS = {
    "PointPath": lambda s, u: pp.PointPath(s, CENTRE * u, u)([(500, 900), (-70, -800)]),
    "compensator": compensator,
    "nelson_aalen": lambda s, u: diagnostics.nelson_aalen(s, scale=u)(CENTRE),
    "check_model": lambda s, u: (
        diagnostics.check_model(s, uniform(u), simulations=3, rng=0).statistic
    ),
    "time_change": lambda s, u: diagnostics.time_change(first_column(s), uniform(u, 1)).statistic,
    "tail_dependence": lambda s, u: extremes.tail_dependence(s).confidence_interval(),
    "eta_curve": lambda s, u: extremes.eta_curve(s, [0.8, 0.9]).estimate,
    "chi": lambda s, u: extremes.chi(s, [0.8, 0.9]).estimate,
    "chi_bar": lambda s, u: extremes.chi_bar(s, [0.8, 0.9]).estimate,
    "dependence_test": lambda s, u: extremes.dependence_test(s).pvalue,
    "empirical_W": lambda s, u: extremes.empirical_W(s)((0.5, 1)),
    "joint_probability": lambda s, u: extremes.joint_probability(s, 1e-5).estimate,
    "exceedances": lambda s, u: extremes.exceedances(s, CENTRE * u).count,
    "density": lambda s, u: neighbours.density(s, CENTRE * u).estimate * u**2,
    "local_index": lambda s, u: neighbours.local_index(s, CENTRE * u, 10).estimate,
    "gap_test": lambda s, u: neighbours.gap_test(s, CENTRE * u, 10).pvalue,
    "equality_test": lambda s, u: neighbours.equality_test(s, np.outer([u / 2, u], CENTRE)).pvalue,
}
CONTAINERS = {
    "list": np.ndarray.tolist,
    "int16": lambda sample: sample.astype(np.int16),
    "uint16": lambda sample: sample.astype(np.uint16),
    "float32": lambda sample: sample.astype(np.float32),
    "Fortran": np.asfortranarray,
    "DataFrame": lambda sample: pd.DataFrame(sample, index=np.arange(len(sample))[::-1]),
    "nullable": lambda sample: pd.DataFrame(sample).astype("Int64"),
}
every_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


@every_call
def test_containers_give_what_their_float_copy_gives(call):
    frozen = SAMPLE.copy()
    frozen.flags.writeable = False  # so that a change to the caller's array would raise
    expected = np.ravel(call(frozen, 1))
    for name, container in CONTAINERS.items():
        assert np.ravel(call(container(SAMPLE), 1)) == close(expected, 1e-12), name


@every_call
@pytest.mark.parametrize("unit", [2.0**-300, 2.0**300])
def test_extreme_units(call, unit):
    assert np.ravel(call(SAMPLE * unit, unit)) == close(np.ravel(call(SAMPLE, 1)), 1e-7)


@every_call
@pytest.mark.parametrize(("value", "cause"), [(np.nan, "NaN"), (np.inf, "infinit")])
def test_values_that_are_not_finite_are_named(call, value, cause):
    sample = SAMPLE.copy()
    sample[5, 0] = value
    with pytest.raises(ValueError, match=cause):
        call(sample, 1)


@every_call
@pytest.mark.parametrize(
    "sample", [SAMPLE[:0], SAMPLE[:1], SAMPLE * [0, 1] + [7, 0]], ids=["empty", "one", "constant"]
)
def test_degenerate_samples_get_a_number_or_an_error_of_ours(call, sample):
    try:
        assert np.isfinite(call(sample, 1)).all()
    except ValueError:
        with pytest.raises(ValueError) as raised:  # noqa: PT011
            call(sample, 1)
        assert "raise" in str(raised.traceback[-1].statement)
        assert "pointproc" in raised.traceback[-1].path.parts[-4:]


@pytest.mark.parametrize(
    "call",
    [
        neighbours.density,
        lambda s, x: neighbours.local_index(s, x, 10),
        lambda s, x: neighbours.gap_test(s, x, 10),
        lambda s, x: neighbours.equality_test(s, CENTRE, other=s[x.index]),
        lambda s, x: extremes.joint_probability(s, levels=x),
        extremes.exceedances,
    ],
)
def test_labels_in_another_order_are_refused(call):
    sample, point = pd.DataFrame(SAMPLE, columns=["a", "b"]), pd.Series(CENTRE, ["a", "b"])
    call(sample, point)
    with pytest.raises(ValueError, match="order is"):
        call(sample, point[::-1])


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
@pytest.mark.parametrize("fault", ["date", "text", "missing", None])
def test_a_table_of_any_library_is_read_or_its_faulty_column_is_named(library, fault):
    values = np.random.default_rng(0).random((300, 2))
    columns = {"a": values[:, 0].tolist(), "odd": values[:, 1].tolist()}
    faults = {"date": [datetime.date(2000, 1, 1)] * 300, "text": ["1.5"] * 300}
    columns["odd"] = (faults | {"missing": [None, *columns["odd"][1:]], None: columns["odd"]})[
        fault
    ]
    module = importlib.import_module(library)
    table = module.table(columns) if library == "pyarrow" else module.DataFrame(columns)
    for call in (
        lambda data: pp.extremes.tail_dependence(data).eta,
        lambda data: pp.neighbours.density(data, (0.5, 0.5)).estimate,
        lambda data: pp.PointPath(data)((0.5, 0.5)),
        lambda data: pp.frontier.FreeDisposalHull().fit(data, values[:, 0]).efficiency().sum(),
    ):
        if fault is None:
            assert call(table) == call(values)
        else:
            with pytest.raises((TypeError, ValueError), match="'odd'"):
                call(table)


def test_limits_count_bytes():
    with pytest.raises(pp.TooLarge, match="GB"):
        pp.copulas.Independence(dim=100).sample(10**7)
