"""The pages of teams, of decided cases, of the sample class and of a 0.1.0 folder."""

import json
import zipfile

from bs4 import BeautifulSoup

from kernelkit_course.grading.decisions import decide
from kernelkit_course.grading.folder import Folder
from kernelkit_course.grading.sample import made_up_notebook
from tests.course.feedback.authors import authors, homework
from tests.course.grading.classroom import (
    WRONG_DOUBLE,
    Classroom,
    kernelkit,
    put,
    work,
)
from tests.homework.homeworks import ROOT


def text_of(path):
    body = BeautifulSoup(path.read_bytes(), "html.parser").body
    return " ".join(body.text.split())


def test_the_members_of_a_team_are_not_each_others_copies(tmp_path):
    room = Classroom(tmp_path)
    room.source = homework("hw1").path
    notebook = made_up_notebook(homework("hw1"), authors("hw1")["terse style"])
    room.grade({"a.ipynb": json.dumps(notebook)})
    decide(Folder.open(room.out), "a", "belongs to", "a b", "they worked together")
    room.export()
    assert [row["auto_score"] for row in room.rows().values()] == ["86", "86"]
    assert "No pair stands out" in text_of(room.out / "report.html")


def test_a_score_by_hand_and_an_excusal(tmp_path):
    room = Classroom(tmp_path)
    wrong = work(double=WRONG_DOUBLE)
    room.grade({"a.ipynb": b"{", "b.ipynb": b"{", "c.ipynb": wrong, "d.ipynb": work()})
    folder = Folder.open(room.out)
    decide(folder, "a", "score", "7", "a private reason")
    for student in "bc":
        decide(folder, student, "excuse", reason="a private reason")
    room.export()
    a, b, c = (text_of(room.out / f"feedback/{student}.html") for student in "abc")
    assert "7 / 10 Your instructor gave this score by hand" in a
    assert "You are excused" in b
    assert "You are excused" in c
    assert "private" not in a + b + c
    report = text_of(room.out / "report.html")
    assert "did you add 2?" not in report
    assert "Needs a look" not in report


def test_the_sample_class_has_one_copy_and_nobody_has_the_key(tmp_path):
    source, out = homework("hw1").path, tmp_path / "out"
    kernelkit("sample-class", source, tmp_path / "demo")
    options = ["--roster", tmp_path / "demo/canvas.csv", "--out", out]
    said = kernelkit("grade", source, tmp_path / "demo/submissions.zip", *options)
    assert "hw1: 7 graded, 1 review, 1 unreadable, 1 missing." in said
    assert "Pairs of hand-ins that are alike: 1." in said
    assert "107 (student07) and 104 (student04)" in text_of(out / "report.html")


def test_a_folder_of_format_1_has_its_pages_and_serves_as_an_earlier_year(tmp_path):
    old, new = Classroom(tmp_path / "old"), Classroom(tmp_path / "new")
    with zipfile.ZipFile(ROOT / "tests/course/grading/format1.zip") as archive:
        archive.extractall(old.root)

    def contents():
        return {p: p.read_bytes() for p in old.out.rglob("*") if p.is_file()}

    before = contents()
    put(new.submissions, {"a.ipynb": work()})
    new.grade(None, "--earlier", old.out)
    assert "from earlier years" in text_of(new.out / "report.html")
    assert contents() == before

    old.export()
    assert "why 3.5 / 4 −0.5 Taken off" in text_of(old.out / "feedback/1.html")
    assert "To compare with the key too" in text_of(old.out / "report.html")
