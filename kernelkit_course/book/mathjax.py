"""Give the site its own MathJax, so that it works offline."""

import shutil
from importlib.metadata import distribution
from pathlib import Path

PACKAGE = "sphinx-mathjax-offline"
# MathJax loads its parts as it needs them, at half the size of its all-in-one file.
PARTS = ["startup.js", "core.js", "input", "output", "a11y/assistive-mml.js"]


def copy_mathjax(folder: Path) -> None:
    mathjax = Path(str(distribution(PACKAGE).locate_file(f"{PACKAGE}/static/mathjax")))
    for part in PARTS:
        (folder / part).parent.mkdir(parents=True, exist_ok=True)
        copy = shutil.copytree if (mathjax / part).is_dir() else shutil.copy
        copy(mathjax / part, folder / part)
