import shutil
import subprocess
import sys

import nbformat
import pytest
from nbformat import v4

from kernelkit_course.engine import Assignment, Grader
from kernelkit_course.errors import CourseError
from kernelkit_course.release import release, released_files
from tests.course.engine import tiny
from tests.homework.homeworks import ROOT


def source(checkout, **changes):
    master = tiny.Submission(tiny.master(), solved=False).answer(**changes)
    return tiny.write(master.notebook, checkout)


def shipped(checkout):
    folder = checkout / "assignments" / "tiny"
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def add_files_beside(path):
    (path.parent / "answers.py").write_text("secret")
    (path.parent / "handout").mkdir()
    (path.parent / "handout" / "data.csv").write_text("1,2")


def test_release_is_stable_and_holds_no_secret(checkout, monkeypatch):
    add_files_beside(source(checkout))
    release()
    first = shipped(checkout)
    assert set(first) == {"tiny.ipynb", "handout/data.csv"}
    for secret in (b"secret", b"searchsorted", b"Bias", b"Two points", b"BEGIN"):
        assert secret not in first["tiny.ipynb"]
    for passed_already in ("verify", "verify_blank"):
        monkeypatch.setattr(Grader, passed_already, lambda self: None)
    shutil.rmtree(checkout / "assignments")
    release(["tiny"])
    assert shipped(checkout) == first
    release(check=True)

    source(checkout, q1_text="Write `spread(x)`.")
    with pytest.raises(CourseError, match="kernelkit release tiny"):
        release(check=True)
    assert shipped(checkout) == first


def test_stock_nbgrader_ships_the_same_files(checkout):
    add_files_beside(source(checkout))
    shutil.copy(ROOT / "nbgrader_config.py", checkout)
    command = [sys.executable, "-m", "nbgrader", "generate_assignment", "tiny"]
    subprocess.run(command, check=True, capture_output=True)
    assert set(shipped(checkout)) == {"tiny.ipynb", "handout/data.csv"}


def test_a_notebook_without_cell_ids_is_released_the_same_each_time(checkout):
    path = source(checkout)
    text = [line for line in path.read_text().splitlines() if '"id":' not in line]
    path.write_text("\n".join(text))
    assert Assignment.load(path).released == Assignment.load(path).released


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"q3_visible": "total == 9"}, "bare expression"),
        ({"q3_visible": "import numpy as np\nnp.isclose(total, 9)"}, "bare expression"),
        ({"q3_visible": "total == 9\nassert total"}, "bare expression"),
        ({"q3_visible": "total\n" + tiny.hidden("assert total")}, "bare expression"),
        ({"q3_visible": "assert (total == 9, 'add them')"}, "always true"),
        ({"q3_visible": "assert np.isclose(total, 9)"}, "takes np"),
        ({"q3_visible": "assert total == data.sum()"}, "takes data"),
        ({"q3_visible": "data = data + 1\nassert total"}, "takes data"),
        ({"q3_visible": tiny.hidden("n = 9") + "\nassert total == n"}, "needs n"),
        ({"q3_visible": "assert 1 + 1 == 2"}, "uses no answer"),
        ({"q3_visible": "%time assert total"}, "not plain Python"),
        ({"q3_text": "Add them up."}, "never asked to define"),
        ({"q3": "### BEGIN SOLUTION\ntotal = 9"}, "no end solution"),
        (
            {"q1_hidden": "### begin hidden tests\nassert spread"},
            "still has the marker",
        ),
        ({"q1_hidden": "assert spread"}, "no hidden-test markers"),
        ({"q2_text": tiny.COUNTS}, "repeats a hidden part of cell q2"),
        ({"q3": tiny.key("total = 8")}, "add all three values"),
        ({"q1_visible": "assert spread(len)"}, "not plain data"),
        (
            {"q1_visible": "try: spread(1)\nexcept Exception: pass\nelse: assert 0"},
            "the blank passes q1_visible",
        ),
        ({"q3": "total = 9\n" + tiny.key("x = 1")}, "the blank passes q3_visible"),
        ({"q3_visible": "assert total\n### AUTOTEST total"}, "AUTOTEST"),
        ({"q3_visible": tiny.hidden("### HASHED AUTOTEST total")}, "AUTOTEST"),
        (
            {
                "q1_hidden": tiny.hidden(
                    "np.testing.assert_equal(spread(np.ones(1)), 7)"
                )
            },
            "DESIRED: 7",
        ),
    ],
)
def test_faulty_source_is_refused(checkout, changes, fault):
    source(checkout, **changes)
    with pytest.raises(CourseError, match=fault):
        release()
    assert not (checkout / "assignments").exists()


