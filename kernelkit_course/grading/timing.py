"""How late one piece of work is, from all that the record says of its times."""

from dataclasses import dataclass, field
from datetime import tzinfo
from itertools import product

from kernelkit_course.grading.lateness import Policy, minute_in
from kernelkit_course.grading.ownership import Work
from kernelkit_course.grading.precedence import is_newer
from kernelkit_course.grading.records import NOT_KEPT, Handin


@dataclass
class Lateness:
    late: bool | None = None  # None: nothing says either way
    days: int = 0  # begun since the deadline; the fewest, if that is in doubt
    doubts: list[str] = field(default_factory=list)


def times_in(work: Work) -> list[str]:
    """Every time in the record of this work."""
    on_rosters = [time for p in work.people for time in p.submitted + p.due]
    return on_rosters + [handin.time for handin in work.handins]


def lateness(
    work: Work, handin: Handin, policy: Policy, zones: list[tzinfo]
) -> Lateness:
    """Compare the times where both are known; else go by what the LMS flagged."""
    zone = min(zones, key=str)
    times, may_be_old = _handed_in(work, handin, zone)
    dues = _deadlines(work, policy, zone)
    if not (times and dues):
        known = "late, but not known by how long" if handin.late else "may be late"
        fix = "give --due, and a roster with a 'submitted' column"
        if may_be_old:
            fix = "the roster has the time of their earlier work, so give a new one"
        doubts = [f"{known}, so no penalty was taken: {fix}"]
        return Lateness(handin.late, 0, [] if handin.late is False else doubts)

    def days(times: list[str], dues: list[str], zones: list[tzinfo]) -> set[int]:
        return {policy.days_late(*case) for case in product(times, dues, zones)}

    possible = days(times, dues, zones)
    found = Lateness(None if min(possible) == 0 < max(possible) else min(possible) > 0)
    found.days = min(possible)
    if len(days(times[-1:], dues[-1:], zones)) > 1:
        found.doubts.append("how late this is depends on the zone: give --timezone")
    if len(days(times, dues[-1:], [zone])) > 1:
        found.doubts.append(
            f"the rosters say handed in at {_listed(times)}: grade the newest "
            "download, or put the time in decisions.csv"
        )
    if len(days(times[-1:], dues, [zone])) > 1:
        found.doubts.append(
            f"the rosters give extensions to {_listed(dues)}: put the right one in "
            "decisions.csv"
        )
    if found.days and "extension" not in work.decisions:
        found.doubts += [
            f"cannot read the extension to '{text}': put it in decisions.csv"
            for person in work.people
            for text in person.unread_due
        ]
    if may_be_old:
        found.late = found.late or None
        found.doubts.append(
            f"the roster's time, {_listed(times)}, may be that of their earlier work: "
            "give a new roster, or put the time in decisions.csv"
        )
    return found


def _handed_in(work: Work, handin: Handin, zone: tzinfo) -> tuple[list[str], bool]:
    """The times at which this version may have come; and might it have come later?

    A roster does not say which version its time is of, so the two are paired by count.
    """
    if decision := work.decisions.get("submitted"):
        return [decision.value], False
    from_lms = [other for other in work.handins if other.is_from_lms]
    from_lms = [other for other in from_lms if other.problem != NOT_KEPT] or from_lms
    replaced = {other.outdated_time for other in from_lms}
    listed = {time for person in work.people for time in person.submitted}
    times = _in_order(listed - replaced, zone)
    if work.team:  # members' rows may differ, and the last of them completes the work
        times = times[-max(len(person.submitted) for person in work.people) :]
    count = len(_batches(from_lms or work.handins))
    later = [h for h in from_lms if h.digest != handin.digest and is_newer(h, handin)]
    skipped = (
        len(_batches(later) - handin.batches) if "version" in work.decisions else 0
    )
    is_short = bool(from_lms) and len(times) < count
    if handin.time and (is_short or (later and "version" in work.decisions)):
        return [handin.time], False
    if is_short or not times:
        return times[-1:], bool(listed)
    if len(times) == count:
        return [times[-1 - min(skipped, count - 1)]], False
    return times[min(count, len(times)) - 1 :], False


def _batches(handins: list[Handin]) -> set[str]:
    return {batch for handin in handins for batch in handin.batches or ["format 1"]}


def _deadlines(work: Work, policy: Policy, zone: tzinfo) -> list[str]:
    """More than one if the rosters disagree. A team has its members' latest."""
    if decision := work.decisions.get("extension"):
        return [decision.value]
    if not (policy.due or policy.penalty):
        return []
    usual = [policy.due] if policy.due else []
    each = [_in_order({*person.due}, zone) or usual for person in work.people]
    dues = max(filter(None, each), key=lambda d: minute_in(zone, d[-1]), default=usual)
    if policy.due:  # a roster may repeat the class's deadline for those with no other
        later = [d for d in dues if minute_in(zone, d) > minute_in(zone, policy.due)]
        return later or dues
    return dues


def _in_order(times: set[str], zone: tzinfo) -> list[str]:
    by_minute = {minute_in(zone, time): time for time in sorted(times)}
    return [by_minute[minute] for minute in sorted(by_minute)]


def _listed(times: list[str]) -> str:
    return " and ".join(time[:16].replace("T", " ") for time in times)
