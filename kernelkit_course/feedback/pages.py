"""Write the pages of a grading folder: each student's feedback, and the report."""

import json
from pathlib import Path

from kernelkit_course.feedback.copying.comparison import compare
from kernelkit_course.feedback.report import report
from kernelkit_course.feedback.student import feedback
from kernelkit_course.grading.folder import Folder, key, write
from kernelkit_course.grading.standings import Standing


def write_pages(folder: Folder, standings: list[Standing]) -> list[str]:
    """Returns things to tell the user."""
    pages = set()
    for standing in standings:
        if standing.handin is not None:
            pages.add(path := feedback_path(folder, standing))
            write(path, feedback(folder.settings, standing, _cells(folder, standing)))
    for stale in set(folder.root.glob("feedback/*.html")) - pages:
        stale.unlink()
    copying = compare(folder, standings)
    write(folder.root / "report.html", report(folder.settings, standings, copying))
    if not copying.pairs:
        return []
    return [f"Pairs of hand-ins that are alike: {len(copying.pairs)}. See report.html."]


def feedback_path(folder: Folder, standing: Standing) -> Path:
    return folder.root / "feedback" / f"{key(standing.student)}.html"


def _cells(folder: Folder, standing: Standing) -> list[dict]:
    if standing.handin is None or standing.outcome is None:
        return []
    return json.loads(folder.autograded(standing.handin).read_bytes())["cells"]
