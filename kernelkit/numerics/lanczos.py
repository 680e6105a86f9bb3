"""The few largest eigenvalues of a symmetric matrix, without finding them all.

A full decomposition takes n^3 steps. Lanczos's method solves the problem in the span of
v, A v, A^2 v, ..., which costs one pass over A for each vector. That span holds only
one copy of a repeated eigenvalue, and symmetric data have many. (ARPACK loses them
silently.) So a second run, from a new v, looks for any copy that the first one missed.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import blas, eigh, lapack

from ..validation import Array
from .symmetric import eigenpairs

TOLERANCE = 1e-9  # of the error |A v - mu v|, relative to mu
MIN_ROWS, ROWS_PER_EIGENVALUE = 150, 20  # with fewer, the full decomposition is faster
# A random start has about 1 / sqrt(n) of each eigenvector; we allow for this much less.
BAD_LUCK = 1e4


def largest_eigenpairs(A: Array, count: int, rounding: float) -> tuple[Array, Array]:
    """Return `count` eigenvalues, largest first, and their eigenvectors as columns.

    `A` may be overwritten. `rounding` is the error that its eigenvalues already have.
    """
    if len(A) >= max(MIN_ROWS, ROWS_PER_EIGENVALUE * count):
        rng = np.random.default_rng(0)
        known = np.empty((0, len(A)))
        for basis, T in _lanczos(A, known, 4 * count + 100, rounding, rng):
            if len(basis) < count or len(basis) % (count // 8 + 2):
                continue
            mu, mixtures, _ = lapack.dstev(T[0], T[1, :-1])
            mu, mixtures = mu[::-1][:count], mixtures[:, ::-1][:, :count]
            if (abs(T[1, -1] * mixtures[-1]) <= TOLERANCE * abs(mu) + rounding).all():
                V = blas.dgemm(1.0, basis.T, mixtures)
                if _none_missed(A, mu, V, rounding, rng):
                    return mu, V
                break
    return _by_full_reduction(A, count)


def working_memory(n: int, count: int) -> int:
    """How many floats `largest_eigenpairs` needs, the matrix included."""
    return n**2 * (1 if ROWS_PER_EIGENVALUE * count < n else 4)


def _lanczos(
    A: Array, known: Array, steps: int, rounding: float, rng: np.random.Generator
) -> Iterator[tuple[Array, Array]]:
    """Yield a growing orthonormal basis, as rows, orthogonal to the `known` rows.

    In it A is tridiagonal. With the basis come that diagonal and the one beside it.
    """
    n, first = len(A), len(known)
    steps = min(steps, n - first - 1)
    basis, T = np.empty((first + steps, n)), np.zeros((2, steps))
    basis[:first] = known

    def new_part(v: Array, used: int) -> Array:
        for _ in range(2 if used else 0):  # again, to remove the first pass's rounding
            B = basis[:used].T
            v = blas.dgemv(-1.0, B, blas.dgemv(1.0, B, v, trans=1), 1.0, v)
        return v

    length = 0.0
    for j, row in enumerate(range(first, first + steps)):
        if length <= rounding:  # the start, or A leads nowhere new
            v = new_part(rng.normal(size=n), row)
        basis[row] = v / blas.dnrm2(v)
        v = blas.dsymv(1.0, A.T, basis[row])
        T[0, j] = blas.ddot(v, basis[row])
        v = new_part(v, row + 1)
        length = blas.dnrm2(v)
        T[1, j] = length if length > rounding else 0
        yield basis[first : row + 1], T[:, : j + 1]


def _none_missed(
    A: Array, mu: Array, V: Array, rounding: float, rng: np.random.Generator
) -> bool:
    """Whether we are sure that no copy of an eigenvalue above the last one is left."""
    above_last = mu[mu > mu[-1] + TOLERANCE * abs(mu[-1]) + 2 * rounding]
    if not len(above_last):
        return True
    for basis, T in _lanczos(A, V.T, 200, rounding, rng):
        if len(basis) < 3:
            continue
        low, high = lapack.dstev(T[0], T[1, :-1], compute_v=False)[0][[0, -1]]
        gap = above_last[-1] - high
        if gap <= TOLERANCE * abs(high):
            return False
        # Each step multiplies the share of such a copy by e^growth (Chebyshev's bound).
        growth = np.arccosh(1 + 2 * gap / max(high - low, TOLERANCE * gap))
        if (len(basis) - 1) * growth > np.log(2 * BAD_LUCK * np.sqrt(len(A))):
            return True
    return False


def _by_full_reduction(A: Array, count: int) -> tuple[Array, Array]:
    n = len(A)
    if 5 * count < n:
        mu, vectors = eigh(A.T, subset_by_index=(n - count, n - 1), check_finite=False)
        if len(mu) == count:  # LAPACK may return fewer, if many eigenvalues tie
            return mu[::-1], vectors[:, ::-1]
    mu, vectors = eigenpairs(A)
    return mu[::-1][:count], vectors[:, ::-1][:, :count]
