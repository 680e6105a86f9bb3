"""A Gaussian process, conditioned on data: in the dual, and in the primal.

Point i has noise of variance noise / w_i. With S the diagonal matrix of the square
roots of the weights, S y = S f + noise of equal variance, so both classes work with
S y. `log_likelihood` is the log density of S y, less its constant -n log(2 pi) / 2.
"""

import numpy as np
from scipy.linalg import qr, solve_triangular

from ..kernels import Kernel
from ..kernels.points import Points
from ..numerics.blocks import row_blocks
from ..validation import Array
from .factorisation import factorise
from .rounding import has_few_features, has_lost_rank, refuse_or_warn

# With no noise, targets further than this share from any function have density 0.
CONSISTENT = 1e-6


class DualPosterior:
    """With A = K + noise I: mean k_x' A^-1 y, and variance k(x, x) - k_x' A^-1 k_x."""

    def __init__(
        self, k: Kernel, X: Points, y: Array, weights: Array, noise: float, K: Array
    ) -> None:
        self._k, self._X, self._s = k, X, np.sqrt(weights)
        self._weighted = bool((weights != 1).any())
        if self._weighted:
            K *= self._s
            K *= self._s[:, None]
        self._factors = factorise(K, noise)
        self.alpha = self._s * self._factors.solve(self._s * y)
        misfit = float(y @ self.alpha)
        self.log_likelihood = -0.5 * (misfit + self._factors.log_determinant)
        if self._factors.is_singular:
            missed = np.abs(self.mean(X) - y).max()
            if missed > CONSISTENT * np.abs(y).max():
                self.log_likelihood = -np.inf
                if has_lost_rank(self._factors.rank, X) and not has_few_features(k, X):
                    refuse_or_warn(noise, "kernel values", k.diag(X).max(), "noise")

    def mean(self, X: Points) -> Array:
        return self._k.dot(X, self._X, self.alpha)

    def mean_and_variance(self, X: Points) -> tuple[Array, Array]:
        mean, variance = np.empty(len(X)), self._k.diag(X)
        # Tall blocks, since each one reads the whole of the factor.
        for rows in row_blocks(len(X), len(self._X) // 64):
            K = self._k(X[rows], self._X)
            mean[rows] = np.einsum("ij,j->i", K, self.alpha)
            V = self._whiten(K)
            variance[rows] -= np.einsum("ij,ij->j", V, V)
        return mean, np.maximum(variance, 0)  # rounding can leave it just below 0

    def covariance(self, X: Points) -> Array:
        V = self._whiten(self._k(X, self._X))
        C = self._k(X) - V.T @ V
        np.fill_diagonal(C, np.maximum(C.diagonal(), 0))
        return C

    def _whiten(self, K: Array) -> Array:
        if self._weighted:
            K *= self._s
        return self._factors.whiten(K.T)


class PrimalPosterior:
    """The same posterior, through the weights of f(x) = w . phi(x).

    They are Gaussian, with the ridge solution as their mean and the covariance
    noise (Phi' Phi + noise I)^-1. A variance is then a sum of squares, and keeps its
    digits where k(x, x) is huge, as a polynomial kernel's is on years.
    """

    def __init__(
        self, k: Kernel, X: Points, y: Array, weights: Array, noise: float
    ) -> None:
        Phi = k.features(X)
        n, m = Phi.shape
        data = np.column_stack([Phi, y]) * np.sqrt(weights / noise)[:, None]
        R = qr(np.vstack([data, np.eye(m, m + 1)]), mode="raw")[1]
        self._k, self._R = k, R[:m, :m]  # R'R is the inverse of the covariance of w
        self._w = solve_triangular(self._R, R[:m, m])
        self.alpha = weights * (y - Phi @ self._w) / noise
        log_determinant = n * np.log(noise) + 2 * np.log(abs(self._R.diagonal())).sum()
        self.log_likelihood = -0.5 * (R[m, m] ** 2 + log_determinant)

    def mean(self, X: Points) -> Array:
        return self._k.features(X) @ self._w

    def mean_and_variance(self, X: Points) -> tuple[Array, Array]:
        return self.mean(X), np.sum(self._root(X) ** 2, axis=0)

    def covariance(self, X: Points) -> Array:
        root = self._root(X)
        return root.T @ root

    def _root(self, X: Points) -> Array:
        return solve_triangular(self._R, self._k.features(X).T, trans="T")
