"""The code that was written for each question, with the helpers that it calls."""

import ast
from collections.abc import Iterable, Mapping
from typing import Any

from kernelkit_course.engine import names
from kernelkit_course.feedback.copying.normal_form import normal_form

Answers = dict[str, str]  # by the name of the answer cell
Cell = Mapping[str, Any]


def answers_in(cells: Iterable[Cell]) -> Answers:
    """From a key, or from a notebook that the grader has rebuilt on it."""
    answers = {}
    helpers: dict[str, ast.stmt] = {}
    for cell in cells:
        marks = cell["metadata"].get("nbgrader", {})
        if cell["cell_type"] == "code" and marks.get("solution"):
            answers[marks["grade_id"]] = cell["source"]
        elif cell["cell_type"] == "code" and not marks:
            body = names.statements(cell["source"])
            helpers |= {s.name: s for s in body if isinstance(s, names.DEFINITIONS)}
    return {name: _with_helpers(source, helpers) for name, source in answers.items()}


def _with_helpers(source: str, helpers: dict[str, ast.stmt]) -> str:
    used: dict[str, ast.stmt] = {}
    waiting = list(names.statements(source)) if helpers else []
    while waiting:
        binds, reads = names.scope(waiting.pop())
        for name in sorted((binds | reads) & helpers.keys() - used.keys()):
            used[name] = helpers[name]
            waiting.append(helpers[name])
    return "\n\n".join([source, names.source_of(used.values())]).rstrip()


def normal_forms(work: Answers, given: Answers) -> Answers:
    """Each answer less the stub that the release gave; "" where there is none."""
    return {name: normal_form(work.get(name, ""), stub) for name, stub in given.items()}
