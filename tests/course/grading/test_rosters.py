"""Rosters, LMS sheets and dates, as people save and write them."""

import csv
import io
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernelkit_course.errors import CourseError
from kernelkit_course.grading.lateness import Policy, parse_time
from kernelkit_course.grading.marks import Marks
from kernelkit_course.grading.matching import Matcher
from kernelkit_course.grading.records import Handin, Outcome
from kernelkit_course.grading.roster import Person, Roster, read_roster
from kernelkit_course.grading.sheets import fill_sheet
from kernelkit_course.grading.standings import Standing
from kernelkit_course.grading.tables import as_csv

PLAIN = [["id", "name"], ["11", "Ä, B"], ["12", "C D"], ["13", "E F"]]
CANVAS = [
    [
        "Student",
        "ID",
        "SIS User ID",
        "SIS Login ID",
        "Section",
        "HW 10 (5)",
        "HW 1 (6)",
    ],
    ["", "", "", "", "", "", "Manual Posting"],
    ["    Points Possible", "", "", "", "", "50.00", "10.00"],
    ["Ä, B", "11", "12", "ab", "S", "41.00", ""],
    ["C D", "12", "11", "cd", "S", "", "3.00"],
    ["E F", "13", "", "ef", "S", "", ""],
    ["Student, Test", "99", "", "x", "S", "", ""],
]
MOODLE = list(
    csv.reader(
        """\
Identifier,Full name,Status,Grade,Maximum Grade,Last modified (grade)
Participant 11,"Ä, B",Submitted,,10.00,-
Participant 12,C D,Submitted,3.00,10.00,-
Participant 13,E F,No submission,,10.00,-""".splitlines()
    )
)
GERMAN = [
    [
        "ID",
        "Vollständiger Name",
        "Status",
        "Bewertung",
        "Bestwertung",
        "Zuletzt geändert",
    ],
    ["Teilnehmer/in11", "Ä, B", "Abgegeben", "", "10,00", "-"],
    ["Teilnehmer/in12", "C D", "Abgegeben", "3,00", "10,00", "-"],
    ["Teilnehmer/in13", "E F", "Keine Abgabe", "", "10,00", "-"],
]


def text(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


SAVINGS = {
    "clean": lambda rows: text(rows).encode(),
    "Excel UTF-8": lambda rows: text(rows).encode("utf-8-sig"),
    "Excel, Europe": lambda rows: text(rows, delimiter=";").encode("cp1252"),
    "Excel Unicode": lambda rows: text(rows, delimiter="\t").encode("utf-16"),
    "old Mac": lambda rows: text(rows, lineterminator="\r").encode(),
    "title": lambda rows: text([["Student"], [], *rows]).encode(),
    "sep line": lambda rows: ("sep=;\n" + text(rows, delimiter=";")).encode(),
    "empty rows": lambda rows: text(
        [r for row in rows for r in (row, ["", ""])]
    ).encode(),
    "empty columns": lambda rows: text([["", *row, ""] for row in rows]).encode(),
    "capitals": lambda rows: text(
        [[f" {h.upper()}" for h in rows[0]], *rows[1:]]
    ).encode(),
}


@pytest.fixture
def save(tmp_path):
    def write(rows, how="clean"):
        (tmp_path / "sheet.csv").write_bytes(SAVINGS[how](rows))
        return tmp_path / "sheet.csv"

    return write


@pytest.mark.parametrize("how", SAVINGS)
@pytest.mark.parametrize(
    ("rows", "kind"),
    [(PLAIN, "plain"), (CANVAS, "canvas"), (MOODLE, "moodle"), (GERMAN, "moodle")],
)
def test_a_roster_reads_the_same_however_it_was_saved(save, rows, kind, how):
    roster = read_roster(save(rows, how)).roster
    assert roster.kind == kind
    assert [[person.id, person.name] for person in roster.people] == PLAIN[1:]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([["a"], ["b"]], "no header"),
        ([["id", "name"]], "no students"),
        ([["id", "name"], ["1", "A"], ["01", "B"]], "lines 2 and 3"),
        ([["id", "name"], ["", "A"]], "line 2 has no id"),
        ([["id", "name"], ["1", "A", "B"]], "line 2 has 3 cells"),
        ([["id", "name"], ["1.23E+11", "A"]], "turned an id into"),
        ([["PK\x03\x04"]], "Save it as CSV"),
    ],
)
def test_a_roster_that_cannot_be_trusted_is_refused(save, rows, cause):
    with pytest.raises(CourseError, match=cause):
        read_roster(save(rows))


