"""Whatever the student and the instructor do to a notebook, no work is lost."""

import copy
import json
from itertools import count

import nbformat
from hypothesis import given, settings
from hypothesis import strategies as st
from nbgrader.utils import compute_checksum

from kernelkit_course.student.edition import Edition, History, cell_digest
from kernelkit_course.student.merge import merge
from tests.course.engine import tiny

NAME = "lectures/a.ipynb"
KINDS = ["plain", "text", "given", "answer", "written", "test"]
PLACE = st.integers(0, 20)
EDITS = ["retype", "add", "delete", "move"]
STUDENTS = [*EDITS, "copy", "paste a picture", "change type", "lose id", "lose marks"]
INSTRUCTORS = [*EDITS, "change points"]
ROUND = st.tuples(
    *(
        st.lists(st.tuples(st.sampled_from(actions), PLACE, PLACE), max_size=6)
        for actions in (STUDENTS, INSTRUCTORS)
    )
)


def act(cells, actions, who, numbers):
    cells = copy.deepcopy(cells)
    for action, i, j in actions:
        text = f"{who}-{next(numbers)}"
        if action == "add" or not cells:
            cells.insert(i, make(KINDS[j % 6] if who == "ours" else "plain", text))
            continue
        cell = cells[i := i % len(cells)]
        match action:
            case "retype":
                cell["source"] += f"\n{text}"
            case "delete":
                del cells[i]
            case "move":
                cells.insert(j, cells.pop(i))
            case "copy":
                cells.insert(j, copy.deepcopy(cell) | {"id": text, "source": text})
            case "paste a picture" if cell["cell_type"] == "markdown":
                cell["attachments"] = {text: {"image/png": "AAAA"}}
            case "change type" if "attachments" not in cell:
                cell["cell_type"] = "raw"
                cell.pop("outputs", None), cell.pop("execution_count", None)
            case "lose id":
                cell.pop("id", None)
            case "lose marks":
                cell["metadata"] = {}
            case "change points" if "points" in cell["metadata"].get("nbgrader", {}):
                cell["metadata"]["nbgrader"]["points"] += 1
    return cells


def make(kind, name):
    cell = json.loads(json.dumps(tiny.cell(kind, name, name, 1)))
    return cell | {"metadata": {}} if kind == "plain" else cell


def released(cells):
    for cell in cells:
        if marks := cell["metadata"].get("nbgrader"):
            marks["checksum"] = compute_checksum(nbformat.from_dict(cell))
    return Edition.of({NAME: json.dumps({"cells": cells}).encode()})


def work_in(cells):
    """The digests of the cells in which the student has typed or pasted, in order."""
    return [
        cell_digest(cell)
        for cell in cells
        if "mine" in cell["source"] or "attachments" in cell
    ]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(KINDS), max_size=6), st.lists(ROUND, max_size=3))
def test_all_work_is_kept_and_every_correction_arrives(kinds, rounds):
    numbers = count()
    ours = [make(kind, f"ours-{next(numbers)}") for kind in kinds]
    seen = [released(ours)]
    mine = copy.deepcopy(ours)
    for students, instructors in rounds:
        mine = act(mine, students, "mine", numbers)
        ours = act(ours, instructors, "ours", numbers)
        base, known = seen[-1].cells[NAME], History(seen[-1], seen).cell_ids(NAME)
        seen.append(released(ours))

        merged = merge(copy.deepcopy(mine), copy.deepcopy(ours), base, known).cells

        assert sorted(work_in(merged)) == sorted(work_in(mine))
        ids = [cell["id"] for cell in merged]
        assert len(set(ids)) == len(ids)
        assert [i for i in ids if i in seen[-1].cells[NAME]] == [c["id"] for c in ours]
        for cell in ours:
            if base.get(cell["id"]) != cell_digest(cell):
                assert any(cell["source"] in other["source"] for other in merged)
        notebook = {"cells": merged, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
        nbformat.validate(copy.deepcopy(notebook))

        known = History(seen[-1], seen).cell_ids(NAME)
        again = merge(copy.deepcopy(merged), ours, seen[-1].cells[NAME], known)
        assert (again.cells, again.changes) == (merged, {})
        mine = merged


@given(st.lists(st.sampled_from(KINDS), max_size=6), ROUND)
def test_an_untouched_notebook_becomes_the_new_one(kinds, round):
    numbers = count()
    old = [make(kind, f"ours-{next(numbers)}") for kind in kinds]
    first = released(old)
    released(new := act(old, round[1], "ours", numbers))
    known = History(first, [first]).cell_ids(NAME)
    assert merge(old, new, first.cells[NAME], known).cells == new


def test_an_answer_that_lost_its_labels_still_runs_after_the_blank():
    ours = [make("text", "question"), make("answer", "blank"), make("test", "test")]
    first = released(ours)
    mine = [
        {"cell_type": cell["cell_type"], "metadata": {}, "source": source}
        for cell, source in zip(ours, ["question", "mine", "test"], strict=True)
    ]
    known = History(first, [first]).cell_ids(NAME)
    merged = merge(mine, ours, first.cells[NAME], known).cells
    assert [cell["source"] for cell in merged] == ["question", "blank", "mine", "test"]
