"""An nbgrader assignment: its questions, test cells and written answers."""

import copy
import hashlib
import json
import logging
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from kernelkit_course.engine import names, standards
from kernelkit_course.engine.names import squeezed
from kernelkit_course.engine.standards import TestCell
from kernelkit_course.errors import CourseError

#: The one folder beside a source notebook that students receive.
HANDOUT = "handout"
_NOTEBOOK_METADATA = {
    "kernelspec": ("display_name", "language", "name"),
    "language_info": ("name",),
}
_CELL_METADATA = ("deletable", "editable", "nbgrader")


@dataclass(frozen=True)
class Question:
    """An answer cell, named by its grade id, with the test cells that follow it."""

    name: str
    tests: tuple[TestCell, ...]

    @property
    def points(self) -> float:
        return sum(test.points for test in self.tests)


@dataclass(frozen=True)
class Written:
    """A cell that a person marks. `rubric` is its text in the master."""

    name: str
    points: float
    rubric: str
    is_task: bool


def grade_id(cell: NotebookNode) -> str:
    """A cell's nbgrader name, or "" if it has none."""
    return cell.metadata.get("nbgrader", {}).get("grade_id", "")


def role(cell: NotebookNode) -> str:
    """One of "answer", "test", "written", "task" and "given"."""
    marks = cell.metadata.get("nbgrader", {})
    if marks.get("task"):
        return "task"
    if marks.get("solution"):
        return "written" if marks.get("grade") or cell.cell_type != "code" else "answer"
    return "test" if marks.get("grade") else "given"


def is_intact(cell: NotebookNode) -> bool:
    """Whether a cell is as some release left it, going by nbgrader's checksum."""
    from nbgrader.utils import compute_checksum

    try:
        return cell.metadata.nbgrader.checksum == compute_checksum(cell)
    except (AttributeError, KeyError, ValueError):
        return False


class Assignment:
    """A homework, as its master notebook defines it.

    Attributes
    ----------
    master, released : NotebookNode
        The key, and the notebook that students are given. Their cells correspond.
    questions : tuple of Question
    tests : tuple of TestCell
    written : tuple of Written
    answer_names : dict
        For each answer cell, the names that tests expect it to define.
    """

    def __init__(self, path: Path, master: NotebookNode, released: NotebookNode):
        self.path, self.name = path, path.stem
        self.master, self.released = master, released
        self.answer_names: dict[str, set[str]] = {}
        self.tests = tuple(self._find_tests())
        self.questions = tuple(
            Question(name, tuple(t for t in self.tests if t.question == name))
            for name in dict.fromkeys(test.question for test in self.tests)
        )
        self.written = tuple(
            Written(grade_id(c), _points(c), c.source, role(c) == "task")
            for c in master.cells
            if role(c) in ("written", "task") and "points" in c.metadata.nbgrader
        )
        self.auto_max = sum(test.points for test in self.tests)
        self.max_score = self.auto_max + sum(cell.points for cell in self.written)

    @classmethod
    def load(cls, path: Path | str) -> "Assignment":
        """Read a source notebook, and refuse one that cannot be graded safely."""
        path = Path(path).resolve()
        try:
            master = _read_master(path)
            released = student_version(master)
        except Exception as error:  # nbformat and nbgrader raise many kinds
            cause = " ".join(str(error).split())[:300]
            raise CourseError(f"{path} is not a usable assignment: {cause}") from error
        assignment = cls(path, master, released)
        if found := assignment._faults():
            raise CourseError("\n- ".join([f"{path} needs correcting:", *found]))
        return assignment

    @classmethod
    def from_release(cls, path: Path, notebook: NotebookNode) -> "Assignment":
        """The visible part of an assignment, from a release, even one worked in."""
        master = copy.deepcopy(notebook)
        cells, seen = [], set()
        for cell in master.cells:
            if grade_id(cell) and grade_id(cell) in seen:
                continue
            seen.add(grade_id(cell))
            if role(cell) in ("answer", "written") and not is_intact(cell):
                cell.source = ""
            cells.append(cell)
        # A test that was moved above the first answer belongs to that answer.
        first = next((i for i, c in enumerate(cells) if role(c) == "answer"), 0)
        early = [cell for cell in cells[:first] if role(cell) == "test"]
        cells[: first + 1] = [c for c in cells[: first + 1] if c not in early] + early
        master.cells = cells
        return cls(path, master, master)

    @property
    def handout(self) -> dict[str, Path]:
        """The files that go with the notebook, by their path relative to it."""
        folder = self.path.parent
        found = {p.relative_to(folder): p for p in (folder / HANDOUT).rglob("*")}
        return {
            name.as_posix(): path
            for name, path in sorted(found.items())
            if path.is_file()
            if not any(part.startswith((".", "__pycache__")) for part in name.parts)
        }

    @cached_property
    def fingerprint(self) -> str:
        """A digest that changes whenever the same notebook could get another grade."""
        cells = [(c.source, c.metadata.get("nbgrader")) for c in self.master.cells]
        digest = hashlib.sha256(json.dumps(cells, sort_keys=True).encode())
        for name, path in self.handout.items():
            digest.update(name.encode() + path.read_bytes())
        return digest.hexdigest()

    def resemblance(self, notebook: NotebookNode) -> float:
        """From 0 to 1, how much of this homework's text or answers a notebook has."""
        text = {squeezed(cell.source) for cell in notebook.cells}
        ours = [squeezed(cell.source) for cell in self.released.cells]
        shared = sum(len(c) for c in ours if c in text) / max(1, sum(map(len, ours)))
        code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
        defined = set().union(*map(names.defined, code))
        wanted = set().union(*self.answer_names.values())
        return max(shared, len(wanted & defined) / max(1, len(wanted)))

    def _faults(self) -> list[str]:
        """Every reason to refuse the assignment, each naming its cell."""
        if not self.tests and not self.written:
            return ["it has no nbgrader test cell and no written question"]
        answers: set[str] = set()
        for cell in self.master.cells:
            if role(cell) == "answer":
                answers |= names.defined(cell.source)
                answers -= names.defined(cell.source, names.IMPORTS)
        shown = "\n".join(c.source for c in self.released.cells if role(c) != "test")
        mentioned = set(re.findall(r"\w+", shown))
        return [
            f"test cell {test.name} {fault}"
            for test in self.tests
            for fault in standards.faults(test, answers, mentioned)
        ]

    def _find_tests(self) -> list[TestCell]:
        tests, question = [], ""
        definer: dict[str, str] = {}
        for cell, shown in zip(self.master.cells, self.released.cells, strict=True):
            if role(cell) == "answer":
                question = grade_id(cell)
                self.answer_names[question] = set()
                definer |= dict.fromkeys(names.defined(cell.source), question)
            elif role(cell) == "test":
                needs = names.needed(cell.source)
                takes = sorted(needs - (names.BUILTINS - set(definer)))
                for name in takes if question else ():
                    self.answer_names[definer.get(name, question)].add(name)
                hidden = cell.source != shown.source or not names.statements(
                    cell.source
                )
                tests.append(
                    TestCell(
                        name=grade_id(cell),
                        question=question,
                        points=_points(cell),
                        hidden=hidden,
                        source=cell.source,
                        visible_source=shown.source,
                        takes=tuple(takes),
                    )
                )
        return tests


