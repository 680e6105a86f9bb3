"""Whose is each file, and which one is graded? No notebook is run here."""

import json
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernelkit_course.errors import CourseError
from kernelkit_course.grading import archives
from kernelkit_course.grading.downloads import read_download
from kernelkit_course.grading.folder import key
from kernelkit_course.grading.versions import choose
from tests.course.grading.classroom import WRONG_DOUBLE, assignment, put, work, zipped

NEW, OLD = work(), work(double=WRONG_DOUBLE)
BLANK = json.dumps(assignment().released).encode()
OTHER = b'{"cells": [{"cell_type": "code", "source": "print(1)"}]}'
EARLIER = (2027, 1, 9, 12, 0, 0)


def read(path):
    chosen = [choose(u, assignment()) for u in read_download(path, "hw1").students]
    return {handin.student: (handin, notebook) for handin, notebook in chosen}


@pytest.fixture(params=["folder", "zip", "zip with a folder", "folder with the zip"])
def hand_in(request, tmp_path):
    def pack(files):
        if request.param == "folder":
            return read(put(tmp_path, files))
        if request.param == "zip with a folder":
            files = {f"download/{name}": data for name, data in files.items()}
        put(tmp_path, {"all.zip": zipped(files)})
        return read(tmp_path / "all.zip" if request.param[0] == "z" else tmp_path)

    return pack


def one(tmp_path, files, times=None):
    put(tmp_path, {"all.zip": zipped(files, times)})
    (found,) = read(tmp_path / "all.zip").values()
    return found


@pytest.mark.parametrize(
    ("first", "second", "ids"),
    [
        ("a.ipynb", "b.c@example.org.IPYNB.json", ["a", "b.c@example.org"]),
        ("a/anything.ipynb", "b/hw1/hw1.ipynb", ["a", "b"]),
        ("a_hw1.ipynb", "b_hw1 (1).ipynb", ["a_hw1", "b_hw1"]),
        ("ab_11_90_hw1.ipynb", "cd_LATE_12_91_my_1_2_hw1.ipynb", ["11", "12"]),
        ("anon_x7Ab2_90_hw1.ipynb", "LATE_anon_yQ_91_hw1.ipynb", ["x7Ab2", "yQ"]),
        (
            "a_2027_01_hw1.ipynb",
            "b_2027_01_hw1.ipynb",
            ["a_2027_01_hw1", "b_2027_01_hw1"],
        ),
        (
            "A B_11_assignsubmission_file_/hw1.ipynb",
            "C_D É_12_assignsubmission_file/hw1.ipynb",
            ["11", "12"],
        ),
        (
            "A B_11_assignsubmission_file_hw1.ipynb",
            "C D_12_assignsubmission_file_x_1_2_y.ipynb",
            ["11", "12"],
        ),
        (
            "HW_1_a_b_attempt_2027-01-10-09-00-00_hw1.ipynb",
            "HW_1_c_attempt_2027-01-10-09-00-00_hw1.ipynb",
            ["a_b", "c"],
        ),
    ],
)
def test_each_file_goes_to_its_student(hand_in, first, second, ids):
    found = hand_in(
        {first: NEW, second: OLD, "__MACOSX/._a.ipynb": b"x", ".DS_Store": b""}
    )
    assert {student: nb for student, (_, nb) in found.items()} == {
        ids[0]: NEW,
        ids[1]: OLD,
    }
    assert not any(handin.review for handin, _ in found.values())


def test_what_the_lms_says_is_kept(tmp_path):
    attempt = "HW_1_a_b_attempt_2027-01-10-09-30-00"
    files = {
        "cd_LATE_12_91_hw1.ipynb": NEW,
        "E F_13_assignsubmission_file/hw1.ipynb": NEW,
        f"{attempt}_hw1.ipynb": NEW,
        f"{attempt}.txt": "Name: A B (a_b)\nAssignment: HW_1\n",
    }
    found = {
        s: (h.name, h.late, h.time) for s, (h, _) in read(put(tmp_path, files)).items()
    }
    assert found == {
        "12": ("cd", True, ""),
        "13": ("E F", None, ""),
        "a_b": ("A B", None, "2027-01-10T09:30:00"),
    }


@pytest.mark.parametrize(
    "files",
    [
        {"hw1 (1).ipynb": NEW},
        {"Copy of HW1_final.ipynb": NEW},
        {"hw1.ipynb.json": NEW},
        {"hw1.ipynb.txt": NEW, "hw1.pdf": b"%PDF-1.7"},
        {"hw1.json": NEW, "hw1.pdf": b"%PDF-1.7"},
        {"download": b"\xef\xbb\xbf" + NEW},
        {"a.zip": zipped({"b.ZIP": zipped({"deep\\hw1.ipynb": NEW})})},
        {"hw1.ipynb": NEW, ".ipynb_checkpoints/hw1-checkpoint.ipynb": OLD},
        {"hw1.ipynb": NEW, "hw1 (1).ipynb": NEW},
        {"mine.ipynb": NEW, "hw1.ipynb": BLANK, "Untitled.ipynb": OTHER},
    ],
    ids=lambda files: " + ".join(files),
)
def test_the_notebook_is_found_however_it_is_named_or_packed(tmp_path, files):
    handin, notebook = one(
        tmp_path, {f"a/{name}": data for name, data in files.items()}
    )
    assert (handin.student, handin.review) == ("a", [])
    assert notebook.endswith(NEW)


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("a_1_99_hw1.ipynb", "a_1_100_hw1-1.ipynb"),
        (
            "H_a_attempt_2027-01-09-23-00-00_hw1 (1).ipynb",
            "H_a_attempt_2027-01-10-01-00-00_hw1.ipynb",
        ),
    ],
)
def test_the_lms_tells_the_newer_version_whatever_the_file_times(
    tmp_path, older, newer
):
    handin, notebook = one(tmp_path, {older: OLD, newer: NEW}, {newer: EARLIER})
    assert (notebook, handin.review) == (NEW, [])
    assert "an older version" in handin.notes[0]