def test_only_the_metadata_that_is_needed_is_released(checkout):
    master = tiny.master()
    master.metadata.widgets = {"state": {"slider": {"value": "secret"}}}
    master.metadata.kernelspec.note = "secret"
    master.cells[3].metadata.update(colab={"output": "secret"}, tags=["secret"])
    files = released_files(Assignment.load(tiny.write(master, checkout)))
    assert b"secret" not in files["tiny.ipynb"]
    released = nbformat.reads(files["tiny.ipynb"].decode(), 4)
    assert released.metadata == tiny.master().metadata
    assert released.cells[4].metadata.editable is False


@pytest.mark.parametrize("points", [..., None, "", -1])
@pytest.mark.parametrize("name", ["q3_visible", "q4"])
def test_a_graded_cell_with_no_points_is_named(checkout, name, points):
    master = tiny.Submission(tiny.master(), solved=False)
    master[name].metadata.nbgrader.points = points
    if points is ...:
        del master[name].metadata.nbgrader["points"]
    with pytest.raises(CourseError, match=f"cell {name} is graded, but has no points"):
        Assignment.load(tiny.write(master.notebook, checkout))


def test_points_for_a_blank_answer_go_to_review(tmp_path):
    """A test may be changed after release, and then nothing has graded the blank."""
    test = "try: f(None)\nexcept Exception: pass"
    assignment = tiny.one_question(tmp_path, "def f(x):\n    return len(x)", test)
    with Grader(assignment, sandbox=False) as grader:
        result = grader.grade(assignment.released)
    assert "q: left blank, yet it passes a test" in result.review


def test_picture_in_a_solution_is_refused(checkout):
    master = tiny.master()
    master.cells[-1].attachments = {"key.png": {"image/png": "AAAA"}}
    tiny.write(master, checkout)
    with pytest.raises(CourseError, match="picture"):
        release()


def test_stray_file_in_the_release_is_neither_shipped_nor_deleted(checkout):
    source(checkout)
    stray = checkout / "assignments" / "tiny" / "mine.ipynb"
    stray.parent.mkdir(parents=True)
    stray.write_text("work")
    with pytest.raises(CourseError, match=r"mine\.ipynb"):
        release()
    assert stray.exists()


def test_answers_typed_into_the_release_are_not_overwritten(checkout, work):
    source(checkout)
    path = checkout / "assignments" / "tiny" / "tiny.ipynb"
    path.parent.mkdir(parents=True)
    path.write_bytes(work.bytes())
    with pytest.raises(CourseError, match="has been worked in"):
        release()
    assert path.read_bytes() == work.bytes()


def test_unknown_homework_lists_the_known(checkout):
    source(checkout)
    with pytest.raises(CourseError, match="there are: tiny"):
        release(["hw9"])


def test_fingerprint_follows_the_tests_but_not_the_outputs(checkout, assignment):
    master = tiny.master()
    master.cells[1].outputs = [v4.new_output("stream", text="ran")]
    same = Assignment.load(tiny.write(master, checkout))
    other = Assignment.load(source(checkout, q1_hidden=tiny.hidden("assert spread")))
    assert assignment.fingerprint == same.fingerprint != other.fingerprint
