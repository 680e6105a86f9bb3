"""When the disk or the gradebook fails, the message names the cause."""

import errno
import os
from pathlib import Path

import pytest

from kernelkit_course import engine
from kernelkit_course.engine import sandbox
from kernelkit_course.grading import versions
from tests.course.grading.classroom import GOOD, put, work

pytestmark = pytest.mark.usefixtures("one_grader")

FILES = {"a.ipynb": work(), "b.ipynb": GOOD}


@pytest.fixture
def marked(room):
    room.run(FILES)
    room.mark("a", "why", 4)
    room.export()
    return room


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (errno.ENOSPC, "the disk is full"),
        (errno.EROFS, "read-only"),
        (errno.EACCES, "read-only"),
    ],
)
def test_a_folder_that_cannot_be_written_to(marked, monkeypatch, code, cause):
    write = Path.write_bytes

    def refuse(path, data):
        if marked.out in path.parents:
            raise OSError(code, os.strerror(code))
        return write(path, data)

    monkeypatch.setattr(Path, "write_bytes", refuse)
    assert cause in marked.export(fails=True)
    assert cause in marked.run(FILES, fails=True)
    assert marked.scores() == {"a": "10", "b": "6"}


@pytest.mark.parametrize("kept", [None, 0, 50, 5000, -5000])
def test_lost_marks_are_never_passed_over(marked, kept):
    path = marked.out / "gradebook.db"
    backup = path.read_bytes()
    path.unlink() if kept is None else path.write_bytes(backup[:kept])
    for said in (marked.export(fails=True), marked.run(FILES, fails=True)):
        assert f"gradebook.db is {'missing' if kept is None else 'damaged'}" in said
    assert marked.scores() == {"a": "10", "b": "6"}
    path.write_bytes(backup)
    assert "Nobody is new or changed" in marked.export()


def test_going_on_without_the_marks_keeps_the_last_grades(marked):
    before = (marked.out / "grades.csv").read_bytes()
    put(marked.out, {"gradebook.db": "cut"})
    assert "are gone" in marked.run(FILES, None, "--new-gradebook")
    assert marked.scores() == {"a": "", "b": "6"}
    assert (marked.out / "grades-old-1.csv").read_bytes() == before


def test_apparmor_is_met_with_its_own_fix_alone(room, monkeypatch):
    switch = put(room.root, {"switch": "1"}) / "switch"
    monkeypatch.setattr(sandbox, "_APPARMOR_SWITCH", switch)
    monkeypatch.setattr(sandbox, "bubblewrap", lambda *_: ["/bin/false"])
    monkeypatch.setattr(engine, "Grader", lambda *_, **__: sandbox.require_sandbox())
    said = room.run(FILES, fails=True)
    assert "sudo apparmor_parser -r" in said
    assert "--no-sandbox" not in said


def test_a_notebook_too_large_for_the_memory_costs_one_student(room, monkeypatch):
    read = versions.read_notebook

    def read_little(data):
        if len(data) > 10_000:
            raise MemoryError
        return read(data)

    monkeypatch.setattr(versions, "read_notebook", read_little)
    room.run({"a.ipynb": GOOD + b" " * 10_000, "b.ipynb": GOOD})
    assert room.scores() == {"a": "unreadable", "b": "6"}
