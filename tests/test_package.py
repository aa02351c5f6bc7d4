import runpy
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_import_loads_no_optional_package():
    code = (
        "import sys, pointproc; print({'matplotlib', 'sklearn', 'hypothesis'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_quickstart(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLES / "quickstart.py"))
    assert "t1*t2*(t1 + t2)/2" in capsys.readouterr().out
    assert (tmp_path / "quickstart.png").exists()
