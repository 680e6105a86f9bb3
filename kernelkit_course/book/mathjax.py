"""Where the installed copy of MathJax is, for pages that must work offline."""

from importlib.metadata import distribution
from pathlib import Path

_PACKAGE = "sphinx-mathjax-offline"
MATHJAX = Path(str(distribution(_PACKAGE).locate_file(f"{_PACKAGE}/static/mathjax")))
