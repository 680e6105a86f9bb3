"""The tests are tested, on the answers kept in solutions/_answers/."""

import copy
import json
import runpy
from functools import cache

import pytest

from kernelkit_course.engine import Assignment, Grader, read_notebook
from kernelkit_course.engine.assignment import grade_id, role
from tests.homework.homeworks import SOURCES


@cache
def answers(source):
    path = source.parents[1] / "_answers" / f"{source.stem}.py"
    return runpy.run_path(str(path)) if path.exists() else {"WRONG": {}, "RIGHT": {}}


def variants(kind):
    return [
        pytest.param(source, question, code, id=f"{source.stem}-{question}-{name}")
        for source in SOURCES
        for question, named in answers(source)[kind].items()
        for name, code in named.items()
    ]


@pytest.fixture(scope="module")
def grade():
    """Grade one answer in place of the key's, running only its own question."""
    graders = {}

    def grade(source, question, code):
        if source not in graders:
            graders[source] = Grader(Assignment.load(source), sandbox=False).__enter__()
        grader = graders[source]
        notebook = copy.deepcopy(grader.assignment.master)
        [cell] = [cell for cell in notebook.cells if grade_id(cell) == question]
        cell.source = code
        return grader.grade(notebook, only=[question], draw=False)

    yield grade
    for grader in graders.values():
        grader.__exit__()


def test_key_is_recognised_without_any_metadata(assignment):
    cells = [
        {"cell_type": ours.cell_type, "source": ours.source}
        if role(ours) in ("answer", "written")
        else {"cell_type": shown.cell_type, "source": shown.source}
        for ours, shown in zip(
            assignment.master.cells, assignment.released.cells, strict=True
        )
    ]
    with Grader(assignment, sandbox=False) as grader:
        result = grader.grade(
            read_notebook(json.dumps({"cells": cells}).encode()), draw=False
        )
    assert (result.score, result.review, result.unanswered) == (
        assignment.auto_max,
        (),
        (),
    )


def test_every_question_has_enough_variants(assignment):
    found = answers(assignment.path)
    for question in assignment.questions:
        assert len(found["WRONG"].get(question.name, ())) >= 3, question.name
        assert found["RIGHT"].get(question.name), question.name


@pytest.mark.parametrize(("source", "question", "code"), variants("WRONG"))
def test_wrong_answer_loses_points_and_is_told_why(grade, source, question, code):
    result = grade(source, question, code)
    lost = [v for v in result.verdicts if v.points < v.max_points]
    assert lost, "this wrong answer got full marks"
    assert not result.review
    for verdict in lost:
        # A slip of the pen in the variant would lose points too, and prove nothing.
        for accident in ("SyntaxError", "NameError", "is not defined", "Not answered"):
            assert accident not in verdict.message
        assert verdict.message != "A hidden check failed.", "the assert needs a message"


@pytest.mark.parametrize(("source", "question", "code"), variants("RIGHT"))
def test_right_answer_loses_nothing(grade, source, question, code):
    result = grade(source, question, code)
    assert result.verdicts
    assert [(v.test, v.message) for v in result.verdicts if not v.passed] == []
    assert not result.review
