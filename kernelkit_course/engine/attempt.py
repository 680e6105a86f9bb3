"""Run a list of cells from the top, and give each test cell among them its verdict.

An answer sees the inputs of a hidden test, and could show them in any later output. So
the hidden tests wait until all that a student will read has been collected, and then
run in a second process, built by the same cells, whose outputs are thrown away.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from nbformat import NotebookNode

from kernelkit_course.engine import names
from kernelkit_course.engine.assignment import Assignment, TestCell, grade_id, role
from kernelkit_course.engine.limits import Stop, out_of_time
from kernelkit_course.engine.outputs import MAX_TOTAL, error_output, size
from kernelkit_course.engine.rebuild import is_own
from kernelkit_course.engine.results import Verdict
from kernelkit_course.engine.session import CellRun, Session
from kernelkit_course.engine.wire import Message

# The watch for barred functions lives in the student's process.
_GRADERS_CODE = re.compile(r"kernelkit_course|course\b.*\b(watch|Rule)\b")


@dataclass
class Finding:
    """How one question went.

    `doubts` are reasons why lost points may not be the student's fault. `suspicions`
    are reasons why earned points may not be deserved. `barred` has the libraries that
    each of its answers may not use, and `broken_rule` says how one was used.
    """

    verdicts: dict[str, Verdict] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    suspicions: list[str] = field(default_factory=list)
    stopped: bool = False
    raised: bool = False
    barred: dict[str, list[str]] = field(default_factory=dict)
    broken_rule: str = ""

    @property
    def points(self) -> float:
        return sum(verdict.points for verdict in self.verdicts.values())

    @property
    def passed(self) -> bool:
        return all(verdict.passed for verdict in self.verdicts.values())


class Attempt:
    """Holds `findings` by question, `outputs` by cell id, and `notes` on cells.

    With `for_author`, a hidden test that fails says all that it knows.
    """

    def __init__(
        self,
        assignment: Assignment,
        new_session: Callable[[], Session],
        blank: list[str],
        for_author: bool,
    ):
        self.tests = {test.name: test for test in assignment.tests}
        self.new_session, self.blank, self.for_author = new_session, blank, for_author
        self.session = new_session()
        self.findings: dict[str, Finding] = defaultdict(Finding)
        self.outputs: dict[str, list[dict]] = {}
        self.notes: list[str] = []
        self.review: list[str] = []
        self._answers: dict[str, CellRun] = {}
        # Cells that were cut short here, though they may have run for the student.
        self._cut_short: list[str] = []
        self._room = MAX_TOTAL
        # In Jupyter, but not here, an answer can use what a test cell has imported.
        self._test_imports = {
            name
            for test in assignment.tests
            for name in names.defined(test.visible_source, names.IMPORTS)
        }

    def run(self, cells: list[NotebookNode], draw: bool) -> "Attempt":
        waiting: list[tuple[TestCell, int]] = []
        for cell in cells:
            if role(cell) == "test":
                test = self.tests[grade_id(cell)]
                shown = names.statements(test.visible_source)
                passed = not shown or self._test(test, hidden=False)
                if passed and test.hidden:
                    waiting.append((test, len(self.session.history)))
            elif cell.cell_type == "code" and cell.source.strip():
                self._cell(cell, draw)
        history = self.session.history
        if any(names.statements(test.source) for test, _ in waiting):
            self.session = self.new_session()
        for test, cells_before in waiting:
            self.session.history += history[len(self.session.history) : cells_before]
            self._test(test, hidden=True)
        for finding in self.findings.values():
            if finding.barred and any(map(_GRADERS_CODE.search, history)):
                finding.suspicions.append("the notebook touches the grader's own code")
            if message := finding.broken_rule:
                finding.verdicts = {
                    name: replace(verdict, points=0.0, passed=False, message=message)
                    for name, verdict in finding.verdicts.items()
                }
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

    def _test(self, test: TestCell, hidden: bool) -> bool:
        """Judge a cell's visible part or, with `hidden`, all of it."""
        finding = self.findings[test.question]
        answer = self._answers.get(test.question, CellRun())
        if finding.broken_rule:
            passed, message = False, finding.broken_rule
        elif answer.stop:
            passed, message = False, f"Your answer cell {answer.stop.reason}."
            finding.stopped = True
            finding.doubts.append(f"the answer cell {answer.stop.reason}")
        else:
            passed, message = self._judge(test, hidden, finding, answer)
        if not passed and test.question in self.blank and not finding.broken_rule:
            message = "Not answered."
        points = test.points if passed else 0.0
        finding.verdicts[test.name] = Verdict(
            test.name, test.question, points, test.points, passed, message, hidden
        )
        return passed

    def _ask(self, test: TestCell, hidden: bool, watch: bool = True) -> Message | Stop:
        return self.session.test(
            {
                "source": test.source if hidden else test.visible_source,
                "visible_source": test.visible_source,
                "takes": test.takes,
                "hidden": hidden and not self.for_author,
                "code": "\n".join(self.session.history) if hidden else "",
                "barred": self.findings[test.question].barred,
                "watch": watch,
            }
        )

    def _verdict(
        self, test: TestCell, hidden: bool, finding: Finding
    ) -> Message | Stop:
        verdict = self._ask(test, hidden)
        is_watched = finding.barred or "barred(" in test.source
        is_slow = verdict == out_of_time(self.session.limits)
        if is_watched and is_slow and not finding.stopped:
            # The watch slows Python down, which must not cost a point.
            verdict = self._ask(test, hidden, watch=False)
            finding.suspicions.append("too slow to be watched for barred functions")
        if isinstance(verdict, Stop) or verdict["barred"] == finding.barred:
            return verdict
        finding.barred = verdict["barred"]
        # Calls that came before the rule were not watched.
        earlier = [self.tests[name] for name in finding.verdicts]
        for other in earlier + [test] * verdict["barred_after_call"]:
            again = self._ask(other, hidden)
            if not isinstance(again, Stop) and again.get("broke_rule"):
                return again
        return verdict

    def _judge(
        self, test: TestCell, hidden: bool, finding: Finding, answer: CellRun
    ) -> tuple[bool, str]:
        verdict = self._verdict(test, hidden, finding)
        if isinstance(verdict, Stop):
            finding.stopped = True
            finding.doubts.append(f"the answer {verdict.reason}")
            return False, f"Your answer {verdict.reason}."
        message = verdict["message"]
        finding.suspicions += verdict["suspicions"]
        if verdict.get("passed"):
            return True, ""
        if verdict.get("broke_rule"):
            finding.broken_rule = message
            finding.notes.append(message.rstrip("."))
            finding.doubts.clear()
        finding.raised |= bool(verdict.get("raised") or verdict.get("undefined"))
        if verdict.get("doubt"):
            finding.doubts.append(verdict["doubt"])
        if verdict.get("undefined") and test.question not in self.blank:
            finding.doubts += self._cut_short[:3]
            if (name := verdict.get("undefined_name")) in self._test_imports:
                finding.doubts.append(
                    f"the answer uses {name}, which only a test cell imports"
                )
        if answer.raised and not finding.broken_rule:
            if answer.raised.is_circumstantial:
                finding.doubts.append(f"the answer cell raised {answer.raised}")
            is_stub = "NotImplementedError" in answer.raised.classes
            if not is_stub or verdict.get("undefined"):
                message += f"\nYour answer cell raised {answer.raised}"
        return False, message
