"""Where each student stands: results, hand marks, the roster and lateness together."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

from kernelkit_course.errors import CourseError
from kernelkit_course.grading.folder import Folder, key
from kernelkit_course.grading.gradebook import Gradebook, Marks
from kernelkit_course.grading.matching import Matcher
from kernelkit_course.grading.records import Handin, Item, Outcome, Settings
from kernelkit_course.grading.roster import Person
from kernelkit_course.grading.tables import points


@dataclass
class Standing:
    student: str
    name: str
    status: str = "missing"
    handin: Handin | None = None
    outcome: Outcome | None = None  # None where nothing could be graded
    marks: Marks = field(default_factory=Marks)
    late: bool | None = None
    penalty: float = 0
    notes: list[str] = field(default_factory=list)  # that the student may read too
    doubts: list[str] = field(default_factory=list)  # why a person should look
    asides: list[str] = field(default_factory=list)  # for the instructor alone

    @property
    def label(self) -> str:
        return f"{self.student} ({self.name})" if self.name else self.student

    @property
    def auto_score(self) -> float | None:
        return sum(v.points for v in self.outcome.verdicts) if self.outcome else None

    @property
    def awaits_marking(self) -> bool:
        return None in self.marks.scores.values()

    @property
    def score(self) -> float | None:
        if self.outcome is None or self.awaits_marking:
            return None
        return max(sum(filter(None, self.marks.scores.values())) - self.penalty, 0)

    @property
    def final_score(self) -> float | None:
        return self.score if self.status == "graded" else None

    @property
    def state(self) -> str:
        is_waiting = self.status == "graded" and self.awaits_marking
        return "awaits marking" if is_waiting else self.status

    def earned(self, items: list[Item]) -> float | None:
        scores = [self.marks.scores.get(item.name) for item in items]
        return None if None in scores else sum(filter(None, scores))


def standings(folder: Folder) -> list[Standing]:
    """One for each student, in order of id. Brings the gradebook up to date."""
    settings, handins = folder.settings, folder.handins()
    people: list[Person | None] = [None] * len(handins)
    if settings.roster:
        matcher = Matcher(settings.roster)
        people = [matcher.find(h.student, h.name, h.source) for h in handins]
    claims = Counter(person.id for person in people if person)

    found = []
    with Gradebook(folder.root / "gradebook.db", settings) as gradebook:
        for handin, person in zip(handins, people, strict=True):
            name = (person.name if person else "") or handin.name
            standing = Standing(handin.student, name, handin=handin)
            standing.notes, standing.doubts = [*handin.notes], [*handin.review]
            if settings.roster and person is None:
                standing.doubts.append("not on the roster")
            if person and claims[person.id] > 1:
                standing.doubts.append(f"another submission also matches {person.id}")
            if not handin.in_last_download:
                standing.asides.append("kept from an earlier download")
            _add_lateness(standing, handin, person or Person(""), settings)
            _add_scores(standing, handin, folder, gradebook)
            found.append(standing)
    everyone = settings.roster.people if settings.roster else []
    found += [Standing(p.id, p.name) for p in everyone if p.id not in claims]
    return sorted(found, key=lambda standing: (key(standing.student), standing.status))


def _add_lateness(
    standing: Standing, handin: Handin, person: Person, settings: Settings
) -> None:
    policy = settings.policy
    submitted, own_due = settings.times(person)
    is_outdated = bool(submitted) and person.submitted == handin.outdated_time
    if is_outdated:
        submitted = None
    if submitted is None and handin.time:
        submitted = datetime.fromisoformat(handin.time)
    lateness = policy.judge(submitted, own_due, handin.late)
    standing.late = lateness.late
    if lateness.days:
        standing.penalty = policy.deduction(lateness.days, settings.max_score)
        note = f"{lateness.days} day{'s' * (lateness.days > 1)} late"
        if standing.penalty:
            note += f": {points(standing.penalty)} points off"
        standing.notes.append(note)
    elif policy.penalty and lateness.late is not False:
        known = "late, but not known by how long" if lateness.late else "may be late"
        fix = "give --due, and a roster with a 'submitted' column"
        if is_outdated:
            fix = "the roster has the time of their earlier work, so give a new one"
        standing.doubts.append(f"{known}, so no penalty was taken: {fix}")


def _add_scores(
    standing: Standing, handin: Handin, folder: Folder, gradebook: Gradebook
) -> None:
    outcome = folder.outcome(handin)
    if outcome is None:
        raise CourseError(
            f"Grading in {folder.root} was interrupted. Run `kernelkit grade` again."
        )
    if outcome.problem:
        standing.status = "unreadable" if handin.problem else "review"
        standing.doubts.insert(0, outcome.problem)
        folder.autograded(handin.student).unlink(missing_ok=True)
        return
    standing.outcome = outcome
    standing.notes += outcome.notes
    doubts = standing.doubts + outcome.review
    blank = [name for name, answer in outcome.answers.items() if not answer]
    if outcome.verdicts and standing.auto_score == 0:
        blank = ["each question"]
    if handin.beside and blank:
        doubts.append(
            f"the answer to {', '.join(blank)} may be in "
            f"{', '.join(handin.beside)}, handed in beside the notebook"
        )
    marks = gradebook.update(handin, outcome, standing.name, doubts, standing.penalty)
    standing.marks, standing.doubts = marks, []
    if marks.flagged:
        standing.doubts += doubts or ["flagged in the formgrader"]
    else:
        standing.asides += [f"reviewed: {doubt}" for doubt in doubts]
    for item in folder.settings.items:
        if item.name in marks.unresolved:
            standing.doubts.append(f"{item.name} changed after it was marked by hand")
        elif item.is_test and item.name in marks.by_hand:
            standing.notes.append(f"{item.name} was marked by hand")
        elif outcome.answers.get(item.name) == "" and item.name not in marks.by_hand:
            standing.notes.append(f"{item.name} was left blank")
    standing.status = "review" if standing.doubts else "graded"
