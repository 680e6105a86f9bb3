"""``kernelkit init``: copy the notebooks, as they were handed out, into a folder."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from kernelkit_course.errors import CourseError
from kernelkit_course.locations import (
    LIBRARY,
    enclosing_course,
    has_keys,
    materials,
    package_files,
)
from kernelkit_course.student.edition import (
    EDITION,
    Edition,
    Files,
    is_notebook,
    read_originals,
)
from kernelkit_course.student.notebooks import as_never_run

COURSE_FILES = [
    "lectures/*.ipynb",
    "assignments/*/*.ipynb",
    "assignments/*/handout/**/*",
]
_ABOUT_THE_SOURCE = b"""\
This is a copy of the library's source, for the lectures to link to. Python imports the
installed library, so a change here has no effect.
"""


def init(
    folder: Annotated[Path, typer.Argument(help="Where to put the notebooks.")],
) -> None:
    """Copy the lectures and blank homework into a folder. Nothing is overwritten."""
    files = _fresh_coursework(folder)
    is_new = not any((folder / name).exists() for name in files)
    if not (folder / LIBRARY.name / "__init__.py").exists():
        files |= _source_to_read()
    copied = sum(_create(folder / name, content) for name, content in files.items())
    if copied and not has_keys(folder):
        edition = Edition.of(files)
        _create(folder / (EDITION if is_new else edition.seen_as), edition.to_json())
    kept = len(files) - copied
    typer.echo(f"{folder}: copied {copied} files, and left {kept} as they were.")


def _fresh_coursework(folder: Path) -> Files:
    source = materials()
    for course in filter(None, [folder, enclosing_course(), source]):
        if originals := read_originals(course):
            return originals
    if (source / "pyproject.toml").exists() and not has_keys(source):
        raise CourseError(
            f"{source} has lost its record of the original notebooks, and those in it "
            "may have been worked in. Run `kernelkit update` with the course's zip."
        )
    found = (path for pattern in COURSE_FILES for path in sorted(source.glob(pattern)))
    paths = {path.relative_to(source).as_posix(): path for path in found}
    return {
        name: as_never_run(path) if is_notebook(name) else path.read_bytes()
        for name, path in paths.items()
        if path.is_file()
    }


def _source_to_read() -> Files:
    """The library, less its ``__init__.py``: so it cannot hide the installed one."""
    files = {
        path.relative_to(LIBRARY.parent).as_posix(): path.read_bytes()
        for path in package_files(LIBRARY.parent)
        if path.is_relative_to(LIBRARY) and path.suffix == ".py"
        if path != LIBRARY / "__init__.py"
    }
    return files | {f"{LIBRARY.name}/README.txt": _ABOUT_THE_SOURCE}


def _create(path: Path, content: bytes) -> bool:
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError), path.open("xb") as file:
        file.write(content)
        return True
    return False
