"""The students' copy of the course: chosen files only, and no git history."""

import re
from importlib.resources import files as resources
from pathlib import Path

from kernelkit_course.engine import Assignment
from kernelkit_course.errors import CourseError
from kernelkit_course.grading.archives import zip_of
from kernelkit_course.locations import PACKAGES
from kernelkit_course.release import find_sources, released_files

# A list of what goes in, so that nothing added to the checkout goes by accident.
COURSE = [
    *("CHANGELOG.md", "LICENSE*"),
    *("pyproject.toml", "environment.yml", "constraints.txt"),
    "lectures/*.ipynb",
]
# uv would install these for every student.
DEVELOPERS_TOOLS = re.compile(rb"(?ms)^\[dependency-groups\].*?(?=^[\[#]|\Z)")
MARKERS = (b"BEGIN SOLUTION", b"BEGIN HIDDEN TESTS", b"BEGIN MARK SCHEME")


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


def handout_zip(checkout: Path, homework: list[str]) -> tuple[bytes, list[str]]:
    """A zip of the library, lectures and blank homework; and which homework."""
    paths = [path for pattern in COURSE for path in sorted(checkout.glob(pattern))]
    files = {}
    for path in paths + package_files(checkout):
        content = path.read_bytes()
        holds_a_key = path.suffix == ".ipynb" and any(m in content for m in MARKERS)
        if holds_a_key or path.is_symlink():
            raise CourseError(
                f"{path} holds solutions or is a link, so nothing was written. "
                "Move it to solutions/."
            )
        files[path.relative_to(checkout).as_posix()] = content
    readme = resources(__package__) / "templates" / "student_readme.md"
    files["README.md"] = readme.read_bytes()
    files["pyproject.toml"] = DEVELOPERS_TOOLS.sub(b"", files["pyproject.toml"])
    # Released afresh, since assignments/ is where an instructor tries the homework.
    sources = find_sources(checkout, homework)
    for source in sources:
        for name, content in released_files(Assignment.load(source)).items():
            files[f"assignments/{source.stem}/{name}"] = content
    files = {f"kernel-course/{name}": content for name, content in files.items()}
    return zip_of(files), [source.stem for source in sources]
