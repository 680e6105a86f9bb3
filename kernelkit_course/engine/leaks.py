"""Look in a release for anything that should have stayed in the source."""

import re

from kernelkit_course.engine.assignment import Assignment, grade_id, role
from kernelkit_course.engine.names import squeezed

# nbgrader ignores a marker that is spelt differently, and leaves its region in.
_MARKER = re.compile(
    r"^\W*(?:begin|start|end)[ _-]*"
    r"(?:solutions?|hidden[ _-]*tests?|mark(?:ing)?[ _-]*scheme)\W*$",
    re.IGNORECASE | re.MULTILINE,
)
# Anything shorter, such as `return K`, could be there by chance.
_TELLING_LENGTH = 40


def leaks(assignment: Assignment, handout: dict[str, bytes]) -> list[str]:
    """Each leak, in a sentence that names where it is."""
    found = []
    places = {name: data.decode(errors="replace") for name, data in handout.items()}
    secrets: dict[str, str] = {}
    pairs = zip(assignment.master.cells, assignment.released.cells, strict=True)
    for number, (ours, shown) in enumerate(pairs, start=1):
        label = f"cell {grade_id(ours) or number}"
        places[label] = shown.source
        if ours.source != shown.source:
            secrets |= dict.fromkeys(_removed(ours.source, shown.source), label)
        elif role(ours) == "test" and "hidden" in grade_id(ours).lower():
            found.append(f"{label} is named as hidden, but has no hidden-test markers")
        for name in shown.get("attachments", {}):
            if f"attachment:{name}" not in shown.source:
                found.append(f"{label} carries the picture {name} of its solution")
    for label, text in places.items():
        if marker := _MARKER.search(text):
            found.append(f"{label} still has the marker `{marker[0].strip()}`")
        flat = squeezed(text)
        found += [
            f"{label} repeats a hidden part of {origin}"
            for secret, origin in secrets.items()
            if secret in flat
        ]
    return found


def _removed(source: str, shown: str) -> list[str]:
    """The regions that the release leaves out, without white space."""
    parts = re.split(
        r"(?m)^.*(?:BEGIN|END) (?:SOLUTION|HIDDEN TESTS|MARK SCHEME).*$", source
    )
    kept = squeezed(shown)
    regions = (squeezed(part) for part in parts)
    return [r for r in regions if len(r) >= _TELLING_LENGTH and r not in kept]
