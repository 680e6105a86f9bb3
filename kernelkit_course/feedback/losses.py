"""Why a student lost each point. Their feedback and the class report both read this."""

from dataclasses import dataclass

from kernelkit_course.grading.records import Item
from kernelkit_course.grading.standings import Standing

ROUNDING = 1e-9


@dataclass(frozen=True)
class Loss:
    """Points lost on one item, or given back if negative. A question's add up."""

    item: Item
    points: float
    cause: str  # "test", "blank", "missed", "fault", "comment" or "unexplained"
    text: str = ""  # a test's message, or an item of the mark scheme in Markdown


def is_overruled(item: Item, standing: Standing) -> bool:
    """Whether a person gave this test another score than the grader did."""
    verdicts = standing.outcome.verdicts if standing.outcome else []
    score = standing.marks.scores.get(item.name)
    return any(v.test == item.name and v.points != score for v in verdicts)


def losses(items: list[Item], standing: Standing) -> list[Loss]:
    return [loss for item in items for loss in _losses(item, standing)]


def _losses(item: Item, standing: Standing) -> list[Loss]:
    marks, outcome = standing.marks, standing.outcome
    score = marks.scores.get(item.name)
    if outcome is None or score is None or item.points - score < ROUNDING:
        return []
    lost = item.points - score
    if item.is_test and not is_overruled(item, standing):
        [message] = [v.message for v in outcome.verdicts if v.test == item.name]
        return [Loss(item, lost, "test", message)]
    if outcome.answers.get(item.name) == "" and score == 0:
        return [Loss(item, lost, "blank")]
    found = [
        Loss(item, abs(c.points), "fault" if c.ticked else "missed", c.text)
        for c in marks.criteria.get(item.name, [])
        if (c.points < 0 if c.ticked else c.points > 0)
    ]
    rest = lost - sum(loss.points for loss in found)
    if abs(rest) > ROUNDING:
        has_comment = {item.name, item.question} & marks.comments.keys()
        found.append(Loss(item, rest, "comment" if has_comment else "unexplained"))
    return found
