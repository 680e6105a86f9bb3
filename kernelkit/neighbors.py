"""Prediction from the k nearest training points (lecture 3)."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import (
    ClassifierMixin,
    MultiOutputMixin,
    RegressorMixin,
)

from .estimator import Estimator
from .numerics.balls import ALMOST, Balls, BallSearch
from .validation import (
    Array,
    Indices,
    as_labels,
    as_points,
    as_query_points,
    as_targets,
    as_weights,
    remember_features,
    require_memory,
    whole,
)

__all__ = ["KNNClassifier", "KNNRegressor"]


class NeighborsEstimator(Estimator):
    """What the k-NN estimators share: storing points, and finding the nearest."""

    def __init__(self, k: int = 5) -> None:
        self.k = k

    def kneighbors(self, X: ArrayLike, k: int | None = None) -> tuple[Array, Indices]:
        """Find the nearest training rows to each row of `X`, by Euclidean distance.

        Of equally distant rows, the earlier comes first. Rows of weight 0 are never
        returned; other weights play no part.

        Parameters
        ----------
        X : array of shape (m,) or (m, d)
        k : int, optional
            How many to find, if not the estimator's own `k`.

        Returns
        -------
        distances : ndarray of shape (m, k), nearest first
        indices : ndarray of shape (m, k), into the rows given to `fit`
        """
        points = as_query_points(self, X)
        k = self._k if k is None else whole(k, "k")
        _require_enough(k, len(self._rows))
        require_memory(
            4 * k * len(points),
            f"listing {k:,} neighbours of {len(points):,} points",
            "Pass X in parts.",
        )
        distances, indices = self._search.nearest_rows(points, k)
        return distances, self._rows[indices]

    def _store(
        self, X: ArrayLike, points: Array, sample_weight: ArrayLike | None
    ) -> None:
        """Keep the rows that have weight, ready to be searched."""
        k, weights = whole(self.k, "k"), as_weights(sample_weight, len(points))
        if sample_weight is None:
            _require_enough(k, len(points))
        elif weights.sum() < k * ALMOST:
            raise ValueError(
                f"k is {k}, but the sample weights sum to {weights.sum():g}. A point "
                "of weight w counts as w points: scale the weights to a mean of 1"
            )
        rows = np.flatnonzero(weights)
        if len(rows) < len(points):
            points, weights = points[rows], weights[rows]
        self._search = BallSearch(points, weights)
        remember_features(self, X, points)
        self._k, self._rows = k, rows

    def _sum_over_nearest(self, x: Array, values: Array) -> Array:
        """Add up the `values` of the k training points nearest to each row of `x`."""

        def total(balls: Balls) -> Array:
            # Points inside the ball count in full. Those tied on its surface share
            # what is left of k.
            left = self._k - balls.inside.sum(axis=1, keepdims=True)
            shares = balls.surface / balls.surface.sum(axis=1, keepdims=True)
            votes = balls.inside + left * shares
            return np.einsum("qi,qit->qt", votes, values[balls.points])

        return self._search.map(total, x, self._k)


class KNNClassifier(ClassifierMixin, NeighborsEstimator):
    """The commonest class among the k nearest training points (lecture 3).

    If k_c of them are in class c, then ::

        P(c | x) = k_c / k.

    Points tied for the last places share those votes equally, so the order of the
    training rows never matters. A tied vote goes to the first class in `classes_`.

    Parameters
    ----------
    k : int
        The number of neighbours. A point of weight w counts as w points.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.

    Examples
    --------
    >>> model = KNNClassifier(k=3).fit([0, 1, 2, 6, 7], ["a", "a", "b", "b", "b"])
    >>> model.predict([0.5, 5.0])
    array(['a', 'b'], dtype='<U1')
    >>> model.predict_proba([0.5]).round(2)
    array([[0.67, 0.33]])
    >>> model.kneighbors([5.0])
    (array([[1., 2., 3.]]), array([[3, 4, 2]]))
    """

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Store `X`, of shape (n,) or (n, d), and its labels `y`, of shape (n,)."""
        points = as_points(X)
        labels = as_labels(y, len(points))[as_weights(sample_weight, len(points)) > 0]
        classes, codes = np.unique(labels, return_inverse=True)
        if len(classes) < 2:
            raise ValueError(
                f"y has only one class, {classes[0]}, so there is nothing to tell apart"
            )
        require_memory(
            len(labels) * len(classes),
            f"a vote among {len(classes):,} classes",
            "If y is a quantity, use KNNRegressor.",
        )
        self._store(X, points, sample_weight)
        is_in_class = codes[:, None] == np.arange(len(classes))
        self._is_in_class = self._search.mean_at_points(is_in_class)
        self.classes_ = classes
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return each class's share of the vote, with shape (m, n_classes)."""
        x = as_query_points(self, X)
        k_c = self._sum_over_nearest(x, self._is_in_class)
        # Rounding makes votes that are equal on paper equal in floating point.
        return (k_c / self._k).round(14)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the winning class for each row of `X`, with shape (m,)."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]


class KNNRegressor(MultiOutputMixin, RegressorMixin, NeighborsEstimator):
    """The mean target of the k nearest training points (lecture 3). ::

        f(x) = (sum of y_i over the k nearest) / k.

    Points tied for the last places share them equally, so the order of the training
    rows never matters.

    Parameters
    ----------
    k : int
        The number of neighbours. A point of weight w counts as w points.

    Examples
    --------
    >>> model = KNNRegressor(k=2).fit([0, 1, 2, 3], [0.0, 10.0, 40.0, 90.0])
    >>> model.predict([0.4, 1.0])  # at 1.0, the points 0 and 2 share second place
    array([ 5., 15.])
    """

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Store `X`, of shape (n,) or (n, d), and `y`, of shape (n,) or (n, t)."""
        points = as_points(X)
        targets = as_targets(y, len(points))
        self._store(X, points, sample_weight)
        self._target_shape = targets.shape[1:]
        columns = targets.reshape(len(points), -1)
        self._y = self._search.mean_at_points(columns[self._rows])
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return the neighbours' mean for each row of `X`: shape (m,) or (m, t)."""
        x = as_query_points(self, X)
        f = self._sum_over_nearest(x, self._y) / self._k
        return f.reshape(len(f), *self._target_shape)


def _require_enough(k: int, n: int) -> None:
    if k > n:
        samples = "1 sample" if n == 1 else f"{n} samples"
        raise ValueError(f"k is {k}, but the training data have only {samples}")
