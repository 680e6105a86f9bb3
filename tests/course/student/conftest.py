import pytest

from kernelkit_course.student.handout import handout_zip
from tests.course.secrets import ROOT


@pytest.fixture(autouse=True)
def own_jupyter_folder(tmp_path, monkeypatch):
    (tmp_path / "jupyter-data").mkdir()
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter-data"))


@pytest.fixture(scope="session")
def course_zip(tmp_path_factory):
    """The real course, with hw1 only."""
    path = tmp_path_factory.mktemp("handout") / "course.zip"
    path.write_bytes(handout_zip(ROOT, ["hw1"])[0])
    return path
