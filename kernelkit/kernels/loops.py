"""The inner loops of the kernels on strings and counted tokens, compiled by numba.

A negative token or letter is one that the other side has never seen.
"""

import numpy as np
from numpy.typing import NDArray

from ..numerics.compiled import compiled
from ..validation import Array, Indices


@compiled
def invert(
    tokens: Indices, starts: Indices, n_tokens: int
) -> tuple[NDArray[np.uintp], NDArray[np.uint32], Array]:
    """Turn each bag's tokens into each token's bags, like the index of a book.

    Token u is in the bags ``holder[first[u]:first[u + 1]]``, `times` times each.
    """
    first = np.zeros(n_tokens + 1, np.uintp)  # unsigned indices are the fastest
    last_seen = np.full(n_tokens, -1)
    for bag in range(len(starts) - 1):
        for u in tokens[starts[bag] : starts[bag + 1]]:
            first[u + 1] += last_seen[u] != bag
            last_seen[u] = bag
    end = np.zeros(n_tokens, np.intp)  # of each token's list, so far
    for u in range(n_tokens):
        first[u + 1] += first[u]
        end[u], last_seen[u] = first[u], -1
    holder, times = np.empty(first[-1], np.uint32), np.zeros(first[-1])
    for bag in range(len(starts) - 1):
        for u in tokens[starts[bag] : starts[bag + 1]]:
            end[u] += last_seen[u] != bag
            last_seen[u] = holder[end[u] - 1] = bag
            times[end[u] - 1] += 1
    return first, holder, times


@compiled
def count_common(
    tokens: Indices, starts: Indices, which: Indices, column: Indices, n_columns: int
) -> Array:
    """Count, in the bags listed in `which`, the tokens that have a `column`."""
    counts = np.zeros((len(which), n_columns))
    for i, bag in enumerate(which):
        for u in tokens[starts[bag] : starts[bag + 1]]:
            if u >= 0 and column[u] >= 0:
                counts[i, column[u]] += 1
    return counts


@compiled
def add_rare_matches(
    tokens: Indices,
    starts: Indices,
    which: Indices,
    column: Indices,
    first: NDArray[np.uintp],
    holder: NDArray[np.uint32],
    times: Array,
    K: Array,
) -> None:
    """Add to K the matches of each token without a `column`, from `invert`'s index."""
    for i, bag in enumerate(which):
        row = K[i]
        for u in tokens[starts[bag] : starts[bag + 1]]:
            if u >= 0 and column[u] < 0:
                for entry in range(first[u], first[u + 1]):
                    row[holder[entry]] += times[entry]


@compiled
def divide_by_union(K: Array, sizes_of_X: Indices, sizes_of_Z: Indices) -> None:
    """Turn the sizes of intersections into Jaccard's ratio, in place."""
    for i in range(len(sizes_of_X)):
        for j in range(len(sizes_of_Z)):
            union = sizes_of_X[i] + sizes_of_Z[j] - K[i, j]
            K[i, j] = K[i, j] / union if union else 1.0


@compiled
def weigh_subsequences(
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
def match_subsequences(x: Indices, Z: Indices, k: int, decay: float) -> Array:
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
