"""Sphinx settings. Build with ``sphinx-build -W docs docs/_build``."""

import pointproc

project, release = "pointproc", pointproc.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
exclude_patterns = ["_build"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
autodoc_default_options = {"members": True, "show-inheritance": True}
autodoc_inherit_docstrings = False
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True
# Several results have an `estimate`; a bare name in a docstring needs no link.
suppress_warnings = ["ref.python"]
html_theme = "furo"
html_show_copyright = False
