"""Read a CSV file however a spreadsheet saved it; write one that it will not run."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bs4 import UnicodeDammit

from kernelkit_course.errors import CourseError

MAX_BYTES = 20_000_000
MAX_ROWS_ABOVE_HEADER = 30
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass
class Table:
    """A header and the rows under it, each as wide as the header."""

    path: Path
    header: list[str]
    rows: list[list[str]]
    lines: list[int]  # where each row is in the file
    separator: str

    def column(self, *names: str) -> int | None:
        """The place of the first of these headings that the table has."""
        headings = [heading(cell) for cell in self.header]
        return next((headings.index(name) for name in names if name in headings), None)


def heading(text: str) -> str:
    """A heading without the case, spaces and punctuation that people vary.

    >>> heading(" Student_ID ")
    'studentid'
    """
    return re.sub(r"[\W_]", "", text.casefold())


def read_table(
    path: Path, is_header: Callable[[list[str], list[list[str]]], bool]
) -> Table | None:
    """Find the separator and the row for which `is_header(row, rows_below)` holds."""
    text = _text(path)
    tables = []
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
        try:
            found = [(row, reader.line_num) for row in reader if _has_content(row)]
        except csv.Error as error:
            raise CourseError(f"{path}, line {reader.line_num}: {error}.") from error
        rows, lines = [row for row, _ in found], [line for _, line in found]
        margin = min((_leading_blanks(row) for row in rows if len(row) > 1), default=0)
        rows = [row[margin:] or row for row in rows]
        for i, row in enumerate(rows[:MAX_ROWS_ABOVE_HEADER]):
            if is_header(row, rows[i + 1 :]):
                tables.append(
                    Table(path, row, rows[i + 1 :], lines[i + 1 :], separator)
                )
    if not tables:
        return None
    # A title such as "Students" can look like a header too, but it is narrower.
    table = max(tables, key=lambda table: sum(map(bool, table.header)))
    used = (
        len(row) - _leading_blanks(row[::-1]) for row in [table.header, *table.rows]
    )
    width = min(len(table.header), max(used))
    del table.header[width:]
    for row, line in zip(table.rows, table.lines, strict=True):
        if "".join(row[width:]).strip():
            raise CourseError(
                f"{path}, line {line} has {len(row)} cells, but the header has "
                f"{width}. Does a name with '{table.separator}' in it lack its quotes?"
            )
        row[:] = row[:width] + [""] * (width - len(row))
    return table


def _has_content(row: list[str]) -> bool:
    """Not an empty row, a ruled line, or the fence of a Markdown code block."""
    text = "".join(row).strip()
    return bool(heading(text)) and not text.startswith(("```", "~~~"))


def _leading_blanks(row: list[str]) -> int:
    return next((place for place, cell in enumerate(row) if cell.strip()), 0)


def _text(path: Path) -> str:
    if not path.is_file():
        raise CourseError(f"There is no file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise CourseError(
            f"{path} is over {MAX_BYTES / 1e6:.0f} MB: is it a class list?"
        )
    data = path.read_bytes()
    if data.startswith(WORKBOOKS):
        raise CourseError(f"{path} is a workbook or a zip. Save it as CSV first.")
    return UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""


def as_csv(rows: Iterable[Sequence[str]], separator: str = ",") -> str:
    r"""CSV text in which no cell is a formula.

    >>> as_csv([["=1+1", "-2.5", "plain"]])
    "'=1+1,-2.5,plain\r\n"
    """
    return verbatim_csv(([inert(cell) for cell in row] for row in rows), separator)


def verbatim_csv(rows: Iterable[Sequence[str]], separator: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def inert(cell: str) -> str:
    if re.fullmatch(r"-?[\d.,]*", cell):
        return cell
    # A spreadsheet that splits at ";" or a tab starts a new cell inside ours.
    return re.sub(r"(^|[;\t\r\n])(?=[ \"]*[=+\-@])", r"\1'", cell)


def number(text: str) -> float | None:
    """A number of points, with a decimal point or comma; None if it is not one."""
    match = re.fullmatch(r"\d+([.,]\d+)?(E[+-]\d\d)?", text.strip())
    return float(match[0].replace(",", ".")) if match else None


def points(value: float | None) -> str:
    """Points as people write them.

    >>> points(10.0), points(0.1 + 0.2), points(None)
    ('10', '0.3', '')
    """
    return "" if value is None else f"{value:.2f}".rstrip("0").rstrip(".")
