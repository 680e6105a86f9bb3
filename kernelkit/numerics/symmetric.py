"""Products, eigenvalues and square roots of a symmetric matrix."""

import numpy as np
from scipy.linalg import blas, eigh
from scipy.sparse.linalg import LinearOperator, eigsh

from ..validation import Array

MAX_ROWS_FOR_ALL_EIGENVALUES = 100


class Symmetric:
    """A matrix whose product with a vector reads only one half, in half the time."""

    def __init__(self, K: Array) -> None:
        self._K = np.asfortranarray(K.T)

    def __matmul__(self, B: Array) -> Array:
        if B.size == len(B):
            return blas.dsymv(1.0, self._K, B.ravel(), lower=True).reshape(B.shape)
        return blas.dsymm(1.0, self._K, B, lower=True)

    def largest_eigenvalue(self) -> float:
        n = len(self._K)
        if n <= MAX_ROWS_FOR_ALL_EIGENVALUES:
            return float(np.linalg.eigvalsh(self._K)[-1])
        start = np.random.default_rng(0).normal(size=n)
        unit = np.abs(self @ start).max()  # ARPACK's tolerance is not wholly relative
        if unit == 0:
            return 0.0
        K = LinearOperator((n, n), lambda v: self @ v / unit, dtype=float)
        return float(unit * eigsh(K, 1, which="LA", v0=start, tol=1e-8)[0][0])


def eigenpairs(K: Array) -> tuple[Array, Array]:
    """Return mu, rising, and Q with K = Q diag(mu) Q'. `K` is overwritten."""
    return eigh(K.T, driver="evd", overwrite_a=True, check_finite=False)


def sums_over_pairs(K: Array, C: Array) -> Array:
    """Return the sum of c_i c_j K_ij over i != j, for each row c of `C`.

    K's diagonal must be 0. One triangle then holds every pair, for half the work.
    """
    return 2 * np.einsum("ji,ij->i", blas.dtrmm(1, K.T, C.T), C)


def square_root(C: Array) -> Array:
    """Return the symmetric R with R R = C, even if singular. `C` is overwritten."""
    mu, Q = eigenpairs(C)
    mu[mu < 16 * np.finfo(float).eps * mu[-1]] = 0  # these are rounding
    return (Q * np.sqrt(np.maximum(mu, 0))) @ Q.T
