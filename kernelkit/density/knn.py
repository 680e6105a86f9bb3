"""The nearest-neighbour density: fix the count k, and let V grow (lecture 3)."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import DensityMixin

from ..neighbors import NeighborsEstimator
from ..validation import Array, as_points, as_query_points


class KNNDensity(DensityMixin, NeighborsEstimator):
    """p(x) = k / (n V), with V the volume of the least ball at x that holds k points.

    This is not a true density. Its tails fall as 1 / r^d, so its integral is infinite,
    and it is itself infinite wherever k points coincide. So it cannot be sampled, and
    its `score` is no guide to choosing k.

    Parameters
    ----------
    k : int
        The number of neighbours. A point of weight w counts as w points.

    Examples
    --------
    >>> KNNDensity(k=2).fit([0.0, 1.0, 2.0, 10.0]).pdf([0.5, 6.0])
    array([0.5   , 0.0625])
    """

    def fit(
        self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Store `X`, of shape (n,) or (n, d)."""
        self._store(X, as_points(X), sample_weight)
        return self

    def pdf(self, X: ArrayLike) -> Array:
        """Return p(x) for each row of `X`, with shape (m,)."""
        return np.exp(self.score_samples(X))

    def score_samples(self, X: ArrayLike) -> Array:
        """Return log p(x) = log(k / (n v_d r^d)), with r the radius of the ball."""
        x = as_query_points(self, X)
        k, n, d = self._k, self._search.weights.sum(), x.shape[1]
        r = self._search.map(lambda balls: balls.radius[:, 0], x, k)
        log_v_d = d / 2 * math.log(math.pi) - math.lgamma(d / 2 + 1)
        with np.errstate(divide="ignore"):
            return np.log(k / n) - log_v_d - d * np.log(r)

    def score(self, X: ArrayLike, y: Any = None) -> float:
        """Return the sum of `score_samples`."""
        return float(self.score_samples(X).sum())
