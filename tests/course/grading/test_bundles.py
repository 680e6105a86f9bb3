"""What is packed up for others: the Gradescope autograder, the handout, the sample."""

import json
import os
import subprocess
import sys
import tomllib
import zipfile
from types import SimpleNamespace

import nbformat
import pytest

from kernelkit_course.engine import Grader, SandboxUnavailable
from kernelkit_course.grading import gradescope
from kernelkit_course.locations import LIBRARY
from tests.course.grading.classroom import (
    WRONG_DOUBLE,
    kernelkit,
    master,
    put,
    work,
)


def unpack_autograder(room, *options):
    """Lay out the folders as Gradescope does."""
    kernelkit("gradescope", room.source, "--out", room.root / "g.zip", *options)
    root = room.root / "autograder"
    with zipfile.ZipFile(room.root / "g.zip") as archive:
        for member in archive.infolist():
            os.chmod(
                archive.extract(member, root / "source"), member.external_attr >> 16
            )
    (root / "results").mkdir()
    return root


def test_the_gradescope_scripts_grade_a_submission(room):
    root = unpack_autograder(room)
    # This environment stands in for the one that setup.sh would download.
    tools = put(room.root / "bin", {"uv": f'#!/bin/sh\necho "$@" >> {root}/uv.log\n'})
    (tools / "uv").chmod(0o755)
    (tools / "bwrap").symlink_to("uv")
    (root / "venv").symlink_to(sys.prefix)
    environment = os.environ | {"AUTOGRADER": str(root)}
    path = {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run([root / "source/setup.sh"], env=environment | path, check=True)
    package = root / "source/package"
    assert (root / "uv.log").read_text().split()[-1] == str(package)
    project = tomllib.loads((package / "pyproject.toml").read_text())["project"]
    assert f"nbformat=={nbformat.__version__}" in project["dependencies"]
    assert (package / "kernelkit/datasets/data/faithful.csv").is_file()

    put(root / "submission", {"Copy of hw1.ipynb": work(double=WRONG_DOUBLE)})
    subprocess.run([root / "source/run_autograder"], env=environment, check=True)
    results = json.loads((root / "results/results.json").read_text())
    assert [
        (t["score"], t["max_score"], t["visibility"]) for t in results["tests"]
    ] == [
        (2, 2, "visible"),
        (0, 3, "after_published"),
        (1, 1, "visible"),
    ]
    assert "did you add 2?" in results["tests"][1]["output"]
    assert (root / "source").stat().st_mode & 0o077 == 0
    assert "31337" not in json.dumps(results)


@pytest.mark.parametrize(
    ("body", "status"), [("2 * x", "passed"), ("x + 2", "passed"), ("0", "failed")]
)
def test_gradescope_shows_the_visible_half_of_a_mixed_cell(room, body, status):
    key = master()
    key.cells[3].source = f"assert double(2) == 4, 'twice 2'\n{key.cells[3].source}"
    room.set_homework(key)
    root = unpack_autograder(room)
    put(root / "submission", {"a.ipynb": work(double=f"def double(x): return {body}")})
    shown = {
        test["name"]: test
        for test in gradescope.autograde(root)["tests"]
        if test["visibility"] == "visible"
    }
    half = shown["double_hidden, visible part"]
    assert (half["status"], "twice 2" in half["output"]) == (status, status == "failed")
    assert "add 2" not in json.dumps(shown)


def test_gradescope_stops_a_notebook_before_its_own_timeout(room, monkeypatch):
    root = unpack_autograder(room)
    clock = iter([0, 600 - gradescope.SPARE_SECONDS - 3])  # the key leaves 3 s
    monkeypatch.setattr(gradescope, "time", SimpleNamespace(monotonic=clock.__next__))
    sleeps = "import time\ndef square(x):\n    time.sleep(170)\n    return x * x"
    put(root / "submission", {"hw1.ipynb": work(square=sleeps)})
    tests = {test["name"]: test for test in gradescope.autograde(root)["tests"]}
    assert tests["square_visible"]["score"] == 0
    assert "square" in tests["Needs review"]["output"]


def test_gradescope_gives_no_score_in_too_small_a_container(room, monkeypatch):
    root = unpack_autograder(room)
    put(root, {"submission/hw1.ipynb": work(), "memory.max": f"{768 * 2**20}\n"})
    monkeypatch.setattr(gradescope, "MEMORY_LIMIT_FILES", [root / "memory.max"])
    with pytest.raises(SystemExit, match=r"0\.75 GB .* 3\.0GB RAM"):
        gradescope.main(root)
    assert not any((root / "results").iterdir())
    put(root, {"memory.max": f"{3 * 2**30}\n"})
    assert gradescope.autograde(root)["score"] == 6


def test_gradescope_tells_the_student_to_hand_in_again(room):
    root = unpack_autograder(room)
    put(root / "submission", {"hw1.pdf": b"%PDF-1.7"})
    assert "is a PDF" in gradescope.autograde(root)["output"]


@pytest.mark.parametrize("allowed", [False, True])
def test_gradescope_goes_on_without_a_sandbox_only_if_told_to(
    room, monkeypatch, allowed
):
    def grader(*args, sandbox, user, **kwargs):
        if sandbox:
            raise SandboxUnavailable("no sandbox here")
        assert user == ("nobody" if os.geteuid() == 0 else None)
        return Grader(
            *args, sandbox=False, **kwargs
        )  # nobody may not reach this Python

    monkeypatch.setattr(gradescope, "Grader", grader)
    root = unpack_autograder(room, *["--no-sandbox"] * allowed)
    put(root / "submission", {"hw1.ipynb": work()})
    if allowed:
        assert sum(test["score"] for test in gradescope.autograde(root)["tests"]) == 6
    else:
        with pytest.raises(SystemExit, match="no sandbox here"):
            gradescope.main(root)
        assert not any((root / "results").iterdir())


@pytest.fixture
def checkout(room, monkeypatch):
    files = {
        "pyproject.toml": "",
        "lectures/01.ipynb": nbformat.writes(nbformat.v4.new_notebook()),
        "kernelkit/a.py": "",
        "assignments/hw1/hw1.ipynb": work(),
        "assignments/hw1/my try.ipynb": work(),
        "lectures/.ipynb_checkpoints/hw1.ipynb": work(),
        "solutions/_answers/hw1.py": "",
        "grading/hw1/grades.csv": "",
        ".git/config": "",
    }
    monkeypatch.chdir(put(room.root, files))
    return room.root


def test_the_handout_has_the_course_and_nothing_secret(checkout):
    kernelkit("handout", "course.zip")
    with zipfile.ZipFile(checkout / "course.zip") as archive:
        names = {name.removeprefix("kernel-course/") for name in archive.namelist()}
        homework = archive.read("kernel-course/assignments/hw1/hw1.ipynb").decode()
    assert "def double" in homework
    assert not any(secret in homework for secret in ("2 * x", "31337", "for the sum"))
    assert names == {
        ".kernelkit/edition.json",
        ".kernelkit/originals.zip",
        "README.md",
        "pyproject.toml",
        "lectures/01.ipynb",
        "kernelkit/a.py",
        "assignments/hw1/hw1.ipynb",
    }


def test_students_get_their_own_readme_and_no_developers_tools(checkout):
    ours = (LIBRARY.parent / "pyproject.toml").read_text(encoding="utf-8")
    put(checkout, {"pyproject.toml": ours, "README.md": "Keep this private."})
    kernelkit("handout", "course.zip")
    with zipfile.ZipFile(checkout / "course.zip") as archive:
        readme = archive.read("kernel-course/README.md").decode()
        theirs = tomllib.loads(archive.read("kernel-course/pyproject.toml").decode())
    assert "kernelkit check" in readme and "private" not in readme
    expected = tomllib.loads(ours)
    del expected["dependency-groups"]
    assert theirs == expected


def test_the_handout_is_refused_if_a_key_has_strayed(checkout, room):
    put(checkout, {"lectures/02.ipynb": room.source.read_bytes()})
    assert "02.ipynb holds solutions" in kernelkit("handout", "course.zip", fails=True)
    assert not (checkout / "course.zip").exists()


def test_the_sample_class_shows_every_status(checkout, room):
    kernelkit("sample-class", "hw1", "demo")
    options = ["--roster", "demo/canvas.csv", "--out", room.out]
    said = kernelkit("grade", "hw1", "demo/submissions.zip", *options)
    assert "hw1: 7 graded, 1 review, 1 unreadable, 1 missing." in said
    assert room.rows()["107"]["late"] == "yes"
    room.mark("101", "why", 4)
    room.export("--sheet", "demo/canvas.csv")
    sheet = (room.out / "upload/canvas.csv").read_text()
    assert "student01,Made-up class,10\n" in sheet
