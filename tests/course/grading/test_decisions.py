"""decisions.csv, as an instructor edits it and as the marking page writes it."""

import pytest

from kernelkit_course.errors import CourseError
from kernelkit_course.grading.decisions import decide, read_decisions
from kernelkit_course.grading.folder import Folder
from kernelkit_course.grading.standings import choose_version, standings
from tests.course.grading.classroom import FAIR, GOOD, POLICY, POOR, put

pytestmark = pytest.mark.usefixtures("one_grader")

FILES = {"a.ipynb": GOOD, "b.ipynb": GOOD, "c.pdf": b"%PDF", "x.ipynb": FAIR}
ROSTER = """id,email,submitted
a,ann@example.org,2027-01-19 09:00
b,,2027-01-19 09:00
c,,2027-01-19 09:00
d,,2027-01-15 09:00
e,,
"""


@pytest.fixture
def graded(room):
    room.run(FILES, ROSTER, *POLICY)
    return room


def test_decisions_last_and_can_be_taken_back(graded):
    before = graded.scores()
    assert before == {
        **{"a": "2", "b": "2", "c": "unreadable"},
        **{"d": "missing", "e": "missing", "x": "5 review"},
    }
    said = graded.decide(
        "ann@example.org,extension,2027-01-16,was ill",
        "A,Extension,18 Jan 2027,was ill for longer",
        "b,waive,,the server was down",
        'c,score,"7,5",marked on paper',
        "x,belongs to,d,misnamed the file",
        "e,excuse,,joined late",
    )
    assert "b: 2/10 (graded) -> 6/10 (graded)" in said
    graded.run(FILES, ROSTER)
    assert graded.scores() == {"a": "5", "b": "6", "c": "7.5", "d": "5", "e": "excused"}
    assert "was ill for longer" in graded.rows()["a"]["notes"]
    assert "was ill" not in (graded.out / "feedback/a.html").read_text("utf-8")
    assert "points off" not in graded.rows()["c"]["notes"]
    assert "7.5" in (graded.out / "feedback/c.html").read_text("utf-8")
    graded.decide()
    assert graded.scores() == before


def test_people_can_be_left_out(graded):
    graded.decide("x,leave out,,a test upload", "e,leave out,,dropped the course")
    assert list(graded.rows()) == list("abcd")


def test_a_score_by_hand_does_not_hide_work_that_comes_later(graded):
    graded.decide("d,score,0,nothing handed in")
    assert graded.scores()["d"] == "0"
    graded.run({"d.ipynb": GOOD}, day=20)
    assert graded.scores()["d"] == "0 review"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("zz,waive,,why", "'zz' has handed nothing in"),
        ("a,forgive,,why", "is none of extension"),
        ("a,waive,,", "give the reason"),
        ("a,waive,no,why", "takes no value"),
        ("a,extension,3 days,why", "YYYY-MM-DD"),
        ("a,extension,01/02/2027,why", "which is the month"),
        ("a,score,11,why", "from 0 to 10"),
        ("a,score,-1,why", "from 0 to 10"),
        ("a,version,v0000000,why", "no such version"),
        ("x,belongs to,zz,why", "not one person"),
        ("zz,belongs to,a,why", "no work is from"),
    ],
)
def test_a_line_that_cannot_be_followed_is_refused(graded, line, cause):
    said = graded.decide("b,waive,,fine", line, fails=True)
    assert "decisions.csv, line 3" in said
    assert cause in said


def test_adding_a_decision_keeps_the_instructors_own_columns(graded):
    text = "Reason;Student;Decision;Value;By\r\n=ill, müde;a;waive;;me\r\n"
    put(graded.out, {"decisions.csv": text.encode("cp1252")})
    folder = Folder.open(graded.out)
    decide(folder, "c", "score", "2,5", "-2 for style")
    found = [(d.student, d.kind, d.value, d.reason) for d in read_decisions(folder)]
    assert found == [
        ("a", "waive", "", "=ill, müde"),
        ("c", "score", "2.5", "-2 for style"),
    ]
    assert ";me" in (graded.out / "decisions.csv").read_text("utf-8")
    with pytest.raises(CourseError, match="from 0 to 10"):
        decide(folder, "c", "score", "many", "why")


def test_a_chosen_version_counts_until_another_comes(room):
    room.run({"a/hw1.ipynb": FAIR, "a/hw1 (1).ipynb": POOR, "b.ipynb": GOOD})
    assert room.scores()["a"] == "3 review"
    folder = Folder.open(room.out)
    standing = standings(folder)[0]
    by_score = {version.auto_score: version for version in standing.versions}
    assert {score: v.counts for score, v in by_score.items()} == {3: True, 5: False}
    choose_version(folder, standing, by_score[5], "the student says so")
    room.export()
    assert room.scores()["a"] == "5"
    room.run({"a.ipynb": GOOD}, day=20)
    assert room.scores()["a"] == "5 review"
    assert {v.auto_score for v in standings(folder)[0].versions} == {3, 5, 6}


def test_an_earlier_version_has_its_own_time(room):
    name = "a_1_assignsubmission_file/hw1.ipynb"
    room.run({name: FAIR}, "id,submitted\n1,2027-01-15 09:00", *POLICY, day=15)
    on_time = room.rows()["1"]["version"]
    room.run({name: GOOD}, "id,submitted\n1,2027-01-19 09:00", day=19)
    assert room.scores() == {"1": "2"}
    room.decide(f"1,version,{on_time},the better of the two")
    assert room.scores() == {"1": "5"}
