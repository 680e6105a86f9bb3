"""Make a counterexample small enough to check by hand."""

import math
from itertools import combinations

import numpy as np

from ..numerics.definiteness import lowest_eigenpair
from ..validation import Array, Indices

MAX_SUBSETS = 5000
LARGEST_COEFFICIENTS = (
    *range(1, 10),
    *(m * 10**e for e in range(1, 9) for m in (1, 3)),
)


def fewest_points(K: Array, bound: float, conditional: bool) -> Indices:
    """Return a few rows of K on which the lowest eigenvalue is still under `bound`."""
    kept = np.arange(len(K))
    c = lowest_eigenpair(K, conditional)[1]
    n_dropped = len(K) // 2
    while n_dropped:
        if (few := _smallest_subset(K[np.ix_(kept, kept)], bound, conditional)).size:
            return kept[few]
        while n_dropped:  # drop the points that matter least, fewer at each failure
            trial = np.sort(kept[np.argsort(abs(c))[n_dropped:]])
            lowest, vector = lowest_eigenpair(K[np.ix_(trial, trial)], conditional)
            if lowest <= bound:
                kept, c, n_dropped = trial, vector, min(n_dropped, len(trial) // 2)
                break
            n_dropped //= 2
    return kept


def whole_coefficients(K: Array, conditional: bool) -> Array:
    """Return small whole numbers c that keep much of the lowest c'Kc / c'c."""
    lowest, direction = lowest_eigenpair(K, conditional)
    for largest in LARGEST_COEFFICIENTS:
        exact = direction * largest / abs(direction).max()
        # Rounding the running total keeps a sum of 0 at 0.
        c = np.diff(exact.cumsum().round(), prepend=0) if conditional else exact.round()
        if c.any() and c @ K @ c <= lowest / 3 * (c @ c):
            break
    return c + 0.0


def _smallest_subset(K: Array, bound: float, conditional: bool) -> Indices:
    """Try every set of one point, of two, and so on, while there are not too many."""
    for size in range(1, len(K)):
        if math.comb(len(K), size) > MAX_SUBSETS:
            break
        subsets = np.array(list(combinations(range(len(K)), size)))
        minors = K[subsets[:, :, None], subsets[:, None, :]]
        if conditional:
            centring = np.eye(size) - 1 / size
            minors = centring @ minors @ centring
        lowest = np.linalg.eigvalsh(minors)[:, 0]
        if lowest.min() <= bound:
            return subsets[lowest.argmin()]
    return np.empty(0, dtype=np.intp)
