import re
import runpy
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"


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
