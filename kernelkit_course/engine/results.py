"""What grading one notebook gives."""

from dataclasses import dataclass

from nbformat import NotebookNode


@dataclass(frozen=True)
class Verdict:
    """The outcome of one test cell; `message` is plain text that a student may read.

    `hidden` if it was reached in the cell's hidden part, so after any visible part
    had passed.
    """

    test: str
    question: str
    points: float
    max_points: float
    passed: bool
    message: str = ""
    hidden: bool = False


@dataclass(frozen=True)
class Result:
    """One graded notebook.

    Attributes
    ----------
    notebook : NotebookNode
        The submission, rebuilt on the master and run. Its test cells show only their
        visible part. Its outputs and Markdown are the student's: do not trust them.
    verdicts : tuple of Verdict
        One for each test cell, in order.
    repairs : tuple of str
        What was put right or stopped on the way.
    review : tuple of str
        Why a person should look; empty if the score is certain.
    unanswered : tuple of str
        The written cells that were left blank.
    """

    notebook: NotebookNode
    verdicts: tuple[Verdict, ...]
    repairs: tuple[str, ...] = ()
    review: tuple[str, ...] = ()
    unanswered: tuple[str, ...] = ()

    @property
    def score(self) -> float:
        """The auto-graded points."""
        return sum(verdict.points for verdict in self.verdicts)

    @property
    def scores(self) -> dict[str, float]:
        """The auto-graded points of each question."""
        scores: dict[str, float] = {}
        for verdict in self.verdicts:
            scores[verdict.question] = scores.get(verdict.question, 0) + verdict.points
        return scores
