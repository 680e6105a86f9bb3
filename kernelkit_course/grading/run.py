"""Collect a download into the grading folder, and grade what has no current result."""

import json
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from importlib.metadata import version

import psutil
from tqdm import tqdm

from kernelkit_course.engine import (
    Assignment,
    Grader,
    Limits,
    Result,
    WrongHomework,
    read_notebook,
)
from kernelkit_course.engine.rebuild import FOREIGN
from kernelkit_course.errors import CourseError
from kernelkit_course.feedback.copying.comparison import key_doubts
from kernelkit_course.feedback.display import safe_copy
from kernelkit_course.grading.decisions import read_decisions
from kernelkit_course.grading.folder import Folder, write
from kernelkit_course.grading.ownership import check_subjects, works
from kernelkit_course.grading.records import Handin, Outcome, digest
from kernelkit_course.grading.roster import RosterFile
from kernelkit_course.grading.versions import Found

BYTES_A_WORKER = 2.5e9  # an answer at its memory limit, with its judge
MAX_WORKERS = 8


def fingerprint(assignment: Assignment, limits: Limits) -> str:
    return digest(f"{assignment.fingerprint} {limits} {version('kernelkit')}")


def default_workers() -> int:
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    room = int(psutil.virtual_memory().total / BYTES_A_WORKER)
    return max(1, min(cores, room, MAX_WORKERS))


def check_inputs(folder: Folder, found: list[Found], roster: RosterFile | None) -> None:
    """Refuse, before it enters the record, what can only be a mistake."""
    policy, record = folder.settings.policy, folder.record()
    if roster and roster.bad_dates and (policy.due or policy.penalty):
        raise CourseError(roster.bad_dates[0])
    decisions = read_decisions(folder)
    if roster:
        check_subjects(decisions, folder, roster.roster)
    handins = [handin for versions in found for handin, _ in versions]
    foreign = [h.resemblance < FOREIGN for h in handins if not h.problem]
    if record and sum(foreign) > max(len(foreign) / 2, 2):
        raise CourseError(
            f"Most of these notebooks are not {folder.settings.homework}, so none was "
            "taken. Is this the download of another homework?"
        )
    handins += [handin for versions in record.values() for handin in versions]
    rosters = folder.rosters() + ([roster.roster] if roster else [])
    people = [person for roster in rosters for person in roster.people]
    has_times = any(h.time for h in handins) or any(p.submitted for p in people)
    has_flags = any(handin.late is not None for handin in handins)
    if policy.penalty and not (has_times or has_flags):
        raise CourseError(
            "Nothing says when the work was handed in, so --late-penalty cannot be "
            "applied. Give a --roster with a 'submitted' column, or Moodle's worksheet."
        )
    if policy.penalty and not (policy.due or has_flags or any(p.due for p in people)):
        raise CourseError("--late-penalty needs a deadline: add --due.")


def collect(found: list[Found], folder: Folder) -> list[Handin]:
    """Enter a download in the record. Returns the versions that are new to it."""
    new = []
    times = [d.label for d in read_decisions(folder) if d.kind == "submitted"]
    for versions in found:
        for handin, file in versions:
            handin.earlier_times = times
            if handin.digest and not folder.submitted(handin).exists():
                notebook = file.read()
                if digest(notebook) != handin.digest:
                    raise CourseError(f"{file.path} changed just now. Run this again.")
                write(folder.submitted(handin), notebook)
        new += folder.add_handins([handin for handin, _ in versions])
    return new


def waiting(folder: Folder, everyone: bool = False) -> list[Handin]:
    """The notebooks that count or may count, and have no result on today's tests."""
    homework = folder.settings.homework
    choices = [work.choice(homework) for work in works(folder) if work.handins]
    wanted = {folder.autograded(h): h for c in choices for h in [c.handin, *c.rivals]}
    return [
        handin
        for handin in wanted.values()
        if not handin.problem
        if everyone or (outcome := folder.outcome(handin)) is None or outcome.try_again
    ]


def grade_all(
    handins: list[Handin],
    assignment: Assignment,
    folder: Folder,
    make_grader: Callable[[], Grader],
    workers: int | None,
) -> None:
    """Each result is stored as it comes, once the key itself has passed."""

    def grade(handin: Handin) -> None:
        outcome = Outcome(handin.digest, folder.settings.fingerprint)
        shown = None
        try:
            result = grader.grade(read_notebook(folder.submitted(handin)))
            shown = safe_copy(result.notebook, assignment)
            _fill(outcome, result, shown, assignment)
        except WrongHomework as error:
            outcome.problem = f"{handin.file}: {error}"
        except Exception as error:  # one notebook must not stop the class
            outcome.problem = (
                f"the grader failed, and will try again next time: {error}"
            )
            outcome.try_again = True
        key_passes.result()
        if not stopping:
            folder.save_outcome(handin, outcome, shown)

    stopping = False
    with (
        ThreadPoolExecutor(workers or default_workers()) as pool,
        make_grader() as grader,
    ):
        try:
            key_passes = pool.submit(grader.verify)
            jobs = [pool.submit(grade, handin) for handin in handins]
            done = as_completed(jobs)
            for job in tqdm(done, "Grading", len(jobs), unit=" notebooks"):
                job.result()
        finally:
            stopping = True  # what is cut short now is no fault of the student's
            pool.shutdown(wait=False, cancel_futures=True)


def _fill(
    outcome: Outcome, result: Result, shown: dict, assignment: Assignment
) -> None:
    outcome.verdicts = list(result.verdicts)
    outcome.notes, outcome.review = list(result.repairs), list(result.review)
    outcome.review += key_doubts(shown["cells"], assignment)
    written = {cell.name for cell in assignment.written if not cell.is_task}
    for cell in shown["cells"]:
        name = cell["metadata"].get("nbgrader", {}).get("grade_id")
        if name in written:
            is_blank = name in result.unanswered
            outcome.answers[name] = (
                "" if is_blank else digest(json.dumps(cell["source"]))
            )
