"""``kernelkit release``: make assignments/ from solutions/."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kernelkit_course.errors import CourseError
from kernelkit_course.locations import enclosing_checkout, find_checkout, materials

if TYPE_CHECKING:
    from kernelkit_course.engine import Assignment


def release(
    homework: Annotated[
        list[str] | None, typer.Argument(help="Such as hw1. The default is all.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing; fail if a release is stale.")
    ] = False,
) -> None:
    """Write the students' version of each homework to assignments/."""
    from kernelkit_course.engine import Assignment, Grader
    from kernelkit_course.feedback.outline import check_readings

    checkout = find_checkout()
    stale = []
    for source in find_sources(checkout, homework or []):
        assignment = Assignment.load(source)
        folder = checkout / "assignments" / source.parent.name
        files = released_files(assignment)
        check_readings(assignment.master, checkout / "lectures")
        if strays := _strays(folder, files):
            raise CourseError(
                f"{folder} holds files that are not part of the release, and students "
                f"would get them: {', '.join(strays)}. Move or delete them."
            )
        changed = [
            name
            for name, content in files.items()
            if not _holds(folder / name, content)
        ]
        if check:
            stale += [folder.name] if changed else []
            continue
        _protect_work(folder / source.name)
        with Grader(assignment, sandbox=False) as grader:
            grader.verify()
            grader.verify_blank()
        for name in changed:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(files[name])
        typer.echo(
            f"{folder.name}: {'written' if changed else 'unchanged'}; "
            f"{assignment.auto_max:g} of {assignment.max_score:g} points are "
            "auto-graded; the key earns them all, and the blank none"
        )
    if stale:
        raise CourseError(f"Out of date: run `kernelkit release {' '.join(stale)}`.")
    if check:
        typer.echo("The releases are up to date.")


def find_sources(checkout: Path, homework: list[str]) -> list[Path]:
    """The notebooks solutions/NAME/NAME.ipynb: those named, or else all."""
    sources = {
        path.stem: path
        for path in sorted(checkout.glob("solutions/*/*.ipynb"))
        if path.stem == path.parent.name
    }
    wanted = [Path(name).stem for name in homework] or list(sources) or ["NAME"]
    for name in wanted:
        if name not in sources:
            raise CourseError(
                f"There is no solutions/{name}/{name}.ipynb in {checkout}. "
                f"The homeworks there are: {', '.join(sources) or 'none'}."
            )
    return [sources[name] for name in wanted]


def find_assignment(homework: str) -> Path:
    """The source notebook of "hw1" in this checkout, or the one at a path."""
    if homework.endswith(".ipynb"):
        if not Path(homework).is_file():
            raise CourseError(f"There is no source notebook {homework}.")
        return Path(homework)
    checkout = enclosing_checkout() or materials()
    if not (checkout / "solutions").is_dir():
        raise CourseError(
            "Grading needs the solutions: run this in the instructor's copy of the "
            "course, or give the path of a source notebook."
        )
    return find_sources(checkout, [homework])[0]


def released_files(assignment: "Assignment") -> dict[str, bytes]:
    """Everything that students get, by file name: the notebook and its handout/."""
    import nbformat

    from kernelkit_course.engine.leaks import leaks

    files = {name: path.read_bytes() for name, path in assignment.handout.items()}
    if found := leaks(assignment, files):
        heading = f"{assignment.path} was not released, as it would leak:"
        raise CourseError("\n- ".join([heading, *found]))
    notebook = nbformat.writes(assignment.released) + "\n"
    return {assignment.path.name: notebook.encode(), **files}


def _protect_work(path: Path) -> None:
    """Refuse to overwrite a release in which someone has written answers."""
    from kernelkit_course.engine import read_notebook
    from kernelkit_course.engine.assignment import is_intact, role

    try:
        cells = read_notebook(path).cells if path.exists() else []
    except CourseError as error:
        raise CourseError(f"Move or delete {path}: {error}.") from None
    if any(role(c) in ("answer", "written") and not is_intact(c) for c in cells):
        raise CourseError(f"{path} has been worked in. Move or delete it first.")


def _holds(path: Path, content: bytes) -> bool:
    # On Windows, git may have changed the line endings.
    return path.is_file() and path.read_bytes().splitlines() == content.splitlines()


def _strays(folder: Path, files: dict[str, bytes]) -> list[str]:
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(
        path.as_posix()
        for path in found
        if path.as_posix() not in files
        if not any(part.startswith((".", "__pycache__")) for part in path.parts)
    )
