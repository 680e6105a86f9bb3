"""Run Jupyter Book on the staged pages, and finish the site that it writes."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from ..errors import CourseError
from .downloads import StudentsCopy, offer_downloads, write_downloads
from .glossary import link_glossary
from .mathjax import copy_mathjax
from .pages import Pages
from .search import write_search_index

JUPYTER_BOOK = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]


def build_site(source: Path, names: list[str], course: StudentsCopy) -> Path:
    """Build the pages `names` of `source` into the folder html/ beside it."""
    site = _run_sphinx(source)
    shutil.copytree(source / "_pictures", site / "_pictures")
    copy_mathjax(site / "_static" / "mathjax")
    write_downloads(course, site / "downloads")
    for page in site.rglob("*.html"):
        markup = _without_unused_scripts(page.read_text("utf-8"), page.name)
        # MyST-NB's label would hide the words on a fold from screen readers.
        markup = markup.replace(' aria-label="Toggle hidden content"', "")
        page.write_text(markup, "utf-8")
    pages = Pages(site, names)
    offer_downloads(pages, site / "downloads")
    link_glossary(pages)
    write_search_index(pages)
    pages.save()
    return site


def _run_sphinx(source: Path) -> Path:
    build = source.parent
    # From nothing each time, so that a page taken out of the book leaves the site.
    for old in (build / "html", build / ".doctrees"):
        shutil.rmtree(old, ignore_errors=True)
    options = ["--path-output", str(build.parent), "-q"]
    strict = ["--warningiserror", "--keep-going"]
    command = [*JUPYTER_BOOK, "build", str(source), *options, *strict]
    # Its standard output is a banner of advice; warnings go to standard error.
    if subprocess.run(command, stdout=subprocess.DEVNULL).returncode:
        raise CourseError("The book did not build: see the messages above.")
    return build / "html"


def _without_unused_scripts(markup: str, name: str) -> str:
    """The theme has no setting for these, and they would double each page's weight.

    Its icons also come as a font, search.js does the searching and the marking, and
    only the search page reads the index.
    """
    names = "fontawesome|searchtools|language_data|sphinx_highlight"
    if name != "search.html":
        names += "|searchindex"
    script = rf"<script [^>]*\b(?:{names})\.js[^>]*></script>"
    return re.sub(script, "", markup)
