import os
import sys

import pytest

from kernelkit_course.engine import Assignment, Grader, Limits, SandboxUnavailable
from kernelkit_course.engine.sandbox import require_sandbox
from tests.course.engine import tiny

LIMITS = Limits(cpu_seconds=1.5, memory_bytes=2**28)


@pytest.fixture(scope="session")
def assignment(tmp_path_factory):
    return Assignment.load(tiny.write(tiny.master(), tmp_path_factory.mktemp("course")))


@pytest.fixture
def work(assignment):
    return tiny.Submission(assignment.released)


@pytest.fixture(scope="session")
def no_sandbox():
    """Why there is no sandbox here, if there is none."""
    try:
        require_sandbox()
    except SandboxUnavailable as error:
        return str(error)


@pytest.fixture
def needs_sandbox(no_sandbox):
    if no_sandbox:
        is_required = os.environ.get("CI") == "true" and sys.platform == "linux"
        (pytest.fail if is_required else pytest.skip)(no_sandbox)


@pytest.fixture(scope="session")
def grader(assignment, no_sandbox):
    """One grader for all, so every test also shows that it recovered from the last."""
    with Grader(assignment, sandbox=not no_sandbox, limits=LIMITS) as grader:
        yield grader


@pytest.fixture
def grade(grader):
    return lambda submission: grader.grade(submission.read())


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "lectures").mkdir()
    monkeypatch.chdir(tmp_path)
    return tmp_path
