"""The class report: the questions that went worst, the scores, and who is alike."""

import re
import statistics
from collections import Counter
from dataclasses import dataclass, field

from kernelkit_course.feedback.copying.comparison import Comparison
from kernelkit_course.feedback.losses import Loss, losses
from kernelkit_course.feedback.markup import render
from kernelkit_course.grading.folder import key
from kernelkit_course.grading.records import Item, Settings
from kernelkit_course.grading.standings import Standing

BINS = 10
NUMBERS = re.compile(r"-?\d[\d.,\s]*(e[+-]?\d+)?")


@dataclass
class Failure:
    example: Loss
    students: list[Standing] = field(default_factory=list)


@dataclass
class QuestionSummary:
    name: str
    title: str
    points: float
    is_written: bool
    scores: list[float]  # of those who are marked
    failures: list[Failure]  # the commonest first

    @property
    def mean(self) -> float:
        return statistics.fmean(self.scores)

    @property
    def share(self) -> float:
        return self.mean / self.points if self.points else 1

    @property
    def full(self) -> int:
        return sum(score >= self.points for score in self.scores)


def report(settings: Settings, standings: list[Standing], copying: Comparison) -> str:
    graded = [s for s in standings if s.outcome and s.status != "excused"]
    is_marked = not any(standing.awaits_marking for standing in graded)
    scores = [s.score or 0 if is_marked else _from_tests(settings, s) for s in graded]
    out_of = settings.max_score if is_marked else settings.auto_max
    questions = [summarise(items, graded) for items in settings.questions.values()]
    return render(
        "report.html",
        settings=settings,
        standings=standings,
        students={standing.student: standing for standing in standings},
        key=key,
        statuses=Counter(standing.status for standing in standings),
        n_graded=len(graded),
        is_marked=is_marked,
        scores=scores,
        out_of=out_of,
        median=statistics.median(scores) if scores else None,
        counts=histogram(scores, out_of),
        questions=sorted(questions, key=lambda q: q.share if q.scores else 2),
        titles={question.name: question.title for question in questions},
        copying=copying,
    )


def _from_tests(settings: Settings, standing: Standing) -> float:
    """Unlike `auto_score`, with any test that was overruled."""
    return standing.earned([item for item in settings.items if item.is_test]) or 0


def histogram(scores: list[float], out_of: float) -> list[int]:
    """Counts in tenths of the range. The last holds full marks and extra credit.

    >>> histogram([0, 2.9, 3, 30, 31], 30)
    [2, 1, 0, 0, 0, 0, 0, 0, 0, 2]
    """
    places = Counter(
        min(int(s * BINS / (out_of or 1) + 1e-9), BINS - 1) for s in scores
    )
    return [places[place] for place in range(BINS)]


def summarise(items: list[Item], graded: list[Standing]) -> QuestionSummary:
    """Of failed tests only a student's first counts, and numbers in it do not matter.

    A test that a marker overruled is no failure. In a written answer, each item of the
    mark scheme that was missed is one.
    """
    is_written = not items[0].is_test
    failures: dict[tuple[str, str], Failure] = {}
    for standing in graded:
        lost = [loss for loss in losses(items, standing) if loss.points > 0]
        failed = [loss for loss in lost if loss.cause == "test"]
        for loss in lost if is_written else failed[:1]:
            text = loss.text if is_written else NUMBERS.sub("#", loss.text)
            failure = failures.setdefault((loss.cause, text), Failure(loss))
            failure.students.append(standing)
    scores = [score for s in graded if (score := s.earned(items)) is not None]
    # Blanks score 0 unseen, and alone they would make any unmarked question the worst.
    is_begun = any(items[0].name in standing.marks.by_hand for standing in graded)
    if len(scores) < len(graded) and not is_begun:
        scores = []
    return QuestionSummary(
        items[0].question,
        items[0].heading,
        sum(item.points for item in items),
        is_written,
        scores,
        sorted(failures.values(), key=lambda failure: -len(failure.students)),
    )
