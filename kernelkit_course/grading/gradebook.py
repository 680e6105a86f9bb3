"""Keep nbgrader's gradebook in step with the results, and read the hand marks.

A regrade never changes a hand mark or a comment. If the work under a mark has changed,
the formgrader shows the mark in red until the marker presses Resolve.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path

from nbgrader import api, dbutil
from sqlalchemy import URL, create_engine, text
from sqlalchemy.orm import Session

from kernelkit_course.grading.folder import key
from kernelkit_course.grading.records import Handin, Item, Outcome, Settings

# What we last told the gradebook of each student. It changes in the same transaction
# as the grades, so a kill cannot set the two apart.
TOLD = "CREATE TABLE kernelkit_told (student TEXT PRIMARY KEY, facts TEXT NOT NULL)"


@dataclass
class Marks:
    scores: dict[str, float | None] = field(
        default_factory=dict
    )  # None: awaits marking
    by_hand: list[str] = field(default_factory=list)
    unresolved: list[str] = field(default_factory=list)
    comments: dict[str, str] = field(default_factory=dict)
    flagged: bool = False


def address(path: Path) -> URL:
    return URL.create("sqlite", database=str(path))


class Gradebook:
    """Use it in a `with` block."""

    def __init__(self, path: Path, settings: Settings) -> None:
        if not path.exists():
            _create(path)
        self.settings = settings
        self.book = api.Gradebook(address(path))
        self.db = self.book.db
        name = settings.homework
        self.assignment_id = self.book.update_or_create_assignment(name).id
        notebook = self.book.update_or_create_notebook(name, name)
        self.notebook_id = notebook.id
        self.graded, self.commented = self._update_cells(notebook)

    def __enter__(self) -> "Gradebook":
        return self

    def __exit__(self, *error: object) -> None:
        self.book.close()

    def update(
        self,
        handin: Handin,
        outcome: Outcome,
        name: str,
        doubts: list[str],
        penalty: float,
    ) -> Marks:
        """Enter one student's results. New doubts flag the submission for review."""
        student = key(handin.student)
        submission = self._submission(student)
        # The formgrader shows "last, first", and only if it has both.
        person = self.db.get(api.Student, student)
        person.last_name, person.first_name = name or None, handin.student
        submission.late_submission_penalty = penalty

        query = text("SELECT facts FROM kernelkit_told WHERE student = :student")
        told = json.loads(self.db.scalar(query, {"student": student}) or "{}")
        facts = {
            "doubts": doubts,
            "digest": handin.digest,
            "work": told.get("work", {}),
        }
        is_new = set(doubts) - set(told.get("doubts", []))
        if is_new or (doubts and handin.digest != told["digest"]):
            submission.flagged = True
        elif told.get("doubts") and not doubts:
            submission.flagged = False

        marks = Marks(flagged=bool(submission.flagged))
        self._update_grades(submission, outcome, facts["work"], marks)
        comments = {comment.cell_id: comment for comment in submission.comments}
        for cell, cell_id in self.commented.items():
            if cell_id not in comments:
                self.db.add(api.Comment(cell_id=cell_id, notebook_id=submission.id))
            elif comments[cell_id].manual_comment:
                marks.comments[cell] = comments[cell_id].manual_comment
        self.db.execute(
            text("REPLACE INTO kernelkit_told VALUES (:student, :facts)"),
            {"student": student, "facts": json.dumps(facts)},
        )
        self.db.commit()
        return marks

    def _update_grades(
        self,
        submission: api.SubmittedNotebook,
        outcome: Outcome,
        work: dict[str, list],
        marks: Marks,
    ) -> None:
        earned = {verdict.test: verdict.points for verdict in outcome.verdicts}
        grades = {grade.cell_id: grade for grade in submission.grades}
        for item in self.settings.items:
            grade = grades.pop(self.graded[item.name], None)
            if grade is None:
                grade = api.Grade(
                    cell_id=self.graded[item.name], notebook_id=submission.id
                )
                self.db.add(grade)
            answer = outcome.answers.get(item.name, outcome.digest)
            grade.auto_score = earned.get(item.name, None if answer else 0)
            now = [answer, grade.auto_score, item.points]
            if grade.manual_score is None:
                grade.needs_manual_grade = grade.auto_score is None
            elif work.get(item.name, now) != now:
                grade.needs_manual_grade = True
            work[item.name] = now
            _read_grade(grade, item, marks)
        for withdrawn in grades.values():
            withdrawn.auto_score, withdrawn.needs_manual_grade = 0, False
            work.pop(withdrawn.name, None)
            if withdrawn.manual_score is not None:
                work[withdrawn.name] = []  # so that it is looked at if it comes back

    def _submission(self, student: str) -> api.SubmittedNotebook:
        query = self.db.query(api.SubmittedNotebook).join(api.SubmittedAssignment)
        found = query.filter(
            api.SubmittedAssignment.student_id == student
        ).one_or_none()
        if found is None:
            self.db.merge(api.Student(id=student))
            whole = api.SubmittedAssignment(
                assignment_id=self.assignment_id, student_id=student
            )
            found = api.SubmittedNotebook(
                assignment=whole, notebook_id=self.notebook_id
            )
            self.db.add(found)
            self.db.flush()
        return found

    def _update_cells(self, notebook: api.Notebook) -> tuple[dict, dict]:
        """A cell that left the master stays, worth nothing, to keep its marks."""
        cells = {
            (type(cell), cell.name): cell
            for cell in notebook.grade_cells
            + notebook.task_cells
            + notebook.solution_cells
        }
        for cell in notebook.grade_cells + notebook.task_cells:
            cell.max_score = 0

        def find(kind: type, name: str) -> api.BaseCell:
            if (kind, name) not in cells:
                cells[kind, name] = kind(
                    id=api.new_uuid(), name=name, notebook=notebook
                )
                self.db.add(cells[kind, name])
            return cells[kind, name]

        graded, tasks = {}, {}
        for item in self.settings.items:
            cell = find(
                api.TaskCell if item.kind == "task" else api.GradeCell, item.name
            )
            cell.max_score = item.points
            cell.cell_type = "code" if item.is_test else "markdown"
            graded[item.name] = cell.id
            if item.kind == "task":
                tasks[item.name] = cell.id
        commented = {
            name: tasks.get(name) or find(api.SolutionCell, name).id
            for name in self.settings.commented
        }
        self.db.commit()
        return graded, commented


def _read_grade(grade: api.Grade, item: Item, marks: Marks) -> None:
    score = grade.auto_score if grade.manual_score is None else grade.manual_score
    marks.scores[item.name] = (
        None if score is None else score + (grade.extra_credit or 0)
    )
    if grade.manual_score is not None or grade.extra_credit:
        marks.by_hand.append(item.name)
    if grade.manual_score is not None and grade.needs_manual_grade:
        marks.unresolved.append(item.name)


def _create(path: Path) -> None:
    """nbgrader would run `alembic` from the PATH, and could be killed half way."""
    from alembic.script import ScriptDirectory

    draft = path.with_name(f".{path.name}.part")
    draft.unlink(missing_ok=True)
    engine = create_engine(address(draft))
    with Session(engine) as session:
        session.execute(text("PRAGMA journal_mode = OFF"))
        api.Base.metadata.create_all(session.connection())
        session.execute(text(TOLD))
        session.execute(text("CREATE TABLE alembic_version (version_num VARCHAR(32))"))
        head = ScriptDirectory(dbutil.ALEMBIC_DIR).get_current_head()
        session.execute(
            text("INSERT INTO alembic_version VALUES (:head)"), {"head": head}
        )
        session.commit()
    engine.dispose()
    draft.replace(path)
