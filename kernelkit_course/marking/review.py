"""The review queue: who needs a look and why, and the decisions that settle it."""

from dataclasses import dataclass

from kernelkit_course.errors import CourseError
from kernelkit_course.grading.decisions import create_if_absent, decide
from kernelkit_course.grading.folder import write
from kernelkit_course.grading.records import Item
from kernelkit_course.grading.standings import Version, choose_version
from kernelkit_course.marking.excerpts import excerpt
from kernelkit_course.marking.forms import Form, Refused, Stale, Value
from kernelkit_course.marking.pile import Paper, Pile, read_cells


@dataclass
class Candidate:
    """A version, with its points and its cells for each question if it was graded."""

    version: Version
    scores: dict[str, float]
    answers: dict[str, list[dict]]


class Case:
    """One student, as the marks stand now."""

    def __init__(self, pile: Pile, student: str) -> None:
        self.pile, self.student = pile, student
        self.standing = pile.standings[student]
        self.paper = paper = pile.paper_of(self.standing)
        self.changed = [
            item
            for item in pile.settings.items
            if paper and paper.entry.is_unresolved(item.name)
        ]

    @property
    def reasons(self) -> list[str]:
        """Why a person should look. There are none once the case is settled."""
        if self.standing.status == "missing":
            return ["nothing was handed in"]
        if self.standing.status == "excused" or self.paper is None:
            return self.standing.doubts
        entry, reasons = self.paper.entry, []
        if entry.submission.flagged:
            reasons = entry.details.doubts or ["flagged by a marker"]
        return reasons + [f"{i.name} changed after it was marked" for i in self.changed]

    @property
    def status(self) -> str:
        if self.standing.status == "excused" or self.paper is None:
            return self.standing.status
        return "review" if self.reasons else "graded"

    def candidates(self) -> list[Candidate]:
        folder, found = self.pile.folder, []
        for version in self.standing.versions:
            found.append(candidate := Candidate(version, {}, {}))
            outcome = folder.outcome(version.handin)
            if outcome is None or outcome.problem:
                continue
            cells = read_cells(folder.autograded(version.handin))
            for name in self.pile.settings.questions:
                candidate.answers[name] = excerpt(cells, name).answer
            for verdict in outcome.verdicts:
                earned = candidate.scores.get(verdict.question, 0)
                candidate.scores[verdict.question] = earned + verdict.points
        return found


def cases(pile: Pile) -> list[Case]:
    return [Case(pile, student) for student in pile.standings]


def differences(candidates: list[Candidate]) -> list[str]:
    """The questions whose answers are not the same in all the graded versions."""
    texts: dict[str, set[str]] = {}
    for candidate in candidates:
        for name, cells in candidate.answers.items():
            texts.setdefault(name, set()).add("\n".join(c["source"] for c in cells))
    return [name for name, seen in texts.items() if len(seen) > 1]


def marked_answer(pile: Pile, paper: Paper, item: Item) -> list[dict]:
    """The earlier answer that a mark was given to, if the folder still has it."""
    digest = paper.entry.details.marked_notebook.get(item.name, paper.handin.digest)
    handins = (v.handin for s in pile.standings.values() for v in s.versions)
    marked = next((h for h in handins if h.digest == digest), paper.handin)
    path = pile.folder.autograded(marked)
    is_earlier = paper.entry.is_unresolved(item.name) and path != paper.notebook
    if not (is_earlier and path.is_file()):
        return []
    return excerpt(read_cells(path), item.question).answer


class DecisionForm(Form):
    """Adds a line to decisions.csv. With no `kind`, the marker chooses one."""

    def __init__(self, pile: Pile, student: str, kind: str) -> None:
        self.pile, self.student, self.kind = pile, student, kind
        self.standing = pile.standings[student]
        self.label = f"The decision about {self.standing.label}"

    def value(self) -> Value:
        return {"kind": self.kind, "value": "", "reason": ""}

    def context(self) -> list[str]:
        versions = [f"{v.id} {v.counts}" for v in self.standing.versions]
        return [*map(str, self.standing.decisions), *versions]

    def save(self, value: Value, version: str) -> None:
        if not value["kind"] or (value["kind"] == "version" and not value["value"]):
            raise Refused("Choose one first.")
        try:
            super().save(value, version)
        except Stale:
            sent = value["kind"], " ".join(value["reason"].split())
            if sent not in [(d.kind, d.reason) for d in self.standing.decisions]:
                raise  # otherwise it was sent again, because the reply was lost

    def store(self, value: Value) -> None:
        folder, standing = self.pile.folder, self.standing
        self.pile.withdraw()
        create_if_absent(folder)
        path = folder.root / "decisions.csv"
        before = path.read_bytes()
        try:
            if value["kind"] == "version":
                version = {v.id: v for v in standing.versions}[value["value"]]
                choose_version(folder, standing, version, value["reason"])
            else:
                decide(folder, standing.student, **value)
            self.pile.read()
        except CourseError as error:  # the line must not stay to stop every command
            write(path, before)
            raise Refused(str(error)) from error
        self.standing = self.pile.standings.get(self.student, standing)
