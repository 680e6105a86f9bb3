import json
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from kernelkit_course import engine
from tests.course.grading.classroom import Classroom, assignment


@pytest.fixture
def room(tmp_path):
    return Classroom(tmp_path)


@pytest.fixture(scope="module")
def one_grader():
    """For tests of many runs: the real engine starts once, and runs a notebook once."""
    results = {}

    def grade(notebook):
        text = json.dumps(notebook)
        if text not in results:
            results[text] = grader.grade(notebook)
        return results[text]

    with engine.Grader(assignment()) as grader, pytest.MonkeyPatch.context() as patch:
        shared = nullcontext(SimpleNamespace(verify=lambda: None, grade=grade))
        patch.setattr(engine, "Grader", lambda *_, **__: shared)
        yield
