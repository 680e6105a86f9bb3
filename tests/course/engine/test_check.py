"""``kernelkit check`` starts a new interpreter here just as it does on Windows."""

import nbformat
import pytest
import typer

from kernelkit_course.errors import CourseError
from kernelkit_course.student.check import check
from tests.course.engine import tiny


def test_a_lone_notebook_is_checked_by_its_own_tests(work, tmp_path, capsys):
    path = tmp_path / "mine.ipynb"
    work.answer(q1="def spread(x): return x.std(ddof=1)", q4="YOUR ANSWER HERE")
    work.add("setup", "import os; os._exit(1)").add("q3", "total = open('litter', 'w')")
    path.write_bytes(work.bytes())
    with pytest.raises(typer.Exit):
        check(path, sandbox=False)
    said = capsys.readouterr().out
    for line in (
        "FAILED  q1",
        "divide by n",
        "passed  q2",
        "to do   q4",
        "2 of 3",
        "hidden tests",
    ):
        assert line in said
    assert path.read_bytes() == work.bytes()
    assert list(tmp_path.iterdir()) == [path]


def test_a_damaged_copy_is_checked_by_its_release(assignment, work, checkout, capsys):
    released = checkout / "assignments" / "tiny" / "tiny.ipynb"
    released.parent.mkdir(parents=True)
    nbformat.write(assignment.released, released)
    path = checkout / "Copy of tiny.ipynb"
    path.write_bytes(work.delete("q1_visible").strip().bytes())
    check(path, sandbox=False)
    assert "3 of 3" in capsys.readouterr().out


def test_an_edited_test_with_no_original_is_pointed_out(work, tmp_path, capsys):
    path = tmp_path / "mine.ipynb"
    path.write_bytes(
        work.answer(q3="total = 0", q3_visible="assert total == 0").bytes()
    )
    with pytest.raises(typer.Exit):
        check(path, sandbox=False)
    assert "q3_visible has been edited" in capsys.readouterr().out


def test_a_submission_that_an_instructor_checks_cannot_read_the_key(
    work, checkout, capsys, needs_sandbox
):
    key = tiny.write(tiny.master(), checkout)
    path = checkout / "handed_in.ipynb"
    path.write_bytes(work.answer(q3=f"total = open({str(key)!r}) and 9").bytes())
    with pytest.raises(typer.Exit):
        check(path)
    assert "FileNotFoundError" in capsys.readouterr().out


def test_work_in_assignments_needs_no_sandbox(work, checkout, capsys, monkeypatch):
    tiny.write(tiny.master(), checkout)
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    inside, outside = checkout / "assignments" / "mine.ipynb", checkout / "mine.ipynb"
    inside.parent.mkdir()
    for path in (inside, outside):
        path.write_bytes(work.bytes())
    check(inside)
    assert "3 of 3" in capsys.readouterr().out
    with pytest.raises(CourseError, match="add --no-sandbox"):
        check(outside)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "no notebook at"), ("%PDF", "a PDF"), ('{"cells": []}', "no test cells")],
)
def test_what_cannot_be_checked(tmp_path, content, cause):
    path = tmp_path / "mine.ipynb"
    if content:
        path.write_text(content)
    with pytest.raises(CourseError, match=cause):
        check(path)
