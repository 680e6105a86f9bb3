"""format1.zip holds a grading folder that 0.1.0 wrote, and what it was given.

It graded friday.zip with roster.csv, then monday.zip, then sent/. Marks and a comment
were entered, and the reviews of students 3 and 5 were settled.
"""

import zipfile
from pathlib import Path

import pytest

from kernelkit_course.errors import CourseError
from kernelkit_course.grading import folder
from tests.course.grading.classroom import put, work, zipped

GRADES = "name late status auto_score auto_max score max_score double square why"


@pytest.fixture
def old(room):
    with zipfile.ZipFile(Path(__file__).with_name("format1.zip")) as archive:
        archive.extractall(room.root)
    room.before = room.rows()
    return room


def columns(rows, names=GRADES):
    return {s: [row[name] for name in names.split()] for s, row in rows.items()}


def test_it_opens_with_the_same_grades_notes_and_comments(old):
    notebooks = {path.read_bytes() for path in old.out.glob("submitted/**/*.ipynb")}
    assert "Nobody is new or changed" in old.export()
    assert columns(old.rows(), GRADES + " notes") == columns(
        old.before, GRADES + " notes"
    )
    assert [old.rows()[s]["score"] for s in "12345"] == ["9.5", "6", "5", "5", "6"]
    assert old.rows()["1"]["email"] == "s1@example.org"
    assert "is a sum" in (old.out / "feedback/1.html").read_text("utf-8")
    assert {p.read_bytes() for p in old.out.glob("submitted/*/*.ipynb")} == notebooks
    assert not list(old.out.glob("grades-*")) + list(old.out.glob("*/*/hw1"))


def test_grading_the_same_downloads_again_changes_no_grade(old):
    for download in ("monday.zip", "friday.zip", "sent"):
        old.grade_download(download, "--roster", old.root / "roster.csv")
        assert columns(old.rows()) == columns(old.before), download


def test_later_work_replaces_what_the_old_folder_held(old):
    files = {
        "Fourth Student_4_assignsubmission_file/hw1.ipynb": work(),
        "Sixth Student_6_assignsubmission_file/hw1.ipynb": work(why=None),
        "Seventh Student_7_assignsubmission_file/hw1.ipynb": work(),
    }
    put(
        old.root,
        {"new.zip": zipped(files, dict.fromkeys(files, (2099, 1, 1, 0, 0, 0)))},
    )
    old.grade_download("new.zip", "--late-penalty", 0)
    assert old.rows()["4"]["status"] == "review"  # after the file put in by hand
    assert columns(old.rows(), "status auto_score why")["6"] == ["graded", "6", "0"]
    assert columns(old.rows(), "status auto_score why")["7"] == ["graded", "6", ""]


@pytest.mark.parametrize("writes", [0, 5, 20, 31])
def test_a_migration_that_is_cut_short_loses_nothing(old, monkeypatch, writes):
    left, write = iter(range(writes)), folder.write

    def failing(path, content):
        if next(left, None) is None:
            raise CourseError("the disk is full")
        write(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(folder, "write", failing)
        assert "disk is full" in old.export(fails=True)
    old.export()
    assert columns(old.rows()) == columns(old.before)
