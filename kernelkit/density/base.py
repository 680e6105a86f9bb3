"""What every density estimate shares."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import DensityMixin

from ..estimator import Estimator
from ..validation import Array, as_weights

# Fewer are counted in a millisecond or two, and numba takes far longer to load.
MANY_POINTS = 50_000


class DensityEstimator(DensityMixin, Estimator):
    """A subclass writes `fit` and `score_samples`."""

    def score_samples(self, X: ArrayLike) -> Array:
        raise NotImplementedError

    def pdf(self, X: ArrayLike) -> Array:
        """Return the estimated density at each row of `X`, with shape (m,)."""
        return np.exp(self.score_samples(X))

    def score(self, X: ArrayLike, y: Any = None) -> float:
        """Return the log-likelihood of `X`: the sum of `score_samples`."""
        return float(self.score_samples(X).sum())


def rows_with_weight(
    points: Array, sample_weight: ArrayLike | None
) -> tuple[Array, Array | None]:
    """Drop the rows of weight 0, which must not affect any range or spread."""
    if sample_weight is None:
        return points, None
    weights = as_weights(sample_weight, len(points))
    if weights.all():
        return points, weights
    return points[weights > 0], weights[weights > 0]
