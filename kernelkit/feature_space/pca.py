"""Kernel PCA: the directions of greatest variance in feature space."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from ..estimator import KernelEstimator, warn
from ..mercer.psd import is_float32
from ..numerics.lanczos import largest_eigenpairs, working_memory
from ..numerics.primal import Primal
from ..numerics.solves import EPS
from ..validation import Array, as_weights, require_memory, whole
from .geometry import (
    centre_in_place,
    check_spread,
    has_few_features,
    without_offsets,
)


class KernelPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, KernelEstimator):
    """Principal component analysis of the features phi(x). With `Linear` it is PCA.

    As in lecture 13, let ``H K H q = mu q`` for the centred Gram matrix. Then a
    direction has the coefficients ``alpha = q / sqrt(mu)`` and the variance mu / n, and
    a point's coordinate along it is ``alpha' H (k_x - K 1 / n)``.

    Parameters
    ----------
    kernel : Kernel, optional
        By default the `default_kernel` of X. Those on strings and graphs will do too.
    n_components : int, optional
        By default, every direction whose variance is more than rounding. Components
        asked for beyond those are 0, with a warning.

    Attributes
    ----------
    eigenvalues_ : ndarray of shape (n_components,)
        Of the centred Gram matrix, largest first.
    explained_variance_ : ndarray of shape (n_components,)
        The eigenvalues divided by n, or by the total weight.
    explained_variance_ratio_ : ndarray of shape (n_components,)
        Shares of all the variance in feature space.
    dual_coef_ : ndarray of shape (n, n_components)
        Direction j is the sum over i of ``dual_coef_[i, j] * phi(X[i])``. Its sign is
        such that the training point farthest along it has a positive coordinate.

    Examples
    --------
    >>> from kernelkit import Linear
    >>> pca = KernelPCA(Linear(), n_components=1).fit([[0, 0], [3, 4], [12, 16]])
    >>> pca.transform([[5, 20 / 3], [12, 16]]).round(2) + 0
    array([[ 0.  ],
           [11.67]])
    """

    def __init__(self, kernel: Any = None, n_components: int | None = None) -> None:
        self.kernel = kernel
        self.n_components = n_components

    def fit(
        self, X: Any, y: None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Find the directions from n points `X`. `y` is ignored."""
        X = self._training_points(X, sample_weight)
        weights = as_weights(sample_weight, len(X))
        self._X, w = X[weights > 0], weights[weights > 0] / weights.max()
        count = self._count(len(w))

        self._primal = None
        if has_few_features(self.kernel_, X):  # the same mu and q, without forming K
            primal = Primal(self.kernel_.features, self._X, w, centre=True)
            mu, q, trace = primal.mu[:count], primal.Q[:, :count], primal.mu.sum()
            self._primal = primal
        else:
            HKH, rounding = self._centred_gram(w, count)
            trace = HKH.trace()
            mu, q = largest_eigenpairs(HKH, count, rounding)  # H K H q = mu q
            mu, q = mu[mu > rounding], q[:, mu > rounding]
        alpha = q / np.sqrt(mu)  # one column for each direction

        self._store(alpha, mu, trace, weights)
        return self

    def transform(self, X: Any) -> Array:
        """Return the coordinates of m points, shape (m, n_components)."""
        X, alpha = self._query_points(X), self._alpha
        if not alpha.size:
            return np.zeros((len(X), self._n_features_out))
        if self._primal is not None:
            w = self._primal.V[:, : alpha.shape[1]] * self._signs
            return self._padded(self._primal.centred(X) @ w)
        # alpha' H (k_x - K 1 / n), where H has already been applied to alpha
        return self._padded(self._k.dot(X, self._X, alpha) - self._K_means @ alpha)

    def fit_transform(
        self, X: Any, y: None = None, sample_weight: ArrayLike | None = None
    ) -> Array:
        """Fit, and return the coordinates of `X`, shape (n, n_components)."""
        self.fit(X, y, sample_weight)
        if sample_weight is None:
            return self.dual_coef_ * self.eigenvalues_  # sqrt(mu) q
        return self.transform(X)

    def _count(self, n: int) -> int:
        """How many directions to look for among n points."""
        if self.n_components is None:
            return n
        if (count := whole(self.n_components, "n_components")) > n:
            raise ValueError(f"n_components is {count}, but X has {n} sample(s)")
        return count

    def _store(self, alpha: Array, mu: Array, trace: float, weights: Array) -> None:
        """Undo the weighting, fix the signs, and set the attributes."""
        w = weights[weights > 0] / weights.max()
        root = np.sqrt(w)[:, None]
        # The floor keeps the rounding at a point of almost no weight from deciding.
        self._signs = _signs_of_farthest(alpha / np.maximum(root, 1e-6))
        alpha = root * alpha * self._signs
        self._alpha = alpha - np.outer(w / w.sum(), alpha.sum(axis=0))  # H alpha

        self._n_features_out = int(self.n_components or max(len(mu), 1))
        if len(mu) < self._n_features_out:
            warn(
                f"only {len(mu)} of the {self._n_features_out} components have more "
                "variance than rounding, so the others are 0. If you expected more, "
                "centre and scale the data, or choose a narrower kernel"
            )
        mu = self._padded(mu[None])[0]
        self.eigenvalues_ = mu * weights.max()
        self.explained_variance_ = mu / w.sum()
        self.explained_variance_ratio_ = mu / (trace or 1)
        self.dual_coef_ = np.zeros((len(weights), len(mu)))
        self.dual_coef_[weights > 0] = self._padded(self._alpha)

    def _centred_gram(self, weights: Array, count: int) -> tuple[Array, float]:
        """Return H K H, and the rounding error in its eigenvalues.

        A weight w scales its point's row and column by sqrt(w).
        """
        X, p = self._X, weights / weights.sum()
        require_memory(
            working_memory(len(X), count),
            f"KernelPCA on {len(X):,} points",
            "Use KernelPCA(Linear()) on the features of Nystroem(kernel) instead.",
        )
        self._warn_if_indefinite(X, conditional=True)
        self._k = without_offsets(self.kernel_, X)  # H removes them anyway
        K = self._k(X)
        self._K_means, size = check_spread(self.kernel_, X, K, p)
        is_coarse = not self.kernel_.is_proved and is_float32(K)
        eps = float(np.finfo(np.float32).eps) if is_coarse else 64 * EPS
        HKH = centre_in_place(K, self._K_means, p)
        if weights.min() < 1:
            HKH *= np.sqrt(weights)
            HKH *= np.sqrt(weights)[:, None]
        return HKH, eps * size * weights.sum()

    def _padded(self, columns: Array) -> Array:
        """Add zeros for the directions that were asked for, and do not exist."""
        return np.pad(columns, [(0, 0), (0, self._n_features_out - columns.shape[1])])


def _signs_of_farthest(scores: Array) -> Array:
    """Of each column's largest entry: the first of any that tie but for rounding."""
    size = np.abs(scores)
    farthest = np.argmax(size >= (1 - 1e-6) * size.max(axis=0), axis=0)
    return np.sign(scores[farthest, np.arange(scores.shape[1])])
