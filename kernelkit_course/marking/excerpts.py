"""Pick out of a graded notebook the cells that belong to one written question."""

import re
from dataclasses import dataclass

HEADING = re.compile(r"^#+ ", re.MULTILINE)


@dataclass
class Excerpt:
    question: list[dict]  # the instructor's prose
    answer: list[dict]  # the answer's cell, and those that the student put after it
    figures: list[dict]  # the code between the question's heading and the answer


def name_of(cell: dict) -> str:
    return cell["metadata"].get("nbgrader", {}).get("grade_id", "")


def excerpt(cells: list[dict], name: str) -> Excerpt:
    """From the heading above the cell to the instructor's next words below it."""
    place = next((i for i, cell in enumerate(cells) if name_of(cell) == name), None)
    if place is None:  # an earlier version, graded before the question was added
        return Excerpt([], [], [])
    start, end = place, place + 1
    while start and not _has_points(cells[start - 1]) and not _is_heading(cells[start]):
        start -= 1
    while end < len(cells) and not (_is_given(cells[end]) or _has_points(cells[end])):
        end += 1
    is_task = cells[place]["metadata"]["nbgrader"].get("task", False)
    above, answer = cells[start : place + is_task], cells[place + is_task : end]
    return Excerpt(
        [cell for cell in above if _is_given(cell)],
        [cell for cell in answer if cell["source"].strip()],
        [cell for cell in above if not _is_given(cell) and cell["source"].strip()],
    )


def _is_given(cell: dict) -> bool:
    is_answer = cell["metadata"].get("nbgrader", {}).get("solution")
    return cell["metadata"].get("given", False) and not is_answer


def _is_heading(cell: dict) -> bool:
    return _is_given(cell) and bool(HEADING.search(cell["source"]))


def _has_points(cell: dict) -> bool:
    return "points" in cell["metadata"].get("nbgrader", {})
