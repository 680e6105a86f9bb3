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
    from .printing import print_pdf, require_chromium
    from .staging import stage

    checkout = find_checkout()
    chromium = require_chromium() if pdf else None
    build = checkout / "book" / "_build"
    source = build / "source"
    stage(checkout, source)
    typer.echo(f"The book is at {build_site(source, build, 'html') / 'index.html'}")
    if chromium:
        page = build_site(source, build, "singlehtml") / "index.html"
        print_pdf(chromium, page, build / "kernel-methods.pdf")
        typer.echo(f"The PDF is at {build / 'kernel-methods.pdf'}")
