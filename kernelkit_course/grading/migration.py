"""Bring a grading folder of format 1, which held one hand-in a student, to format 2."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from kernelkit_course.errors import CourseError
from kernelkit_course.grading.downloads import stem
from kernelkit_course.grading.lateness import parse_time
from kernelkit_course.grading.records import NOT_KEPT, Handin, digest, file_stem
from kernelkit_course.grading.roster import Person, Roster


def new_files(root: Path, homework: str, roster: Any) -> Iterator[tuple[Path, bytes]]:
    """None of these replaces a file that format 1 needs, so a kill loses nothing."""
    day_first = roster and roster["day_first"]
    if roster:
        people = [_person(p, roster["kind"], day_first) for p in roster["people"]]
        saved = asdict(Roster(roster["kind"], people, "Participant"))
        yield root / "rosters" / "earlier.json", json.dumps(saved, indent=1).encode()
    for record in root.glob("submitted/*/handin.json"):
        notebook = record.parent / homework / f"{homework}.ipynb"
        handins = _handins(_read(record), notebook, day_first)
        saved_handins = json.dumps([asdict(handin) for handin in handins], indent=1)
        yield record.with_name("handins.json"), saved_handins.encode()
        if name := file_stem(handins[0].digest):
            yield record.with_name(f"{name}.ipynb"), notebook.read_bytes()
    for record in root.glob("autograded/*/outcome.json"):
        with suppress(ValueError):  # cut short, so it was to be graded again anyway
            name = file_stem(json.loads(record.read_bytes())["digest"])
            yield record.with_name(f"{name}.json"), record.read_bytes()
            if (notebook := record.parent / homework / f"{homework}.ipynb").is_file():
                yield record.with_name(f"{name}.ipynb"), notebook.read_bytes()
    grades, stamp = root / "grades.csv", root / ".exported"
    is_ours = grades.is_file() and stamp.is_file()
    if is_ours and stamp.read_bytes() == digest(grades.read_bytes()).encode():
        yield stamp, grades.read_bytes()


def old_files(root: Path, homework: str) -> list[Path]:
    names = ("handin.json", "outcome.json", f"{homework}/{homework}.ipynb", homework)
    return [
        student / name
        for student in [*root.glob("submitted/*"), *root.glob("autograded/*")]
        for name in names
        if (student / name).exists()
    ]


def _read(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise CourseError(f"Cannot read {path}: {error}") from error


def _handins(
    old: dict[str, Any], notebook: Path, day_first: bool | None
) -> list[Handin]:
    kept = {name: value for name, value in old.items() if name in vars(Handin(""))}
    handin = Handin(**kept, resemblance=1, answered=1)
    handin.outdated_time = "".join(_times(handin.outdated_time, day_first))
    if handin.digest:  # it was handed in no later than it was stored
        handin.saved = datetime.fromtimestamp(notebook.stat().st_mtime, UTC).isoformat()
    was_put_in = stem(handin.file).casefold() == handin.student.casefold()
    if not (was_put_in and handin.is_from_lms and old["replaces"]):
        return [handin]
    # Format 1 gave such a file the LMS's details, and dropped what it replaced.
    replaced = Handin(
        handin.student, handin.name, handin.source, handin.late, handin.time
    )
    replaced.problem = NOT_KEPT
    handin.name, handin.source, handin.late, handin.time = "", "file", None, ""
    return [handin, replaced]


def _person(old: dict[str, Any], kind: str, day_first: bool | None) -> Person:
    person = Person(old["id"], old["name"], old["aliases"], kind)
    person.email = next((a for a in [old["id"], *old["aliases"]] if "@" in a), "")
    person.submitted = _times(old["submitted"], day_first)
    person.due = _times(old["due"], day_first)
    person.unread_due = [old["due"]] if old["due"] and not person.due else []
    return person


def _times(text: str, day_first: bool | None) -> list[str]:
    """Without a late policy, format 1 kept dates that it could not read."""
    try:
        return [parse_time(text, "", day_first).isoformat()]
    except CourseError:
        return []
