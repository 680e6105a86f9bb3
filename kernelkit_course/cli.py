"""The ``kernelkit`` command. Each subcommand lives in a module of its own."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import typer

from .book import book
from .errors import CourseError
from .exams import exam
from .grading.commands import COMMANDS as GRADING_COMMANDS
from .marking.command import mark
from .release import release
from .student.check import check
from .student.handout import handout
from .student.init import init
from .student.lab import lab
from .student.update import update

app = typer.Typer(
    help="A course on kernel methods. Start with: kernelkit lab",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)


def _add(command: Callable[..., None], audience: str) -> None:
    @wraps(command)
    def run(*args: Any, **kwargs: Any) -> None:
        try:
            command(*args, **kwargs)
        except (CourseError, OSError) as error:
            typer.secho(str(error), fg="red", err=True)
            raise typer.Exit(1) from None

    app.command(rich_help_panel=audience)(run)


_add(lab, "For students")
_add(init, "For students")
_add(check, "For students")
_add(update, "For students")
_add(release, "For instructors")
_add(handout, "For instructors")
for _command in GRADING_COMMANDS:
    _add(_command, "For instructors")
_add(mark, "For instructors")
_add(exam, "For instructors")
_add(book, "For instructors")
