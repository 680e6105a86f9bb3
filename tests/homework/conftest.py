import pytest

from kernelkit_course.engine import Assignment
from tests.homework.homeworks import SOURCES


@pytest.fixture(scope="session", params=SOURCES, ids=lambda path: path.stem)
def assignment(request):
    return Assignment.load(request.param)