@pytest.mark.parametrize("older", ["hw1.ipynb", "hw1 (1).ipynb"])
def test_otherwise_the_time_of_saving_tells(tmp_path, older):
    files = {"a/hw1.ipynb": NEW, "a/hw1 (1).ipynb": NEW, f"a/{older}": OLD}
    assert one(tmp_path, files, {f"a/{older}": EARLIER})[1] == NEW
    os.utime(put(tmp_path / "loose", files) / "a" / older, (1e9, 1e9))
    handin, notebook = read(tmp_path / "loose")["a"]
    assert (notebook, handin.review) == (NEW, [])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a/hw1.ipynb": OLD, "a/hw1 (1).ipynb": NEW}, "cannot tell which"),
        ({"a.ipynb": OLD, "A (1).ipynb": NEW}, "cannot tell which"),
        ({"a_1_5_hw1.ipynb": NEW, "a_1_6_hw1.ipynb": NEW[:99]}, "truncated"),
        ({"a_1_5_final.ipynb": NEW, "a_1_6_draft.ipynb": OLD}, "both were handed in"),
        ({"a_1_5_hw1.ipynb": NEW, "a_1_6_hw1.zip": b"PK"}, "damaged zip"),
        ({"a_1_5_hw1.ipynb": NEW, "a_1_6_x.ipynb": work(square=None)}, "answers more"),
        (
            {
                "H_a_attempt_2027-01-09-23-00-00_hw1.ipynb": NEW,
                "H_a_attempt_2027-01-10-23-00-00_hw1.pdf": b"%PDF",
            },
            "last attempt",
        ),
        ({"a/hw1.ipynb": work("import mine"), "a/mine.py": b""}, "imports mine.py"),
    ],
)
def test_a_doubt_about_the_version_is_for_review(tmp_path, files, cause):
    handin, notebook = one(tmp_path, files)
    assert notebook is not None
    assert cause in handin.review[0]


def nested(depth):
    return (
        zipped({"in.zip": nested(depth - 1)}) if depth > 1 else zipped({"a.ipynb": NEW})
    )


def encrypted():
    data = bytearray(zipped({"hw1.ipynb": NEW}))
    data[data.rindex(b"PK\x01\x02") + 8] |= 1
    return bytes(data)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.ipynb", NEW[:200], "truncated"),
        ("a.ipynb", b"", "empty"),
        ("a.pdf", b"%PDF-1.7", "PDF"),
        ("a.ipynb", b"%PDF-1.7", "PDF"),
        ("a.zip", zipped({}), "empty"),
        ("a.zip", nested(2)[:-30], "damaged"),
        ("a.zip", encrypted(), "password"),
        ("a.zip", nested(4), "more than 3 deep"),
        ("a.zip", zipped({f"{i}.txt": b"" for i in range(5001)}), "5,000 files"),
        ("a.zip", zipped({f"{i}.ipynb": NEW for i in range(101)}), "over 100 files"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_has_a_cause_and_harms_nobody_else(tmp_path, name, data, cause):
    found = read(put(tmp_path, {name: data, "b.ipynb": NEW}))
    assert cause in found["a"][0].problem
    assert (found["a"][1], found["b"][1]) == (None, NEW)


def test_a_file_over_the_limit_is_not_inflated(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_FILE_BYTES", 1_000_000)
    handin, _ = one(tmp_path, {"a.ipynb": b" " * 2_000_000 + NEW})
    assert "the limit is 1 MB" in handin.problem


def test_a_link_is_not_followed(tmp_path):
    put(tmp_path, {"key/hw1.ipynb": NEW, "class/b.ipynb": OLD})
    (tmp_path / "class/a.ipynb").symlink_to(tmp_path / "key/hw1.ipynb")
    (tmp_path / "class/c").symlink_to(tmp_path / "key")
    found = read(tmp_path / "class")
    assert all("is a link" in found[student][0].problem for student in "ac")


def test_the_instructors_own_files_are_not_students(tmp_path):
    put(tmp_path, {"a.ipynb": NEW, "roster.csv": "id\na"})
    assert read_download(tmp_path, "hw1").ignored == ["roster.csv"]
    assert list(read(tmp_path)) == ["a"]


def test_a_download_that_was_cut_short_is_refused(tmp_path):
    put(tmp_path, {"all.zip": zipped({"a.ipynb": NEW})[:-9]})
    with pytest.raises(CourseError, match="download the zip again"):
        read(tmp_path / "all.zip")


@given(st.integers(0, 1500), st.binary(min_size=1, max_size=6))
def test_no_damage_to_a_students_zip_stops_the_class(place, noise):
    data = bytearray(nested(2))
    place %= len(data)
    data[place : place + len(noise)] = noise
    with tempfile.TemporaryDirectory() as folder:
        found = read(put(Path(folder), {"a.zip": bytes(data), "b.ipynb": OLD}))
    assert found["b"][1] == OLD
    assert found["a"][1] == NEW or found["a"][0].problem


@given(st.text(min_size=1), st.text(min_size=1))
def test_any_id_has_a_harmless_file_name_of_its_own(student, other):
    assert key(student).strip("abcdefghijklmnopqrstuvwxyz0123456789_.@-") == ""
    assert key(student)[0].isalnum()
    assert (key(student) == key(other)) == (student.casefold() == other.casefold())
