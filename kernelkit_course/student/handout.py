"""``kernelkit handout``: the students' copy. Chosen files only, and no git history."""

import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from kernelkit_course.errors import CourseError
from kernelkit_course.locations import find_checkout, package_files
from kernelkit_course.release import find_sources, released_files
from kernelkit_course.student.edition import (
    COURSEWORK,
    EDITION,
    ORIGINALS,
    TOP_FOLDER,
    Edition,
    Files,
    is_notebook,
)
from kernelkit_course.student.notebooks import as_never_run, linking_only_to

# A list of what goes in, so that nothing added to the checkout goes by accident.
COURSE = [
    *("CHANGELOG.md", "LICENSE*"),
    *("pyproject.toml", "environment.yml", "constraints.txt"),
    "lectures/[!.]*.ipynb",
]
# uv would install these for every student.
DEVELOPERS_TOOLS = re.compile(rb"(?ms)^\[dependency-groups\].*?(?=^[\[#]|\Z)")
MARKERS = (b"BEGIN SOLUTION", b"BEGIN HIDDEN TESTS", b"BEGIN MARK SCHEME")


def handout(
    out: Annotated[Path, typer.Argument(help="The zip file to write.")],
    homework: Annotated[
        list[str] | None, typer.Option(help="Only this homework; may be given again.")
    ] = None,
) -> None:
    """Zip the course for students: no solutions, and no git history."""
    from kernelkit_course.grading.commands import zip_name
    from kernelkit_course.grading.folder import write

    content, names = handout_zip(find_checkout(), homework or [])
    write(zip_name(out), content)
    typer.echo(f"Wrote {out}: {', '.join(['the library', 'the lectures', *names])}.")


def handout_zip(checkout: Path, homework: list[str]) -> tuple[bytes, list[str]]:
    """A zip of the library, lectures and blank homework; and which homework."""
    from kernelkit_course.engine import Assignment

    sources = find_sources(checkout, homework)
    names = [source.stem for source in sources]
    paths = [path for pattern in COURSE for path in sorted(checkout.glob(pattern))]
    files = {}
    for path in paths + package_files(checkout):
        name, content = path.relative_to(checkout).as_posix(), path.read_bytes()
        holds_a_key = is_notebook(name) and any(m in content for m in MARKERS)
        if holds_a_key or path.is_symlink():
            raise CourseError(
                f"{path} holds solutions or is a link, so nothing was written. "
                "Move it to solutions/."
            )
        if is_notebook(name):
            content = linking_only_to(names, as_never_run(path))
        files[name] = content
    files["README.md"] = Path(__file__).with_name("student_readme.md").read_bytes()
    files["pyproject.toml"] = DEVELOPERS_TOOLS.sub(b"", files["pyproject.toml"])
    # Released afresh, since assignments/ is where an instructor tries the homework.
    for source in sources:
        for name, content in released_files(Assignment.load(source)).items():
            files[f"assignments/{source.stem}/{name}"] = content
    return with_record(files, datetime.now(UTC)), names


def with_record(files: Files, made: datetime) -> bytes:
    """Zip the files, with the record that `init` and `update` work from."""
    from kernelkit_course.grading.archives import zip_of

    stamp = made.astimezone(UTC).isoformat(timespec="microseconds")
    made = made.astimezone()  # a zip's dates are local time
    coursework = {
        n: content for n, content in files.items() if n.startswith(COURSEWORK)
    }
    record = {
        EDITION: Edition.of(files, stamp).to_json(),
        ORIGINALS: zip_of(coursework, made),
    }
    return zip_of({f"{TOP_FOLDER}/{n}": c for n, c in (files | record).items()}, made)
