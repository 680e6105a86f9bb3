"""``kernelkit book``: run the lectures, and build the site or the PDF from them."""

from importlib.util import find_spec
from typing import Annotated

import typer

from ..errors import CourseError
from ..locations import find_checkout


def book(
    pdf: Annotated[
        bool, typer.Option("--pdf", help="Also print it to one PDF, with Chromium.")
    ] = False,
) -> None:
    """Build the site into book/_build/html. Any warning fails the build."""
    if find_spec("jupyter_book") is None:
        raise CourseError('The book needs more packages: pip install -e ".[book]"')
    from .building import build_site
    from .contents import read_contents
    from .downloads import students_copy
    from .printing import print_book, require_chromium
    from .staging import stage

    checkout = find_checkout()
    chromium = require_chromium() if pdf else None
    build = checkout / "book" / "_build"
    chapters = read_contents(checkout / "book" / "_toc.yml")
    names = [chapter.name for chapter in chapters]
    course = students_copy(checkout, names)
    stage(checkout, names, course, build / "source")
    site = build_site(build / "source", names, course)
    typer.echo(f"The book is at {site / 'index.html'}")
    if chromium:
        print_book(chromium, site, chapters, build / "kernel-methods.pdf")
        typer.echo(f"The PDF is at {build / 'kernel-methods.pdf'}")
