"""Run a list of cells from the top, and give each test cell among them its verdict."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from nbformat import NotebookNode

from kernelkit_course.engine import names
from kernelkit_course.engine.assignment import Assignment, TestCell, grade_id, role
from kernelkit_course.engine.limits import Stop
from kernelkit_course.engine.outputs import MAX_TOTAL, error_output, size
from kernelkit_course.engine.rebuild import is_own
from kernelkit_course.engine.results import Verdict
from kernelkit_course.engine.session import CellRun, Session


@dataclass
class Finding:
    """How one question went.

    `doubts` are reasons why lost points may not be the student's fault. `suspicions`
    are reasons why earned points may not be deserved.
    """

    verdicts: list[Verdict] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    suspicions: list[str] = field(default_factory=list)
    stopped: bool = False
    raised: bool = False
    barred: str = ""

    @property
    def points(self) -> float:
        return sum(verdict.points for verdict in self.verdicts)

    @property
    def passed(self) -> bool:
        return all(verdict.passed for verdict in self.verdicts)


class Attempt:
    """Holds `findings` by question, `outputs` by cell id, and `notes` on cells."""

    def __init__(self, assignment: Assignment, session: Session, blank: list[str]):
        self.tests = {test.name: test for test in assignment.tests}
        self.session, self.blank = session, blank
        self.findings: dict[str, Finding] = defaultdict(Finding)
        self.outputs: dict[str, list[dict]] = {}
        self.notes: list[str] = []
        self.review: list[str] = []
        self._answers: dict[str, CellRun] = {}
        # Cells that were cut short here, though they may have run for the student.
        self._cut_short: list[str] = []
        self._room = MAX_TOTAL
        # In Jupyter, but not here, an answer can use what a test cell has imported.
        self._lent = {
            name
            for test in assignment.tests
            for name in names.defined(test.visible_source, names.IMPORTS)
        }

    def run(self, cells: list[NotebookNode], draw: bool) -> "Attempt":
        for cell in cells:
            if role(cell) == "test":
                self._test(self.tests[grade_id(cell)])
            elif cell.cell_type == "code" and cell.source.strip():
                self._cell(cell, draw)
        for finding in self.findings.values():
            if finding.barred:
                finding.doubts.clear()
                finding.verdicts = [
                    replace(v, points=0.0, passed=False, message=finding.barred)
                    for v in finding.verdicts
                ]
        return self

    def _cell(self, cell: NotebookNode, draw: bool) -> None:
        run = self.session.run(cell.source, draw and self._room > 0)
        outputs = self.outputs[cell.id] = []
        for output in run.outputs:
            self._room -= size(output)
            if self._room > 0:
                outputs.append(output)
        first_line = cell.source.strip().partition("\n")[0][:40]
        label = (
            f"cell {grade_id(cell)}" if grade_id(cell) else f"the cell `{first_line}`"
        )
        problem = ""
        if run.stop:
            outputs.append(error_output("Stopped", f"this cell {run.stop.reason}"))
            problem = f"{label} {run.stop.reason}"
        elif run.raised:
            name = run.raised.classes[0]
            detail = str(run.raised).removeprefix(name).lstrip(": ")
            outputs.append(error_output(name, detail))
            if run.raised.is_circumstantial:
                problem = f"{label} raised {run.raised}"
            elif run.went_on:
                self.notes.append(
                    f"{label} raised {run.raised}; the definitions below were still run"
                )
        if any("skipped in grading]" in output.get("text", "") for output in outputs):
            self.notes.append(
                f"a shell command, install or exit was skipped in {label}"
            )
        if problem:
            self._cut_short.append(problem)
            self.notes.append(problem)
            if role(cell) != "answer" and not is_own(cell) and run.stop:
                self.review.append(problem)
        if role(cell) == "answer":
            self._answers[grade_id(cell)] = run

    def _test(self, test: TestCell) -> None:
        finding = self.findings[test.question]
        answer = self._answers.get(test.question, CellRun())
        if finding.barred:
            passed, message = False, finding.barred
        elif answer.stop:
            passed, message = False, f"Your answer cell {answer.stop.reason}."
            finding.stopped = True
            if not answer.stop.certain:
                finding.doubts.append(f"the answer cell {answer.stop.reason}")
        else:
            passed, message = self._judge(test, finding, answer)
        if not passed and test.question in self.blank and not finding.barred:
            message = "Not answered."
        points = test.points if passed else 0.0
        finding.verdicts.append(
            Verdict(test.name, test.question, points, test.points, passed, message)
        )

    def _judge(
        self, test: TestCell, finding: Finding, answer: CellRun
    ) -> tuple[bool, str]:
        verdict = self.session.test(test)
        if isinstance(verdict, Stop):
            finding.stopped = True
            reasons = finding.notes if verdict.certain else finding.doubts
            reasons.append(f"the answer {verdict.reason}")
            return False, f"Your answer {verdict.reason}."
        message = verdict["message"]
        finding.suspicions += verdict["unclear"]
        if verdict.get("passed"):
            return True, ""
        if verdict.get("barred"):
            finding.barred = message
            finding.notes.append(message.rstrip("."))
        finding.raised |= bool(verdict.get("raised") or verdict.get("undefined"))
        if verdict.get("doubt"):
            finding.doubts.append(verdict["doubt"])
        if verdict.get("undefined") and test.question not in self.blank:
            finding.doubts += self._cut_short[:3]
            finding.doubts += [
                f"the answer uses {name}, which only a test cell imports"
                for name in sorted(self._lent)
                if f"name '{name}' is not defined" in message
            ]
        if answer.raised and not finding.barred:
            if answer.raised.is_circumstantial:
                finding.doubts.append(f"the answer cell raised {answer.raised}")
            if "NotImplementedError" not in answer.raised.classes or verdict.get(
                "undefined"
            ):
                message += f"\nYour answer cell raised {answer.raised}"
        return False, message
