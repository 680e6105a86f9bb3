"""Solve with A = K + lam I, in K's own memory.

A positive definite A is L L' with L triangular (Cholesky). When lam is 0, or so small
that rounding swallows it, A may be singular, and plain Cholesky then either stops or
divides by rounding error. There we pivot: take the point that is least explained by
those before it, until nothing but rounding is left. That gives an L with fewer columns
than rows, and the least-squares solution.
"""

import threading

import numpy as np
from scipy.linalg import blas, lapack

from ..validation import Array, Indices
from .refinement import solve_by_refinement, suits_refinement

EPS = float(np.finfo(float).eps)
# lam must be this many times the rounding error for plain Cholesky to be trusted.
SAFETY = 100
# L L' may miss A by this share before we blame the kernel and not the arithmetic.
INDEFINITE_SHARE = 1e-9

_one_rotation_at_a_time = threading.Lock()


def solve_psd(K: Array, y: Array, lam: float | Array) -> Array:
    """Return (K + lam I)^-1 y, or the shortest least-squares solution if there is none.

    `K` may be overwritten. It and `lam` are as for `factorise`.

    >>> solve_psd(np.array([[1.0, 2.0], [2.0, 4.0]]), np.array([6.0, 18.0]), lam=1.0)
    array([-1.,  4.])
    """
    if suits_refinement(K, y, lam):
        solution = solve_by_refinement(K, y.reshape(len(y), -1), float(lam))
        if solution is not None:
            return solution.reshape(y.shape)
    return factorise(K, lam).solve(y)


class Factorisation:
    """A = L L', for a square, lower triangular L. Made by `factorise`.

    Row i of L belongs to point ``order[i]``.
    """

    def __init__(self, L: Array, order: Indices) -> None:
        self._L = L
        self._order = order
        self.size, self.rank = L.shape

    @property
    def is_singular(self) -> bool:
        return self.rank < self.size

    @property
    def log_determinant(self) -> float:
        """The sum of the logarithms of A's non-zero eigenvalues."""
        return 2 * float(np.log(np.abs(self._L.diagonal())).sum())

    def whiten(self, B: Array) -> Array:
        """Return V = L^-1 B, with `rank` rows, so that V'V = B' A^-1 B."""
        V = self._divide(B[self._order].reshape(self.size, -1))
        return V.reshape(self.rank, *B.shape[1:])

    def solve(self, B: Array) -> Array:
        """Return A^-1 B; if A is singular, the shortest least-squares solution."""
        V = self._divide(B[self._order].reshape(self.size, -1))
        solution = np.empty(B.shape)
        solution[self._order] = self._divide_by_transpose(V).reshape(B.shape)
        return solution

    def inverse(self) -> Array:
        """Return A^-1; if A is singular, its pseudo-inverse."""
        lower = lapack.dpotri(self._L, lower=True)[0]
        inverse = np.where(np.tri(self.size, dtype=bool), lower, lower.T)
        if (np.diff(self._order) > 0).all():
            return inverse
        back = np.argsort(self._order)
        return inverse[np.ix_(back, back)]

    def _divide(self, B: Array) -> Array:
        return lapack.dtrtrs(self._L, B, lower=True, overwrite_b=True)[0]

    def _divide_by_transpose(self, V: Array) -> Array:
        return lapack.dtrtrs(self._L, V, lower=True, trans=1, overwrite_b=True)[0]


