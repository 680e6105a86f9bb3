"""A small made-up class, built from a homework's known answers, to try grading."""

import copy
import json
import random
import re
import runpy
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from kernelkit_course.engine import Assignment
from kernelkit_course.grading.archives import zip_of
from kernelkit_course.grading.folder import write
from kernelkit_course.grading.tables import as_csv, points

SIZE = 10
Answers = dict[str, dict[str, str]]  # answer cell -> what is wrong or new -> source


def known_answers(assignment: Assignment, kind: str) -> Answers:
    """The "WRONG" or "RIGHT" answers kept beside the key, if there are any."""
    path = assignment.path.parents[1] / "_answers" / f"{assignment.name}.py"
    return runpy.run_path(str(path)).get(kind, {}) if path.is_file() else {}


def made_up_notebook(
    assignment: Assignment, answers: dict[str, str | None]
) -> NotebookNode:
    """The release, with `answers` in their cells, and the key in the others.

    None leaves a cell as it was released.
    """
    notebook = copy.deepcopy(assignment.released)
    for cell, solved in zip(notebook.cells, assignment.master.cells, strict=True):
        marks = cell.metadata.get("nbgrader", {})
        if marks.get("solution"):
            scheme = r"(?ms)^[^\n]*BEGIN MARK SCHEME.*?END MARK SCHEME[^\n]*$"
            source = re.sub(scheme, "", solved.source)
            source = re.sub(r"(?m)^.*(BEGIN|END) SOLUTION.*\n?", "", source).strip()
            cell.source = answers.get(marks["grade_id"], source) or cell.source
    return notebook


def write_sample(assignment: Assignment, folder: Path) -> None:
    """Write a download and a gradebook as Canvas would, with the usual mishaps."""
    right, wrong = (known_answers(assignment, kind) for kind in ("RIGHT", "WRONG"))
    questions = [question.name for question in assignment.questions]

    def work(author: int, *numbers: int, scratch: str = "") -> bytes:
        """A notebook that gets these questions wrong. An author keeps their answers."""
        pick = random.Random(author).choice
        own = {name: pick([*ways.values()]) for name, ways in right.items() if ways}
        names = [questions[number % len(questions)] for number in numbers if questions]
        mistakes = {name: _a_slip(wrong.get(name, {})) for name in names}
        notebook = made_up_notebook(assignment, own | mistakes)
        if scratch:
            notebook.cells.insert(1, new_code_cell(scratch))
        return json.dumps(notebook).encode()

    name = f"{assignment.name}.ipynb"
    uploads = [  # (student, file, content)
        (1, name, work(1)),
        (2, f"Copy of {name}", work(2, 0)),
        (3, name, work(3, 0, 2, scratch='name = input("Your name? ")')),
        (
            4,
            "homework.zip",
            zip_of({f"work/{name}": work(4, 1), f"__MACOSX/._{name}": b""}),
        ),
        (5, name, work(5, 0, 1, 2, 3)),
        (5, f"{assignment.name}-1.ipynb", work(5, 3)),
        (6, name, work(6, 0, 3, 4, 5, 6)),
        (7, name, work(4, 1, 7)),  # copied from student 4
        (
            8,
            "both.zip",
            zip_of({name: work(8, 2), f"{assignment.name} (1).ipynb": work(8, 3)}),
        ),
        (9, name, work(9)[:500]),
    ]
    download = {
        f"student{n:02}{'_LATE' * (n == 7)}_{100 + n}_{5000 + i}_{file}": content
        for i, (n, file, content) in enumerate(uploads)
    }
    header = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
    sheet = [
        [*header, f"{assignment.name} (1)"],
        ["    Points Possible", "", "", "", "", points(assignment.max_score)],
    ] + [
        [f"student{n:02}", str(100 + n), "", f"student{n:02}", "Made-up class", ""]
        for n in range(1, SIZE + 1)
    ]
    write(folder / ".gitignore", "# These notebooks hold the solutions.\n*\n")
    write(folder / "submissions.zip", zip_of(download))
    write(folder / "canvas.csv", as_csv(sheet))


def _a_slip(answers: dict[str, str]) -> str | None:
    """A long wrong answer: the short ones are constants, which nobody would hand in."""
    return max(answers.values(), key=len, default=None)
