"""What the nearest-neighbour estimators share: storing points, and finding them."""

import numpy as np
from numpy.typing import ArrayLike

from ..estimator import Estimator
from ..validation import (
    Array,
    Indices,
    as_query_points,
    as_weights,
    remember_features,
    require_memory,
    whole,
)
from .index import ALMOST, NeighborIndex


class NeighborsEstimator(Estimator):
    """A subclass calls `_store` in its `fit`."""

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
        distances, indices = self._index.nearest_rows(points, k)
        return distances, self._rows[indices]

    def _store(
        self, X: ArrayLike, points: Array, sample_weight: ArrayLike | None
    ) -> Array:
        """Index the rows that have weight, and return each one's share of its site."""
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
        index = NeighborIndex(points, weights)
        remember_features(self, X, points)
        self._k, self._rows, self._index = k, rows, index
        return weights / index.weights[index.site_of]


def _require_enough(k: int, n: int) -> None:
    if k > n:
        samples = "1 sample" if n == 1 else f"{n} samples"
        raise ValueError(f"k is {k}, but the training data have only {samples}")
