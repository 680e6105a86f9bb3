"""Compare the hand-ins of a grading folder, and keep the result in its copying/.

sources.json has what hand-ins are compared with, so the folder needs no course beside
it. pairs.json has the result, which stands until a hand-in or a source changes.
"""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from kernelkit_course.engine import Assignment, UnreadableNotebook, read_notebook
from kernelkit_course.errors import CourseError
from kernelkit_course.feedback.copying.answers import Answers, answers_in, normal_forms
from kernelkit_course.grading.folder import Folder, digest, write
from kernelkit_course.grading.records import Handin
from kernelkit_course.grading.standings import Standing

Earlier = dict[str, tuple[str, Answers]]  # whose work it is, and the work, by digest
THE_KEY = "its code is the key's, apart from names, comments and order"
SIDE_BY_SIDE = 100  # pairs; the rest are only named, or the report could not be opened


@dataclass
class Sources:
    given: Answers  # the release's stubs
    key: Answers = field(default_factory=dict)
    earlier: Earlier = field(default_factory=dict)


@dataclass
class Alike:
    """`other` is a student of this class, unless `other_is_source`."""

    student: str
    other: str
    other_is_source: bool
    matches: dict[str, float]
    code: dict[str, list[str]]  # of each match: the student's, then the other's


@dataclass
class Comparison:
    pairs: list[Alike]
    n_handins: int
    has_key: bool
    n_earlier: int


def key_doubts(cells: list[dict[str, Any]], assignment: Assignment) -> list[str]:
    """A reason for review, if this graded notebook is the key."""
    from kernelkit_course.feedback.copying.likeness import is_the_key

    given = answers_in(assignment.released.cells)
    work, key = (answers_in(c) for c in (cells, assignment.master.cells))
    is_copy = is_the_key(normal_forms(work, given), normal_forms(key, given))
    # No release has the markers, so they tell even where the key is a few lines.
    has_markers = any("BEGIN SOLUTION" in answer for answer in work.values())
    if has_markers and not is_copy:
        return ["it has the key's BEGIN SOLUTION markers, which no release has"]
    return [THE_KEY] if is_copy else []


def read_earlier(root: Path, assignment: Assignment, folder: Folder) -> Earlier:
    """This homework's answers in another grading folder, which is only read."""
    if root.resolve() == folder.root:
        raise CourseError("--earlier is this year's folder. Give an earlier year's.")
    wanted = assignment.answer_names.keys()
    found = {}
    for path in sorted(root.glob("autograded/*/**/*.ipynb")):
        try:
            work = answers_in(read_notebook(path).cells)
        except UnreadableNotebook as error:
            raise CourseError(f"Cannot compare with {path}: {error}.") from error
        if 2 * len(work.keys() & wanted) > len(wanted):
            student = path.relative_to(root).parts[1]
            label = f"{student} in {'/'.join(root.resolve().parts[-2:])}"
            found[digest(json.dumps(work))] = (label, work)
    if not found:
        raise CourseError(
            f"{root} holds no graded notebook with the questions of {assignment.name}. "
            "As --earlier, give an earlier year's grading folder."
        )
    return found


def save_sources(folder: Folder, assignment: Assignment, earlier: Earlier) -> None:
    """Earlier years that were given before are kept."""
    given, key = (answers_in(n.cells) for n in (assignment.released, assignment.master))
    sources = Sources(given, key, _sources(folder).earlier | earlier)
    write(folder.root / "copying/sources.json", json.dumps(asdict(sources)))


def compare(folder: Folder, standings: list[Standing]) -> Comparison:
    """A team's hand-in is compared once, under one of its members."""
    sources = _sources(folder)
    handins = {
        s.handin.student: (s.student, s.handin)
        for s in standings
        if s.handin and s.outcome
    }
    graded = dict(handins.values())
    state = [(student, handin.digest) for student, handin in graded.items()]
    stamp = digest(json.dumps([state, folder.settings.fingerprint, vars(sources)]))
    path = folder.root / "copying/pairs.json"
    saved = _read(path)
    if saved.get("stamp") != stamp:
        works = {student: _answers(folder, h) for student, h in graded.items()}
        saved = {"stamp": stamp, "pairs": [*map(asdict, find_alike(works, sources))]}
        write(path, json.dumps(saved))
    pairs = [Alike(**pair) for pair in saved["pairs"]]
    return Comparison(pairs, len(graded), bool(sources.key), len(sources.earlier))


def find_alike(works: dict[str, Answers], sources: Sources) -> list[Alike]:
    from kernelkit_course.feedback.copying.likeness import alike_pairs

    labels, everything = zip(
        ("the key", sources.key), *sources.earlier.values(), *works.items(), strict=True
    )
    n_sources = len(everything) - len(works)
    forms = [normal_forms(work, sources.given) for work in everything]
    return [
        Alike(
            labels[pair.second],
            labels[pair.first],
            pair.first < n_sources,
            pair.matches,
            {
                name: [everything[pair.second][name], everything[pair.first][name]]
                for name in pair.matches
                if place < SIDE_BY_SIDE
            },
        )
        for place, pair in enumerate(alike_pairs(forms, n_sources))
    ]


def _answers(folder: Folder, handin: Handin) -> Answers:
    return answers_in(json.loads(folder.autograded(handin).read_bytes())["cells"])


def _sources(folder: Folder) -> Sources:
    """A folder of format 1 has none, until it is graded again."""
    saved = _read(folder.root / "copying/sources.json")
    tested = [item.question for item in folder.settings.items if item.is_test]
    return Sources(**saved or {"given": dict.fromkeys(tested, "")})


def _read(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes()) if path.exists() else {}
    except (OSError, ValueError) as error:
        raise CourseError(f"Cannot read {path}: {error}. Delete it.") from error
