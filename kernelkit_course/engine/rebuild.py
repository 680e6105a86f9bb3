"""Rebuild a submission on the assignment: our cells, their answers, their own cells."""

import copy
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from nbformat import NotebookNode

from kernelkit_course.engine import names
from kernelkit_course.engine.assignment import Assignment, grade_id, is_intact, role
from kernelkit_course.engine.matching import (
    Matching,
    is_unchanged,
    similarity,
)
from kernelkit_course.engine.names import squeezed
from kernelkit_course.engine.reading import new_cell
from kernelkit_course.errors import CourseError

#: The tag of a cell that the student added.
OWN = "student-cell"
#: Below this resemblance a notebook is another homework, or may be.
FOREIGN, DOUBTFUL = 0.1, 0.4
_COMMENT_OR_STRING = re.compile(r"#.*|\"{3}[\s\S]*?\"{3}|'{3}[\s\S]*?'{3}|print\(.*")


class WrongHomework(CourseError):
    """The notebook is plainly not this assignment."""


@dataclass
class Rebuilt:
    """`blank` names the answers left unfilled, and `lost` those that were not found."""

    cells: list[NotebookNode] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)
    review: list[str] = field(default_factory=list)
    blank: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)


def is_own(cell: NotebookNode) -> bool:
    return OWN in cell.metadata.get("tags", ())


def rebuild(assignment: Assignment, notebook: NotebookNode) -> Rebuilt:
    """Put a submission in order. Nothing is run."""
    resemblance = assignment.resemblance(notebook)
    if resemblance < FOREIGN:
        raise WrongHomework(
            f"the notebook is not {assignment.name}: it has neither that homework's "
            "text nor its answers"
        )
    rebuilt = _Builder(assignment, notebook.cells).build()
    if resemblance < DOUBTFUL:
        rebuilt.review.insert(0, f"little of the notebook looks like {assignment.name}")
    return rebuilt


