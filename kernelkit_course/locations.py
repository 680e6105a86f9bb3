"""Where the course's notebooks are: in a checkout, or inside the installed package."""

from pathlib import Path

from .errors import CourseError

MACHINERY = Path(__file__).resolve().parent
LIBRARY = MACHINERY.with_name("kernelkit")
PACKAGES = (LIBRARY, MACHINERY)
WELCOME = "lectures/00_welcome.ipynb"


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


def enclosing_course(start: Path | None = None) -> Path | None:
    """The student's folder, or the checkout, that holds `start`."""
    start = (start or Path.cwd()).resolve()
    for folder in (start, *start.parents):
        if (folder / WELCOME).is_file() or (folder / ".kernelkit").is_dir():
            return folder
    return enclosing_checkout(start)


def has_keys(folder: Path) -> bool:
    """Whether this is an instructor's copy. A student may have a solutions/ too."""
    return (folder / "solutions").is_dir() and (folder / "nbgrader_config.py").is_file()


def materials() -> Path:
    """The folder whose lectures/ and assignments/ came with this installation."""
    packaged = MACHINERY / "materials"
    return packaged if packaged.is_dir() else MACHINERY.parent


def package_files(root: Path) -> list[Path]:
    """Both packages' code and data under `root`, without caches or notebooks."""
    return [
        path
        for package in PACKAGES
        for path in sorted((root / package.name).rglob("*"))
        if path.is_file() and path.suffix != ".ipynb"
        if not any(
            part.startswith((".", "__pycache__"))
            for part in path.relative_to(root).parts
        )
    ]
