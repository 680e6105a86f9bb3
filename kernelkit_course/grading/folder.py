"""The grading folder. Every file in it is written whole or not at all."""

import hashlib
import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from kernelkit_course.errors import CourseError
from kernelkit_course.grading.records import Handin, Outcome, Settings

FORMAT = 1
RESERVED_ON_WINDOWS = r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?"


def digest(data: bytes | str) -> str:
    return hashlib.sha256(data.encode() if isinstance(data, str) else data).hexdigest()


def key(student: str) -> str:
    """A student's id in a form that is safe as a file name and in an address.

    >>> key("Student01"), key("../=1+1")
    ('student01', '1-1-...')
    """
    student = student.casefold()
    is_plain = re.fullmatch(r"[a-z0-9]([a-z0-9_.@-]{0,60}[a-z0-9])?", student)
    if is_plain and not re.fullmatch(RESERVED_ON_WINDOWS, student):
        return student
    words = re.findall(r"[a-z0-9]+", student[:40])
    return "-".join([*words, digest(student)[:10]])


def write(path: Path, content: bytes | str) -> None:
    """Replace a file in one step, so that a kill leaves the old or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    data = content.encode(errors="replace") if isinstance(content, str) else content
    try:
        draft.write_bytes(data)
        draft.replace(path)
    except OSError as error:
        raise CourseError(
            f"Cannot write {path}: {error.strerror}. Is it open in another program?"
        ) from error


class Folder:
    """The layout is nbgrader's, with our JSON records beside its notebooks."""

    def __init__(self, root: Path, settings: Settings) -> None:
        self.root, self.settings = root.resolve(), settings

    @classmethod
    def open(cls, root: Path) -> "Folder":
        if not (root / "grading.json").is_file():
            raise CourseError(
                f"{root} is not a grading folder. Give the one that you gave to "
                "`kernelkit grade` as --out."
            )
        saved = _read(root / "grading.json")
        if saved["format"] > FORMAT:
            raise CourseError(
                f"{root} was written by a newer kernelkit. Upgrade first."
            )
        return cls(root, Settings.from_json(saved["settings"]))

    @classmethod
    def for_grading(cls, root: Path, settings: Settings) -> "Folder":
        """A new folder or an earlier one, whose options carry over."""
        if (root / "grading.json").exists():
            before = cls.open(root).settings
            if before.homework != settings.homework:
                raise CourseError(
                    f"{root} holds the grades of {before.homework}. "
                    f"Give {settings.homework} a folder of its own."
                )
            settings.policy, settings.roster = before.policy, before.roster
            settings.cell_seconds = before.cell_seconds
        elif root.exists() and not _is_unused(root):
            raise CourseError(
                f"{root} is in use for something else. Give a new folder."
            )
        return cls(root, settings)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """SQLite's lock works on every system, and ends when its process does."""
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.root / ".lock", timeout=0)) as database:
            try:
                database.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                raise CourseError(
                    f"Another kernelkit command is at work in {self.root}."
                ) from error
            yield

    def save_settings(self) -> None:
        write(self.root / ".gitignore", "# Student data never belongs in git.\n*\n")
        saved = {"format": FORMAT, "settings": asdict(self.settings)}
        write(self.root / "grading.json", json.dumps(saved, indent=1))

    def submitted(self, student: str) -> Path:
        return self._notebook("submitted", student)

    def autograded(self, student: str) -> Path:
        return self._notebook("autograded", student)

    def handins(self) -> list[Handin]:
        paths = sorted(self.root.glob("submitted/*/handin.json"))
        return [Handin(**_read(path)) for path in paths]

    def save_handin(self, handin: Handin, notebook: bytes | None = None) -> None:
        path = self.submitted(handin.student)
        if notebook is not None:
            write(path, notebook)
        write(path.parents[1] / "handin.json", json.dumps(asdict(handin), indent=1))

    def outcome(self, handin: Handin) -> Outcome | None:
        """The stored outcome, if it is of this notebook on today's assignment."""
        if handin.problem:
            return Outcome("", "", problem=handin.problem)
        path = self.autograded(handin.student).parents[1] / "outcome.json"
        try:
            outcome = Outcome.from_json(_read(path))
        except CourseError:  # absent, or cut short by a power failure: grade it again
            return None
        is_whole = outcome.problem or self.autograded(handin.student).is_file()
        return outcome if is_whole and outcome.is_for(handin, self.settings) else None

    def save_outcome(
        self, student: str, outcome: Outcome, notebook: dict | None
    ) -> None:
        path = self.autograded(student)
        record = path.parents[1] / "outcome.json"
        record.unlink(missing_ok=True)  # it must never describe another notebook
        if notebook is not None:
            write(path, json.dumps(notebook))
        write(record, json.dumps(asdict(outcome), indent=1))

    def _notebook(self, step: str, student: str) -> Path:
        homework = self.settings.homework
        return self.root / step / key(student) / homework / f"{homework}.ipynb"


def _is_unused(root: Path) -> bool:
    """Empty, or as a run leaves it that is killed before it saves its settings."""
    if not root.is_dir():
        return False
    names = {path.name for path in root.iterdir()} - {".DS_Store"}
    return not names or (".lock" in names and all(name[0] == "." for name in names))


def _read(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise CourseError(f"Cannot read {path}: {error}") from error