def test_columns_may_be_in_any_order(save):
    for rows in (PLAIN, CANVAS, MOODLE):
        turned = read_roster(save([row[::-1] for row in rows])).roster
        assert turned == read_roster(save(rows)).roster


@pytest.mark.parametrize(("other", "month"), [("15/01/2027", 1), ("1/15/2027", 2)])
def test_one_clear_date_tells_how_to_read_the_others(save, other, month):
    file = read_roster(save([["id", "submitted"], ["a", "02/01/2027"], ["b", other]]))
    assert datetime.fromisoformat(file.roster.people[0].submitted[0]).month == month


@pytest.mark.parametrize(
    ("student", "name", "source", "expected"),
    [
        ("007", "", "file", "7"),
        ("AB", "", "blackboard", "7"),
        ("500", "bea", "canvas", "7"),  # Canvas runs "last, first" together
        ("500", "A Bé", "moodle", "7"),
        ("7", "X Y", "moodle", None),  # a participant number is nobody's id
        ("500", "C D", "moodle", None),  # two people have that name
        ("10", "longerfirst", "canvas", "10"),
        ("zz", "", "file", None),
    ],
)
def test_a_submission_matches_one_person_or_none(student, name, source, expected):
    people = [Person("7", "A Bé", ["ab"]), Person("8", "C D"), Person("9", "C D")]
    people.append(Person("10", "First M. Longer"))
    person = Matcher([Roster("plain", people)]).find(student, name, source)
    assert (person and person.id) == expected


def standing(student, source, score, status="graded"):
    handin, marks = Handin(student, source=source), Marks({"q": score})
    return Standing(student, "", status, handin, Outcome("", ""), marks)


def filled(path, standings, out_of=10, **options):
    sheet = fill_sheet(path, standings, "hw1", out_of, **options)
    separator = ";" if sheet.text.split("\n")[0].count(";") else ","
    return list(csv.reader(io.StringIO(sheet.text), delimiter=separator)), sheet.remarks


@pytest.mark.parametrize("how", sorted(set(SAVINGS) - {"capitals"}))
@pytest.mark.parametrize(
    ("rows", "source", "place", "written"),
    [
        (CANVAS, "canvas", (3, 6), "7.5"),
        (MOODLE, "moodle", (1, 3), "7.5"),
        (GERMAN, "moodle", (1, 3), "7,5"),
    ],
)
def test_a_sheet_gets_final_scores_and_no_other_change(
    save, rows, source, place, written, how
):
    class_ = [
        standing("11", source, 7.5),
        standing("12", source, 9, "review"),
        standing("13", source, None),
        standing("14", source, 1),
    ]
    got, remarks = filled(save(rows, how), class_)
    expected = [row[:] for row in rows]
    expected[place[0]][place[1]] = written
    assert got == expected
    assert sorted(remarks) == [
        "12: not filled in (review)",
        "13: not filled in (awaits marking)",
        "14: not in the sheet",
    ]


def test_a_column_with_another_maximum_needs_rescaling(save):
    class_ = [standing("12", "canvas", 40)]
    with pytest.raises(CourseError, match=r"out of 10, but the homework is out of 80"):
        filled(save(CANVAS), class_, 80)
    got, remarks = filled(save(CANVAS), class_, 80, rescale=True)
    assert got[4][6] == "5"
    assert "12: 3.00 replaced by 5" in remarks


