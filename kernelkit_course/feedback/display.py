"""Copy a graded notebook, keeping only what is safe to show in a browser."""

import re
from typing import Any

from nbformat import NotebookNode

from kernelkit_course.engine import Assignment
from kernelkit_course.engine.assignment import grade_id
from kernelkit_course.engine.reading import PICTURES
from kernelkit_course.feedback.markup import BASE64, MAX_FORMATTED_CHARACTERS

EMBEDDED = re.compile(rf"data:({'|'.join(PICTURES)});base64,([A-Za-z0-9+/=]+)")
COLOUR_CODES = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
MAX_TEXT_CHARACTERS = 500_000  # of Markdown in one notebook
TOO_LONG = "*This cell is not shown: the notebook has too much text.*"


def safe_copy(notebook: NotebookNode, assignment: Assignment) -> dict[str, Any]:
    """Plain text, Markdown and pictures, with no metadata but the master's own.

    Markdown that the instructor wrote is marked `given`, and may hold HTML.
    """
    released = assignment.released.cells
    given = {cell.source for cell in released if cell.cell_type == "markdown"}
    marks = {grade_id(c): c.metadata.nbgrader for c in released if grade_id(c)}
    cells = []
    room = MAX_TEXT_CHARACTERS
    for number, cell in enumerate(notebook.cells):
        metadata = {}
        if grade_id(cell) in marks:
            metadata["nbgrader"] = marks.pop(grade_id(cell))
        copy = {"id": f"cell-{number}", "metadata": metadata, "source": cell.source}
        if cell.cell_type == "code":
            outputs = [safe for o in cell.get("outputs", []) if (safe := _output(o))]
            copy |= {"cell_type": "code", "outputs": outputs, "execution_count": None}
        else:
            metadata["given"] = cell.source in given
            room -= min(len(BASE64.sub("", cell.source)), MAX_FORMATTED_CHARACTERS)
            fits = room >= 0 or metadata["given"] or "nbgrader" in metadata
            source = _with_pictures(cell) if fits else TOO_LONG
            copy |= {"cell_type": "markdown", "source": source}
        cells.append(copy)
    language = {"language_info": {"name": "python", "pygments_lexer": "python"}}
    return {"cells": cells, "metadata": language, "nbformat": 4, "nbformat_minor": 5}


def _picture(bundle: dict[str, Any]) -> tuple[str, str] | None:
    for kind in PICTURES:
        encoded = "".join(str(bundle.get(kind, "")).split())
        if re.fullmatch(r"[A-Za-z0-9+/=]+", encoded):
            return kind, encoded
    # `viz.show` wraps its figure in HTML, to give it alt text.
    tag = EMBEDDED.search(str(bundle.get("text/html", "")))
    return (tag[1], tag[2]) if tag else None


def _with_pictures(cell: NotebookNode) -> str:
    """Put pasted pictures, such as a photo of a derivation, into the text itself."""
    pasted = {
        name.replace(" ", "%20"): _picture(bundle)
        for name, bundle in cell.get("attachments", {}).items()
    }

    def embed(match: re.Match[str]) -> str:
        # Once each, so that a page is no larger than its notebook.
        picture = pasted.pop(match["name"].replace(" ", "%20"), None)
        if picture is None:
            return match[0]
        address = f"data:{picture[0]};base64,{picture[1]}"
        return f"![pasted picture]({address})" if match["tag"] else f"]({address})"

    link = r"""(\]\(|(?P<tag><img [^<>]{0,200}?src=["']))attachment:"""
    name = (
        r"""(?P<name>[^"'\n]{1,200}?)(?(tag)["'][^<>]{0,200}>|\)(?![\w. ]*\.\w+\)))"""
    )
    return re.sub(link + name, embed, cell.source)


def _output(output: NotebookNode) -> dict[str, Any] | None:
    if output.output_type == "stream":
        return _text("stderr" if output.name == "stderr" else "stdout", output.text)
    if output.output_type == "error":
        return _text("stderr", f"{output.ename}: {output.evalue}")
    data = output.get("data", {})
    if picture := _picture(data):
        return {"output_type": "display_data", "data": dict([picture]), "metadata": {}}
    for kind in ("text/markdown", "text/latex"):
        if kind in data:
            shown = {"text/markdown": str(data[kind])}
            return {"output_type": "display_data", "data": shown, "metadata": {}}
    return _text("stdout", data["text/plain"]) if "text/plain" in data else None


def _text(stream: str, text: str) -> dict[str, Any]:
    plain = COLOUR_CODES.sub("", str(text))
    return {"output_type": "stream", "name": stream, "text": plain}
