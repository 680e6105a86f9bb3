"""What a hand-out holds, and ``init``, ``check`` and ``lab`` in one."""

import re
import shutil
import zipfile
from datetime import datetime, timedelta

import nbformat
import pytest

from kernelkit_course.student.check import _locate
from kernelkit_course.student.handout import handout_zip
from kernelkit_course.student.lab import has_exchange
from tests.course.engine import tiny
from tests.course.secrets import ROOT, leaks
from tests.course.student.courses import (
    HOMEWORK,
    LECTURE,
    contents,
    edit,
    homework,
    kernelkit,
    lecture,
    unzip,
    write_zip,
)


def dead_links(folder):
    links = [
        path.parent / target
        for path in folder.rglob("*.ipynb")
        for cell in nbformat.read(path, 4).cells
        for target in re.findall(r"\]\(([\w./]+\.(?:py|ipynb))[)#]", cell.source)
    ]
    assert any(link.suffix == ".py" for link in links)
    return [link for link in links if not link.is_file()]


def test_every_link_leads_somewhere_with_one_homework(course_zip, tmp_path):
    folder = unzip(course_zip, tmp_path)
    assert dead_links(folder) == []
    welcome = (folder / LECTURE).read_text(encoding="utf-8")
    assert "[hw1](" in welcome and "| hw2 |" in welcome


def test_every_link_leads_somewhere_after_init(tmp_path):
    kernelkit("init", tmp_path)
    assert dead_links(tmp_path) == []
    assert not (tmp_path / "kernelkit/__init__.py").exists()


def test_the_record_holds_no_secret(course_zip, tmp_path):
    record = unzip(course_zip, tmp_path) / ".kernelkit"
    shutil.unpack_archive(record / "originals.zip", record)
    assert (record / "assignments/hw1/hw1.ipynb").exists()
    assert leaks(record) == []


def test_files_are_dated_today(course_zip):
    with zipfile.ZipFile(course_zip) as archive:
        [date] = {datetime(*member.date_time) for member in archive.infolist()}
    assert abs(datetime.now() - date) < timedelta(hours=2)


def test_a_lecture_that_was_run_goes_out_as_if_it_was_not(tmp_path):
    tiny.write(tiny.master(), tmp_path)
    notebook = nbformat.read(ROOT / LECTURE, 4)
    notebook.metadata.widgets = {"state": "the right answer"}
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        cell.outputs = [nbformat.v4.new_output("stream", text="the right answer")]
        cell.execution_count = 1
        cell.metadata.pop("jupyter", None)  # unfolded
    (tmp_path / "lectures").mkdir(exist_ok=True)
    nbformat.write(notebook, tmp_path / LECTURE)
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "course.zip").write_bytes(handout_zip(tmp_path, [])[0])
    shipped = nbformat.read(unzip(tmp_path / "course.zip", tmp_path) / LECTURE, 4)
    clean = nbformat.read(ROOT / LECTURE, 4)
    for cell in (*shipped.cells, *clean.cells):
        cell.source = ""  # its links to homework differ
    assert shipped == clean


@pytest.fixture
def folder(tmp_path, monkeypatch):
    files = {
        LECTURE: lecture(a="1"),
        HOMEWORK: homework(),
        "kernelkit/__init__.py": b"",
    }
    folder = unzip(write_zip(tmp_path / "course.zip", 1, files), tmp_path).resolve()
    monkeypatch.setattr("kernelkit_course.student.init.materials", lambda: folder)
    monkeypatch.chdir(folder)
    return folder


def test_init_gives_the_originals_and_not_the_work(folder, tmp_path, monkeypatch):
    fresh = contents(folder, but=(".", "kernelkit", "pyproject"))
    edit(folder / HOMEWORK, q1="mine")
    (folder / LECTURE).unlink()
    assert "copied 1 files" in kernelkit("init", ".")
    assert (folder / LECTURE).read_bytes() == fresh[LECTURE]
    assert b"mine" in (folder / HOMEWORK).read_bytes()
    monkeypatch.chdir(tmp_path)
    kernelkit("init", "another")
    assert contents(tmp_path / "another", but=(".", "kernelkit")) == fresh


def test_init_never_passes_work_off_as_fresh(folder, tmp_path):
    shutil.rmtree(folder / ".kernelkit")
    assert "lost its record" in kernelkit("init", tmp_path / "another", fails=True)
    kernelkit("update", tmp_path / "course.zip")
    kernelkit("init", tmp_path / "another")


def test_a_copy_made_by_init_can_be_updated(course_zip, tmp_path):
    kernelkit("init", tmp_path / "mine")
    assert "same thing" not in kernelkit(
        "update", course_zip, "--into", tmp_path / "mine"
    )
    library = unzip(course_zip, tmp_path) / "kernelkit"
    assert contents(tmp_path / "mine/kernelkit") == contents(library)


@pytest.mark.parametrize("start", [".", "..", "lectures", "assignments/tiny"])
@pytest.mark.parametrize("name", ["tiny", "TINY", "tiny.ipynb", HOMEWORK])
def test_check_finds_a_homework_from_anywhere(folder, monkeypatch, start, name):
    monkeypatch.chdir(start)
    assert _locate(type(folder)(name)).samefile(folder / HOMEWORK)


def test_check_takes_no_other_notebook_for_a_missing_one(folder):
    assert "no notebook at" in kernelkit("check", "downloads/tiny.ipynb", fails=True)
    assert "Which homework? The course has tiny" in kernelkit("check", fails=True)


def test_check_runs_the_tests_that_were_handed_out(folder, monkeypatch):
    edit(folder / HOMEWORK, q3="total = 0", q3_visible="assert total == 0")
    monkeypatch.chdir("assignments/tiny")
    assert "add all three values" in kernelkit("check", "--no-sandbox", fails=True)


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("c.Exchange.root = {folder!r}", True),
        ("c.Exchange.root = {folder!r} + '/missing'", False),
        ("c.ExchangeFactory.list = 'plugin.List'", True),
    ],
)
def test_an_exchange_is_found_as_nbgrader_finds_it(tmp_path, setting, expected):
    config = tmp_path / "nbgrader_config.py"
    config.write_text(setting.format(folder=str(tmp_path)), encoding="utf-8")
    assert has_exchange(tmp_path) == expected
