import re
import runpy
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import grimp
import pytest

import pointproc as pp
from examples import gaussian_corner
from examples.benchmarks import __main__ as benchmarks
from examples.benchmarks import (
    constants,
    copulas,
    extremes,
    rates,
    sample_size,
    size_and_power,
)
from examples.benchmarks.jobs import JOBS

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"


def test_import_loads_no_optional_package():
    code = (
        "import sys, pointproc as pp; pp.SklarLaw, pp.PoissonLimit, pp.extremes, pp.neighbours;"
        "print({'matplotlib', 'sklearn', 'hypothesis'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_quickstart(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLES / "quickstart.py"))
    assert "t1*t2*(t1 + t2)/2" in capsys.readouterr().out
    assert (tmp_path / "quickstart.png").exists()


def test_the_tutorial_is_short_public_and_confirms_its_limit(capsys):
    path = EXAMPLES / "censored_lifetimes.py"
    assert len(path.read_text().splitlines()) < 60
    assert not re.search(r"\._[a-z]", path.read_text())
    assert runpy.run_path(str(path))["report"].confirmed
    assert " fails: " in capsys.readouterr().out


def test_the_gaussian_corner_study(capsys):
    gaussian_corner.main(replications=100)
    assert capsys.readouterr().out.count("1e+15") == 2


@pytest.mark.slow
def test_every_benchmark_job_runs(capsys, monkeypatch):
    monkeypatch.chdir(ROOT)
    benchmarks.main(quick=True)
    assert len(capsys.readouterr().out.splitlines()) == len(JOBS) + 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("study", "arguments", "last"),
    [
        (size_and_power, [1], "power: Clayton(0.5)"),
        (constants, ["neighbours", 0], "MOST_OBLIQUE"),
        (copulas, [100, ["Clayton"]], "Worst relative error in 80 corners"),
        (extremes, [[500]], "`chi`"),
        (rates, [1], " generated |"),
        (sample_size, [], "minimal compensators"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_the_long_studies_run_reduced(study, arguments, last, capsys):
    study.main(*arguments)
    assert last in capsys.readouterr().out.splitlines()[-1]


@pytest.mark.parametrize("consumer", constants.ALTERNATIVES)
def test_every_tuned_constant_is_measured(consumer):
    module = import_module(f"pointproc.{consumer}.calibration")
    assert {name for name in vars(module) if name.isupper()} == set(
        constants.ALTERNATIVES[consumer]
    )


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph("pointproc", cache_dir=None)
    TopologicalSorter(
        {x: graph.find_modules_directly_imported_by(x) for x in graph.modules}
    ).prepare()


def test_the_table_of_theorems_names_real_tests():
    named = re.findall(r"`(\S+\.py)::(\w+)`", (ROOT / "docs" / "papers.md").read_text())
    assert len(named) > 15
    assert [x for x in named if f"def {x[1]}(" not in (ROOT / "tests" / x[0]).read_text()] == []


def test_every_public_name_loads():
    assert [name for name in dir(pp) if not hasattr(pp, name)] == []
    assert not hasattr(pp, "missing")
