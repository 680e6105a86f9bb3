"""The `mark` command. Its work is imported when it runs, to start quickly."""

from threading import Thread
from typing import Annotated

import typer
from typer import Option

from kernelkit_course.grading.commands import GradingFolder, export_and_summarise


def mark(
    folder: GradingFolder,
    port: Annotated[
        int, Option(min=0, max=65535, help="The first port to try.")
    ] = 8890,
    host: Annotated[
        str, Option(help="The address to listen on, if others are to reach it.")
    ] = "127.0.0.1",
    browser: Annotated[bool, Option(help="Open a web browser.")] = True,
) -> None:
    """Mark written answers, and settle reviews, in a web browser."""
    import asyncio
    import webbrowser

    from kernelkit_course.grading.folder import Folder
    from kernelkit_course.marking.pile import Pile
    from kernelkit_course.marking.server import serve

    def announce(url: str) -> None:
        typer.echo(f"Mark at {url}\nMarks are saved as you go. Press Ctrl-C to finish.")
        if browser:  # in a thread, since a browser may not return until it is closed
            Thread(target=webbrowser.open, args=[url], daemon=True).start()

    opened = Folder.open(folder)
    with opened.lock():  # or a regrade could change the work under the marker's eyes
        with Pile(opened) as pile:
            asyncio.run(serve(pile, host, port, announce))
        export_and_summarise(opened)
        for remark in pile.remarks:
            typer.echo(remark)
