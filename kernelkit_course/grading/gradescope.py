"""Write a Gradescope autograder; and, as a script, be that autograder."""

import json
import os
import sys
import time
from dataclasses import asdict, replace
from importlib.metadata import requires, version
from importlib.resources import files
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement

from kernelkit_course.engine import (
    Assignment,
    Grader,
    Limits,
    Result,
    SandboxUnavailable,
    WrongHomework,
    names,
    read_notebook,
)
from kernelkit_course.errors import CourseError
from kernelkit_course.grading.archives import list_files, zip_of
from kernelkit_course.grading.downloads import Upload
from kernelkit_course.grading.versions import choose
from kernelkit_course.locations import LIBRARY, package_files

CONTAINER_MEMORY = "2.0 CPU, 3.0GB RAM"  # the least setting that holds an answer's 2 GB
OWN_MEMORY = 600 * 2**20  # of the grader, the judge and the libraries
SPARE_SECONDS = 60  # to start, and to write the results
MEMORY_LIMIT_FILES = (  # in version 2 of cgroups, and in version 1
    Path("/sys/fs/cgroup/memory.max"),
    Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"),
)
PROJECT = """\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "kernelkit"
version = "{version}"
dependencies = {dependencies}

[tool.hatch.build.targets.wheel]
packages = ["kernelkit", "kernelkit_course"]
"""


def bundle(
    assignment: Assignment, limits: Limits, sandbox: bool, minutes: int
) -> bytes:
    """The zip to upload: the key, this very kernelkit, and the versions it runs on."""
    needed = [Requirement(line) for line in requires("kernelkit") or []]
    pins = [f"{r.name}=={version(r.name)}" for r in needed if r.marker is None]
    project = PROJECT.format(
        version=version("kernelkit"), dependencies=json.dumps(pins)
    )
    options = {
        "homework": assignment.name,
        "limits": asdict(limits),
        "sandbox": sandbox,
        "minutes": minutes,
    }
    key = f"solutions/{assignment.name}"
    contents = {
        "options.json": json.dumps(options).encode(),
        "python-version": "{}.{}".format(*sys.version_info).encode(),
        "package/pyproject.toml": project.encode(),
        f"{key}/{assignment.name}.ipynb": assignment.path.read_bytes(),
    }
    contents |= {
        f"{key}/{n}": path.read_bytes() for n, path in assignment.handout.items()
    }
    for path in package_files(LIBRARY.parent):
        name = path.relative_to(LIBRARY.parent).as_posix()
        contents[f"package/{name}"] = path.read_bytes()
    scripts = {"setup.sh": "setup.sh", "run_autograder": "run_autograder.sh"}
    for name, template in scripts.items():  # read as text, to be rid of any CRLF
        script = files(__package__) / "templates" / template
        contents[name] = script.read_text("utf-8").encode()
    return zip_of(contents)


def autograde(root: Path) -> dict[str, Any]:
    """Grade root/submission, in Gradescope's results format."""
    options = json.loads((root / "source" / "options.json").read_bytes())
    name, limits = options["homework"], Limits(**options["limits"])
    deadline = time.monotonic() + 60 * options["minutes"] - SPARE_SECONDS
    _require_memory(limits)
    assignment = Assignment.load(root / "source" / "solutions" / name / f"{name}.ipynb")
    uploads = [Upload(file, "student") for file in list_files(root / "submission")]
    if not uploads:
        return _refusal("no file was handed in")
    handin, notebook = choose(uploads, assignment)
    if notebook is None:
        return _refusal(handin.problem)
    if handin.review:  # here the student is at hand, and can settle it at once
        return _refusal("; ".join(handin.review))

    def grade(sandbox: bool) -> Result:
        hide = [root / folder for folder in ("source", "submission", "results")]
        # With no sandbox, only file permissions keep the key and the results safe.
        user = "nobody" if os.geteuid() == 0 else None
        with Grader(
            assignment, sandbox=sandbox, hide=hide, limits=limits, user=user
        ) as grader:
            grader.verify()
            # At its own timeout, Gradescope would give 0 for every question.
            left = min(deadline - time.monotonic(), limits.total_seconds)
            grader.limits = replace(limits, total_seconds=left)
            return grader.grade(read_notebook(notebook), draw=False)

    try:
        try:
            result = grade(sandbox=True)
        except SandboxUnavailable:
            if options["sandbox"]:
                raise
            result = grade(sandbox=False)
    except WrongHomework as error:
        return _refusal(str(error))
    return _results(assignment, result, handin.notes)


def _require_memory(limits: Limits) -> None:
    """Stop on every submission, rather than be killed on a few right ones."""
    for path in filter(Path.is_file, MEMORY_LIMIT_FILES):
        size = path.read_text().strip()
        if size.isdigit() and int(size) < limits.memory_bytes + OWN_MEMORY:
            raise CourseError(
                f"This container has {int(size) / 2**30:.2g} GB of memory, too little "
                f"to grade in. Instructor: choose {CONTAINER_MEMORY} or more in the "
                "assignment's Autograder Settings."
            )


def _refusal(cause: str) -> dict[str, Any]:
    advice = "Please hand in your notebook again, as one .ipynb file."
    return {
        "score": 0,
        "output": f"Not graded: {cause}. {advice}",
        "output_format": "text",
    }


def _results(
    assignment: Assignment, result: Result, notes: list[str]
) -> dict[str, Any]:
    cells = {test.name: test for test in assignment.tests}
    tests: list[dict[str, Any]] = []
    for verdict in result.verdicts:
        cell = cells[verdict.test]
        if cell.hidden and names.statements(cell.visible_source):
            passed = verdict.passed or verdict.hidden  # it reached the hidden part
            tests.append(
                {
                    "name": f"{cell.name}, visible part",
                    "status": "passed" if passed else "failed",
                    "output": "" if passed else verdict.message,
                    "visibility": "visible",
                }
            )
        tests.append(
            {
                "name": cell.name,
                "score": verdict.points,
                "max_score": verdict.max_points,
                "output": verdict.message,
                "visibility": "after_published" if cell.hidden else "visible",
            }
        )
    # What stopped in a hidden test would give that test's outcome away.
    remarks = {"Notes": [*notes, *result.repairs], "Needs review": result.review}
    tests += [
        {
            "name": name,
            "score": 0,
            "max_score": 0,
            "output": "\n".join(lines),
            "visibility": "after_published",
        }
        for name, lines in remarks.items()
        if lines
    ]
    return {"score": result.score, "tests": tests}


def main(root: Path) -> None:
    """With no results.json, Gradescope reports a failed run instead of a score."""
    try:
        results = autograde(root)
    except CourseError as error:
        sys.exit(str(error))
    (root / "results" / "results.json").write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
