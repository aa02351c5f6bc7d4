import runpy

import numpy as np
import pytest

from examples import frontier_table
from examples.benchmarks import frontier, frontier_accuracy, frontier_designs


@pytest.mark.slow
def test_a_cell_of_the_published_table():
    """The mean of 25 errors has a standard error near 3%, and ours are within 5% of the table."""
    law, rng = frontier_table.model("g1", "Beta(2, 2)", 2), np.random.default_rng(0)
    errors = np.mean([frontier_table.l1_errors(law, 300, rng) for _ in range(25)], axis=0)
    assert errors[:3] == pytest.approx(frontier_table.PUBLISHED[2][1], rel=0.15)
    assert errors[4] < 0.297 / 1.5
    assert errors[5] < 0.297 / 1.3


def test_the_studies_print_their_tables(capsys, monkeypatch):
    monkeypatch.setattr(frontier_table, "SIZES", (30,) * 4)
    rng = np.random.default_rng(0)
    assert len(frontier_table.table("g2", "uniform", 1, rng)) == 3
    frontier_accuracy.held_out([(frontier_designs.ONE_INPUT[2], {})], 2, rng)
    frontier.compare(frontier.PowerKernelFrontier, frontier.radius_neighbours, "peer", 100, 2)
    lines = capsys.readouterr().out.splitlines()
    assert sum("geometric mean" in line for line in lines) == 2
    assert float(lines[-1].split("|")[-2]) < 1e-10


def test_the_tutorial_draws_its_picture(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_module("examples.frontier_fit")
    assert "is estimated as 1." in capsys.readouterr().out
    assert (tmp_path / "frontier.png").exists()