class SingularFactorisation(Factorisation):
    """A = L L' for a tall L. We write L = Q R, so that R^-1 Q' stands in for L^-1."""

    def __init__(self, L: Array, order: Indices) -> None:
        super().__init__(L, order)
        if self.rank:  # L's memory now holds R, and below it the reflections of Q
            self._L, self._tau, *_ = lapack.dgeqrf(L, 64 * len(L), overwrite_a=True)

    def inverse(self) -> Array:
        V = self.whiten(np.eye(self.size))
        return V.T @ V

    def _divide(self, B: Array) -> Array:
        if not self.rank:
            return B[:0]
        return lapack.dtrtrs(self._L, self._rotate(B, "T")[: self.rank])[0]

    def _divide_by_transpose(self, V: Array) -> Array:
        padded = np.zeros((self.size, V.shape[1]))
        if not self.rank:
            return padded
        padded[: self.rank] = lapack.dtrtrs(self._L, V, trans=1)[0]
        return self._rotate(padded, "N")

    def _rotate(self, B: Array, transpose: str) -> Array:
        # dormqr writes to the reflections while it works, so threads must take turns.
        with _one_rotation_at_a_time:
            work = 64 * (B.shape[1] + 65)
            return lapack.dormqr("L", transpose, self._L, self._tau, B, work)[0]


def factorise(K: Array, lam: float | Array) -> Factorisation:
    """Factorise K + lam I. The symmetric matrix `K` is overwritten.

    Parameters
    ----------
    K : ndarray of shape (n, n)
    lam : float or ndarray of shape (n,)
        Added to the diagonal; 0 or more.

    Raises
    ------
    numpy.linalg.LinAlgError
        If K + lam I has a negative eigenvalue that rounding does not explain.

    Examples
    --------
    Two equal points with different targets: K alpha can only be their mean.

    >>> factorise(np.ones((2, 2)), lam=0.0).solve(np.array([1.0, 3.0]))
    array([1., 1.])
    """
    # LAPACK wants columns contiguous. K is its own transpose, so no copy is needed.
    # Only the lower triangle of A is read.
    A = np.asfortranarray(K.T if K.flags.c_contiguous else K)
    n = len(A)
    A[np.diag_indices(n)] += lam
    if np.any(lam <= SAFETY * rounding_share(n) * np.abs(A.diagonal())):
        return _factorise_with_pivots(A, np.min(lam))
    L, failed = lapack.dpotrf(A, lower=True, clean=False, overwrite_a=True)
    if failed:
        raise indefinite_error(np.min(lam))
    return Factorisation(L, np.arange(n))


def rounding_share(n: int) -> float:
    """The error in an eigenvalue of an n by n Gram matrix whose entries are near 1."""
    return (n + 16) * EPS


def resolution(diagonal: Array) -> float:
    """The least eigenvalue that stands clear of rounding, given K's diagonal."""
    return SAFETY * rounding_share(len(diagonal)) * float(np.abs(diagonal).max())


def indefinite_error(lam: float) -> np.linalg.LinAlgError:
    return np.linalg.LinAlgError(
        f"K has an eigenvalue below -{lam:g} on these points. K + lam I is indefinite "
        "too, and the coefficients can be arbitrarily large. Either the kernel is not "
        "valid, as check_psd(kernel(X)) would show, or K was rounded to float32 and "
        "needs a larger penalty or noise"
    )


def _factorise_with_pivots(A: Array, lam: float) -> Factorisation:
    n = len(A)
    # Give every row the size 1, so that small rows are not mistaken for rounding.
    size = np.sqrt(np.abs(A.diagonal()))
    size[size == 0] = 1
    A /= size
    A /= size[:, None]
    probe = np.random.default_rng(0).normal(size=n)
    expected = blas.dsymv(1.0, A, probe, lower=True)

    tol = rounding_share(n)
    A, pivots, rank, _ = lapack.dpstrf(A, tol, lower=True, overwrite_a=True)
    L, order = A[:, :rank], pivots.astype(np.intp) - 1
    for j, column in enumerate(L.T):
        column[:j] = 0
    # Pivoting also stops at a negative pivot. What it left is then more than rounding.
    missed = expected[order] - L @ (L.T @ probe[order])
    if not np.abs(missed).max() <= INDEFINITE_SHARE * n:
        raise indefinite_error(lam)

    L *= size[order, None]
    return (Factorisation if L.shape[1] == n else SingularFactorisation)(L, order)
