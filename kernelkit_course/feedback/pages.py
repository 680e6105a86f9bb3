"""Write the pages of a grading folder: each student's feedback, and the report."""

import json
from pathlib import Path

from kernelkit_course.feedback.markup import render
from kernelkit_course.feedback.report import report
from kernelkit_course.grading.folder import Folder, key, write
from kernelkit_course.grading.records import Item
from kernelkit_course.grading.standings import Standing


def write_pages(folder: Folder, standings: list[Standing]) -> None:
    pages = set()
    for standing in standings:
        if standing.handin is not None:
            pages.add(feedback_path(folder, standing))
            write(feedback_path(folder, standing), _feedback(folder, standing))
    for stale in set(folder.root.glob("feedback/*.html")) - pages:
        stale.unlink()
    write(folder.root / "report.html", report(folder.settings, standings))


def feedback_path(folder: Folder, standing: Standing) -> Path:
    return folder.root / "feedback" / f"{key(standing.student)}.html"


def _feedback(folder: Folder, standing: Standing) -> str:
    cells, verdicts = [], {}
    if standing.outcome is not None:
        cells = json.loads(folder.autograded(standing.handin).read_bytes())["cells"]
        verdicts = {verdict.test: verdict for verdict in standing.outcome.verdicts}

    def mistakes(items: list[Item]) -> dict[str, float]:
        """The points lost to each message: several tests may fail for one reason."""
        lost: dict[str, float] = {}
        for item in items:
            gap = item.points - (standing.marks.scores[item.name] or 0)
            if item.is_test and gap > 0:
                message = verdicts[item.name].message or "Marked by hand."
                lost[message] = lost.get(message, 0) + gap
        return lost

    settings = folder.settings
    return render(
        "feedback.html",
        settings=settings,
        items={item.name: item for item in settings.items},
        standing=standing,
        cells=cells,
        verdicts=verdicts,
        mistakes=mistakes,
    )
