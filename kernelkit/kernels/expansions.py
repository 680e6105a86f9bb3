"""Explicit feature maps of products and power series of kernels."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..validation import Array, require_memory

COPIES = 4  # the monomials, their factors, and the indices that pair them


def all_products(F: Array, G: Array) -> Array:
    """Return the features of k1 * k2: each column of `F` times each column of `G`."""
    require_features(len(F), F.shape[1] * G.shape[1])
    return (F[:, :, None] * G[:, None, :]).reshape(len(F), -1)


def power_features(F: Array, n: int) -> Array:
    """Return the features of k^n: the distinct monomials of degree n in those of k."""
    require_features(len(F), math.comb(F.shape[1] + n - 1, n), COPIES)
    for monomials in _monomials(F, range(1, n + 1), np.ones(len(F))):
        last = monomials
    return last


def taylor_features(F: Array, degree: int | None, weight: Array | float = 1) -> Array:
    """Return `weight` times the features of sum_j k^j / j!, for j up to `degree`."""
    if degree is None:
        raise ValueError(
            "this feature map is an infinite series: say where to cut it, as in "
            "features(X, degree=10)"
        )
    require_features(len(F), math.comb(F.shape[1] + degree, degree), COPIES)
    return np.hstack(list(_monomials(F, [1] * degree, weight * np.ones(len(F)))))


def _monomials(F: Array, gains: Sequence[int], start: Array) -> Iterator[Array]:
    """Yield prod_i F_i^(a_i) sqrt(prod(gains) / prod_i a_i!), degree by degree.

    By the multinomial theorem, gains 1, 2, ..., n give k^n, and ones give k^n / n!.
    Each monomial is extended only by factors from its last onwards, so it occurs once.
    """
    terms = start[:, None]
    last = np.zeros(1, dtype=int)  # the highest factor in each monomial
    repeats = np.zeros(1, dtype=int)  # and its exponent
    yield terms
    for gain in gains:
        parent, factor = np.nonzero(last[:, None] <= np.arange(F.shape[1]))
        repeats = np.where(factor == last[parent], repeats[parent] + 1, 1)
        terms = terms[:, parent] * F[:, factor] * np.sqrt(gain / repeats)
        last = factor
        yield terms


def require_features(n: int, m: int, copies: int = 1) -> None:
    """Refuse an (n, m) matrix of features that cannot fit in memory."""
    m = min(m, 10**30)  # a count can be too large for a float
    require_memory(
        copies * (n + 1) * m,
        f"a map of {n:,} points to {m:.3g} features",
        "This is what the kernel trick avoids: call k(X) instead.",
    )
