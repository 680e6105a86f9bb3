"""Read the hand-out that a student was sent, and refuse anything else."""

import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PureWindowsPath

from kernelkit_course.errors import CourseError
from kernelkit_course.student.edition import (
    EDITION,
    TOP_FOLDER,
    Edition,
    Files,
    read_originals,
)

MAX_BYTES = 2**30


def read_handout(path: Path) -> tuple[Edition, Files]:
    """From a zip or, since some browsers unzip a download, from its folder."""
    if not path.exists():
        raise CourseError(f"There is no {path}. Give the zip that you downloaded.")
    try:
        return _from_folder(path) if path.is_dir() else _from_zip(path)
    except (zipfile.BadZipFile, zlib.error, RuntimeError):
        problem = "is not a zip, or was cut short"
    except (KeyError, ValueError, TypeError, FileNotFoundError):
        problem = "has been changed or damaged since it was handed out"
    raise CourseError(f"{path} {problem}. Download it again. Nothing was changed.")


def _from_folder(path: Path) -> tuple[Edition, Files]:
    root = path / TOP_FOLDER if (path / TOP_FOLDER / EDITION).exists() else path
    if not (root / EDITION).exists():
        raise _not_ours(path)
    originals = read_originals(root)
    return _read(path, lambda name: originals.get(name) or (root / name).read_bytes())


def _from_zip(path: Path) -> tuple[Edition, Files]:
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            _refuse_escape(path, name)
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise CourseError(f"{path} holds over 1 GB, so it is not the course.")
        if f"{TOP_FOLDER}/{EDITION}" not in archive.namelist():
            raise _not_ours(path)
        return _read(path, lambda name: archive.read(f"{TOP_FOLDER}/{name}"))


def _read(path: Path, read: Callable[[str], bytes]) -> tuple[Edition, Files]:
    edition = Edition.from_json(read(EDITION))
    for name in edition.files:
        _refuse_escape(path, name)
        if not name or any(p.startswith(".") for p in PureWindowsPath(name).parts):
            raise _not_ours(path)  # it would write in .git, .venv or the record
    files = {name: read(name) for name in edition.files}
    if Edition.of(files, edition.made) != edition or "pyproject.toml" not in files:
        raise ValueError("the files are not those of the edition")
    return edition, files


def _refuse_escape(path: Path, name: str) -> None:
    place = PureWindowsPath(name)  # which knows both kinds of slash, and drives
    if place.anchor or ".." in place.parts:
        raise CourseError(
            f"{path} would write {name!r}, outside your folder. Nothing was changed."
        )


def _not_ours(path: Path) -> CourseError:
    return CourseError(
        f"{path} is not a hand-out of this course, or is one of version 0.1.0, which "
        "is older than this one. Nothing was changed."
    )
