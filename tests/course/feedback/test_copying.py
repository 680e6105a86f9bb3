"""The search for copies, on model-written answers and through the commands."""

import itertools
import json
import re
import shutil

import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell

from kernelkit_course.feedback.copying import comparison
from kernelkit_course.feedback.copying.answers import answers_in
from kernelkit_course.feedback.copying.comparison import THE_KEY, key_doubts
from kernelkit_course.feedback.copying.normal_form import normal_form
from kernelkit_course.grading.sample import made_up_notebook
from tests.course.feedback.authors import (
    authors,
    disguised,
    homework,
    listed,
    mixed_class,
    sources,
)
from tests.course.grading import classroom
from tests.course.grading.classroom import Classroom, kernelkit

each_homework = pytest.mark.parametrize("name", [f"hw{n}" for n in range(1, 7)])


def doubts(name, work):
    return key_doubts(made_up_notebook(homework(name), work).cells, homework(name))


@each_homework
def test_independent_authors_are_not_listed(name):
    assert listed(name, authors(name)) == []
    for pair in itertools.combinations(authors(name).items(), 2):
        assert listed(name, dict(pair)) == []
    assert not any(doubts(name, work) for work in authors(name).values())


@each_homework
def test_a_renamed_and_reordered_copy_is_listed(name):
    for author, work in authors(name).items():
        works = authors(name) | {"copier": disguised(work)}
        assert listed(name, works) == [{author, "copier"}]


@each_homework
def test_the_key_is_known_in_disguise(name):
    key = disguised(sources(name).key)
    assert doubts(name, key) == [THE_KEY]
    works = dict.fromkeys("abcdefgh", key)  # however many have it
    assert listed(name, works) == [{student, "the key"} for student in works]


def test_the_master_of_even_a_tiny_homework_is_known():
    tiny = classroom.assignment()
    assert "BEGIN SOLUTION" in key_doubts(tiny.master.cells, tiny)[0]
    assert key_doubts(made_up_notebook(tiny, {}).cells, tiny) == []


def test_part_of_the_key_is_listed_but_not_held_for_review():
    work = authors("hw1")["terse style"] | disguised(
        dict(list(sources("hw1").key.items())[-4:])
    )
    assert listed("hw1", authors("hw1") | {"terse style": work}) == [
        {"terse style", "the key"}
    ]
    assert doubts("hw1", work) == []


def test_answers_that_many_share_are_no_evidence():
    works = mixed_class("hw1", 100, seed=0)
    assert listed("hw1", works) == []
    assert listed("hw1", works | {"copier": works["s7"]}) == [{"s7", "copier"}]


def test_a_ring_of_most_of_the_class_is_listed_once_for_each_member():
    ring = dict.fromkeys(map(str, range(20)), authors("hw1")["first"])
    pairs = listed("hw1", {"honest": authors("hw1")["terse style"]} | ring)
    assert (len(pairs), set().union(*pairs)) == (19, set(ring))


def test_blank_and_broken_work_is_like_nothing():
    blank = sources("hw1").given
    broken = dict.fromkeys(blank, "def f(:\0" + "(" * 5000)
    assert listed("hw1", {"a": blank, "b": blank, "c": broken, "d": {}}) == []
    assert listed("hw1", {}) == []


def test_what_a_copier_changes_leaves_no_trace():
    original = "def f(x):\n    y = np.exp(x)\n    z = 2 * y\n    return z.sum()"
    changed = '''
import numpy
def g(values: list) -> float:
    """Mine."""
    assert len(values), "empty"
    b: float = 2.0 * (a)  # twice
    print(b)
    a = numpy.exp(values)
    return b.sum()'''
    assert normal_form(changed) == normal_form(original)
    assert normal_form(original.replace("2 *", "2 +")) != normal_form(original)


def test_helpers_in_other_cells_count_and_scratch_work_does_not():
    answer = "def double(x):\n    return outer(x)"
    notebook = made_up_notebook(classroom.assignment(), {"double": answer})
    helpers = "def inner(x): return x\ndef outer(x): return inner(x)\ndef idle(): pass"
    notebook.cells.append(new_code_cell(helpers + "\nplot(1)"))
    found = answers_in(notebook.cells)["double"]
    assert re.findall(r"def (\w+)", found) == ["double", "outer", "inner"]
    assert "plot" not in found


def renamed(work):
    return {q: re.sub(r"\bqueries\b", "points", code) for q, code in work.items()}


def handed_in(**works):
    return {
        f"{student}.ipynb": json.dumps(made_up_notebook(homework("hw1"), work))
        for student, work in works.items()
    }


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    careful, scipy = authors("hw1")["careful style"], authors("hw1")["scipy style"]
    before, room = (Classroom(tmp_path_factory.mktemp(n)) for n in ("before", "now"))
    before.source = room.source = homework("hw1").path
    before.grade(handed_in(senior=scipy))
    files = handed_in(a=careful, b=renamed(careful), c=renamed(scipy), d={})
    room.grade(files, "--earlier", before.out)
    shutil.rmtree(before.root)  # what was read from it is kept
    room.grade()
    return room


def pairs_in(room):
    report = BeautifulSoup((room.out / "report.html").read_bytes(), "html.parser")
    return {pair.h3.text: pair for pair in report.select(".pair")}


def test_the_report_shows_each_pair_side_by_side(room):
    pairs = pairs_in(room)
    assert set(pairs) == {"b and a", "c and senior in before0/out", "d and the key"}
    sides = pairs["b and a"].select(".sides")
    assert len(sides) == 8
    copy, original = (side.text for side in sides[0].select("pre"))
    assert copy == original.replace("queries", "points") != original
    assert sides[0].a["href"] == "feedback/b.html#cell-q1_density"


def test_only_the_key_goes_to_review_and_no_score_changes(room):
    rows = room.rows()
    assert [row["status"] for row in rows.values()] == ["graded"] * 3 + ["review"]
    assert {row["auto_score"] for row in rows.values()} == {"86"}
    assert THE_KEY in rows["d"]["notes"]
    for path in room.out.glob("feedback/*.html"):
        assert not re.search("key's|senior|likeness", path.read_text("utf-8"))


def test_an_export_compares_nothing_again(room, monkeypatch):
    monkeypatch.delattr(comparison, "find_alike")
    room.export()
    assert len(pairs_in(room)) == 3


def test_a_replaced_hand_in_is_compared_afresh(room, tmp_path):
    moved = Classroom(tmp_path)
    moved.source = room.source
    shutil.copytree(room.out, moved.out)
    moved.grade(handed_in(b=authors("hw1")["terse style"]))
    assert set(pairs_in(moved)) == set(pairs_in(room)) - {"b and a"}


def test_the_earlier_folder_must_be_of_this_homework(room, tmp_path):
    def refusal(name, out, earlier):
        command = ["grade", homework(name).path, room.submissions, "--out", out]
        return " ".join(kernelkit(*command, "--earlier", earlier, fails=True).split())

    assert "the questions of hw2" in refusal("hw2", tmp_path / "new", room.out)
    assert "no graded notebook" in refusal("hw1", tmp_path / "new", tmp_path / "typo")
    assert "this year's folder" in refusal("hw1", room.out, room.out)
    assert not (tmp_path / "new").exists()
