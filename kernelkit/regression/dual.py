"""What the dual regressors share: their linear system, and how they predict.

The model is f(x) = sum_i alpha_i k(x_i, x) + b. Plain ridge solves
(K + lam I) alpha = y. Weights and an intercept change K and y, but not that form:

- Weights. With S the diagonal matrix of their square roots, use S K S and S y. The
  solution beta gives alpha = S beta.
- An unpenalised intercept. Centre the features and y. With u the unit vector along S 1,
  the projection P = I - u u' does that: use P K P and P y.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import blas
from sklearn.base import MultiOutputMixin, RegressorMixin

from ..estimator import KernelEstimator
from ..kernels.points import Points
from ..validation import Array, as_targets, as_weights, check_fitted, require_memory
from .factorisation import SAFETY, rounding_share
from .primal import Ridge


class DualSystem:
    """The weighted and centred problem (A + lam I) beta = Y, built in K's memory.

    Attributes
    ----------
    A : ndarray of shape (n, n)
        Only the lower triangle is kept up to date.
    Y : ndarray of shape (n, n_targets)
    scale : ndarray of shape (n,)
        A's diagonal before centring, which sets the size of its rounding errors.
    """

    def __init__(self, K: Array, y: Array, weights: Array, fit_intercept: bool) -> None:
        self.A = np.asfortranarray(K.T)
        self.s = np.sqrt(weights)[:, None]
        if (weights != 1).any():
            self.A *= self.s
            self.A *= self.s.T
        self.scale = np.abs(self.A.diagonal())
        Y = y.reshape(len(y), -1)
        self.u, self._Au = np.zeros((2, len(y)))
        self._y_mean = np.zeros(Y.shape[1])
        if fit_intercept:
            self._y_mean = Y[0] + np.average(Y - Y[0], axis=0, weights=weights)
            self.u = self.s[:, 0] / np.linalg.norm(self.s)
            self._Au = self.times(self.u[:, None])[:, 0]
            v = self._Au - self.u * (self.u @ self._Au) / 2  # P A P = A - u v' - v u'
            self.A = blas.dsyr2(-1.0, self.u, v, a=self.A, lower=True, overwrite_a=True)
        self.Y = self.s * (Y - self._y_mean)

    @property
    def resolution(self) -> float:
        """An eigenvalue of A + lam I below this is too close to rounding to trust."""
        return SAFETY * rounding_share(len(self.u)) * float(self.scale.max())

    def times(self, B: Array) -> Array:
        """Return A @ B, for B of shape (n, n_targets)."""
        if B.shape[1] == 1:
            return blas.dsymv(1.0, self.A, B[:, 0], lower=True)[:, None]
        return blas.dsymm(1.0, self.A, B, lower=True)

    def project(self, B: Array) -> Array:
        """Return P @ B."""
        return B - np.outer(self.u, self.u @ B)

    def lift_zero_eigenvalue(self) -> None:
        """Centring leaves A u = 0. Y has no part along u, so any eigenvalue will do."""
        if self.u.any():
            size = max(self.scale.max(), self.A.diagonal().max()) or 1.0
            self.A = blas.dsyr(size, self.u, a=self.A, lower=True, overwrite_a=True)

    def coefficients(self, beta: Array) -> tuple[Array, Array]:
        """Return alpha, and the b that makes the residuals average to zero."""
        beta = self.project(beta)
        return self.s * beta, self._y_mean - self._Au @ beta / np.linalg.norm(self.s)


class DualRegressor(MultiOutputMixin, RegressorMixin, KernelEstimator):
    """A model f(x) = sum_i alpha_i k(x_i, x) + b. A subclass finds alpha and b."""

    fit_intercept: bool

    def predict(self, X: Any) -> Array:
        """Return f(x) for each point, shape (m,) or (m, n_targets)."""
        check_fitted(self, "dual_coef_")
        X = self._query_points(X)
        if self._primal is not None:
            return self._primal.predict(X)
        alpha = self.dual_coef_[self._used]
        return self.kernel_.dot(X, self.X_fit_[self._used], alpha) + self.intercept_

    def _training_data(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[Points, Array, Array]:
        """Check the data, and return the rows whose weight is not 0."""
        self.__dict__.pop("dual_coef_", None)  # a fit that fails leaves no stale model
        self._primal: Ridge | None = None
        self.X_fit_ = X = self._training_points(X, sample_weight).copy()
        y, weights = as_targets(y, len(X)), as_weights(sample_weight, len(X))
        self._used = slice(None) if weights.all() else weights > 0
        self._target_shape = y.shape[1:]
        return X[self._used], y[self._used], weights[self._used]

    def _gram(self, X: Points) -> Array:
        require_memory(
            1.25 * len(X) ** 2,
            f"An exact {type(self).__name__} on {len(X):,} points",
            "Use Ridge(lam, features=Nystroem(kernel)), or RandomFourierFeatures in "
            "place of Nystroem: see lecture 15.",
        )
        return self.kernel_(X)

    def _store(self, alpha: Array, b: Array) -> None:
        self.intercept_ = np.reshape(b, self._target_shape)[()]
        self.dual_coef_ = self._for_all_rows(alpha, 0.0)

    def _for_all_rows(self, values: Array, fill: float) -> Array:
        """Put back the rows of weight 0, so that indices are the caller's."""
        result = np.full((len(self.X_fit_), *self._target_shape), fill)
        result[self._used] = values.reshape(-1, *self._target_shape)
        return result
