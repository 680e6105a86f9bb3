"""The instructor's commands. Their work is imported when they run, to start quickly."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from kernelkit_course.errors import CourseError
from kernelkit_course.release import find_assignment

if TYPE_CHECKING:
    from kernelkit_course.engine import Limits
    from kernelkit_course.grading.folder import Folder
    from kernelkit_course.grading.standings import Standing

Homework = Annotated[
    str, Argument(help="Such as hw1, or the path of an nbgrader source notebook.")
]
GradingFolder = Annotated[Path, Argument(help="The --out folder of `kernelkit grade`.")]
Sandbox = Annotated[
    bool, Option(help="Without the sandbox, students' code can do all that you can.")
]
Seconds = Annotated[
    float | None, Option(min=1, help="Processor time that one cell may use.")
]


def grade(
    homework: Homework,
    submissions: Annotated[
        Path, Argument(help="An LMS's download, nbgrader's folder, or a plain folder.")
    ],
    out: Annotated[Path, Option(help="The folder for this homework's results.")],
    roster: Annotated[
        Path | None,
        Option(help="CSV: a class list, or your LMS's gradebook or worksheet."),
    ] = None,
    due: Annotated[str | None, Option(help="The deadline: 'YYYY-MM-DD HH:MM'.")] = None,
    late_penalty: Annotated[
        float | None,
        Option(min=0, max=100, help="Per cent of the points lost for each day begun."),
    ] = None,
    grace: Annotated[
        int | None, Option(min=0, help="Minutes after the deadline that are not late.")
    ] = None,
    timezone: Annotated[
        str | None, Option(help="Of times that name none, such as America/New_York.")
    ] = None,
    teams: Annotated[
        bool | None,
        Option(help="Whether the roster's groups share a grade, if that is not clear."),
    ] = None,
    earlier: Annotated[
        Path | None,
        Option(help="An earlier year's grading folder, to look for copies from."),
    ] = None,
    cell_seconds: Seconds = None,
    regrade: Annotated[
        bool, Option("--regrade", help="Run the unchanged notebooks again too.")
    ] = False,
    workers: Annotated[
        int | None,
        Option(min=1, help="Notebooks at a time.", show_default="one a core"),
    ] = None,
    sandbox: Sandbox = True,
    new_gradebook: Annotated[
        bool, Option("--new-gradebook", help="Go on without the marks given by hand.")
    ] = False,
) -> None:
    """Grade a class. Run it again to resume, or to regrade what has changed.

    The folder remembers every hand-in and roster, the late policy and the time limit.
    """
    from kernelkit_course.engine import Assignment, Grader
    from kernelkit_course.feedback.copying.comparison import read_earlier, save_sources
    from kernelkit_course.grading import decisions, export, run
    from kernelkit_course.grading.downloads import read_download
    from kernelkit_course.grading.folder import Folder
    from kernelkit_course.grading.lateness import parse_time, zone_name
    from kernelkit_course.grading.records import Settings
    from kernelkit_course.grading.roster import read_roster
    from kernelkit_course.grading.versions import versions

    assignment = Assignment.load(find_assignment(homework))
    download = read_download(submissions, assignment.name)
    if not download.students:
        raise CourseError(
            f"There is no submission of {assignment.name} in {submissions}."
        )
    folder = Folder.for_grading(out, Settings.of(assignment))
    settings = folder.settings
    deadline = due and parse_time(due, "--due").isoformat()
    given = {"due": deadline, "penalty": late_penalty, "grace": grace}
    given["timezone"] = timezone and zone_name(timezone)
    changes: dict = {name: value for name, value in given.items() if value is not None}
    settings.policy = replace(settings.policy, **changes)
    settings.teams = settings.teams if teams is None else teams
    class_list = read_roster(roster) if roster else None
    place = folder.name_for(submissions)
    found = [versions(sent, assignment, place) for sent in download.students]
    run.check_inputs(folder, found, class_list)
    settings.cell_seconds = cell_seconds or settings.cell_seconds
    limits = _limits(settings.cell_seconds)
    settings.fingerprint = run.fingerprint(assignment, limits)
    earlier_work = read_earlier(earlier, assignment, folder) if earlier else {}

    for name in download.ignored:
        typer.echo(f"Not a submission, so left out: {name!r}")
    with folder.lock():
        if not new_gradebook:
            folder.check_gradebook()
        _say(export.withdraw(folder))  # if this is killed, no old grade looks current
        if new_gradebook:
            _say(export.set_gradebook_aside(folder))
        folder.save_settings()
        decisions.create_if_absent(folder)
        if class_list:
            _say(class_list.remarks())
            folder.add_roster(class_list.roster, class_list.table.path.stem)
        new = run.collect(found, folder)
        save_sources(folder, assignment, earlier_work)
        if waiting := run.waiting(folder, everyone=regrade):
            hide = [submissions.resolve(), folder.root]
            grader = partial(
                Grader, assignment, sandbox=sandbox, hide=hide, limits=limits
            )
            run.grade_all(waiting, assignment, folder, grader, workers)
        _say(export.passed_over(new, export_and_summarise(folder)))


def export(
    folder: GradingFolder,
    sheet: Annotated[
        Path | None,
        Option(help="Your Canvas, Moodle or Brightspace sheet (CSV), to fill in."),
    ] = None,
    column: Annotated[
        str | None, Option(help="The sheet's column, if its title does not tell.")
    ] = None,
    rescale: Annotated[
        bool, Option("--rescale", help="Convert scores to the column's own maximum.")
    ] = False,
    nbgrader: Annotated[
        Path | None,
        Option(help="The folder that holds nbgrader's submitted/, to put feedback in."),
    ] = None,
) -> None:
    """Refresh grades.csv, the feedback and the report; fill in an LMS sheet."""
    from kernelkit_course.grading.export import save_sheet
    from kernelkit_course.grading.folder import Folder
    from kernelkit_course.grading.hub_feedback import copy_feedback
    from kernelkit_course.grading.sheets import fill_sheet

    opened = Folder.open(folder)
    with opened.lock():
        is_ours = (
            sheet is not None and opened.root / "upload" in sheet.resolve().parents
        )
        if is_ours:
            raise CourseError(
                f"{sheet} is kernelkit's copy. Give the LMS's own export."
            )
        everyone = export_and_summarise(opened)
        if sheet is not None:
            name, out_of = opened.settings.homework, opened.settings.max_score
            filled = fill_sheet(sheet, everyone, name, out_of, column, rescale)
            paths = save_sheet(opened, filled)
            _say(["", f"Scores filled into '{filled.column}': {len(filled.filled)}"])
            _say([f"  {remark}" for remark in filled.remarks])
            _say([f"Upload {_short(path)}" for path in paths])
        if nbgrader is not None:
            _say(["", *copy_feedback(opened, everyone, nbgrader)])


def sample_class(
    homework: Homework,
    folder: Annotated[Path, Argument(help="A new folder for the class.")],
) -> None:
    """Make up a small class, as Canvas would export it, to try `grade` on."""
    from kernelkit_course.engine import Assignment
    from kernelkit_course.grading.sample import write_sample

    if folder.exists() and any(folder.iterdir()):
        raise CourseError(f"{folder} is not empty. Give a new folder.")
    write_sample(Assignment.load(find_assignment(homework)), folder)
    typer.echo(
        f"Wrote submissions.zip and canvas.csv in {folder}. "
        "The notebooks hold the solutions: keep them private."
    )


def gradescope(
    homework: Homework,
    out: Annotated[Path, Option(help="The zip file to write.")],
    cell_seconds: Seconds = None,
    sandbox: Annotated[
        bool, Option(help="With --no-sandbox, grade even if Gradescope allows none.")
    ] = True,
    minutes: Annotated[
        int, Option(min=10, max=40, help="The timeout that you set on Gradescope.")
    ] = 10,
) -> None:
    """Write a Gradescope autograder for a homework."""
    from kernelkit_course.engine import Assignment
    from kernelkit_course.grading.folder import write
    from kernelkit_course.grading.gradescope import CONTAINER_MEMORY, bundle

    assignment = Assignment.load(find_assignment(homework))
    write(zip_name(out), bundle(assignment, _limits(cell_seconds), sandbox, minutes))
    typer.echo(
        f"Wrote {out}. Set its autograder points to {assignment.auto_max:g}, its "
        f"container to {CONTAINER_MEMORY}, and its timeout to {minutes} minutes. "
        "It holds the solutions: keep it private."
    )


def export_and_summarise(folder: "Folder") -> list["Standing"]:
    from kernelkit_course.grading import export
    from kernelkit_course.grading.standings import standings

    everyone = standings(folder)
    _say([*export.export(folder, everyone), *export.summary(folder, everyone)])
    where = _short(folder.root)
    _say([f"Wrote grades.csv, report.html and feedback/ in {where}"])
    if any(s.awaits_marking or (s.outcome and s.doubts) for s in everyone):
        _say([f"Next: kernelkit mark {where}"])
    return everyone


def _say(lines: list[str]) -> None:
    for line in lines:  # a terminal would act on control characters in a student's text
        typer.echo("".join(c if c.isprintable() else " " for c in line))


def _short(path: Path) -> str:
    short = str(
        path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    )
    return f'"{short}"' if " " in short else short


def _limits(cell_seconds: float | None) -> "Limits":
    from kernelkit_course.engine import Limits

    usual = Limits()
    if cell_seconds is None:
        return usual
    stretch = max(cell_seconds / usual.cpu_seconds, 1)
    return Limits(
        cell_seconds, usual.wall_seconds * stretch, usual.total_seconds * stretch
    )


def zip_name(path: Path) -> Path:
    if path.suffix.lower() != ".zip":
        raise CourseError(f"The file to write is a zip: call it {path.name}.zip.")
    return path


COMMANDS: list[Callable[..., None]] = [
    grade,
    export,
    sample_class,
    gradescope,
]
