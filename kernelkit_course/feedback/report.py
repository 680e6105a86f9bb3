"""The class report: how the scores fall, and what went wrong most in each question."""

import re
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass

from kernelkit_course.feedback.markup import render
from kernelkit_course.grading.records import Item, Settings
from kernelkit_course.grading.standings import Standing

BINS = 10
NUMBERS = re.compile(r"-?\d[\d.,\s]*(e[+-]?\d+)?")


@dataclass
class QuestionSummary:
    name: str
    points: float
    scores: list[float]
    failure: str = ""
    failures: int = 0

    @property
    def mean(self) -> float:
        return statistics.fmean(self.scores)

    @property
    def full(self) -> int:
        return sum(score >= self.points for score in self.scores)


def report(settings: Settings, standings: list[Standing]) -> str:
    graded = [standing for standing in standings if standing.outcome is not None]
    is_marked = not any(standing.awaits_marking for standing in graded)
    scores = [(s.score if is_marked else s.auto_score) or 0 for s in graded]
    out_of = settings.max_score if is_marked else settings.auto_max
    return render(
        "report.html",
        settings=settings,
        standings=standings,
        statuses=Counter(standing.status for standing in standings),
        is_marked=is_marked,
        scores=scores,
        out_of=out_of,
        median=statistics.median(scores) if scores else None,
        counts=histogram(scores, out_of),
        questions=[
            summarise(name, items, graded) for name, items in settings.questions.items()
        ],
    )


def histogram(scores: list[float], out_of: float) -> list[int]:
    """Counts in tenths of the range. The last holds full marks and extra credit.

    >>> histogram([0, 2.9, 3, 30, 31], 30)
    [2, 1, 0, 0, 0, 0, 0, 0, 0, 2]
    """
    places = Counter(
        min(int(s * BINS / (out_of or 1) + 1e-9), BINS - 1) for s in scores
    )
    return [places[place] for place in range(BINS)]


def summarise(name: str, items: list[Item], graded: list[Standing]) -> QuestionSummary:
    """A student counts once, by their first failure. Numbers in it do not matter."""
    scores = [score for s in graded if (score := s.earned(items)) is not None]
    summary = QuestionSummary(name, sum(item.points for item in items), scores)
    alike = defaultdict(list)
    for standing in graded:
        verdicts = standing.outcome.verdicts if standing.outcome else []
        failed = [v.message for v in verdicts if v.question == name and not v.passed]
        if failed:
            alike[NUMBERS.sub("#", failed[0])].append(failed[0])
    if alike:
        commonest = max(alike.values(), key=len)
        summary.failure, summary.failures = commonest[0], len(commonest)
    return summary
