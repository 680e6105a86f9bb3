"""Of all the versions that a student has handed in, which one counts?

The answer depends on the set of versions alone, not on when the grader met each.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from itertools import product

from kernelkit_course.grading.downloads import signature, stem
from kernelkit_course.grading.records import Handin

# Copying or unpacking a folder gives its files new times, this close together.
SAME_MOMENT = timedelta(minutes=1)
ANY_ZONE = timedelta(hours=14)  # a zip's times have no zone


@dataclass
class Choice:
    id: str  # of the version, before the LMS's details were added to it
    handin: Handin
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    rivals: list[Handin] = field(default_factory=list)  # that a person may prefer


def choose_among(
    handins: list[Handin], homework: str, scores: Mapping[str, float] | None = None
) -> Choice:
    """The newest real attempt. `scores`, by digest, pick while that is in doubt."""
    handins = sorted(handins, key=lambda handin: (handin.file, handin.id))
    broken = [handin for handin in handins if handin.problem]
    rivals = attempts([handin for handin in handins if not handin.problem])
    if not rivals:
        last = _latest(broken)
        causes = "; ".join(dict.fromkeys(handin.problem for handin in last[:3]))
        return Choice(
            last[0].id, with_details(replace(last[0], problem=causes), handins)
        )

    latest = _latest(rivals)
    if scores is None or all(_together(latest[0], other) for other in latest):
        scores = {}
    chosen = max(
        latest, key=lambda h: (scores.get(h.digest, 0), h.answered, len(h.file))
    )
    choice = Choice(chosen.id, with_details(chosen, handins))
    for other in rivals:
        if not _is_same_work(chosen, other):
            _explain(choice, chosen, other, homework)
    for other in handins:
        if (
            other.problem
            and _is_notebook_or_zip(other)
            and _may_be_newer(other, chosen)
        ):
            choice.doubts.append(f"graded {describe(chosen)}, but {other.problem}")
    is_superseded = any(
        is_newer(other, chosen)
        and (other.time != chosen.time or not _together(chosen, other))
        for other in handins
    )
    if is_superseded and not choice.doubts:
        choice.doubts.append(
            f"graded {describe(chosen)}: the last attempt has no answers"
        )
    choice.notes = list(dict.fromkeys(choice.notes or chosen.notes))
    choice.doubts = list(dict.fromkeys(choice.doubts + chosen.review))
    choice.rivals = rivals if choice.doubts else []
    return choice


def attempts(notebooks: list[Handin]) -> list[Handin]:
    """Leave out other notebooks, and a blank copy of the homework."""
    best = max((handin.resemblance for handin in notebooks), default=0)
    alike = [handin for handin in notebooks if handin.resemblance >= best / 2]
    return [handin for handin in alike if handin.answered] or alike


def with_details(handin: Handin, handins: list[Handin]) -> Handin:
    """A file put in by hand has no name or time: those that the LMS gave stand."""
    beside = sorted({name for other in handins for name in other.beside})
    handin = replace(handin, beside=beside[:5])
    from_lms = sorted((h for h in handins if h.is_from_lms), key=lambda h: h.id)
    if handin.is_from_lms or not from_lms:
        return handin
    last = _latest(from_lms)[0]
    details = ("name", "source", "late", "time")
    return replace(handin, **{name: getattr(last, name) for name in details})


def is_newer(one: Handin, other: Handin) -> bool:
    """Is it certain? The LMS's word comes before the times of files."""
    if one.is_from_lms != other.is_from_lms:
        # A file put in by hand replaces what the LMS held until then.
        return other.is_from_lms and bool(other.problem or not _came_after(other, one))
    if one.time and other.time and one.time != other.time:
        return _is_later(one.time, other.time, timedelta())
    if one.number and other.number and one.number != other.number:
        return one.number > other.number
    if _together(one, other):
        return _is_later(one.saved, other.saved, SAME_MOMENT)
    if not other.sightings:
        return bool(one.sightings) and all(
            _is_later(seen.time, other.saved, SAME_MOMENT) for seen in one.sightings
        )
    # A file that was overwritten in its place is the older, however soon that was.
    return bool(one.sightings) and all(
        _is_later(a.time, b.time, SAME_MOMENT * (a.download != b.download))
        for a, b in product(one.sightings, other.sightings)
    )


