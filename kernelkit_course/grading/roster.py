"""Read a class list: a plain one, a Canvas gradebook or a Moodle grading worksheet."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from kernelkit_course.errors import CourseError
from kernelkit_course.grading.lateness import day_comes_first, parse_time
from kernelkit_course.grading.tables import Table, heading, number, read_table

# Headings, the most trusted first.
IDS = (
    *("id", "studentid", "userid", "username", "login", "netid", "sid", "idnumber"),
    *("studentnumber", "sisuserid", "sisloginid", "student", "email", "emailaddress"),
)
NAMES = ("name", "fullname", "studentname", "student")
SUBMITTED = ("submitted", "submittedat", "timestamp", "lastmodifiedsubmission")
DUE = ("due", "duedate", "extension", "extensionduedate")
# A long word with a capital, or one in another script; unlike "student01" or "S1234".
PARTICIPANT = re.compile(r"\s*([A-Z]\D{7,30}?|[^\x00-\x7f]\D{0,30}?) ?([1-9]\d*)\s*")
CANVAS_TEST_STUDENT = ("studenttest", "teststudent")


@dataclass
class Person:
    id: str
    name: str = ""
    aliases: list[str] = field(default_factory=list)  # logins and addresses
    submitted: str = ""
    due: str = ""  # an extension
    row: int = 0

    def times(self, day_first: bool | None) -> tuple[datetime | None, datetime | None]:
        """When they handed in, and their own deadline."""
        where = f"The roster's row for {self.id}"
        submitted, due = (
            parse_time(text, where, day_first) if text else None
            for text in (self.submitted, self.due)
        )
        return submitted, due


@dataclass
class Roster:
    kind: str = "plain"  # or "canvas" or "moodle"
    people: list[Person] = field(default_factory=list)
    day_first: bool | None = None  # in its dates, if one of them tells


def read_roster(path: Path) -> tuple[Roster, Table]:
    """The people in a CSV file, and its table."""
    table = read_table(path, _is_header)
    if table is None:
        raise CourseError(
            f"{path} has no header that names the students. It needs a column called "
            "id, student, username or email; or give Canvas's or Moodle's own CSV."
        )
    kind = "plain"
    if _is_moodle(table.header, table.rows):
        kind = "moodle"
    elif _is_canvas(table):
        kind = "canvas"
    people: dict[str, Person] = {}
    for row in range(len(table.rows)):
        person = _person(table, row, kind)
        if person is not None:
            first = people.setdefault(same_id(person.id), person)
            if vars(first) | {"row": row} != vars(person):
                raise CourseError(
                    f"{path}: lines {table.lines[first.row]} and {table.lines[row]} "
                    f"both have the id '{person.id}', and differ. Keep one of them."
                )
    if not people:
        raise CourseError(f"{path} has a header, but no students.")
    dates = [text for p in people.values() for text in (p.submitted, p.due)]
    return Roster(kind, list(people.values()), day_comes_first(dates)), table


def same_id(text: str) -> str:
    """An id without what a spreadsheet or a typist may have changed.

    >>> same_id(" Student01 "), same_id("0042"), same_id("42.0")
    ('student01', '42', '42')
    """
    return re.sub(r"^0*(\d+)(\.0+)?$", r"\1", text.strip().casefold())


def moodle_maximum_column(header: list[str], rows: list[list[str]]) -> int | None:
    """In any language, "Maximum grade" is the last column of one number repeated."""
    for column in reversed(range(2, len(header))):
        values = {number(row[column]) if column < len(row) else None for row in rows}
        if len(values) == 1 and None not in values:
            return column
    return None


def _is_header(row: list[str], rows: list[list[str]]) -> bool:
    return any(heading(cell) in IDS for cell in row) or _is_moodle(row, rows)


def _is_canvas(table: Table) -> bool:
    headings = {
        heading(cell) for row in [table.header, *table.rows[:3]] for cell in row
    }
    return {"id", "section"} <= headings and bool(
        {"sisloginid", "pointspossible"} & headings
    )


def _is_moodle(header: list[str], rows: list[list[str]]) -> bool:
    """Moodle translates its headings, but every row starts as "Participant 7" does."""
    if sum(map(bool, header)) < 5:
        return False
    if {"identifier", "grade"} <= set(map(heading, header)):
        return True
    starts = [PARTICIPANT.fullmatch(row[0]) for row in rows]
    if PARTICIPANT.fullmatch(header[0]) or not all(starts):
        return False
    return moodle_maximum_column(header, rows) is not None


def _person(table: Table, row: int, kind: str) -> Person | None:
    cells = [" ".join(cell.split()) for cell in table.rows[row]]
    where = f"{table.path}, line {table.lines[row]}"

    def cell(*names: str) -> str:
        column = table.column(*names)
        return "" if column is None else cells[column]

    id_ = cell(*IDS)
    name = f"{cell('firstname', 'givenname')} {cell('lastname', 'surname')}".strip()
    name = name or (cell(*NAMES) if table.column(*NAMES) != table.column(*IDS) else "")
    if cells == [" ".join(cell.split()) for cell in table.header]:
        return None  # two lists, pasted together
    if kind == "moodle":
        participant = PARTICIPANT.fullmatch(cell("identifier") or cells[0])
        id_, name = participant[2] if participant else "", name or cells[1]
    if kind == "canvas" and (not id_ or heading(name) in CANVAS_TEST_STUDENT):
        return None  # "Points Possible" and the like
    if not id_:
        raise CourseError(f"{where} has no id. Add it, or delete the line.")
    if re.fullmatch(r"\d[.,]\d+E\+\d+|\d{1,3}([,. ']\d{3})+", id_, re.IGNORECASE):
        raise CourseError(
            f"{where}: a spreadsheet has turned an id into the number '{id_}'. "
            "Export the list again, or format that column as text."
        )
    addresses = [text for text in cells if re.fullmatch(r"[^@\s]+@[^@\s]+", text)]
    aliases = {cell(name) for name in IDS} | set(addresses)
    aliases |= {address.split("@")[0] for address in addresses}
    aliases -= {"", id_, name}
    submitted, due = (cell(*names).lstrip("-–") for names in (SUBMITTED, DUE))
    return Person(id_, name, sorted(aliases), submitted, due, row)
