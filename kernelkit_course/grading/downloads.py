"""Tell whose each file is, from the names that Canvas, Moodle and Blackboard give."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from kernelkit_course.grading.archives import File, Unreadable, list_files, unzip

# Each is matched against a file or folder at the top of the download.
PATTERNS = [
    ("moodle", r"(?P<name>.*)_(?P<id>\d+)_assignsubmission_[a-z]+(_(?P<file>.*))?"),
    (
        "blackboard",
        r"(?P<login>.+)_attempt_(?P<time>\d{4}(-\d\d){5})(_(?P<file>.+)|\.txt)",
    ),
    ("canvas", r"(?P<late>LATE_)?anon_(?P<id>[^_]+)_(?P<upload>\d+)_(?P<file>.+)"),
    (
        "canvas",
        r"(?P<name>.*?)_(?P<late>LATE_|late_)?(?P<id>\d+)_"
        r"((?P<upload>\d+)_(?P<file>.+)|(text|link)\.html)",
    ),
]
RECEIPT = re.compile(r"_attempt_[\d-]+\.txt$")  # Blackboard adds one to each attempt
COPY_MARK = r"\s*\(\d+\)$|\s*-\s*copy(\s*\d+)?$|\s+copy(\s+\d+)?$"
# What an instructor keeps beside the submissions. `a.ipynb.txt` is not among them.
PAPERWORK = r"(?!.*\.ipynb).*\.(csv|tsv|xlsx?|ods|txt|md|log)"


@dataclass(frozen=True)
class Upload:
    """A file, and what its name says about who handed it in, and when."""

    file: File
    student: str
    source: str = "file"  # or "folder", or the name of an LMS
    name: str = ""
    late: bool | None = None
    time: datetime | None = None
    number: int = 0  # Canvas numbers its uploads in order


@dataclass
class Download:
    name: str
    students: list[list[Upload]] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)


def read_download(path: Path, homework: str) -> Download:
    """Group the files of an LMS download, or of a plain folder, by student."""
    files = _unwrap(list_files(path), homework)
    download = Download(path.resolve().name)
    by_student = defaultdict(list)
    for upload in _attribute(files):
        if upload.source == "file" and _is_paperwork(upload.file):
            download.ignored.append(upload.file.name)
        else:
            by_student[upload.student.casefold()].append(upload)
    download.students = [by_student[student] for student in sorted(by_student)]
    return download


def stem(name: str) -> str:
    """A file's name without its endings, or the mark that a second copy gets.

    >>> stem("a.b@example.org (1).ipynb.json")
    'a.b@example.org'
    """
    name = re.sub(r"(\.ipynb.*|(\.tar)?\.\w{1,5})$", "", name, flags=re.IGNORECASE)
    return re.sub(COPY_MARK, "", name, flags=re.IGNORECASE).strip() or name


def _attribute(files: list[File]) -> list[Upload]:
    uploads = [_from_lms(file) or _plain(file) for file in files]
    # `smith_2027_01_hw1.ipynb` and `jones_2027_01_hw1.ipynb` only look like Canvas.
    names = defaultdict(set)
    for upload in uploads:
        if upload.source == "canvas":
            names[upload.student].add(upload.name)
    uploads = [
        _plain(file) if len(names.get(upload.student, ())) > 1 else upload
        for file, upload in zip(files, uploads, strict=True)
    ]
    return _blackboard_logins(uploads)


def _blackboard_logins(uploads: list[Upload]) -> list[Upload]:
    """Blackboard joins the title and the login with "_", and either may hold more."""
    theirs = [upload for upload in uploads if upload.source == "blackboard"]
    title = _shared_words({upload.student for upload in theirs})
    people = {u.student: (u.student.split("_", title)[-1], "") for u in theirs}
    for upload in theirs:
        if RECEIPT.search(upload.file.name):
            with suppress(Unreadable):
                receipt = upload.file.read()[:500].decode(errors="replace")
                match = re.search(r"Name: *(.*) \((\S+)\)", receipt)
                if match and upload.student.endswith(f"_{match[2]}"):
                    people[upload.student] = (match[2], match[1])
    return [
        replace(u, student=people[u.student][0], name=people[u.student][1])
        if u.source == "blackboard"
        else u
        for u in uploads
    ]


def _shared_words(names: set[str]) -> int:
    """How many leading words all the names share, leaving each at least one."""
    columns = zip(*(name.split("_")[:-1] for name in names), strict=False)
    shared = [len(set(column)) == 1 for column in columns]
    return [*shared, False].index(False)


def _from_lms(file: File) -> Upload | None:
    for source, pattern in PATTERNS:
        match = re.fullmatch(pattern, file.parts[0])
        if match is None:
            continue
        found = defaultdict(str, match.groupdict(""))
        try:
            time = _attempt_time(found["time"])
        except ValueError:
            continue
        parts = (found["file"], *file.parts[1:]) if found["file"] else file.parts[1:]
        return Upload(
            replace(file, parts=parts or file.parts),
            student=found["id"] or found["login"],
            source=source,
            name=found["name"],
            late=bool(found["late"]) if source == "canvas" else None,
            time=time,
            number=int(found["upload"] or 0),
        )
    return None


def _attempt_time(text: str) -> datetime | None:
    return datetime.strptime(text, "%Y-%m-%d-%H-%M-%S") if text else None


def _plain(file: File) -> Upload:
    if len(file.parts) == 1:
        return Upload(file, stem(file.name))
    return Upload(file.below(1), file.parts[0].strip(), source="folder")


def _unwrap(files: list[File], homework: str) -> list[File]:
    """Step into a lone folder or zip that holds the class, and not one student."""
    work = [file for file in files if len(file.parts) > 1 or not _is_paperwork(file)]
    if len({file.parts[0] for file in work}) != 1:
        return files
    inside = work
    if len(work[0].parts) == 1 and work[0].is_zip:
        with suppress(Unreadable):
            inside = unzip(work[0])
    inside = [file.below(1) for file in inside if len(file.parts) > 1]
    if not inside or _from_lms(work[0]):
        return files
    if any(map(_from_lms, inside)):
        return inside
    deeper = _unwrap(inside, homework)
    entries = {stem(file.parts[0]).lower() for file in deeper if _is_work(file)}
    own_file = rf"(copy of )?({re.escape(homework.lower())}|untitled)"
    is_class = len(entries) > 1 and not any(re.match(own_file, e) for e in entries)
    return deeper if is_class else files


def _is_paperwork(file: File) -> bool:
    return re.fullmatch(PAPERWORK, file.name, re.IGNORECASE) is not None


def _is_work(file: File) -> bool:
    return ".ipynb" in file.name.lower() or file.is_zip
