"""Open a submitted notebook, or say why it cannot be opened."""

import json
import re
from pathlib import Path
from typing import Any

from nbformat import NotebookNode, from_dict

from kernelkit_course.errors import CourseError

MAX_BYTES = 100 * 2**20
MAX_CELLS = 2000
MAX_CODE = 2**20
#: Characters of Markdown, less the pictures in it.
MAX_PROSE = 5_000_000
#: Once parsed, a JSON value takes up to 200 bytes, however short it was in the file.
MAX_VALUES = 3_000_000
_EMBEDDED = re.compile(r"base64,[A-Za-z0-9+/=]{1000,}")

_SIGNATURES = {
    b"%pdf": "a PDF",
    b"pk\x03\x04": "a zip archive or a Word document",
    b"<!doctype html": "a web page",
    b"<html": "a web page",
    b"{\\rtf": "a rich-text document",
    b"\x89png": "a picture",
    b"\xff\xd8\xff": "a picture",
}
PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")


class UnreadableNotebook(CourseError):
    """The file is not a notebook, or is damaged; the message says which."""


def read_notebook(file: Path | str | bytes) -> NotebookNode:
    """Read a notebook from a path or from its bytes.

    Only what grading needs is kept: each cell's type, text, id, nbgrader metadata and
    pasted pictures. Saved outputs and tags are dropped, so they cannot affect a grade.

    Examples
    --------
    >>> read_notebook(b'{"cells": [{"cell_type": "code", "source": ["x = 1"]}]}'
    ...               ).cells[0].source
    'x = 1'
    """
    document = _parse(file if isinstance(file, bytes) else _read(Path(file)))
    try:
        if "worksheets" in document:  # the format before Jupyter 4
            cells = [c for sheet in document["worksheets"] for c in sheet["cells"]]
        else:
            cells = document["cells"]
        if len(cells) > MAX_CELLS:
            raise UnreadableNotebook(f"the notebook has over {MAX_CELLS} cells")
        cells = [_cell(cell) for cell in cells]
    except (KeyError, TypeError, AttributeError):
        raise UnreadableNotebook(
            "the file is JSON, but does not hold a notebook's cells"
        ) from None
    if sum(len(cell.source) for cell in cells if cell.cell_type == "code") > MAX_CODE:
        raise UnreadableNotebook("the notebook has over a million characters of code")
    prose = (_EMBEDDED.sub("", c.source) for c in cells if c.cell_type != "code")
    if sum(map(len, prose)) > MAX_PROSE:
        raise UnreadableNotebook("the notebook has over 5 million characters of text")
    return NotebookNode(
        cells=cells, metadata=NotebookNode(), nbformat=4, nbformat_minor=5
    )


def new_cell(cell_type: str, source: str) -> NotebookNode:
    """A bare cell. nbformat's own constructors validate each one, which is slow."""
    cell = NotebookNode(cell_type=cell_type, id="", source=source)
    if cell_type == "code":
        cell.update(outputs=[], execution_count=None)
    cell.metadata = NotebookNode()
    return cell


def text(value: Any) -> str:
    """Notebook text (a string or a list of lines) that can be written as UTF-8."""
    whole = value if isinstance(value, str) else "".join(value)
    return whole.encode(errors="replace").decode().replace("\r\n", "\n")


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UnreadableNotebook(f"the file cannot be read: {error.strerror}") from None


def _parse(data: bytes) -> Any:
    if len(data) > MAX_BYTES:
        raise UnreadableNotebook(f"the file is larger than {MAX_BYTES >> 20} MB")
    start = data[:1024].removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if not start:
        raise UnreadableNotebook("the file is empty")
    for signature, kind in _SIGNATURES.items():
        if start.startswith(signature):
            raise UnreadableNotebook(f"the file is {kind}, not a notebook")
    if sum(map(data.count, (b",", b"[", b"{"))) > MAX_VALUES:
        raise UnreadableNotebook(
            "the notebook holds over 3 million values: clear its outputs"
        )
    try:
        return json.loads(data, strict=False)
    except MemoryError:
        cause = "the notebook is too large for the memory that is free"
    except RecursionError:
        cause = "the file is nested too deeply to be a notebook"
    except ValueError as error:
        if not start.startswith(b"{"):
            cause = "the file is not a notebook: it is not JSON"
        elif isinstance(error, UnicodeDecodeError):
            cause = "the notebook is damaged: it is not saved as UTF-8"
        elif b"\n<<<<<<< " in data:
            cause = "the notebook holds an unresolved git merge conflict"
        else:
            cause = f"the notebook's JSON is truncated or damaged ({error})"
    raise UnreadableNotebook(cause)


def _cell(saved: dict[str, Any]) -> NotebookNode:
    kind = "markdown" if saved["cell_type"] == "heading" else saved["cell_type"]
    if kind not in ("code", "markdown", "raw"):
        raise UnreadableNotebook(f"the notebook has a cell of type {kind!r:.30}")
    cell = new_cell(kind, text(saved.get("source") or saved.get("input") or ""))
    cell.id = str(saved.get("id", ""))
    metadata = saved.get("metadata")
    marks = metadata.get("nbgrader") if isinstance(metadata, dict) else None
    if isinstance(marks, dict) and isinstance(marks.get("grade_id"), str):
        cell.metadata.nbgrader = NotebookNode(
            (key, value)
            for key, value in marks.items()
            if isinstance(value, str | int | float)
        )
    if kind == "markdown" and saved.get("attachments"):
        cell.attachments = from_dict(
            {
                text(name): {k: text(v) for k, v in bundle.items() if k in PICTURES}
                for name, bundle in saved["attachments"].items()
            }
        )
    return cell
