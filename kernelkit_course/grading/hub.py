"""Find one homework's hand-ins in the folders of plain nbgrader, as on a JupyterHub.

`nbgrader submit` writes EXCHANGE/COURSE/inbound/ID+HW+TIME[+RANDOM]/, and
`nbgrader collect` copies the last of those to submitted/ID/HW/, with timestamp.txt.
"""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from kernelkit_course.errors import CourseError
from kernelkit_course.grading.archives import File
from kernelkit_course.grading.lateness import parse_time

INBOUND = re.compile(r"([^+]+)\+([^+]+)\+(\d{4}-\d\d-\d\d.*?)(\+[\w=-]{12})?")
STAMP, SECRET = "timestamp.txt", "submission_secret.txt"


class Submission(NamedTuple):
    student: str
    time: datetime | None
    files: list[File]
    doubt: str = ""


def submissions(files: list[File], homework: str, root: str) -> list[Submission] | None:
    """None if the files, which are in a folder called `root`, are not nbgrader's."""
    if (found := _in_exchange(files, homework)) is not None:
        return found
    if (found := _in_submitted(files, homework, root)) is not None:
        return found
    if len({file.parts[0] for file in files}) == 1 and files[0].parts[1:]:
        return submissions([f.below(1) for f in files], homework, files[0].parts[0])
    return None


def _in_exchange(files: list[File], homework: str) -> list[Submission] | None:
    folders: dict[tuple[str, ...], list[File]] = defaultdict(list)
    for file in files:
        # Below inbound/ itself, the course's folder, or the exchange's root.
        depth = file.parts.index("inbound") + 1 if "inbound" in file.parts[:2] else 0
        if file.parts[depth:] and INBOUND.fullmatch(file.parts[depth]):
            folders[file.parts[: depth + 1]].append(file.below(depth + 1))
    if not folders or _has_other_students(files):
        return None
    found, courses = [], set()
    for (*course, name), inside in folders.items():
        student, assignment, time, _ = re.findall(INBOUND.pattern + "$", name)[0]
        if assignment.casefold() == homework.casefold():
            found.append(Submission(student, _time(time), inside))
            courses.add("/".join(course))
    if len(courses) > 1:
        raise CourseError(
            f"Several courses have a {homework}. Give one of these folders: "
            f"{', '.join(sorted(courses))}."
        )
    return _with_owners_checked(found)


def _with_owners_checked(found: list[Submission]) -> list[Submission]:
    """Any account can write to the exchange, under any id."""
    owners = [submission.files[0].owner() for submission in found]
    pairs = list(zip(found, owners, strict=True))
    if sum(s.student == owner for s, owner in pairs) <= len(found) / 2:
        return found  # a copy, or a hub whose ids are not its accounts
    return [
        s
        if owner == s.student
        else s._replace(doubt=f"handed in by the account '{owner}'")
        for s, owner in pairs
    ]


def _has_other_students(files: list[File]) -> bool:
    """One student's files must not pass for the whole download's layout."""
    theirs = {
        file.parts[0]
        for file in files
        if {"inbound", "outbound"} & {*file.parts[:2]}
        or INBOUND.fullmatch(file.parts[0])
    }
    others = (f for f in files if f.parts[0] not in theirs | {"feedback"})
    return any(".ipynb" in f.name or f.is_zip for f in others)


def _in_submitted(
    files: list[File], homework: str, root: str
) -> list[Submission] | None:
    inside = [f.below(1) for f in files if f.parts[0] == "submitted" and f.parts[3:]]
    if inside:  # the course's own folder, with source/ and release/ beside
        files, root = inside, "submitted"
    work = [file for file in files if ".ipynb" in file.name or file.name == STAMP]
    is_stamped = any(file.parts[2:] == (STAMP,) for file in work)
    is_named = root == "submitted" and any(f.parts[1:2] == (homework,) for f in work)
    if not (is_stamped or is_named) or not all(file.parts[2:] for file in work):
        return None
    folders = defaultdict(list)
    for file in files:
        if file.parts[2:] and file.parts[1].casefold() == homework.casefold():
            folders[file.parts[0]].append(file.below(2))
    return [
        Submission(student, _stamp(inside), inside)
        for student, inside in folders.items()
    ]


def _stamp(files: list[File]) -> datetime | None:
    for file in files:
        if file.parts == (STAMP,):
            with suppress(CourseError):
                return _time(file.read()[:100].decode(errors="replace"))
    return None


def _time(text: str) -> datetime | None:
    """nbgrader takes no zone to mean UTC. A name such as EST is the course's own."""
    text, is_local = re.subn(r" (?!UTC|GMT)[A-Z]{3,5}$", "", text.strip())
    try:
        time = parse_time(text, STAMP)
    except CourseError:
        return None
    return time if time.tzinfo or is_local else time.replace(tzinfo=UTC)
