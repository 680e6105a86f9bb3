"""The built site, for test_book.py and test_presenting.py."""

import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import nbformat
import pytest

from tests.course.secrets import ROOT

LECTURE = "lectures/02_kernel_density_estimation"


def copy_course(copy):
    """Only lecture 2 keeps its code."""
    made = shutil.ignore_patterns("_build", "__pycache__")
    for folder in ["book", "lectures", "assignments", "solutions", "kernelkit"]:
        shutil.copytree(ROOT / folder, copy / folder, ignore=made)
    shutil.copy(ROOT / "pyproject.toml", copy)
    # An instructor tries a homework in assignments/, and may leave the answers there.
    tried = nbformat.read(copy / "solutions/hw1/hw1.ipynb", as_version=4)
    for cell in tried.cells:
        cell.metadata.clear()
    nbformat.write(tried, copy / "assignments/hw1/hw1.ipynb")
    for path in set(copy.glob("lectures/*.ipynb")) - {copy / f"{LECTURE}.ipynb"}:
        notebook = nbformat.read(path, as_version=4)
        notebook.cells = [c for c in notebook.cells if c.cell_type == "markdown"]
        nbformat.write(notebook, path)


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """A copy of the course with its book built, by whichever worker asks first."""
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent
    copy, built = shared / "book-checkout", shared / "book-built"
    with closing(sqlite3.connect(shared / "book-lock", timeout=1200)) as lock:
        lock.execute("BEGIN EXCLUSIVE")
        if not built.exists():
            shutil.rmtree(copy, ignore_errors=True)
            copy_course(copy)
            # -P: run the installed kernelkit, whose bytecode is ready, not the copy.
            command = [sys.executable, "-P", "-m", "kernelkit", "book"]
            result = subprocess.run(command, cwd=copy, capture_output=True, text=True)
            assert result.returncode == 0, result.stderr
            built.touch()
    return copy


@pytest.fixture(scope="session")
def site(checkout):
    return checkout / "book/_build/html"


@pytest.fixture
def lecture(site, page):
    """The open lecture. Nothing done to it may fail or ask the network for anything."""
    faults = []
    page.route(re.compile("^https?:"), lambda route: route.abort())
    page.on("requestfailed", lambda r: "ABORTED" in r.failure or faults.append(r.url))
    page.on("pageerror", lambda error: faults.append(error))
    page.goto((site / f"{LECTURE}.html").as_uri())
    yield page
    assert faults == []
