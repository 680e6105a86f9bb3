"""Run Jupyter Book on the staged pages, and add what makes the site work offline."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from ..errors import CourseError
from .mathjax import MATHJAX

JUPYTER_BOOK = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
# MathJax loads its parts as it needs them, at half the size of its all-in-one file.
MATHJAX_PARTS = ["startup.js", "core.js", "input", "output", "a11y/assistive-mml.js"]


def build_site(source: Path, build: Path, builder: str) -> Path:
    """Build `source` with Sphinx's `builder`, into the folder of `build` named so."""
    site = build / builder
    # From nothing each time, so that a page taken out of the book leaves the site.
    for old in (site, build / ".doctrees"):
        shutil.rmtree(old, ignore_errors=True)
    options = ["--path-output", str(build.parent), "--builder", builder, "-q"]
    strict = ["--warningiserror", "--keep-going"]
    command = [*JUPYTER_BOOK, "build", str(source), *options, *strict]
    # Its standard output is a banner of advice; warnings go to standard error.
    if subprocess.run(command, stdout=subprocess.DEVNULL).returncode:
        raise CourseError("The book did not build: see the messages above.")
    shutil.copytree(source / "_pictures", site / "_pictures")
    _copy_mathjax(site / "_static" / "mathjax")
    for page in site.rglob("*.html"):
        markup = _without_unused_scripts(page.read_text("utf-8"), page.name)
        # MyST-NB's label would hide the words on a fold from screen readers.
        markup = markup.replace(' aria-label="Toggle hidden content"', "")
        page.write_text(markup, "utf-8")
    return site


def _copy_mathjax(folder: Path) -> None:
    for part in MATHJAX_PARTS:
        (folder / part).parent.mkdir(parents=True, exist_ok=True)
        copy = shutil.copytree if (MATHJAX / part).is_dir() else shutil.copy
        copy(MATHJAX / part, folder / part)


def _without_unused_scripts(markup: str, name: str) -> str:
    """The theme has no setting for these, and they would double each page's weight.

    Its icons also come as a font, and only the search page reads the search index.
    """
    names = "fontawesome"
    if name != "search.html":
        names += "|searchindex|searchtools|language_data"
    script = rf"<script [^>]*\b(?:{names})\.js[^>]*></script>"
    return re.sub(script, "", markup)
