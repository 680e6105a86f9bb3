"""One student's feedback: why each point was lost, what to reread, and their work."""

from dataclasses import dataclass, replace
from typing import Any

from kernelkit_course.feedback.losses import Loss, is_overruled, losses
from kernelkit_course.feedback.markup import BASE64, render
from kernelkit_course.grading.records import Item, Settings
from kernelkit_course.grading.standings import Standing

Cell = dict[str, Any]
MAX_BYTES = 200_000  # of a page, apart from its pictures
# While a page is too large: the characters kept of each output and extra cell, and of
# each of the homework's own cells. The answers are the last thing to be cut.
CUTS = ((2000, None), (200, None), (0, None), (0, 5000), (0, 500), (0, 0))
CUT = "\n[…]"


@dataclass
class Question:
    name: str
    title: str
    earned: float | None
    points: float
    losses: list[Loss]
    overruled: list[Item]
    reread: list[str]


def feedback(settings: Settings, standing: Standing, cells: list[Cell]) -> str:
    verdicts = standing.outcome.verdicts if standing.outcome else []
    values = {
        "settings": settings,
        "standing": standing,
        "items": {item.name: item for item in settings.items},
        "verdicts": {verdict.test: verdict for verdict in verdicts},
        "questions": [_question(i, standing) for i in settings.questions.values()],
    }
    page = render("feedback.html", cells=cells, is_cut=False, **values)
    for extras, answers in CUTS:
        if len(BASE64.sub("", page).encode(errors="replace")) < MAX_BYTES:
            break
        shorter = [c for cell in cells if (c := _shortened(cell, extras, answers))]
        page = render("feedback.html", cells=shorter, is_cut=True, **values)
    return page


def _question(items: list[Item], standing: Standing) -> Question:
    lost = losses(items, standing)
    merged: dict[object, Loss] = {}  # several tests may fail for one reason
    for place, loss in enumerate(lost):
        reason = loss.text if loss.cause == "test" else place
        before = merged[reason].points if reason in merged else 0
        merged[reason] = replace(loss, points=before + loss.points)
    return Question(
        items[0].question,
        items[0].heading,
        standing.earned(items),
        sum(item.points for item in items),
        list(merged.values()),
        [item for item in items if is_overruled(item, standing)],
        list(dict.fromkeys(line for loss in lost for line in loss.item.reread)),
    )


def _shortened(cell: Cell, extras: int, answers: int | None) -> Cell | None:
    """None if nothing is left of it. Figures stay."""
    is_ours = "nbgrader" in cell["metadata"] or cell["metadata"].get("given")
    source = _cut(cell["source"], answers if is_ours else extras)
    outputs, room = [], extras
    for output in cell.get("outputs", []):
        text = output.get("text", output.get("data", {}).get("text/markdown"))
        if text is None:
            outputs.append(output)
        elif room > 0:
            stream = {"output_type": "stream", "name": output.get("name", "stdout")}
            outputs.append(stream | {"text": _cut(text, room)})
            room -= len(text)
    is_empty = not (source or outputs or is_ours)
    return None if is_empty else cell | {"source": source, "outputs": outputs}


def _cut(text: str, limit: int | None) -> str:
    words = BASE64.sub("", text)
    if limit is None or len(words) <= limit:
        return text
    return words[:limit] + CUT if limit else ""
