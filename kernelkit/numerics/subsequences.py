"""Weighted counts of the subsequences of k letters that two strings share.

A string is an array of letters 0 to size - 1; the letter -1 matches nothing in Z. Over
a small alphabet such as DNA's, the features are few enough to write down. If not, a
recursion compares two strings in k |x| |z| steps, and never lists a subsequence.
"""

import math
from collections.abc import Callable
from itertools import groupby

import numpy as np

from ..validation import Array, Indices
from .blocks import for_blocks, row_blocks
from .compiled import compiled

FEW_WORDS = 8192  # up to this many features may be cheaper than the recursion
MAX_FLOATS = 2**27  # a gigabyte of them
BATCH = 64  # strings that go through the recursion side by side
PADDING = -2  # matches no letter, not even an unseen one

Strings = list[Indices]


def common_subsequences_with(
    Z: Strings, size: int, k: int, decay: float
) -> Callable[[Strings], Array]:
    """Return the function that takes strings X to the kernel's matrix with Z."""
    if _features_are_cheaper(Z, size, k):
        Phi_Z = subsequence_weights(Z, size, k, decay)
        return lambda X: np.vstack(
            [
                subsequence_weights(X[some], size, k, decay) @ Phi_Z.T
                for some in row_blocks(len(X), size**k)
            ]
        )
    batches = _batches(Z, shortest=k)
    steps_a_letter = k * sum(letters.size for _, letters in batches)

    def rows(X: Strings) -> Array:
        K = np.zeros((len(X), len(Z)))

        def fill(some: slice) -> None:
            for row, x in zip(K[some], X[some], strict=True):
                for members, letters in batches:
                    row[members] = _match(x, letters, k, decay)

        for_blocks(fill, len(X), steps_a_letter * max(map(len, X)))
        return K

    return rows


def own_subsequences(X: Strings, size: int, k: int, decay: float) -> Array:
    """Return the kernel between each string and itself."""
    if _features_are_cheaper(X, size, k):
        return np.square(subsequence_weights(X, size, k, decay)).sum(axis=1)
    return np.array(
        [_match(x, x.reshape(-1, 1), k, decay)[0] if k <= len(x) else 0.0 for x in X]
    )


def subsequence_weights(X: Strings, size: int, k: int, decay: float) -> Array:
    """Return the features, with one column for each word, in alphabetical order."""
    F, n_prefixes = np.zeros((len(X), size**k)), sum(size**level for level in range(k))
    starts = np.cumsum([0, *map(len, X)])
    _weigh(np.concatenate(X), starts, size, n_prefixes, decay, F)
    return F


def _features_are_cheaper(Z: Strings, size: int, k: int) -> bool:
    mean_length = sum(map(len, Z)) / len(Z)
    budget = min(FEW_WORDS, k * mean_length**2, MAX_FLOATS / len(Z))
    return size > 1 and k * math.log2(size) <= math.log2(budget)


def _batches(Z: Strings, shortest: int) -> list[tuple[Indices, Indices]]:
    """Group strings of like length: their places in Z, and their letters as columns."""
    by_length = sorted((len(z), j) for j, z in enumerate(Z) if len(z) >= shortest)
    batches = []
    for _, group in groupby(by_length, key=lambda pair: pair[0].bit_length()):
        places = np.array([j for _, j in group])
        for members in np.split(places, range(BATCH, len(places), BATCH)):
            letters = np.full((len(Z[members[-1]]), len(members)), PADDING, np.intp)
            for column, j in zip(letters.T, members, strict=True):
                column[: len(Z[j])] = Z[j]
            batches.append((members, letters))
    return batches


@compiled
def _weigh(
    letters: Indices,
    starts: Indices,
    size: int,
    n_prefixes: int,
    decay: float,
    F: Array,
) -> None:
    """Add to F[i, u] the weight decay ** span of each occurrence of u in string i.

    Words form a tree: word u followed by letter c is word ``size * u + 1 + c``. The
    first `n_prefixes` are shorter than k, and the rest are the columns of F.
    """
    for i in range(len(F)):
        unfinished = np.zeros(n_prefixes)  # each prefix, weighed up to this letter
        for letter in letters[starts[i] : starts[i + 1]]:
            unfinished[0] = 1.0  # the empty word may start anywhere
            for u in range(n_prefixes - 1, -1, -1):
                unfinished[u] *= decay
                longer = size * u + 1 + letter
                if letter >= 0 and longer < n_prefixes:
                    unfinished[longer] += unfinished[u]
                elif letter >= 0:
                    F[i, longer - n_prefixes] += unfinished[u]


@compiled
def _match(x: Indices, Z: Indices, k: int, decay: float) -> Array:
    """Return the subsequence kernel between x and each column of Z.

    ``P[level, j]`` weighs the common subsequences of `level` letters in ``z[:j]`` and
    the part of x read so far, each stretched to the ends of both. Every inner loop runs
    across the strings of Z, so that the processor does several at a time.
    """
    length, width = Z.shape
    P = np.zeros((k, length + 1, width))
    P[0] = 1.0
    total, run = np.zeros(width), np.zeros(width)
    for letter in x:
        for j in range(length):
            for z in range(width):
                total[z] += P[k - 1, j, z] * (Z[j, z] == letter)
        for level in range(k - 1, 0, -1):  # downwards, to read the old level below
            shorter, longer = P[level - 1], P[level]
            run[:] = 0.0  # the part of P that uses this letter of x
            for j in range(length):
                for z in range(width):
                    gain = decay * decay * (Z[j, z] == letter)
                    run[z] = decay * run[z] + gain * shorter[j, z]
                    longer[j + 1, z] = decay * longer[j + 1, z] + run[z]
    for z in range(width):
        total[z] *= decay * decay
    return total
