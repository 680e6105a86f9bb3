"""How many copies the report finds, how many false alarms it gives, and how fast.

Run it from the top of the repository: python benchmarks/copying.py
"""

import itertools
import math
import time

from kernelkit_course.feedback.copying.comparison import find_alike
from tests.course.feedback.authors import (
    authors,
    disguised,
    listed,
    mixed_class,
    sources,
)

HOMEWORKS = [f"hw{n}" for n in range(1, 7)]


def count(title: str, outcomes: list[bool]) -> None:
    print(f"{title}: {sum(outcomes)} of {len(outcomes)}")


def copies_found(share: float, padding: int = 0) -> list[bool]:
    """Each author in turn copies a share of each other's answers, and of the key's."""
    found = []
    for name in HOMEWORKS:
        works = authors(name)
        for copier, other in itertools.product(works, [*works, "the key"]):
            if copier != other:
                original = works.get(other, sources(name).key)
                taken = list(original.items())[: math.ceil(len(original) * share)]
                copy = works[copier] | disguised(dict(taken), padding=padding)
                found.append({copier, other} in listed(name, works | {copier: copy}))
    return found


count(
    "Independent pairs listed, each as a class of two beside the key",
    [
        bool(listed(name, dict(pair)))
        for name in HOMEWORKS
        for pair in itertools.combinations(authors(name).items(), 2)
    ],
)
count(
    "Classes of all authors with a pair",
    [bool(listed(n, authors(n))) for n in HOMEWORKS],
)
count("Whole copies found", copies_found(1))
count("Whole copies found, with two idle lines in each answer", copies_found(1, 2))
count("Whole copies found, with four", copies_found(1, 4))
count("Copies of half the answers found", copies_found(1 / 2))
count("Copies of a quarter found", copies_found(1 / 4))

for name, (size, classes) in itertools.product(
    HOMEWORKS[:2], [(30, 20), (300, 5), (3000, 1)]
):
    found, false, seconds = 0, [], 0.0
    for seed in range(classes):
        works = mixed_class(name, size - 1, seed)
        works["copier"] = disguised(works["s0"])
        start = time.process_time()
        pairs = find_alike(works, sources(name))
        seconds += time.process_time() - start
        others = [p for p in pairs if {p.student, p.other} != {"copier", "s0"}]
        found += len(pairs) - len(others)
        false += [len(pair.matches) == len(works["s0"]) for pair in others]
    print(
        f"{name}, {classes} mixed classes of {size}: {found} copies found, "
        f"{len(false)} false alarms ({sum(false)} alike in every answer); "
        f"{seconds / classes:.2f} s of processor time a class"
    )
