"""The fewest cells that some questions need, in an order that works."""

from collections.abc import Collection

from nbformat import NotebookNode

from kernelkit.course.statements import modified
from kernelkit_course.engine import names
from kernelkit_course.engine.assignment import Assignment, grade_id, role
from kernelkit_course.engine.rebuild import is_own

_MAX_DEPTH = 100


def isolate(
    assignment: Assignment, cells: list[NotebookNode], questions: Collection[str]
) -> list[NotebookNode]:
    """The questions' answers and tests, each after the cells that define what it reads.

    A student's own cell is used only for a name that none of ours provides. So scratch
    work cannot overwrite an answer or its data, and a helper may be anywhere.
    """
    code = [c for c in cells if c.cell_type == "code" and role(c) != "test"]
    ours = [i for i, cell in enumerate(code) if not is_own(cell)]
    own = [i for i, cell in enumerate(code) if is_own(cell)]
    sets = [names.defined(c.source) for c in code]
    protected = names.BUILTINS.union(*(sets[i] for i in ours))
    for i in ours:
        sets[i].update(*map(modified, names.statements(code[i].source)))
    chosen: list[NotebookNode] = []
    visited: set[int] = set()

    def providers(name: str, reader: int) -> list[int]:
        earlier = [i for i in ours if i < reader and name in sets[i]]
        if any(name in names.defined(code[i].source) for i in earlier):
            return earlier
        helpers = [i for i in own if name in sets[i] and i != reader]
        if name in names.BUILTINS:  # `sum = 0` is an accident; `def sum` is not
            kinds = names.DEFINITIONS + names.IMPORTS
            return [i for i in helpers if name in names.defined(code[i].source, kinds)]
        return (
            [i for i in helpers if i < reader][-1:]
            or helpers[:1]
            or [i for i in ours if name in sets[i]][:1]
            or [i for i, cell in enumerate(code) if "import *" in cell.source]
        )

    def choose(index: int, wanted: str, depth: int) -> None:
        if index in visited or depth > _MAX_DEPTH:
            return
        visited.add(index)
        cell = code[index]
        if is_own(cell):
            cell = NotebookNode(
                cell, source=_without(cell.source, protected - {wanted})
            )
        for name in sorted(names.needed(cell.source)):
            for provider in providers(name, index):
                choose(provider, name, depth + 1)
        chosen.append(cell)

    tests = {grade_id(cell): cell for cell in cells if role(cell) == "test"}
    answers = {grade_id(cell): i for i, cell in enumerate(code)}
    for question in assignment.questions:
        if question.name in questions:
            index = answers[question.name]
            choose(index, "", 0)
            for test in question.tests:
                for name in sorted(set(test.takes) - sets[index]):
                    for provider in providers(name, index):
                        choose(provider, name, 0)
                chosen.append(tests[test.name])
    return chosen


def _without(source: str, protected: frozenset[str]) -> str:
    kept = [
        s
        for s in names.statements(source)
        if isinstance(s, names.IMPORTS) or not names.scope(s)[0] & protected
    ]
    if len(kept) == len(names.statements(source)):
        return source
    return names.source_of(kept)
