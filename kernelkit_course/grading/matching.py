"""Find the person on a roster who handed in a submission. A doubt is never a match."""

import re
import unicodedata
from collections import defaultdict

from kernelkit_course.grading.roster import Person, Roster, same_id


class Matcher:
    def __init__(self, roster: Roster) -> None:
        self.kind = roster.kind
        self.by_id = {same_id(person.id): person for person in roster.people}
        self.by_alias: dict[str, list[Person]] = defaultdict(list)
        self.by_name: dict[str, list[Person]] = defaultdict(list)
        for person in roster.people:
            for alias in set(map(same_id, person.aliases)):
                self.by_alias[alias].append(person)
            for spelling in _spellings(person.name):
                self.by_name[spelling].append(person)

    def find(self, student: str, name: str, source: str) -> Person | None:
        """`student` and `name` are as the download from `source` gave them."""
        id_ = same_id(student)
        if source == self.kind:
            return self.by_id.get(id_)
        by_id = [self.by_id[id_]] if id_ in self.by_id else []
        if self.kind != "plain" or not by_id:  # an LMS's own number has no priority
            by_id += [p for p in self.by_alias.get(id_, []) if p not in by_id]
        by_name = self.by_name.get("".join(_words(name or student)), [])
        if source in ("canvas", "moodle") and name:
            # Their numbers mean nothing elsewhere, so one can be a stranger's id.
            by_id = [
                p for p in by_id if p in by_name or (not by_name and _could_be(p, name))
            ]
        found = by_id or by_name
        return found[0] if len(found) == 1 else None


def _could_be(person: Person, name: str) -> bool:
    """Names vary between systems, but some part of them stays."""
    together = "".join(_words(name))
    return not person.name or any(w in together for w in _words(person.name) if w[2:])


def _words(name: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", name.casefold())
    return re.sub(r"[^\w\s,]|_", "", plain).replace(",", " ").split()


def _spellings(name: str) -> set[str]:
    """The name run together from each of its words on: "firstlast" and "lastfirst"."""
    words = _words(name)
    return {"".join(words[i:] + words[:i]) for i in range(len(words))}
