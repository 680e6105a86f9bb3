"""Small hand-outs, and students' folders made from them."""

import zipfile
from datetime import UTC, datetime
from pathlib import Path

import nbformat
from nbformat import v4
from typer.testing import CliRunner

from kernelkit_course.cli import app
from kernelkit_course.engine.assignment import student_version
from kernelkit_course.student.handout import with_record
from tests.course.engine import tiny

LECTURE, HOMEWORK = "lectures/00_welcome.ipynb", "assignments/tiny/tiny.ipynb"
#: Some of the files that 0.1.0's ``kernelkit handout`` wrote, as it wrote them.
FIRST_HANDOUT = Path(__file__).with_name("handout_0.1.0.zip")


def kernelkit(*arguments, fails=False):
    result = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == fails, result.output
    return result.output


def lecture(**sources):
    cells = [v4.new_code_cell(source, id=name) for name, source in sources.items()]
    return nbformat.writes(v4.new_notebook(cells=cells)).encode()


def homework(old="", new=""):
    master = tiny.master()
    for cell in master.cells:
        cell.source = cell.source.replace(old, new)
    return nbformat.writes(student_version(master)).encode()


def write_zip(path, day, files):
    files = {"pyproject.toml": b"", **files}
    path.write_bytes(with_record(files, datetime(2027, 1, day, tzinfo=UTC)))
    return path


def unzip(path, folder):
    with zipfile.ZipFile(path) as archive:
        archive.extractall(folder)
    return folder / "kernel-course"


def edit(path, **sources):
    """Retype the cells with these ids, and add the others at the end."""
    notebook = nbformat.read(path, 4)
    for cell in notebook.cells:
        cell.source = sources.pop(cell.id, cell.source)
    notebook.cells += [v4.new_code_cell(s, id=name) for name, s in sources.items()]
    nbformat.write(notebook, path)


def sources(path):
    return {cell.id: cell.source for cell in nbformat.read(path, 4).cells}


def contents(folder, but=()):
    found = {p.relative_to(folder).as_posix(): p for p in folder.rglob("*")}
    return {
        name: path.read_bytes()
        for name, path in found.items()
        if path.is_file() and not name.startswith(but)
    }