def student_version(master: NotebookNode) -> NotebookNode:
    """The steps of ``nbgrader generate_assignment`` that need no gradebook."""
    from nbgrader import preprocessors as steps

    # nbgrader logs whole cells beside its errors; the error itself says enough.
    quiet = logging.Logger(__name__, logging.CRITICAL)
    notebook = copy.deepcopy(master)
    resources: dict = {}
    for step in (
        steps.LockCells(log=quiet),
        steps.ClearSolutions(log=quiet),
        steps.ClearOutput(log=quiet),
        steps.ClearHiddenTests(log=quiet),
        steps.ClearMarkScheme(log=quiet, enforce_metadata=False),
        steps.ComputeChecksums(log=quiet),
        steps.CheckCellMetadata(log=quiet),
    ):
        notebook, resources = step.preprocess(notebook, resources)
    return with_known_metadata(notebook)


def with_known_metadata(notebook: NotebookNode) -> NotebookNode:
    """Drop all other metadata, which may hold answers: a widget's saved state does."""
    notebook.metadata = nbformat.from_dict(
        {
            group: _only(keys, notebook.metadata[group])
            for group, keys in _NOTEBOOK_METADATA.items()
            if group in notebook.metadata
        }
    )
    for cell in notebook.cells:
        cell.metadata = _only(_CELL_METADATA, cell.metadata)
    return notebook


def _only(keys: tuple[str, ...], metadata: NotebookNode) -> NotebookNode:
    return NotebookNode({key: metadata[key] for key in keys if key in metadata})


def _read_master(path: Path) -> NotebookNode:
    master = nbformat.reader.reads(path.read_text(encoding="utf-8-sig"))
    # nbformat would make up missing ids at random, and no two releases would match.
    for number, cell in enumerate(master.cells, start=1):
        cell.setdefault("id", f"given-{number}")
        marks = cell.metadata.get("nbgrader", {})
        if role(cell) != "given" and not grade_id(cell):
            raise ValueError(f"cell {number} is marked for nbgrader, but has no id")
        if marks.get("grade") or marks.get("task"):
            points = marks.get("points")
            if not isinstance(points, int | float) or not points >= 0:
                raise ValueError(
                    f"cell {grade_id(cell)} is graded, but has no points: give it a "
                    "number, 0 or more"
                )
    master.nbformat_minor = max(master.nbformat_minor, 5)
    return master


def _points(cell: NotebookNode) -> float:
    return float(cell.metadata.nbgrader.get("points", 0))
