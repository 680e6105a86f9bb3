"""decisions.csv: what the instructor has decided about students, and why.

It is theirs to edit. Of two lines of one kind about one student, the later holds.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from kernelkit_course.errors import CourseError
from kernelkit_course.grading.folder import Folder, write
from kernelkit_course.grading.lateness import day_comes_first, parse_time
from kernelkit_course.grading.tables import (
    Table,
    as_csv,
    heading,
    number,
    points,
    read_table,
)

COLUMNS = ["student", "decision", "value", "reason"]
KINDS = {  # and what the value is
    "extension": "a date",
    "submitted": "a date",
    "waive": "",
    "excuse": "",
    "score": "a number of points",
    "version": "a version's id from grades.csv",
    "belongs to": "one or more ids",
    "leave out": "",
}
SPELLINGS = {heading(kind): kind for kind in KINDS} | {
    **dict.fromkeys(["extend", "extended", "due", "deadline"], "extension"),
    **dict.fromkeys(["waived", "waiver", "waivepenalty"], "waive"),
    **dict.fromkeys(["excused", "excusal"], "excuse"),
}
VERSION = re.compile(r"(v[0-9a-f]{7})(?: of (\d+))?")


@dataclass(frozen=True)
class Decision:
    student: str
    kind: str
    value: str
    reason: str
    where: str = ""

    @property
    def label(self) -> str:
        return f"{self.student.casefold()} {self.kind} {self.value}"

    def __str__(self) -> str:
        return f"{self.kind} {self.value}".strip() + f" ({self.reason})"


def read_decisions(folder: Folder) -> list[Decision]:
    table = _table(folder)
    places = [table.column(name) or 0 for name in COLUMNS]
    rows = [[" ".join(row[place].split()) for place in places] for row in table.rows]
    day_first = day_comes_first(value for _, _, value, _ in rows)
    return [
        _checked(row, f"{table.path}, line {line}", folder, day_first)
        for row, line in zip(rows, table.lines, strict=True)
    ]


def decide(
    folder: Folder, student: str, kind: str, value: str = "", reason: str = ""
) -> None:
    """Add a line to decisions.csv."""
    decision = _checked([student, kind, value.strip(), reason.strip()], student, folder)
    table = _table(folder)
    cells = (student, decision.kind, decision.value, decision.reason)
    by_heading = dict(zip(COLUMNS, cells, strict=True))
    row = [by_heading.get(heading(title), "") for title in table.header]
    write(table.path, as_csv([table.header, *table.rows, row], table.separator))


def create_if_absent(folder: Folder) -> None:
    if not _path(folder).exists():
        write(_path(folder), as_csv([COLUMNS]))


def _path(folder: Folder) -> Path:
    return folder.root / "decisions.csv"


def _table(folder: Folder) -> Table:
    path = _path(folder)
    if not path.exists():
        return Table(path, COLUMNS, [], [], ",")
    table = read_table(path, lambda row, _: set(COLUMNS) <= set(map(heading, row)))
    if table is None:
        raise CourseError(f"{path} has lost its header, which is {','.join(COLUMNS)}.")
    return table


def _checked(
    row: list[str], where: str, folder: Folder, day_first: bool | None = None
) -> Decision:
    # as_csv puts a quote before what a spreadsheet would take for a formula.
    student, word, value, reason = (re.sub(r"^'(?=[=+@-])", "", cell) for cell in row)
    kind = SPELLINGS.get(heading(word))
    if kind is None:
        raise CourseError(
            f"{where}: the decision '{word}' is none of {', '.join(KINDS)}."
        )
    if not student:
        raise CourseError(f"{where} names no student.")
    if not reason:
        raise CourseError(f"{where}: give the reason for '{kind}'.")
    is_wrong = bool(value) != bool(KINDS[kind])
    if is_wrong or (kind == "version" and not VERSION.fullmatch(value.lower())):
        wanted = KINDS[kind] or "no value"
        raise CourseError(f"{where}: '{kind}' takes {wanted}, not '{value}'.")
    if KINDS[kind] == "a date":
        value = parse_time(value, where, day_first).isoformat(" ")
    if kind == "score":
        score, most = number(value), folder.settings.max_score
        if score is None or score > most:
            raise CourseError(
                f"{where}: a score is a number from 0 to {points(most)}, not '{value}'."
            )
        value = points(score)
    return Decision(student, kind, value, reason, where)
