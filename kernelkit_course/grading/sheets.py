"""Write final scores into the instructor's own Canvas gradebook or Moodle worksheet."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from kernelkit_course.errors import CourseError
from kernelkit_course.grading.matching import Matcher
from kernelkit_course.grading.roster import moodle_maximum_column, read_roster
from kernelkit_course.grading.standings import Standing
from kernelkit_course.grading.tables import Table, as_csv, heading, number, points

CANVAS_ASSIGNMENT = re.compile(r"(.*)\(\d+\)\s*")


@dataclass
class FilledSheet:
    kind: str
    column: str
    text: str = ""
    filled: dict[str, Standing] = field(default_factory=dict)  # by the sheet's id
    remarks: list[str] = field(default_factory=list)


def fill_sheet(
    path: Path,
    standings: list[Standing],
    homework: str,
    max_score: float,
    column: str | None = None,
    rescale: bool = False,
) -> FilledSheet:
    """Fill one column. A student whose score is not final keeps the cell they had."""
    roster, table = read_roster(path)
    if roster.kind == "plain":
        raise CourseError(
            f"{path} is neither a Canvas gradebook (Student, ID, Section, ...) nor a "
            "Moodle grading worksheet (Identifier, Grade, ...). grades.csv has the "
            "scores for any other system."
        )
    if roster.kind == "canvas":
        place, out_of = _canvas_column(table, homework, column)
    else:
        place, out_of = _moodle_column(table, column)
    scale = _scale(out_of, max_score, table.header[place], rescale)
    decimal_comma = "," in out_of or (table.separator == ";" and "." not in out_of)

    sheet = FilledSheet(roster.kind, table.header[place].strip())
    for standing, person in _pairs(standings, Matcher(roster), sheet.remarks):
        row, score = table.rows[person.row], standing.final_score
        before = row[place].strip()
        if score is None:
            sheet.remarks.append(f"{standing.label}: not filled in ({standing.state})")
        elif before.upper() == "EX":
            sheet.remarks.append(f"{standing.label}: not filled in (excused)")
        else:
            after = points(score * scale)
            row[place] = after.replace(".", ",") if decimal_comma else after
            sheet.filled[person.id] = standing
            if before not in ("", "-") and number(before) != number(after):
                sheet.remarks.append(f"{standing.label}: {before} replaced by {after}")
    # Moodle reads commas; Canvas reads semicolons too, where decimals have commas.
    semicolons = roster.kind == "canvas" and table.separator == ";"
    sheet.text = as_csv([table.header, *table.rows], ";" if semicolons else ",")
    return sheet


def _pairs(standings: list[Standing], matcher: Matcher, remarks: list[str]) -> list:
    """Each submission with its row of the sheet, if it alone belongs there."""
    claims: dict[int, list] = {}
    handed_in = [standing for standing in standings if standing.handin is not None]
    for standing in handed_in:
        assert standing.handin is not None
        person = matcher.find(standing.student, standing.name, standing.handin.source)
        if person is None:
            remarks.append(f"{standing.label}: not in the sheet")
        else:
            claims.setdefault(person.row, []).append((standing, person))
    if handed_in and not claims:
        raise CourseError(
            "Nobody who handed in is in this sheet. Is it from the same course, and "
            "for Moodle from the same assignment, as the download?"
        )
    for rivals in claims.values():
        if len(rivals) > 1:
            labels = " and ".join(standing.label for standing, _ in rivals)
            remarks.append(f"{labels}: not filled in (both match one row)")
    if absent := len(matcher.by_id) - len(claims):
        remarks.append(f"{absent} in the sheet handed nothing in: left as they were")
    return [rivals[0] for rivals in claims.values() if len(rivals) == 1]


def _canvas_column(table: Table, homework: str, wanted: str | None) -> tuple[int, str]:
    titles = {
        place: match[1]
        for place, cell in enumerate(table.header)
        if (match := CANVAS_ASSIGNMENT.fullmatch(cell))
    }
    found = [
        place
        for place, title in titles.items()
        if (wanted is None and _names_homework(title, homework))
        or (
            wanted and heading(wanted) in (heading(title), heading(table.header[place]))
        )
    ]
    if len(found) != 1:
        choices = ", ".join(f"'{table.header[place]}'" for place in titles) or "none"
        raise CourseError(
            f"Cannot tell which column of {table.path} is for {wanted or homework}. "
            f"Choose one with --column. Its assignments are: {choices}."
        )
    ids = table.column("id") or 0
    for row in table.rows:
        if not row[ids].strip() and number(row[found[0]]) is not None:
            return found[0], row[found[0]]
    raise CourseError(
        f"{table.path} gives no 'Points Possible' for that column. Export it again."
    )


def _names_homework(title: str, homework: str) -> bool:
    """Is the title "HW 1", "Homework 01: Densities" or the like, and not "HW 10"?"""
    words = re.findall(r"[^\W\d_]+|\d+", title.casefold().replace("homework", "hw"))
    wanted = re.findall(r"[^\W\d_]+|\d+", homework.casefold().replace("homework", "hw"))
    return [w.lstrip("0") for w in words[: len(wanted)]] == [
        w.lstrip("0") for w in wanted
    ]


def _moodle_column(table: Table, wanted: str | None) -> tuple[int, str]:
    maximum = table.column("maximumgrade")
    maximum = maximum or moodle_maximum_column(table.header, table.rows)
    if maximum is None:
        raise CourseError(
            f"{table.path} has no 'Maximum grade' column. Is the assignment graded "
            "in points?"
        )
    place = table.column(heading(wanted or "grade"))
    if wanted and place is None:
        raise CourseError(f"{table.path} has no column '{wanted}'.")
    return place or maximum - 1, table.rows[0][maximum]


def _scale(out_of: str, max_score: float, column: str, rescale: bool) -> float:
    maximum = number(out_of)
    if maximum is None:
        raise CourseError(f"'{column}' is out of '{out_of}', which is not a number.")
    if points(maximum) == points(max_score):
        return 1
    if not rescale or not max_score:
        raise CourseError(
            f"'{column}' is out of {points(maximum)}, but the homework is out of "
            f"{points(max_score)}. Add --rescale to convert the scores."
        )
    return maximum / max_score
