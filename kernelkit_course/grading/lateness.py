"""Dates as people write them, and the late policy."""

import math
import re
import warnings
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from dateutil import parser

from kernelkit_course.errors import CourseError


def parse_time(text: str, where: str, day_first: bool | None = None) -> datetime:
    """A moment on this computer's clock. A date alone means the end of that day.

    >>> parse_time("Friday, 15 January 2027, 5:00 PM", "--due")
    datetime.datetime(2027, 1, 15, 17, 0)
    """
    fix = "Write it as YYYY-MM-DD HH:MM."
    text = text.strip()
    orders = [False, True] if day_first is None else [day_first]
    if re.match(r"\d{4}", text):
        orders = [False]
    # Whatever the text leaves out is filled in differently from the two defaults.
    defaults = [datetime(2000, 1, 1, 0), datetime(2004, 3, 3, 1)]
    try:
        with warnings.catch_warnings(action="error"):  # a time zone that it ignores
            readings = [
                parser.parse(text, default=default, dayfirst=order)
                for order in orders
                for default in defaults
            ]
    except (ValueError, OverflowError, Warning) as error:
        raise CourseError(f"{where}: cannot read the date '{text}'. {fix}") from error
    moment, other = readings[:2]
    if moment.date() != other.date():
        raise CourseError(f"{where}: '{text}' lacks a day, month or year. {fix}")
    if len({reading.date() for reading in readings}) > 1:
        raise CourseError(f"{where}: in '{text}', which is the month? {fix}")
    if moment.hour != other.hour:
        moment = moment.replace(hour=23, minute=59, second=59)
    if moment.tzinfo is None:
        return moment
    if re.search(r"(GMT|UTC)\s*[+-]", text):  # dateutil reads these signs as POSIX does
        moment = moment.replace(tzinfo=None) + (moment.utcoffset() or timedelta())
        moment = moment.replace(tzinfo=UTC)
    return moment.astimezone().replace(tzinfo=None)


def day_comes_first(dates: list[str]) -> bool | None:
    """One 15/01/2027 tells how to read its neighbours. None if no date tells."""
    found = (re.match(r"(\d\d?)[./-](\d\d?)[./-]", date) for date in dates)
    pairs = [(int(match[1]), int(match[2])) for match in found if match]
    signs = {first > 12 for first, second in pairs if max(first, second) > 12}
    return signs.pop() if len(signs) == 1 else None


@dataclass(frozen=True)
class Lateness:
    late: bool | None = None  # None: nothing says either way
    days: int | None = None  # days begun since the deadline


@dataclass(frozen=True)
class Policy:
    due: str = ""
    penalty: float = 0  # per cent of the homework's points, for each day begun
    grace: int = 0  # minutes

    def judge(
        self, handed_in: datetime | None, own_due: datetime | None, flagged: bool | None
    ) -> Lateness:
        """Compare the times where both are known; else go by what the LMS flagged."""
        due = own_due or (datetime.fromisoformat(self.due) if self.due else None)
        if not (handed_in and due):
            return Lateness(flagged)
        # A deadline of 23:59 lasts until that minute is over.
        minute = handed_in.replace(second=0, microsecond=0)
        overdue = minute - due.replace(second=0)
        if overdue <= timedelta(minutes=self.grace):
            return Lateness(False, 0)
        return Lateness(True, math.ceil(overdue / timedelta(days=1)))

    def deduction(self, days: int, max_score: float) -> float:
        return min(days * self.penalty / 100, 1) * max_score
