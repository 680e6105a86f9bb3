"""Dates as people write them, and the late policy. The machine's zone plays no part."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser

from kernelkit_course.errors import CourseError

WEST_AND_EAST: list[tzinfo] = [timezone(timedelta(hours=hours)) for hours in (-12, 14)]


def parse_time(text: str, where: str, day_first: bool | None = None) -> datetime:
    """A moment, with a zone if the text has one. A date alone means that day's end.

    >>> parse_time("Friday, 15 January 2027, 5:00 PM", "--due")
    datetime.datetime(2027, 1, 15, 17, 0)
    """
    fix = "Write it as YYYY-MM-DD HH:MM."
    # dateutil would read the sign in "UTC+2" as POSIX does, the other way round.
    plain = re.sub(r"(GMT|UTC)\s*(?=[+-]\d)", "", text.strip())
    orders = [False, True] if day_first is None else [day_first]
    if re.match(r"\d{4}", plain):
        orders = [False]
    # Whatever the text leaves out is filled in differently from the two defaults.
    defaults = [datetime(2000, 1, 1, 0), datetime(2004, 3, 3, 1)]
    try:
        readings = [
            parser.parse(plain, default=default, dayfirst=order, tzinfos=_written_zone)
            for order in orders
            for default in defaults
        ]
    except (ValueError, OverflowError) as error:
        raise CourseError(f"{where}: cannot read the date '{text}'. {fix}") from error
    moment, other = readings[:2]
    if moment.date() != other.date():
        raise CourseError(f"{where}: '{text}' lacks a day, month or year. {fix}")
    if len({reading.date() for reading in readings}) > 1:
        raise CourseError(f"{where}: in '{text}', which is the month? {fix}")
    if moment.hour != other.hour:
        return moment.replace(hour=23, minute=59, second=59)
    return moment


def _written_zone(name: str | None, seconds: int | None) -> tzinfo | None:
    if name and seconds is None:
        raise ValueError(f"{name} may stand for several zones")
    return None if seconds is None else timezone(timedelta(seconds=seconds))


def day_comes_first(dates: Iterable[str]) -> bool | None:
    """One 15/01/2027 tells how to read its neighbours. None if no date tells."""
    found = (re.match(r"(\d\d?)[./-](\d\d?)[./-]", date) for date in dates)
    pairs = [(int(match[1]), int(match[2])) for match in found if match]
    signs = {first > 12 for first, second in pairs if max(first, second) > 12}
    return signs.pop() if len(signs) == 1 else None


def zone_name(text: str) -> str:
    """The time zone database's own spelling of a zone."""
    names = {name.casefold(): name for name in available_timezones() - {"localtime"}}
    if (name := names.get(text.strip().casefold().replace(" ", "_"))) is None:
        raise CourseError(
            f"--timezone: there is no zone '{text}'. Give a name such as "
            "America/New_York, Europe/Berlin or UTC."
        )
    return name


@dataclass(frozen=True)
class Policy:
    due: str = ""
    penalty: float = 0  # per cent of the homework's points, for each day begun
    grace: int = 0  # minutes
    timezone: str = ""  # of the times that name none

    def zones(self, times: Iterable[str]) -> list[tzinfo]:
        """Where the course may be, given all the times that its record holds.

        A server writes UTC wherever it stands, so that alone tells nothing.
        """
        if self.timezone:
            return [ZoneInfo(self.timezone)]
        for source in ([self.due], times):
            found = {datetime.fromisoformat(t).utcoffset() for t in source if t}
            if any(found):
                return [timezone(offset) for offset in found if offset is not None]
        return WEST_AND_EAST

    def days_late(self, handed_in: str, due: str, zone: tzinfo) -> int:
        """Days begun since the deadline. One of 23:59 lasts till that minute's end."""
        overdue = minute_in(zone, handed_in) - minute_in(zone, due)
        if overdue <= timedelta(minutes=self.grace):
            return 0
        return math.ceil(overdue / timedelta(days=1))

    def deduction(self, days: int, max_score: float) -> float:
        return min(days * self.penalty / 100, 1) * max_score


def minute_in(zone: tzinfo, time: str) -> datetime:
    """What a clock in that zone shows. A time without a zone is taken as written."""
    moment = datetime.fromisoformat(time)
    moment = moment.astimezone(zone) if moment.tzinfo else moment
    return moment.replace(second=0, microsecond=0, tzinfo=None)
