"""Sphinx settings. Build with ``sphinx-build -W docs docs/_build``."""

import sys
from pathlib import Path

import pointproc

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent))
from docs.reference import write_pages  # noqa: E402

write_pages(HERE / "api")

project, release = "pointproc", pointproc.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
exclude_patterns = ["_build"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
autosummary_generate = False
autodoc_typehints = "none"
napoleon_use_ivar = True
# Several results have an `estimate`; a bare name in a docstring needs no link. The docstrings
# that frontiers inherit from scikit-learn point into its own manual.
suppress_warnings = ["ref.python", "ref.ref", "ref.term"]
html_theme = "furo"
html_show_copyright = False
