"""Collect a download into the grading folder, and grade what has no current result."""

import json
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from importlib.metadata import version
from itertools import chain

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
from kernelkit_course.errors import CourseError
from kernelkit_course.feedback.display import safe_copy
from kernelkit_course.grading.downloads import Download, Upload
from kernelkit_course.grading.export import withdraw
from kernelkit_course.grading.folder import Folder, digest, key
from kernelkit_course.grading.matching import Matcher
from kernelkit_course.grading.records import Handin, Outcome
from kernelkit_course.grading.roster import Roster
from kernelkit_course.grading.versions import choose

BYTES_A_WORKER = 2.5e9  # an answer at its memory limit, with its judge
MAX_WORKERS = 8


def fingerprint(assignment: Assignment, limits: Limits) -> str:
    return digest(f"{assignment.fingerprint} {limits} {version('kernelkit')}")


def default_workers() -> int:
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    room = int(psutil.virtual_memory().total / BYTES_A_WORKER)
    return max(1, min(cores, room, MAX_WORKERS))


def check_policy(folder: Folder, download: Download) -> None:
    """Refuse a deadline or a penalty that could apply to nobody."""
    settings = folder.settings
    uploads: list[Upload | Handin] = [*chain(*download.students), *folder.handins()]
    people = settings.roster.people if settings.roster else []
    has_times = any(u.time for u in uploads) or any(p.submitted for p in people)
    has_flags = any(upload.late is not None for upload in uploads)
    policy = settings.policy
    for person in people:
        settings.times(person)  # a date that cannot be read stops us now, not later
    if policy.penalty and not (has_times or has_flags):
        raise CourseError(
            "Nothing says when the work was handed in, so --late-penalty cannot be "
            "applied. Give a --roster with a 'submitted' column, or Moodle's worksheet."
        )
    if policy.penalty and not (policy.due or has_flags or any(p.due for p in people)):
        raise CourseError("--late-penalty needs a deadline: add --due.")


def collect(
    download: Download,
    assignment: Assignment,
    folder: Folder,
    earlier_roster: Roster | None,
) -> list[str]:
    """Store each student's notebook. Those from an earlier download are kept."""
    matcher = Matcher(earlier_roster or Roster())
    remarks = withdraw(folder)  # if this run is killed, no old grade must look current
    folder.save_settings()
    before = {key(handin.student): handin for handin in folder.handins()}
    for uploads in download.students:
        handin, notebook = choose(uploads, assignment)
        handin.download = download.name
        if earlier := before.pop(key(handin.student), None):
            handin.outdated_time = earlier.outdated_time
            if handin.is_from_lms and handin.identity != earlier.identity:
                person = matcher.find(handin.student, handin.name, handin.source)
                handin.outdated_time = person.submitted if person else ""
            handin.take_details_of(earlier)
            if (
                handin.identity in earlier.replaces
                and download.name != earlier.download
            ):
                continue  # grading the first download again must not undo a repair
            seen = {*earlier.replaces, earlier.identity}
            handin.replaces = sorted(seen - {handin.identity})
        folder.save_handin(handin, notebook)
    for handin in before.values():
        if handin.download == download.name:
            handin.in_last_download = False
            folder.save_handin(handin)
    return remarks


def waiting(folder: Folder, everyone: bool = False) -> list[Handin]:
    """The notebooks that are new, or changed, or whose tests have changed."""
    return [
        handin
        for handin in folder.handins()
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
            result = grader.grade(read_notebook(folder.submitted(handin.student)))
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
            folder.save_outcome(handin.student, outcome, shown)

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
    written = {cell.name for cell in assignment.written if not cell.is_task}
    for cell in shown["cells"]:
        name = cell["metadata"].get("nbgrader", {}).get("grade_id")
        if name in written:
            is_blank = name in result.unanswered
            outcome.answers[name] = (
                "" if is_blank else digest(json.dumps(cell["source"]))
            )
