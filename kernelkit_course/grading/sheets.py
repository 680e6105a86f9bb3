"""Write final scores into the instructor's own Canvas, Moodle or Brightspace sheet."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from kernelkit_course.errors import CourseError
from kernelkit_course.grading.matching import Matcher, could_be
from kernelkit_course.grading.roster import (
    NAMES,
    Person,
    moodle_maximum_column,
    read_roster,
)
from kernelkit_course.grading.standings import Standing
from kernelkit_course.grading.tables import (
    Table,
    heading,
    inert,
    number,
    points,
    verbatim_csv,
)

CANVAS_ASSIGNMENT = re.compile(r"(.*)\(\d+\)\s*")
BRIGHTSPACE_ITEM = re.compile(r"(.*) Points Grade\s*(<.*>)?\s*", re.IGNORECASE)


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
    file = read_roster(path)
    table, kind = file.table, file.roster.kind
    if kind == "plain":
        raise CourseError(
            f"{path} is not a Canvas gradebook (Student, ID, Section, ...), a Moodle "
            "grading worksheet (Identifier, Grade, ...) or a Brightspace export (..., "
            "End-of-Line Indicator). grades.csv has the scores for any other system."
        )
    find = {"canvas": _canvas, "moodle": _moodle, "brightspace": _brightspace}[kind]
    place, out_of = find(table, homework, column)
    scale = _scale(out_of, max_score, table.header[place], rescale)
    decimal_comma = "," in out_of or (table.separator == ";" and "." not in out_of)

    sheet = FilledSheet(kind, table.header[place].strip())
    matcher = Matcher([file.roster], homework)
    for standing, person in _pairs(standings, matcher, sheet.remarks):
        row, score = table.rows[file.rows[person.id]], standing.final_score
        before = row[place].strip()
        after = "" if score is None else points(score * scale)
        if standing.status == "excused" and kind == "canvas":
            after = "EX"
        elif before.upper() == "EX":
            sheet.remarks.append(f"{standing.label}: not filled in (excused)")
            continue
        elif after and (news := _news(person, standing)):
            fix = "grade again, with this sheet as --roster"
            sheet.remarks.append(f"{standing.label}: not filled in ({news}: {fix})")
            continue
        if not after:
            sheet.remarks.append(f"{standing.label}: not filled in ({standing.state})")
            continue
        if kind == "moodle" and float(after) > round(max_score * scale, 2):
            sheet.remarks.append(f"{standing.label}: {after} cut to Moodle's maximum")
            after = points(max_score * scale)  # it would skip the row without a word
        row[place] = after.replace(".", ",") if decimal_comma else after
        sheet.filled[person.id] = standing
        if before.upper() not in ("", "-", after) and number(before) != number(after):
            sheet.remarks.append(f"{standing.label}: {before} replaced by {after}")

    rows = [row for i, row in enumerate(table.rows) if i not in file.strays]
    # Students choose their names, and no importer stores them; it does store comments.
    names = {table.column(title) for title in (*NAMES, "firstname", "lastname")}
    names |= {1} if kind == "moodle" and names == {None} else set()
    rows = [[inert(c) if i in names else c for i, c in enumerate(row)] for row in rows]
    # Canvas reads semicolons too, where decimals have commas.
    separator = ";" if kind == "canvas" and table.separator == ";" else ","
    sheet.text = verbatim_csv([table.header, *rows], separator)
    return sheet


def _news(listed: Person, standing: Standing) -> str:
    """What the sheet says that may change this grade, and that no roster has said."""
    known = standing.person or Person("")
    if standing.penalty and set(listed.due) - set(known.due):
        return "the sheet has a new extension"
    if known.submitted and max(listed.submitted, default="") > max(known.submitted):
        return "the sheet has newer work"
    if listed.is_draft and not set(listed.states) <= set(known.states):
        return "the sheet has it as a draft"
    return ""


def _pairs(
    standings: list[Standing], matcher: Matcher, remarks: list[str]
) -> list[tuple[Standing, Person]]:
    """Each standing with its people in the sheet, if it alone belongs there."""
    claims = defaultdict(list)
    present = [standing for standing in standings if standing.status != "missing"]
    for standing in present:
        people = _people(standing, matcher)
        if not people:
            remarks.append(f"{standing.label}: not in the sheet")
        for person in people:
            claims[person.id].append((standing, person))
    if present and not claims:
        raise CourseError(
            "Nobody who handed in is in this sheet. Is it from the same course, and "
            "for Moodle from the same assignment, as the download?"
        )
    for rivals in claims.values():
        if len(rivals) > 1:
            labels = " and ".join(standing.label for standing, _ in rivals)
            remarks.append(f"{labels}: not filled in (both match one row)")
    if absent := len(matcher.people) - len(claims):
        remarks.append(f"{absent} in the sheet handed nothing in: left as they were")
    return [rivals[0] for rivals in claims.values() if len(rivals) == 1]


def _people(standing: Standing, matcher: Matcher) -> list[Person]:
    handin, person = standing.handin, standing.person
    if handin and not standing.team and (team := matcher.team_named(handin)):
        return matcher.teams[team]  # graded without a roster that has the teams
    found = None
    if handin and handin.student == standing.student and not standing.team:
        found = matcher.owner(handin)
    if person and not (
        found and handin and handin.source == found.kind != "brightspace"
    ):
        found = matcher.same_person(person) or found
    # Moodle numbers the participants anew for each assignment.
    if found and person and found.kind == "moodle" and not could_be(found, person.name):
        return []
    return [found] if found else []


def _titled(table: Table, form: re.Pattern, homework: str, wanted: str | None) -> int:
    """The one column of that form whose title is the homework's."""
    titles = {
        place: match[1]
        for place, cell in enumerate(table.header)
        if (match := form.fullmatch(cell))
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
    return found[0]


def _canvas(table: Table, homework: str, wanted: str | None) -> tuple[int, str]:
    """The column to fill, and its maximum as written."""
    place, ids = _titled(table, CANVAS_ASSIGNMENT, homework, wanted), table.column("id")
    for row in table.rows:
        if not row[ids or 0].strip() and number(row[place]) is not None:
            return place, row[place]
    raise CourseError(
        f"{table.path} gives no 'Points Possible' for that column. Export it again."
    )


def _brightspace(table: Table, homework: str, wanted: str | None) -> tuple[int, str]:
    place = _titled(table, BRIGHTSPACE_ITEM, homework, wanted)
    if maximum := re.search(
        r"MaxPoints: ?([\d.,]+)", table.header[place], re.IGNORECASE
    ):
        return place, maximum[1]
    raise CourseError(
        f"{table.path} gives no 'MaxPoints' for that column. Export it again."
    )


def _names_homework(title: str, homework: str) -> bool:
    """Is the title "HW 1", "Homework 01: Densities" or the like, and not "HW 10"?"""
    words = re.findall(r"[^\W\d_]+|\d+", title.casefold().replace("homework", "hw"))
    wanted = re.findall(r"[^\W\d_]+|\d+", homework.casefold().replace("homework", "hw"))
    return [w.lstrip("0") for w in words[: len(wanted)]] == [
        w.lstrip("0") for w in wanted
    ]


def _moodle(table: Table, homework: str, wanted: str | None) -> tuple[int, str]:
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
    return place or maximum - 1, next(
        (r[maximum] for r in table.rows if r[maximum]), ""
    )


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
