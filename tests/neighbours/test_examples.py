import runpy
from pathlib import Path

import pytest

from examples.benchmarks import neighbours, neighbours_coverage, neighbours_tests


def test_old_faithful_has_a_gap(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "old_faithful.py"))
    assert names["gap"].pvalue < 0.05
    assert names["low"] > 1
    assert (tmp_path / "old_faithful.png").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("study", "size", "last_row"),
    [
        (neighbours, 1000, "| 3 | 1,000 | 100 |"),
        (neighbours_coverage, 2, "| Cauchy margins |"),
        (neighbours_tests, 2, "| power: `equality_test`"),
    ],
)
def test_the_studies_run_reduced(study, size, last_row, capsys):
    study.main(size)
    assert capsys.readouterr().out.splitlines()[-1].startswith(last_row)
