"""Among all that a student handed in, find the notebook to grade."""

import re
from dataclasses import dataclass
from datetime import timedelta

from kernelkit_course.engine import Assignment, UnreadableNotebook, read_notebook
from kernelkit_course.engine.assignment import role
from kernelkit_course.grading.archives import (
    MAX_UNPACKED_BYTES,
    File,
    Unreadable,
    unzip,
)
from kernelkit_course.grading.downloads import RECEIPT, Upload, stem
from kernelkit_course.grading.folder import digest
from kernelkit_course.grading.records import Handin

MAX_NOTEBOOKS = 100
# Copying or unpacking a folder gives its files new times, this close together.
SAME_MOMENT = timedelta(minutes=1)
DOCUMENT = re.compile(
    r"(?<!\.ipynb)\.(pdf|docx?|odt|pages|rtf|txt|md|tex|html?|jpe?g|png|heic|py)$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Version:
    upload: Upload
    file: File
    content: str = ""  # a digest of the cells
    resemblance: float = 0
    answered: int = 0
    imports: frozenset[str] = frozenset()
    problem: str = ""


def choose(
    uploads: list[Upload], assignment: Assignment
) -> tuple[Handin, bytes | None]:
    """The student's record, and their notebook if they handed in one that opens."""
    files, broken = _unpack(uploads)
    notebooks = [v for v in files if ".ipynb" in v.file.name.lower()]
    # A browser may have dropped the ending, so with no ".ipynb" try everything.
    candidates = notebooks or [v for v in files if not _is_receipt(v)] or files
    if len(candidates) > MAX_NOTEBOOKS:
        return _handin(uploads[-1], f"over {MAX_NOTEBOOKS} files to choose from"), None
    if sum(v.file.size for v in candidates) > MAX_UNPACKED_BYTES:
        limit = f"{MAX_UNPACKED_BYTES / 1e6:.0f} MB"
        return _handin(uploads[-1], f"the files hold over {limit}"), None
    versions = [_inspect(v, assignment) for v in candidates]
    readable = [v for v in versions if not v.problem]
    broken += [v for v in versions if v.problem and (notebooks or not readable)]
    if not readable:
        causes = "; ".join(v.problem for v in broken[:3]) or "the zip file is empty"
        return _handin(uploads[-1], causes), None

    best = max(v.resemblance for v in readable)
    rivals = [v for v in readable if v.resemblance >= best / 2]
    rivals = [v for v in rivals if v.answered] or rivals  # not the blank beside it
    chosen = _newest(rivals)
    notebook = chosen.file.read()
    handin = _handin(chosen.upload)
    for upload in reversed(uploads):
        handin.take_details_of(_handin(upload))
    handin.file, handin.digest = chosen.file.path, digest(notebook)
    handin.beside = [v.file.path for v in files if _may_hold_answers(v)][:5]
    _explain(handin, chosen, [v for v in rivals if v.content != chosen.content])
    if len(readable) > 1 and not (handin.notes or handin.review):
        handin.notes.append(f"graded {handin.file}, of {len(readable)} notebooks")
    handin.review += _doubts(chosen, broken, files)
    return handin, notebook


def _handin(upload: Upload, problem: str = "") -> Handin:
    time = upload.time.isoformat() if upload.time else ""
    return Handin(
        upload.student, upload.name, upload.source, upload.late, time, problem=problem
    )


def _unpack(uploads: list[Upload]) -> tuple[list[Version], list[Version]]:
    files, broken = [], []
    for upload in uploads:
        try:
            inside = unzip(upload.file) if upload.file.is_zip else [upload.file]
            files += [Version(upload, file) for file in inside]
        except Unreadable as error:
            broken.append(Version(upload, upload.file, problem=str(error)))
    return files, broken


def _is_receipt(version: Version) -> bool:
    return RECEIPT.search(version.file.name) is not None


def _may_hold_answers(version: Version) -> bool:
    """A document, a photo or a script, and not the data that came with the homework."""
    return DOCUMENT.search(version.file.name) is not None and not _is_receipt(version)


def _inspect(version: Version, assignment: Assignment) -> Version:
    upload, file = version.upload, version.file
    try:
        notebook = read_notebook(file.read())
    except Unreadable as error:
        return Version(upload, file, problem=str(error))
    except UnreadableNotebook as error:
        return Version(upload, file, problem=f"{file.path}: {error}")
    sources = [cell.source.strip() for cell in notebook.cells if cell.source.strip()]
    released = assignment.released.cells
    blanks = [c for c in released if role(c) in ("answer", "written")]
    left = sum(source in {cell.source.strip() for cell in blanks} for source in sources)
    added = set(sources) - {cell.source.strip() for cell in released}
    imports = re.findall(r"(?m)^[ \t]*(?:import|from|%run) +(\w+)", "\n".join(sources))
    return Version(
        upload,
        file,
        content=digest("\0".join(sources)),
        resemblance=assignment.resemblance(notebook),
        answered=max(len(blanks) - left, bool(added)),
        imports=frozenset(imports),
    )


def _is_newer(one: Version, other: Version) -> bool:
    """Is it certain? The LMS's word comes before the times that files were saved."""
    first, second = one.upload, other.upload
    if first.time and second.time and first.time != second.time:
        return first.time > second.time
    if first.number and second.number and first.number != second.number:
        return first.number > second.number
    if one.file.modified and other.file.modified:
        return one.file.modified - other.file.modified > SAME_MOMENT
    return False


def _newest(versions: list[Version]) -> Version:
    """Of those that nothing supersedes, the most complete; then the last copy made."""
    latest = [v for v in versions if not any(_is_newer(w, v) for w in versions)]
    return max(latest or versions, key=lambda v: (v.answered, len(v.file.name)))


def _explain(handin: Handin, chosen: Version, others: list[Version]) -> None:
    for other in others:
        pair = f"graded {_describe(chosen)}, not {_describe(other)}"
        if not _is_newer(chosen, other):
            handin.review.append(f"{pair}, but cannot tell which version is newer")
        elif other.answered > chosen.answered:
            handin.review.append(f"{pair}, an older version that answers more")
        elif _sent_together(chosen, other):
            handin.review.append(f"{pair}, but both were handed in, and they differ")
        else:
            handin.notes.append(f"{pair}, an older version")


def _sent_together(one: Version, other: Version) -> bool:
    """A student who attaches a draft and a final version picks them in any order.

    So Canvas's numbers tell only between uploads of one file: "a", then "a-1".
    """
    titles = {re.sub(r"-\d+$", "", stem(v.upload.file.name)) for v in (one, other)}
    return one.upload.number != other.upload.number and len(titles) > 1


def _doubts(chosen: Version, broken: list[Version], files: list[Version]) -> list[str]:
    doubts = [
        f"graded {_describe(chosen)}, but {v.problem}"
        for v in broken
        if not _is_newer(chosen, v)
    ]
    attempts = [v.upload.time for v in files if v.upload.time]
    if chosen.upload.time and max(attempts) > chosen.upload.time and not doubts:
        doubts.append(f"graded {_describe(chosen)}: the last attempt has no answers")
    return doubts + [
        f"the notebook imports {v.file.path}, but only the notebook is run"
        for v in files
        if v.file.name.endswith(".py") and v.file.name[:-3] in chosen.imports
    ]


def _describe(version: Version) -> str:
    upload = version.upload
    if upload.time:
        return f"{version.file.path} of {upload.time:%Y-%m-%d %H:%M}"
    return version.file.path
