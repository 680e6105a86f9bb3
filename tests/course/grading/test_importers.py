"""Each exported sheet, read by the rules of the system that is to import it.

Moodle's are from mod/assign/feedback/offline/, Canvas's from lib/gradebook_importer.rb,
and Brightspace's from the article "Importing grades" in D2L's knowledge base.
"""

import csv
import io
import re
import zipfile

import pytest

from tests.course.grading.classroom import GOOD, POOR, moodle, put, work

pytestmark = pytest.mark.usefixtures("one_grader")

COMMENT = '-2 for style; +1 for the plot\r\n@you: "=fine"'


def as_text(rows, separator=","):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows(rows)
    return out.getvalue()


def parsed(text, separator=","):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))


def exported(room, names, text, kind):
    """Ann has 9.5, Bob 3, Cat awaits marking, and Dan is excused."""
    room.run(dict(zip(names, [work(), POOR, work(), GOOD], strict=True)), text)
    ann, _, _, dan = sorted(room.rows(), key=lambda s: room.rows()[s]["name"])
    room.mark(ann, "why", 3.5)
    room.decide(f"{dan},excuse,,away")
    room.export("--sheet", room.root / "roster.csv")
    return (room.out / f"upload/{kind}.csv").read_bytes().decode()


def only_one_column_differs(before, after, column):
    rest = [
        [row[:column] + row[column + 1 :] for row in rows] for rows in (before, after)
    ]
    return rest[0] == rest[1]


def moodle_import(text, point):
    header, *rows = parsed(text)
    assert {"Identifier", "Grade", "Last modified (grade)"} <= set(header)
    assert {len(row) for row in rows} == {len(header)}
    grades = {}
    for row in (dict(zip(header, row, strict=True)) for row in rows):
        grade = row["Grade"].replace(point, ".")
        if grade and 0 <= float(grade) <= 10:  # it skips any other
            grades[int(row["Identifier"][len("Participant ") :])] = float(grade)
    return grades


@pytest.mark.parametrize(("separator", "point"), [(",", "."), (",", ","), (";", ",")])
def test_moodle(room, separator, point):
    header = "Identifier,Full name,Grade,Maximum Grade,Last modified (grade),Feedback"
    people = list(enumerate(["Ann", "Bob", "Cat", "Dan"], 11))
    rows = [header.split(",")]
    rows += [
        [f"Participant {n}", who, "", f"10{point}00", "-", COMMENT] for n, who in people
    ]
    names = [moodle(who, n) for n, who in people]
    text = exported(room, names, as_text(rows, separator), "moodle")
    assert moodle_import(text, point) == {11: 9.5, 12: 3}
    assert only_one_column_differs(rows, parsed(text), 2)
    with zipfile.ZipFile(room.out / "upload/moodle-feedback.zip") as pages:
        assert [name.split("_")[1] for name in pages.namelist()] == ["11", "12"]


def canvas_import(text):
    def width(separator):
        widths = {len(parsed(line, separator)[0]) for line in text.splitlines()[:3]}
        return widths.pop() if len(widths) == 1 else 0

    header, *rows = parsed(text, ";" if width(";") > width(",") else ",")
    assert ("Student" in header[0], "ID" in header[1], header[4]) == (
        True,
        True,
        "Section",
    )
    column, grades = header.index("HW 1 (6)"), {}
    for row in rows:
        # The last point or comma in a number is the decimal one.
        cell = re.sub(r"[.,](?=.*[.,])", "", row[column]).replace(",", ".")
        if "Points Possible" in row[0]:
            assert float(cell) == 10  # or it changes the assignment's maximum
        elif cell not in ("", "Manual Posting"):
            grades[int(row[1])] = cell if cell == "EX" else float(cell)
    return grades


@pytest.mark.parametrize(("separator", "point"), [(",", "."), (";", ",")])
def test_canvas(room, separator, point):
    header = "Student,ID,SIS User ID,SIS Login ID,Section,Notes,HW 1 (6),HW 2 (7)"
    people = list(enumerate(["Ann", "Bob", "Cat", "Dan"], 11))
    rows = [header.split(","), [""] * 6 + ["Manual Posting", ""]]
    rows += [["    Points Possible", *[""] * 5, f"10{point}00", "5"]]
    rows += [[who, str(n), "007", who, "-A", COMMENT, "", "-1"] for n, who in people]
    names = [f"{who.lower()}_{n}_5{n}_hw1.ipynb" for n, who in people]
    text = exported(room, names, as_text(rows, separator), "canvas")
    assert canvas_import(text) == {11: 9.5, 12: 3, 14: "EX"}
    assert only_one_column_differs(rows, parsed(text, separator), 6)


def brightspace_import(text):
    header, *rows = parsed(text)
    assert (header[0], header[-1]) == ("OrgDefinedId", "End-of-Line Indicator")
    assert all(row[-1] == "#" and len(row) == len(header) for row in rows)
    column = [title.split(" <")[0] for title in header].index("HW 1 Points Grade")
    return {row[0].lstrip("#"): float(row[column]) for row in rows if row[column]}


def test_brightspace(room):
    header = ["OrgDefinedId", "Username", "Last Name", "First Name"]
    header += [
        f"HW {n} Points Grade <Numeric MaxPoints:10 Weight:2.5>" for n in (10, 1)
    ]
    people = list(enumerate(["Ann", "Bob", "Cat", "Dan"], 11))
    rows = [[*header, "End-of-Line Indicator"]]
    rows += [[f"#00{n}", f"#u{n}", "Example", who, "4", "", "#"] for n, who in people]
    names = [
        f"9{n}-5 - {who} Example - Jan 9, 2027 1022 AM/hw1.ipynb" for n, who in people
    ]
    text = exported(room, names, as_text(rows), "brightspace")
    assert brightspace_import(text) == {"0011": 9.5, "0012": 3}
    assert only_one_column_differs(rows, parsed(text), 5)


def test_a_students_name_is_no_formula_in_the_sheet(room):
    sheet = "Identifier,Full name,Grade,Maximum Grade,Last modified (grade)\n"
    put(room.root, {"sheet.csv": sheet + "Participant 1,=1+1,,10,-"})
    room.run({moodle("=1+1", 1): GOOD})
    room.export("--sheet", room.root / "sheet.csv")
    assert "Participant 1,'=1+1,6,10,-" in (room.out / "upload/moodle.csv").read_text()
