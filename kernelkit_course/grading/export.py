"""Write what leaves the grading folder: grades, feedback, report and LMS sheet."""

import shutil
import zipfile
from collections import Counter
from itertools import count
from pathlib import Path

from kernelkit_course.feedback.pages import feedback_path, write_pages
from kernelkit_course.grading.folder import Folder, digest, write
from kernelkit_course.grading.records import Settings
from kernelkit_course.grading.sheets import FilledSheet
from kernelkit_course.grading.standings import Standing
from kernelkit_course.grading.tables import as_csv, points

COLUMNS = (
    *("student", "name", "late", "status"),
    *("auto_score", "auto_max", "score", "max_score"),
)
YES_OR_NO = {True: "yes", False: "no", None: ""}


def export(folder: Folder, standings: list[Standing]) -> list[str]:
    """Write grades.csv, feedback/ and report.html. Returns things to tell the user."""
    table = as_csv(_rows(folder.settings, standings))
    remarks = withdraw(folder, unless=table)
    write_pages(folder, standings)
    write(folder.root / ".exported", digest(table.encode(errors="replace")))
    write(folder.root / "grades.csv", table)  # last: if it is there, all is
    return remarks


def withdraw(folder: Folder, unless: str = "") -> list[str]:
    """Remove grades that are out of date, but set aside a file that someone edited."""
    grades, stamp = folder.root / "grades.csv", folder.root / ".exported"
    saved = grades.read_bytes() if grades.is_file() else None
    if saved == unless.encode(errors="replace"):
        return []
    shutil.rmtree(folder.root / "upload", ignore_errors=True)
    if saved is None or (stamp.is_file() and stamp.read_text() == digest(saved)):
        grades.unlink(missing_ok=True)
        return []
    copies = (grades.with_name(f"grades-edited-{n}.csv") for n in count(1))
    copy = next(path for path in copies if not path.exists())
    write(copy, saved)
    grades.unlink()
    return [f"grades.csv had been edited, so that version is kept as {copy.name}."]


def save_sheet(folder: Folder, sheet: FilledSheet) -> list[Path]:
    """Write the filled sheet, and for Moodle the feedback in the zip that it takes."""
    path = folder.root / "upload" / f"{sheet.kind}.csv"
    write(path, sheet.text)
    if sheet.kind != "moodle":
        return [path]
    pages = path.with_name("moodle-feedback.zip")
    draft = pages.with_name(f".{pages.name}.part")
    with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for participant, standing in sheet.filled.items():
            # Moodle splits the name at "_", and reads only the number and the plugin.
            name = f"Participant_{participant}_assignsubmission_file_feedback.html"
            archive.write(feedback_path(folder, standing), name)
    draft.replace(pages)
    return [path, pages]


def summary(folder: Folder, standings: list[Standing]) -> list[str]:
    counts = Counter(standing.status for standing in standings)
    statuses = ("graded", "review", "unreadable", "missing")
    tally = ", ".join(
        f"{counts[status]} {status}" for status in statuses if counts[status]
    )
    lines = [f"{folder.settings.homework}: {tally}."]
    policy = folder.settings.policy
    if policy.due or policy.penalty:
        due = f", due {policy.due[:16].replace('T', ' ')}" if policy.due else ""
        late = sum(bool(standing.late) for standing in standings)
        lines.append(f"{late} late{due}; the penalty is {policy.penalty:g}% a day.")
    if doubtful := [standing for standing in standings if standing.doubts]:
        lines += ["", "Needs a look:"]
        lines += [f"  {s.label}, {s.status}: {'; '.join(s.doubts)}" for s in doubtful]
    if missing := [s.label for s in standings if s.status == "missing"]:
        lines += ["", f"Handed nothing in: {', '.join(missing)}"]
    lines.append("")
    if unmarked := sum(standing.awaits_marking for standing in standings):
        lines.append(f"Written answers await marking in {unmarked} of the notebooks.")
    return lines


def _rows(settings: Settings, standings: list[Standing]) -> list[list[str]]:
    questions = settings.questions
    taken = {*COLUMNS, "notes"}
    headings = [f"{name}_points" if name in taken else name for name in questions]
    return [[*COLUMNS, *headings, "notes"]] + [
        [
            *(s.student, s.name, YES_OR_NO[s.late], s.status),
            *map(
                points, (s.auto_score, settings.auto_max, s.score, settings.max_score)
            ),
            *(points(s.earned(items)) for items in questions.values()),
            " | ".join(
                " ".join(note.split()) for note in s.doubts + s.notes + s.asides
            ),
        ]
        for s in standings
    ]