def test_the_canvas_column_is_never_guessed(save):
    rows = [[*CANVAS[0][:5], "HW1 quiz (5)", "Homework 1 (6)"], *CANVAS[1:]]
    class_ = [standing("ef", "file", 2)]
    with pytest.raises(CourseError, match="--column"):
        filled(save(rows), class_)
    assert filled(save(rows), class_, column="homework 1")[0][5][5:] == ["", "2"]


def test_two_submissions_for_one_row_fill_nothing(save):
    got, remarks = filled(
        save(CANVAS), [standing("13", "canvas", 1), standing("ef", "file", 2)]
    )
    assert got == CANVAS
    assert "both match one row" in remarks[0]


def test_a_file_named_for_two_peoples_numbers_goes_to_neither(save):
    class_ = [
        standing("11", "file", 1),
        standing("ef", "file", 2),
    ]  # 11 is an SIS id too
    got, remarks = filled(save(CANVAS), class_)
    assert [row[6] for row in got[3:6]] == ["", "3.00", "2"]
    assert "11: not in the sheet" in remarks


def test_the_sheet_of_another_class_is_refused(save):
    with pytest.raises(CourseError, match="same course"):
        filled(save(MOODLE), [standing("77", "moodle", 1)])


@given(st.text('=+-@;,"\t\r\n a1', max_size=8), st.sampled_from(",;\t"))
def test_no_cell_is_a_formula_however_a_spreadsheet_splits_the_line(cell, separator):
    saved = io.StringIO(as_csv([[cell]]), newline="")
    for piece in (
        piece for row in csv.reader(saved, delimiter=separator) for piece in row
    ):
        is_number = not piece[1:].strip("1,") and piece[:1] == "-"
        assert is_number or not piece.lstrip(" ").startswith(tuple("=+-@"))


@pytest.mark.parametrize(
    "written",
    [
        "2027-01-15 17:00",
        "2027-01-15T17:00:00",
        "15/01/2027 17:00",
        "1/15/27 5:00 PM",
        "15.01.2027 17:00",
        "Friday, 15 January 2027, 5:00 PM",
    ],
)
def test_dates_as_people_write_them(written):
    assert parse_time(written, "--due") == datetime(2027, 1, 15, 17)


@pytest.mark.parametrize(
    "zone", ["15:00Z", "17:00+02:00", "17:00 UTC+2", "10:00 GMT-5"]
)
def test_a_time_zone_is_honoured(zone):
    moment = parse_time(f"2027-01-15 {zone}", "--due")
    assert moment.astimezone(UTC) == datetime(2027, 1, 15, 15, tzinfo=UTC)


@pytest.mark.parametrize(
    "written", ["01/02/2027", "15 January", "17:00", "46402.5", "2027-01-15 17:00 XYZ"]
)
def test_an_unclear_date_is_refused(written):
    with pytest.raises(CourseError, match="YYYY-MM-DD"):
        parse_time(written, "--due")


@pytest.mark.parametrize(
    ("handed_in", "grace", "days"),
    [
        ("2027-01-15 23:59:59", 0, 0),
        ("2027-01-16 00:00", 0, 1),
        ("2027-01-16 00:14", 15, 0),
        ("2027-01-16 00:15", 15, 1),
        ("2027-01-16 23:59", 0, 1),
        ("2027-01-17 00:00", 0, 2),
    ],
)
@pytest.mark.parametrize("due", ["2027-01-15", "2027-01-15 23:59"])
def test_days_late(due, handed_in, grace, days):
    policy = Policy(parse_time(due, "--due").isoformat(), 10, grace)
    assert policy.days_late(handed_in, policy.due, UTC) == days


@pytest.mark.parametrize(
    "rows", [PLAIN, CANVAS, MOODLE, GERMAN, [r[:1] for r in PLAIN]]
)
@pytest.mark.parametrize(
    "stray",
    [["```"], ["---", "---"], ["Exported on 4 January"], ["Total", "3"], ["# x"]],
)
def test_a_stray_line_is_no_student(save, rows, stray):
    stray = stray[: len(rows[0])]
    roster = read_roster(save([["```csv"], *rows[:-1], stray, rows[-1], stray])).roster
    assert [person.id for person in roster.people] == ["11", "12", "13"]
