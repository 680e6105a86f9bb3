import shutil

import pytest

from tests.course.grading.classroom import WRONG_DOUBLE, Classroom, work
from tests.course.marking.serving import Server, with_scheme


@pytest.fixture(scope="session")
def three_graded(tmp_path_factory):
    room = Classroom(tmp_path_factory.mktemp("class"))
    room.set_homework(with_scheme())
    room.grade(
        {f"{s}.ipynb": work(why=f"Answer of {s}.", double=WRONG_DOUBLE) for s in "abc"}
    )
    return room.root


@pytest.fixture
def room(three_graded, tmp_path):
    """Students a, b and c, with 3 of 6 from the tests, and 4 points to be marked."""
    room = Classroom(shutil.copytree(three_graded, tmp_path / "a copy, 100% #1?"))
    room.set_homework(with_scheme())
    return room


@pytest.fixture
def serve():
    servers = []

    def start(room):
        servers.append(Server(room.out))
        return servers[-1]

    yield start
    for server in servers:
        if server.process.is_alive():
            server.kill()


@pytest.fixture
def server(room, serve):
    return serve(room)
