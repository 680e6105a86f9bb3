"""Work out which cell of a submission is which cell of the assignment.

Editors strip metadata, and students copy, move and delete cells. So the evidence is
taken from the strongest down: nbgrader's id, the cell's own id, the same text, the
name that it defines, and similar text.
"""

import re
from collections.abc import Sequence

from nbformat import NotebookNode

from kernelkit.course.statements import changed, statements
from kernelkit_course.engine import names
from kernelkit_course.engine.assignment import Assignment, grade_id, role
from kernelkit_course.engine.names import squeezed

_SIMILAR = 0.6


def similarity(one: str, other: str) -> float:
    """The share of words that two texts have in common, from 0 to 1."""
    first, second = (set(re.findall(r"\w+", text[:20_000])) for text in (one, other))
    return len(first & second) / max(1, len(first | second))


def is_unchanged(cell: NotebookNode, released: NotebookNode) -> bool:
    """Whether nothing was written in a cell, apart from comments."""
    if not cell.source.strip() or squeezed(cell.source) == squeezed(released.source):
        return True
    return released.cell_type == "code" and names.same_code(
        cell.source, released.source
    )


class Matching:
    """`found` maps a position in the assignment to one in the submission."""

    def __init__(self, assignment: Assignment, cells: Sequence[NotebookNode]):
        self.assignment, self.cells = assignment, cells
        self.master = assignment.released.cells
        self.found: dict[int, int] = {}
        self._by_label()
        self._by_equal_text()
        self._by_similar_text()
        #: Answers that were taken from a cell other than the one provided.
        self.adopted: dict[int, int] = {}
        for place, cell in enumerate(self.master):
            if role(cell) == "answer":
                self._find_answer(place)

    def spare(self) -> list[int]:
        """The submission's cells that match nothing."""
        taken = {*self.found.values()}
        return [i for i in range(len(self.cells)) if i not in taken]

    def surroundings(self, place: int) -> range:
        """Where in the submission a cell should be, going by its neighbours."""
        before = [p for p in self.found if p < place]
        start = self.found[max(before)] + 1 if before else 0
        later = [i for p, i in self.found.items() if p > place and i >= start]
        return range(start, min(later, default=len(self.cells)))

    def _open_places(self) -> list[int]:
        return [place for place in range(len(self.master)) if place not in self.found]

    def _by_label(self) -> None:
        for label in (grade_id, lambda cell: cell.get("id", "")):
            labelled: dict[str, list[int]] = {}
            for i in self.spare():
                labelled.setdefault(label(self.cells[i]), []).append(i)
            for place in self._open_places():
                ours = self.master[place]
                if label(ours) and (copies := labelled.get(label(ours))):
                    self.found[place] = max(
                        copies,
                        key=lambda i, c=ours: self._preference(self.cells[i], c),  # type: ignore[misc]
                    )

    def _preference(self, cell: NotebookNode, ours: NotebookNode) -> tuple[bool, bool]:
        """Of a cell's copies, prefer an answer that is filled in, or intact text."""
        if role(ours) not in ("answer", "written"):
            return cell.source == ours.source, True
        wanted = self.assignment.answer_names.get(grade_id(ours), set())
        return not is_unchanged(cell, ours), wanted <= names.defined(cell.source)

    def _by_equal_text(self) -> None:
        texts = [squeezed(cell.source) for cell in self.master]
        theirs: dict[str, list[int]] = {}
        for i in self.spare():
            theirs.setdefault(squeezed(self.cells[i].source), []).append(i)
        # Blanks and empty cells are all alike, so only their position tells them apart.
        for place in sorted(
            self._open_places(), key=lambda p: texts.count(texts[p]) > 1
        ):
            copies = theirs.get(texts[place], [])
            if texts.count(texts[place]) > 1 or not texts[place]:
                nearby = self.surroundings(place)
                copies = [i for i in copies if i in nearby]
            if copies:
                self.found[place] = copies[0]
                theirs[texts[place]].remove(copies[0])

    def _by_similar_text(self) -> None:
        for place in self._open_places():
            ours = self.master[place]
            if role(ours) in ("answer", "written"):
                continue
            nearby = self.surroundings(place)
            scores = {
                i: similarity(self.cells[i].source, ours.source)
                for i in self.spare()
                if i in nearby and self.cells[i].cell_type == ours.cell_type
            }
            if scores and max(scores.values()) >= _SIMILAR:
                self.found[place] = max(scores, key=scores.__getitem__)

    def _find_answer(self, place: int) -> None:
        ours = self.master[place]
        wanted = self.assignment.answer_names[grade_id(ours)]
        current = self.cells[self.found[place]] if place in self.found else None
        filled = current.source if current and not is_unchanged(current, ours) else ""
        given = set().union(*map(changed, statements(filled)))
        if filled and (not wanted or wanted & given):
            return
        functions = wanted & names.defined(
            self.assignment.master.cells[place].source, names.DEFINITIONS
        )
        theirs = {i: p for p, i in self.found.items()}
        candidates = [
            i
            for i, cell in enumerate(self.cells)
            if cell.cell_type == "code" and wanted & names.defined(cell.source)
            if not is_unchanged(cell, ours)
            # In another of our cells, only a name that the student added counts.
            if i not in theirs
            or not wanted
            & names.defined(self.assignment.master.cells[theirs[i]].source)
        ]
        nearby = self.surroundings(place)

        def preference(i: int) -> tuple[bool, bool, bool, int]:
            as_functions = names.defined(self.cells[i].source, names.DEFINITIONS)
            # Nearby, later versions run anyway; far away, the last is the likeliest.
            order = -i if i in nearby else i
            return functions <= as_functions, i in nearby, i not in theirs, order

        if candidates:
            best = max(candidates, key=preference)
            if current is None and best not in theirs:
                self.found[place] = best
            else:
                self.adopted[place] = best
        elif current is None:
            # An answer with a syntax error or the wrong name defines nothing we know.
            code = [i for i in self.spare() if self.cells[i].cell_type == "code"]
            code = [i for i in code if i in nearby and self.cells[i].source.strip()]
            if code:
                self.found[place] = max(
                    code, key=lambda i: similarity(self.cells[i].source, ours.source)
                )
