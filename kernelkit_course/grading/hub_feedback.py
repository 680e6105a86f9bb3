"""Put our feedback pages where `nbgrader release_feedback` looks for them."""

from pathlib import Path

from kernelkit_course.errors import CourseError
from kernelkit_course.feedback.pages import feedback_path
from kernelkit_course.grading.folder import Folder, key, write
from kernelkit_course.grading.standings import Standing

# By these the exchange gives a page to its owner, and to nobody else.
RECEIPTS = ("timestamp.txt", "submission_secret.txt")


def copy_feedback(folder: Folder, standings: list[Standing], root: Path) -> list[str]:
    """Fill root/feedback/ID/HW/ for each final score. Returns what to tell the user."""
    homework = folder.settings.homework
    collected = {
        key(path.parent.name): path for path in root.glob(f"submitted/*/{homework}")
    }
    if not collected:
        raise CourseError(
            f"There is no submitted/ID/{homework} in {root}. "
            f"Run `nbgrader collect {homework}` first."
        )
    copied, left_out = 0, []
    for standing in filter(lambda standing: standing.handin, standings):
        source = collected.get(key(standing.student))
        if source is None or not all((source / name).is_file() for name in RECEIPTS):
            left_out.append(f"  {standing.label}: not collected from the exchange")
            continue
        target = root / "feedback" / source.parent.name / homework
        if standing.final_score is None:
            (target / f"{homework}.html").unlink(missing_ok=True)
            left_out.append(f"  {standing.label}: {standing.state}")
            continue
        for name in RECEIPTS:
            write(target / name, (source / name).read_bytes())
        write(target / f"{homework}.html", feedback_path(folder, standing).read_bytes())
        copied += 1
    return [
        f"Feedback pages put in {root / 'feedback'}: {copied}",
        *(["Left out:", *left_out] if left_out else []),
        f"Next: nbgrader release_feedback {homework}",
    ]
