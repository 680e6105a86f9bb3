"""Is this matrix positive semi-definite (PSD), up to rounding?

K + tI has a Cholesky factor exactly when every eigenvalue of K is above -t, and the
factor costs a fraction of what the eigenvalues do. So the verdict comes from the
factor, and eigenvalues are computed only when they are asked for.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigh, lapack

from ..numerics.blocks import TILE
from ..validation import Array, as_finite, non_negative, require_memory

# Rounding moves each entry by a few units in its last place, and so an eigenvalue by
# that share of K's norm. These allow for a kernel that loses some digits itself.
TOLERANCE = {"float32": 1e-6, "float16": 1e-3}
FLOAT64_TOLERANCE = 1e-11


@dataclass(frozen=True, repr=False, eq=False)
class PSDReport:
    """What `check_psd` found. It is true if the matrix is PSD.

    Attributes
    ----------
    is_psd : bool
    is_symmetric : bool
        A matrix that is not symmetric is not PSD.
    tolerance : float
        How far below 0 an eigenvalue may be and still count as rounding.
    conditional : bool
        Whether only vectors that sum to 0 were considered.
    matrix : array of shape (n, n)
        A copy of the matrix.
    """

    is_psd: bool
    is_symmetric: bool
    tolerance: float
    conditional: bool
    matrix: Array

    @property
    def min_eigenvalue(self) -> float:
        """The least c'Kc over unit vectors c (that sum to 0, if `conditional`)."""
        return self._lowest[0]

    @property
    def witness(self) -> Array | None:
        """A unit vector c with c'Kc < 0, shape (n,), or None if there is none."""
        if self.is_psd or self.min_eigenvalue >= -self.tolerance / 2:
            return None
        return self._lowest[1]

    @property
    def evidence(self) -> str:
        """The reason for the verdict, in words."""
        K = self.matrix
        if not self.is_symmetric:
            i, j = np.unravel_index(np.argmax(abs(K - K.T)), K.shape)
            return (
                f"the matrix is not symmetric, as K[{i}, {j}] = {K[i, j]:.12g} and "
                f"K[{j}, {i}] = {K[j, i]:.12g}"
            )
        among = " among vectors that sum to 0" * self.conditional
        found = f"the smallest eigenvalue{among} is {self.min_eigenvalue:.4g}"
        if self.is_psd and self.min_eigenvalue >= 0:
            return found
        side = "within" if self.is_psd else "beyond"
        return f"{found}, {side} the {-self.tolerance:.1g} that we allow for rounding"

    @cached_property
    def _lowest(self) -> tuple[float, Array]:
        return lowest_eigenpair(self.matrix, self.conditional)

    def __bool__(self) -> bool:
        return self.is_psd

    def __repr__(self) -> str:
        name = "conditionally PSD" if self.conditional else "PSD"
        verdict = name[0].upper() + name[1:] if self.is_psd else f"Not {name}"
        return f"{verdict}: {self.evidence}."


def check_psd(
    K: ArrayLike, tol: float | None = None, conditional: bool = False
) -> PSDReport:
    """Check that a matrix is symmetric, and that c'Kc >= 0 for every vector c.

    One PSD Gram matrix does not prove a kernel valid; one that is not PSD refutes it.

    Parameters
    ----------
    K : array of shape (n, n)
    tol : float, optional
        An eigenvalue above ``-tol`` times K's Frobenius norm counts as rounding, so the
        verdict does not depend on K's units. By default 1e-11; 1e-6 for float32.
    conditional : bool, default False
        Consider only vectors c that sum to 0.

    Returns
    -------
    PSDReport
        With ``is_psd``, ``min_eigenvalue`` and ``witness``.

    Examples
    --------
    >>> report = check_psd([[1, 2], [2, 1]])
    >>> report.is_psd, round(report.min_eigenvalue, 6), report.witness.round(3)
    (False, -1.0, array([ 0.707, -0.707]))
    >>> check_psd([[0, -1], [-1, 0]], conditional=True).is_psd
    True
    """
    if callable(K):
        raise TypeError(
            "check_psd takes a matrix, k(X); for a kernel, use check_mercer"
        )
    if tol is None:
        tol = TOLERANCE.get(str(getattr(K, "dtype", "")), FLOAT64_TOLERANCE)
    K = as_finite(K, "K")
    if K.ndim != 2 or K.shape[0] != K.shape[1]:
        raise ValueError(f"K must be a square matrix, got shape {K.shape}")
    require_memory(2 * K.size, f"checking {len(K):,} rows", "Check a sample of them.")
    K = np.array(K, order="C")
    largest = max(K.max(), -K.min()) or 1.0
    scaled = K / largest  # squares of the entries can now neither overflow nor vanish
    # NumPy's norm would wake NumPy's BLAS, whose threads then hold up those of SciPy's.
    slack = non_negative(tol, "tol") * np.sqrt(np.einsum("ij,ij->", scaled, scaled))
    symmetric = _is_symmetric(scaled, slack)
    psd = symmetric and _factorises(
        _on_zero_sums(scaled) if conditional else scaled, slack
    )
    return PSDReport(psd, symmetric, float(slack * largest), conditional, K)


def lowest_eigenpair(K: Array, conditional: bool = False) -> tuple[float, Array]:
    """Return the least c'Kc over unit vectors c, and the c that gives it."""
    if conditional and len(K) == 1:
        return 0.0, np.zeros(1)
    S = K / 2 + K.T / 2  # c'Kc sees only the symmetric part
    values, vectors = eigh(
        _on_zero_sums(S) if conditional else S, subset_by_index=(0, 0)
    )
    c = vectors[:, 0]
    if conditional:
        c, v = np.append(0, c), _mirror(len(K))
        c -= v * (v @ c)
    return float(values[0]), with_fixed_sign(c[:, None])[:, 0]


def with_fixed_sign(U: Array) -> Array:
    """Flip columns so that each one's first large entry is positive, on any machine."""
    leading = np.argmax(abs(U) > 0.49 * abs(U).max(axis=0), axis=0)
    return U * np.sign(U[leading, np.arange(U.shape[1])])


def _is_symmetric(A: Array, slack: float) -> bool:
    """Compare each square tile with its mirror image, while both are in the cache."""
    spans = [slice(i, i + TILE) for i in range(0, len(A), TILE)]
    return all(
        abs(A[rows, columns] - A[columns, rows].T).max() <= slack
        for rows, columns in combinations_with_replacement(spans, 2)
    )


def _factorises(A: Array, slack: float) -> bool:
    """Whether A + slack I is positive definite. Overwrites `A`."""
    if not A.size:
        return True
    A.flat[:: len(A) + 1] += max(slack, np.finfo(float).tiny)
    return lapack.dpotrf(A.T, lower=True, overwrite_a=True, clean=False)[1] == 0


def _on_zero_sums(K: Array) -> Array:
    """Return symmetric K in an orthonormal basis of the vectors that sum to 0."""
    v = _mirror(len(K))
    w = K @ v - v * (v @ K @ v) / 2
    return K[1:, 1:] - np.outer(v[1:], w[1:]) - np.outer(w[1:], v[1:])


def _mirror(n: int) -> Array:
    """Return v such that the reflection I - vv' takes the ones to the first axis."""
    v = np.ones(n)
    v[0] += np.sqrt(n)
    return v * np.sqrt(2 / (v @ v))
