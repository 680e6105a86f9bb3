"""Which answers match, and which hand-ins have more matches than chance would give."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.special import comb

import kernelkit as kk
from kernelkit_course.feedback.copying.answers import Answers

RUN = 4  # the length of the substrings that the kernel counts
MATCH = 0.8  # two answers match if the normalised kernel is at least this
SHORTEST = 20  # letters; less is one line, which says nothing of its author
# Before we see the class, the chance of a match falls by a factor e with so many
# letters. That guess weighs as much as so many classmates.
LETTERS_PER_E, PRIOR_WEIGHT = 25, 10
BY_CHANCE = 0.01  # a pair is listed if a class is expected to have fewer such by chance
SUBSTANTIAL = 200  # letters, some 15 lines: this much is not the same by accident
MOST_OF_THE_KEY = 2 / 3


@dataclass(frozen=True)
class Pair:
    """Two works by their places, and the kernel on each answer that matches."""

    first: int
    second: int
    matches: dict[str, float]


def likeness(forms: list[str]) -> np.ndarray:
    """K[i, j] = k(x_i, x_j) / sqrt(k(x_i, x_i) k(x_j, x_j)), with k lecture 12's."""
    return kk.Spectrum(RUN).normalized()(forms)


def matches(one: Answers, other: Answers) -> dict[str, float]:
    values = {
        name: float(likeness([one[name], other[name]])[0, 1])
        for name in one
        if min(len(one[name]), len(other[name])) >= SHORTEST
    }
    return {name: value for name, value in values.items() if value >= MATCH}


def is_the_key(work: Answers, key: Answers) -> bool:
    """The class has no say in this: a key that half of them have is still the key."""
    return sum(len(key[name]) for name in matches(work, key)) >= _most_of(key)


def _most_of(key: Answers) -> float:
    return max(MOST_OF_THE_KEY * sum(map(len, key.values())), SUBSTANTIAL)


def alike_pairs(works: list[Answers], n_sources: int = 1) -> list[Pair]:
    """The pairs that chance does not explain, the least likely first.

    The first of the `works` is the key. With those that follow it, up to `n_sources`,
    it may have been copied but is not under examination. A group of m alike works
    gives m - 1 pairs, which link each to a source if there is one.
    """
    surprise, of_the_key = _evidence(works)
    has_key = of_the_key >= _most_of(works[0])
    n = len(works) - n_sources
    n_pairs = max(n * (n - 1) / 2 + n * n_sources, 1)
    first, second = np.nonzero(np.triu(surprise > np.log(n_pairs / BY_CHANCE), 1))
    examined = second >= n_sources
    first, second = first[examined], second[examined]
    order = np.lexsort((-surprise[first, second], first >= n_sources, first > 0))

    links = [(0, j) for j in range(n_sources, len(works)) if has_key[j]]
    links += zip(first[order].tolist(), second[order].tolist(), strict=True)
    groups = DisjointSet(range(len(works)))
    for source in range(1, n_sources):  # one is enough to name, of several alike
        groups.merge(0, source)
    kept = [(i, j) for i, j in links if groups.merge(i, j)]
    kept.sort(key=lambda link: -surprise[link])
    return [Pair(i, j, matches(works[i], works[j])) for i, j in kept]


def _evidence(works: list[Answers]) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's surprise, and the letters of the key that each work matches.

    The surprise is -log of the chance that independent work would match as they do: the
    product of the chances of their m matches, times the ways to choose m questions.
    """
    shape, questions = (len(works), len(works)), list(works[0])
    surprise, n_matches = np.zeros(shape, np.float32), np.zeros(shape, np.int16)
    of_the_key = np.zeros(len(works))
    lengths = np.array([[len(work[name]) for name in questions] for work in works])
    lengths[lengths < SHORTEST] = 0
    for name, letters in zip(questions, lengths.T, strict=True):
        if (answered := np.flatnonzero(letters)).size > 1:
            match = np.zeros(shape, bool)
            forms = [works[i][name] for i in answered]
            match[np.ix_(answered, answered)] = likeness(forms) >= MATCH
            # The share of the others who match this answer, pulled towards the guess.
            others = np.maximum(match.sum(axis=1) - 2, 0)
            guess = np.exp(-np.minimum(letters / LETTERS_PER_E, 50))
            chance = (others + PRIOR_WEIGHT * guess) / (len(forms) - 2 + PRIOR_WEIGHT)
            rarity = -np.log(chance).astype(np.float32)
            surprise += match * np.minimum.outer(rarity, rarity)
            n_matches += match
            of_the_key += match[0] * letters[0]
    ways = comb(len(questions), np.arange(len(questions) + 1))
    surprise -= np.log(ways).astype(np.float32)[n_matches]

    # A large ring makes its own answers look common, but not the same from end to end.
    n_answers = np.count_nonzero(lengths, axis=1)
    is_whole = (n_matches == n_answers) & (lengths.sum(axis=1) >= SUBSTANTIAL)
    surprise[is_whole & is_whole.T] += 1000
    return surprise, of_the_key
