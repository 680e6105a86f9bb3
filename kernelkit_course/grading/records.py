"""What a grading folder stores. A new field needs a default, so old folders open."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from kernelkit_course.engine import Assignment, Verdict
from kernelkit_course.engine.assignment import grade_id, role
from kernelkit_course.grading.lateness import Policy
from kernelkit_course.grading.roster import Person, Roster


@dataclass
class Item:
    """A cell that carries points. A written one is its own question."""

    name: str
    question: str
    points: float
    kind: str  # "visible", "hidden" (tests), "written" or "task"
    rubric: str = ""

    @property
    def is_test(self) -> bool:
        return self.kind in ("visible", "hidden")


@dataclass
class Settings:
    """All that marking and exporting need to know, without the course at hand."""

    homework: str
    items: list[Item]
    commented: list[str]  # the cells under which the formgrader has a comment box
    policy: Policy = field(default_factory=Policy)
    roster: Roster | None = None
    cell_seconds: float | None = None
    fingerprint: str = ""  # of the assignment and the grader

    @property
    def max_score(self) -> float:
        return sum(item.points for item in self.items)

    @property
    def auto_max(self) -> float:
        return sum(item.points for item in self.items if item.is_test)

    @property
    def questions(self) -> dict[str, list[Item]]:
        questions: dict[str, list[Item]] = {}
        for item in self.items:
            questions.setdefault(item.question, []).append(item)
        return questions

    def times(self, person: Person) -> tuple[datetime | None, datetime | None]:
        """A roster's dates are read only if there is a late policy to need them."""
        if self.roster is None or not (self.policy.due or self.policy.penalty):
            return None, None
        return person.times(self.roster.day_first)

    @classmethod
    def of(cls, assignment: Assignment) -> "Settings":
        items = {
            t.name: Item(
                t.name, t.question, t.points, "hidden" if t.hidden else "visible"
            )
            for t in assignment.tests
        }
        for w in assignment.written:
            kind = "task" if w.is_task else "written"
            items[w.name] = Item(w.name, w.name, w.points, kind, w.rubric)
        cells = assignment.master.cells
        return cls(
            assignment.name,
            [items[grade_id(c)] for c in cells if grade_id(c) in items],
            [grade_id(c) for c in cells if role(c) in ("answer", "written", "task")],
        )

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Settings":
        settings = cls(**saved)
        settings.items = [Item(**item) for item in saved["items"]]
        settings.policy = Policy(**saved["policy"])
        if roster := saved["roster"]:
            people = [Person(**person) for person in roster["people"]]
            settings.roster = Roster(**roster | {"people": people})
        return settings


@dataclass
class Handin:
    """What one student handed in."""

    student: str
    name: str = ""
    source: str = "file"  # or "folder", or the LMS whose id `student` is
    late: bool | None = None  # as the LMS says
    time: str = ""
    file: str = ""
    digest: str = ""  # of the notebook's bytes
    problem: str = ""  # why there is no notebook
    notes: list[str] = field(default_factory=list)
    review: list[str] = field(default_factory=list)
    beside: list[str] = field(default_factory=list)  # files that are not notebooks
    outdated_time: str = ""  # the roster's "submitted" for work that this replaced
    download: str = ""  # the name of the one that this came from
    in_last_download: bool = True
    replaces: list[str] = field(default_factory=list)  # earlier hand-ins' `identity`

    @property
    def identity(self) -> str:
        return f"{self.time} {self.file} {self.digest or self.problem}"

    @property
    def is_from_lms(self) -> bool:
        return self.source not in ("file", "folder")

    def take_details_of(self, earlier: "Handin") -> None:
        """A file put in by hand has no name or time; those that the LMS gave stand."""
        if not self.is_from_lms:
            self.source, self.name = earlier.source, earlier.name
            self.late, self.time = earlier.late, earlier.time


@dataclass
class Outcome:
    """The engine's result for one notebook, on one state of the assignment."""

    digest: str
    fingerprint: str
    verdicts: list[Verdict] = field(default_factory=list)
    answers: dict[str, str] = field(default_factory=dict)  # digests; "" if blank
    notes: list[str] = field(default_factory=list)
    review: list[str] = field(default_factory=list)
    problem: str = ""  # why there are no verdicts
    try_again: bool = False

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Outcome":
        outcome = cls(**saved)
        outcome.verdicts = [Verdict(**verdict) for verdict in saved["verdicts"]]
        return outcome

    def is_for(self, handin: Handin, settings: Settings) -> bool:
        return (self.digest, self.fingerprint) == (handin.digest, settings.fingerprint)