def describe(handin: Handin) -> str:
    if handin.time:
        return f"{handin.file} of {datetime.fromisoformat(handin.time):%Y-%m-%d %H:%M}"
    return handin.file


def _latest(handins: list[Handin]) -> list[Handin]:
    return [h for h in handins if not any(is_newer(o, h) for o in handins)] or handins


def _explain(choice: Choice, chosen: Handin, other: Handin, homework: str) -> None:
    pair = f"graded {describe(chosen)}, not {describe(other)}"
    if describe(chosen) == describe(other) or not _together(chosen, other):
        first, second = (f"{describe(h)} ({h.id})" for h in (chosen, other))
        pair = f"graded {first}, not {second}"
    if not is_newer(chosen, other):
        choice.doubts.append(f"{pair}, but cannot tell which version is newer")
    elif chosen.sightings and other.answered > chosen.answered:
        choice.doubts.append(f"{pair}, an older version that answers more")
    elif _may_be_sent_together(chosen, other):
        choice.doubts.append(f"{pair}, but both were handed in, and they differ")
    elif _may_be_two_students(chosen, other, homework):
        choice.doubts.append(f"{pair}, but they may be two students' work")
    else:
        choice.notes.append(f"{pair}, an older version")


def _together(one: Handin, other: Handin) -> bool:
    return bool(one.batches & other.batches)


def _is_same_work(one: Handin, other: Handin) -> bool:
    return one.digest == other.digest or bool(one.cells and one.cells == other.cells)


def _is_notebook_or_zip(handin: Handin) -> bool:
    return re.search(r"\.ipynb|\.zip$", handin.file, re.IGNORECASE) is not None


def _may_be_newer(broken: Handin, chosen: Handin) -> bool:
    """A whole file that follows a damaged one, however closely, is its replacement."""
    if is_newer(chosen, broken):
        return False
    if is_newer(broken, chosen) or _together(broken, chosen):
        return True
    return bool(broken.sightings) and not _came_after(chosen, broken, timedelta())


def _came_after(one: Handin, other: Handin, margin: timedelta = SAME_MOMENT) -> bool:
    """By the first times known of each, with any zones ignored: no proof."""
    first, second = _first_known(one), _first_known(other)
    return bool(first and second and first - second > margin)


def _first_known(handin: Handin) -> datetime | None:
    times = [handin.time, *(seen.time for seen in handin.sightings)]
    if not (handin.sightings or handin.is_from_lms):
        times = [handin.saved]  # when format 1 stored it
    moments = (datetime.fromisoformat(time) for time in times if time)
    return min((moment.replace(tzinfo=None) for moment in moments), default=None)


def _is_later(one: str, other: str, margin: timedelta) -> bool:
    if not (one and other):
        return False
    first, second = datetime.fromisoformat(one), datetime.fromisoformat(other)
    if bool(first.tzinfo) != bool(second.tzinfo):
        first, second = (t.replace(tzinfo=t.tzinfo or UTC) for t in (first, second))
        margin = ANY_ZONE
    return first - second > margin


def _may_be_sent_together(one: Handin, other: Handin) -> bool:
    """A student who attaches a draft and a final version picks them in any order.

    So within a download, Canvas's numbers tell only between "a" and then "a-1".
    """
    titles = {re.sub(r"-\d+$", "", stem(h.file.split("/")[0])) for h in (one, other)}
    return _together(one, other) and one.number != other.number and len(titles) > 1


def _may_be_two_students(one: Handin, other: Handin, homework: str) -> bool:
    """As in section1/hw1_s01.ipynb and section1/hw1_s02.ipynb."""
    signatures = {signature(h.file.split("/")[0], homework) for h in (one, other)}
    return _together(one, other) and not one.is_from_lms and len(signatures - {""}) > 1
