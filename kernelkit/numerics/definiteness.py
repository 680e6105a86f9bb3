"""The sign of c'Kc, over all vectors c or only over those that sum to 0."""

import numpy as np
from scipy.linalg import eigh, lapack

from ..validation import Array


def is_symmetric(K: Array, tolerance: float) -> bool:
    """Whether no entry of K - K' is larger than `tolerance`."""
    return bool((K - K.T).max() <= tolerance)


def eigenvalues_exceed(K: Array, bound: float, zero_sum: bool = False) -> bool:
    """Whether every eigenvalue of symmetric K is above `bound`. May overwrite `K`.

    They are exactly when K - bound I has a Cholesky factor, which costs a fraction of
    what the eigenvalues do.
    """
    A = _on_zero_sums(K) if zero_sum else K
    if not A.size:
        return True
    A.flat[:: len(A) + 1] -= bound
    return lapack.dpotrf(A.T, lower=True, overwrite_a=True, clean=False)[1] == 0


def lowest_eigenpair(K: Array, zero_sum: bool = False) -> tuple[float, Array]:
    """Return the least c'Kc over unit vectors c, and the c that gives it."""
    if zero_sum and len(K) == 1:
        return 0.0, np.zeros(1)
    S = K / 2 + K.T / 2  # c'Kc sees only the symmetric part
    values, vectors = eigh(_on_zero_sums(S) if zero_sum else S, subset_by_index=(0, 0))
    c = vectors[:, 0]
    if zero_sum:
        c, v = np.append(0, c), _householder_vector(len(K))
        c -= v * (v @ c)
    return float(values[0]), with_fixed_sign(c[:, None])[:, 0]


def with_fixed_sign(U: Array) -> Array:
    """Flip columns so that each one's first large entry is positive, on any machine."""
    leading = np.argmax(abs(U) > 0.49 * abs(U).max(axis=0), axis=0)
    return U * np.sign(U[leading, np.arange(U.shape[1])])


def _on_zero_sums(K: Array) -> Array:
    """Return symmetric K in an orthonormal basis of the vectors that sum to 0."""
    v = _householder_vector(len(K))
    w = K @ v - v * (v @ K @ v) / 2
    return K[1:, 1:] - np.outer(v[1:], w[1:]) - np.outer(w[1:], v[1:])


def _householder_vector(n: int) -> Array:
    """Return v such that the reflection I - vv' takes the ones to the first axis."""
    v = np.ones(n)
    v[0] += np.sqrt(n)
    return v * np.sqrt(2 / (v @ v))
