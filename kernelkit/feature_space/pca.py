"""Kernel PCA: the directions of greatest variance in feature space."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from ..estimator import KernelEstimator
from ..kernels import Linear
from ..kernels.points import Points
from ..validation import Array, as_weights, check_fitted, whole
from .axes import DualAxes, PrimalAxes


class KernelPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, KernelEstimator):
    """Principal component analysis of the features phi(x). With `Linear` it is PCA.

    Parameters
    ----------
    kernel : Kernel, optional
        By default ``RBF()``. Any kernel will do, those on strings and graphs too.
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
        self._fit(X, sample_weight)
        return self

    def fit_transform(
        self, X: Any, y: None = None, sample_weight: ArrayLike | None = None
    ) -> Array:
        """Fit, and return the coordinates of `X`, shape (n, n_components)."""
        X, scores = self._fit(X, sample_weight)
        return scores if len(scores) == len(X) else self._coordinates(X)

    def transform(self, X: Any) -> Array:
        """Return the coordinates of m points, shape (m, n_components)."""
        check_fitted(self, "dual_coef_")
        return self._coordinates(self._query_points(X))

    def _coordinates(self, X: Points) -> Array:
        return self._orient(self._axes.coordinates(X))

    def _orient(self, found: Array) -> Array:
        """Give the columns their signs, and add zeros for missing directions."""
        result = np.zeros((len(found), self._n_features_out))
        result[:, : found.shape[1]] = found * self._signs
        return result

    def _fit(self, X: Any, sample_weight: ArrayLike | None) -> tuple[Points, Array]:
        self.__dict__.pop("dual_coef_", None)
        X = self._training_points(X, sample_weight)
        weights = as_weights(sample_weight, len(X))
        kept = weights > 0
        points, p = X[kept], weights[kept] / weights.sum()
        count = len(p)
        if self.n_components is not None:
            count = whole(self.n_components, "n_components")
        if count > len(p):
            raise ValueError(f"n_components is {count}, but X has {len(p)} sample(s)")

        axes: PrimalAxes | DualAxes
        if type(self.kernel_) is Linear:
            axes = PrimalAxes(points, p, count)
        else:
            self._warn_if_indefinite(points, conditional=True)
            axes = DualAxes(self.kernel_, points, p, count)
        rank = len(axes.variances)
        if self.n_components is None:
            count = max(rank, 1)
        if rank < count:
            warnings.warn(
                f"only {rank} of the {count} components have more variance than "
                "rounding, so the others are 0. If you expected more, centre and scale "
                "the data, or choose a narrower kernel",
                stacklevel=3,
            )

        self._axes, self._n_features_out = axes, count
        # The first of several that tie, so that rounding does not choose among them.
        size = np.abs(axes.scores)
        farthest = np.argmax(size >= (1 - 1e-6) * size.max(axis=0), axis=0)
        self._signs = np.sign(axes.scores[farthest, np.arange(rank)])
        self.explained_variance_ = np.pad(axes.variances, (0, count - rank))
        self.explained_variance_ratio_ = self.explained_variance_ / (axes.total or 1)
        self.eigenvalues_ = self.explained_variance_ * weights.sum()
        self.dual_coef_ = np.zeros((len(X), count))
        self.dual_coef_[kept] = self._orient(p[:, None] * axes.scores / axes.variances)
        return X, self._orient(axes.scores)
