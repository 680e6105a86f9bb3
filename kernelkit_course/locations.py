"""Where the course's notebooks are: in a checkout, or inside the installed package."""

from pathlib import Path

from .errors import CourseError

MACHINERY = Path(__file__).resolve().parent
LIBRARY = MACHINERY.with_name("kernelkit")
PACKAGES = (LIBRARY, MACHINERY)


def enclosing_checkout(start: Path | None = None) -> Path | None:
    """The copy of the repository that holds `start` (default: the working folder)."""
    start = (start or Path.cwd()).resolve()
    for folder in (start, *start.parents):
        if (folder / "pyproject.toml").is_file() and (folder / "lectures").is_dir():
            return folder
    return None


def find_checkout(start: Path | None = None) -> Path:
    """As `enclosing_checkout`, for the commands that cannot work without one."""
    checkout = enclosing_checkout(start)
    if checkout is None:
        raise CourseError(
            "This command works on the course's repository: run it from the folder "
            "that holds pyproject.toml and lectures/."
        )
    return checkout


def materials() -> Path:
    """The folder whose lectures/ and assignments/ came with this installation."""
    packaged = MACHINERY / "materials"
    return packaged if packaged.is_dir() else MACHINERY.parent