class _Builder:
    def __init__(self, assignment: Assignment, cells: list[NotebookNode]):
        self.master, self.cells = assignment.released.cells, cells
        self.matching = Matching(assignment, cells)
        self.found, self.adopted = self.matching.found, self.matching.adopted
        self.result = Rebuilt()
        self.repaired: dict[str, list[str]] = defaultdict(list)
        # The student's own cells, under the position of ours that they follow.
        self.own: dict[int, list[NotebookNode]] = defaultdict(list)

    def build(self) -> Rebuilt:
        self._place_own_cells()
        cells = [self._fill(place) for place in range(len(self.master))]
        result = self.result
        result.cells = [*self.own[-1]]
        for place, cell in enumerate(cells):
            result.cells += [cell, *self.own[place]]
        ids = {cell.get("id") for cell in self.master}
        fresh = (name for n in range(10**6) if (name := f"cell-{n}") not in ids)
        for cell in result.cells:
            cell.id = cell.get("id") or next(fresh)

        labelled = {grade_id(cell) for cell in self.cells}
        order = [self.found[place] for place in sorted(self.found)]
        if not labelled & ({grade_id(cell) for cell in self.master} - {""}):
            result.repairs.append("cell metadata was missing; cells were recognised")
        if order != sorted(order):
            result.repairs.append("cells were out of order, and were put back")
        result.repairs += [f"{k}: {', '.join(v)}" for k, v in self.repaired.items()]
        return result

    def _place_own_cells(self) -> None:
        places = {i: place for place, i in self.found.items()}
        places = {i: p for p, i in self.adopted.items()} | places
        released = {grade_id(c): c for c in self.master if grade_id(c)}
        copies = Counter(grade_id(cell) for cell in self.cells)
        answers = [p for p, cell in enumerate(self.master) if role(cell) == "answer"]
        anchor, seen = -1, set()
        waiting: list[NotebookNode] = []
        for i, cell in enumerate(self.cells):
            if i not in places:
                original = released.get(grade_id(cell))
                if original and copies[grade_id(cell)] > 1:
                    copies[grade_id(cell)] = 0
                    self.repaired["duplicated cell"].append(grade_id(cell))
                is_copy = is_intact(cell) or (original and is_unchanged(cell, original))
                if cell.source.strip() and not is_copy:
                    waiting.append(_own(cell))
                continue
            place = places[i]
            if self.adopted.get(place) == i:  # the cells above it may be its helpers
                anchor = place - 1
            self.own[anchor] += waiting
            waiting = []
            seen.add(place)
            # A test moved above its answer does not take the next cells down with it.
            answer = max((p for p in answers if p <= place), default=place)
            if answer in seen or answer not in self.found:
                anchor = place
        self.own[anchor] += waiting

    def _fill(self, place: int) -> NotebookNode:
        ours = copy.deepcopy(self.master[place])
        index = self.adopted.get(place, self.found.get(place))
        theirs = None if index is None else self.cells[index]
        if role(ours) == "answer":
            self._fill_answer(place, ours, theirs)
        elif role(ours) == "written":
            self._fill_written(place, ours, theirs)
        else:
            self._restore(place, ours, theirs)
        return ours

    def _fill_answer(
        self, place: int, ours: NotebookNode, theirs: NotebookNode | None
    ) -> None:
        name = grade_id(ours)
        if theirs is None:
            self.result.lost.append(name)
        if theirs is None or is_unchanged(theirs, ours):
            self.result.blank.append(name)
            return
        if place in self.adopted:
            self.repaired["answer taken from another cell"].append(name)
            provided = self.cells[self.found[place]] if place in self.found else None
            if provided and not is_unchanged(provided, ours):  # it may hold helpers
                self.own[place - 1].append(_own(provided))
        if theirs.cell_type != "code":
            self.repaired["answer turned back into a code cell"].append(name)
        ours.source = theirs.source

    def _fill_written(
        self, place: int, ours: NotebookNode, theirs: NotebookNode | None
    ) -> None:
        name = grade_id(ours)
        if theirs is not None and not is_unchanged(theirs, ours):
            parts = [theirs]
        else:
            # Typed below the blank, or in place of it, or at the end of the question.
            parts = []
            for near in (place, place - 1):
                parts = parts or [
                    c for c in self.own[near] if c.cell_type == ours.cell_type
                ]
                self.own[near] = [
                    c for c in self.own[near] if all(c is not p for p in parts)
                ]
            if parts and any(grade_id(cell) for cell in self.cells):
                self.repaired["answer taken from another cell"].append(name)
        if parts:
            ours.source = "\n\n".join(part.source for part in parts)
            pictures = {
                k: v for p in parts for k, v in p.get("attachments", {}).items()
            }
            if pictures and ours.cell_type == "markdown":
                ours.attachments = NotebookNode(pictures)
            return
        self.result.blank.append(name)
        spare = [self.cells[i] for i in self.matching.spare()]
        spare += [cell for cells in self.own.values() for cell in cells]
        if any(_may_be_prose(cell) for cell in spare if not self._is_ours(cell)):
            self.result.review.append(
                f"{name} is blank, but text elsewhere in the notebook may be its answer"
            )
        elif theirs is None:
            self.repaired["missing cell put back"].append(name)

    def _is_ours(self, cell: NotebookNode) -> bool:
        return any(squeezed(cell.source) == squeezed(c.source) for c in self.master)

    def _restore(
        self, place: int, ours: NotebookNode, theirs: NotebookNode | None
    ) -> None:
        name = grade_id(ours) or f"cell {place + 1}"
        if theirs is None:
            if ours.cell_type == "code" and ours.source.strip():
                self.repaired["missing cell put back"].append(name)
            return
        versions = (ours, self.matching.assignment.master.cells[place])
        if squeezed(theirs.source) in (squeezed(c.source) for c in versions):
            return
        if is_intact(theirs):  # from an earlier release, since corrected
            return
        if ours.cell_type == "code":
            self.repaired["edited cell restored"].append(name)
            added = names.defined(theirs.source) - names.defined(ours.source)
            is_answer = self.found[place] in self.adopted.values()
            if not is_answer and (
                added if role(ours) == "test" else theirs.source.strip()
            ):
                self.own[place].insert(0, _own(theirs))
            return
        known = ours.source.splitlines()
        lines = [
            line
            for line in theirs.source.splitlines()[:1000]
            if not line.strip() or all(similarity(line, old) < 0.7 for old in known)
        ]
        if extra := "\n".join(lines).strip():
            self.own[place].insert(0, _own(theirs, extra))


def _own(cell: NotebookNode, source: str | None = None) -> NotebookNode:
    own = new_cell(cell.cell_type, source or cell.source)
    own.metadata.tags = [OWN]
    if cell.get("attachments") and cell.cell_type == "markdown":
        own.attachments = cell.attachments
    return own


def _may_be_prose(cell: NotebookNode) -> bool:
    text = cell.source
    if cell.cell_type == "code" and names.statements(text):
        # Working code has a few words of comment anyway.
        return len(" ".join(_COMMENT_OR_STRING.findall(text)).split()) >= 25
    is_picture = "attachments" in cell or "![" in text or "<img" in text
    return is_picture or len(text.split()) >= 12
