"""What was handed out, so that it can later be told from what a student wrote.

A student's folder keeps this record in ``.kernelkit/``:

- ``edition.json``: the edition that the folder was last brought up to.
- ``seen/*.json``: every edition of which the folder may hold a part.
- ``originals.zip``: the lectures and homework as they were handed out.

Version 0.1.0 wrote no record, so its edition is kept here, in ``edition_0.1.0.json``.
"""

import hashlib
import json
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from kernelkit_course.errors import CourseError

FORMAT = 1
TOP_FOLDER = "kernel-course"
EDITION = ".kernelkit/edition.json"
ORIGINALS = ".kernelkit/originals.zip"
SEEN = ".kernelkit/seen"
COURSEWORK = ("lectures/", "assignments/")
_FIRST_EDITION = Path(__file__).with_name("edition_0.1.0.json")

#: Contents, by their path in the course's folder, with forward slashes.
Files = dict[str, bytes]
#: A cell, as it stands in a notebook's JSON.
Cell = dict[str, Any]


def digest(content: bytes) -> str:
    # Git and editors on Windows change line endings, which is nobody's work.
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def cell_digest(cell: Cell) -> str:
    """Of all that a person can type or paste into a cell."""
    written = [cell["cell_type"], "".join(cell["source"]), cell.get("attachments") or 0]
    return digest(json.dumps(written, sort_keys=True).encode())


def is_notebook(name: str) -> bool:
    """Whether this is a lecture or a homework, and not one of a homework's files."""
    return name.endswith(".ipynb") and "/handout/" not in name


@dataclass(frozen=True)
class Edition:
    """The digest of each file, and of each notebook's cells by their ids.

    `made` is a time in UTC, written so that it sorts, or "" if it is not known.
    """

    made: str
    files: dict[str, str]
    cells: dict[str, dict[str, str]]

    @classmethod
    def of(cls, files: Files, made: str = "") -> "Edition":
        cells = {
            name: {c["id"]: cell_digest(c) for c in json.loads(content)["cells"]}
            for name, content in files.items()
            if is_notebook(name)
        }
        return cls(made, {name: digest(data) for name, data in files.items()}, cells)

    @classmethod
    def from_json(cls, text: bytes) -> "Edition":
        stored = json.loads(text)
        if stored["format"] > FORMAT:
            raise CourseError(
                "That copy of the course needs a newer kernelkit than this one. Unzip "
                'it somewhere else, and follow "Corrections" in its README.md.'
            )
        return cls(str(stored["made"]), dict(stored["files"]), dict(stored["cells"]))

    def to_json(self) -> bytes:
        return json.dumps({"format": FORMAT, **asdict(self)}).encode()

    @property
    def seen_as(self) -> str:
        return f"{SEEN}/{digest(self.to_json())}.json"


@dataclass(frozen=True)
class History:
    """The edition that a folder has, and all that it may have parts of."""

    current: Edition
    seen: list[Edition]

    @classmethod
    def of(cls, folder: Path) -> "History":
        paths = [_FIRST_EDITION, *folder.glob(f"{SEEN}/*.json"), *folder.glob(EDITION)]
        editions = []
        for path in paths:
            try:
                editions.append(Edition.from_json(path.read_bytes()))
            except (ValueError, KeyError, TypeError):
                raise CourseError(
                    f"{path} is damaged. It holds none of your work: delete it, and "
                    "run this again."
                ) from None
        return cls(editions[-1 if (folder / EDITION).exists() else 0], editions)

    def handed_out(self, name: str, content: bytes) -> bool:
        """Whether a file is just as some edition had it."""
        return digest(content) in (edition.files.get(name) for edition in self.seen)

    def cell_ids(self, name: str) -> dict[str, set[str]]:
        """The digest of each text that a notebook has had, with the ids that had it."""
        ids: dict[str, set[str]] = {}
        for edition in self.seen:
            for cell_id, text in edition.cells.get(name, {}).items():
                ids.setdefault(text, set()).add(cell_id)
        return ids


def read_originals(folder: Path) -> Files:
    """The lectures and homework as they were handed out; none, with no such record."""
    if not (folder / ORIGINALS).is_file():
        return {}
    try:
        with zipfile.ZipFile(folder / ORIGINALS) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
    except zipfile.BadZipFile:
        raise CourseError(
            f"{folder / ORIGINALS} is damaged. It holds none of your work: delete it, "
            "and run `kernelkit update` with the course's zip."
        ) from None
