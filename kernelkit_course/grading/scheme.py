"""Read a written question's model answer, and its mark scheme as items to tick."""

import math
import re
from dataclasses import dataclass, replace

MARK_SCHEME = re.compile(
    r"^[^\n]*BEGIN MARK SCHEME[^\n]*$(.*?)^[^\n]*END MARK SCHEME[^\n]*$",
    re.MULTILINE | re.DOTALL,
)
SOLUTION_MARKER = re.compile(r"^.*(BEGIN|END) SOLUTION.*\n?", re.MULTILINE)
# "- 2 points: text". It runs on to a blank line or the next bullet.
CRITERION = re.compile(
    r"^[-*+] +([-−+]?\d*[.,]?\d+) *(?:points?|marks?|pts?) *: *"
    r"(\S.*(?:\n(?! *[-*+] ) *\S.*)*)",
    re.MULTILINE | re.IGNORECASE,
)


@dataclass(frozen=True)
class Criterion:
    """An item of a mark scheme. `text` is Markdown; a deduction has negative points."""

    text: str
    points: float
    ticked: bool = False


@dataclass(frozen=True)
class Scheme:
    """`notes` has the prose before each criterion, and then that after the last."""

    model_answer: str
    criteria: list[Criterion]
    notes: list[str]

    @classmethod
    def read(cls, rubric: str, out_of: float) -> "Scheme":
        """A list whose points do not add up may be one of levels, and stays prose.

        >>> rubric = "BEGIN MARK SCHEME\\n- 1 point: a\\n- 2 pts: b\\nEND MARK SCHEME"
        >>> [criterion.points for criterion in Scheme.read(rubric, 3).criteria]
        [1.0, 2.0]
        >>> Scheme.read(rubric, 2).notes
        ['- 1 point: a\\n- 2 pts: b']
        """
        model_answer = SOLUTION_MARKER.sub("", MARK_SCHEME.sub("", rubric)).strip("\n")
        prose = "\n".join(MARK_SCHEME.findall(rubric)).strip()
        parts = CRITERION.split(prose)
        criteria = [
            Criterion(" ".join(text.split()), read_number(points))
            for points, text in zip(parts[1::3], parts[2::3], strict=True)
        ]
        if not math.isclose(sum(max(c.points, 0) for c in criteria), out_of):
            return cls(model_answer, [], [prose])
        return cls(model_answer, criteria, [note.strip() for note in parts[::3]])


def read_number(text: str) -> float:
    """A plain decimal number, with a point or a comma.

    >>> read_number(" 2,5")
    2.5
    """
    plain = text.strip().replace(",", ".").replace("−", "-")
    if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)", plain):
        raise ValueError(f"“{text[:20]}” is not a number.")
    return float(plain)


def total(criteria: list[Criterion], out_of: float) -> float:
    earned = sum(criterion.points for criterion in criteria if criterion.ticked)
    return min(max(round(earned, 6), 0), out_of)


def correspond(old: list[Criterion], new: list[Criterion]) -> bool:
    """Whether items were at most reworded: none was added, dropped or moved."""
    texts = {criterion.text for criterion in new}
    return len(old) == len(new) and all(
        before.text == after.text or before.text not in texts
        for before, after in zip(old, new, strict=True)
    )


def with_ticks(criteria: list[Criterion], ticks: list[bool]) -> list[Criterion]:
    return [replace(c, ticked=tick) for c, tick in zip(criteria, ticks, strict=True)]
