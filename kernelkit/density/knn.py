"""The nearest-neighbour density: fix the count k, and let V grow (lecture 3)."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import DensityMixin

from ..kernels.points import as_dense_or_sparse
from ..neighbors import NeighborsEstimator, spreads
from ..numerics.balls import BallSearch, Neighbors
from ..numerics.products import divided
from ..numerics.samples import Sample, column_limits, differ
from ..validation import Array


class KNNDensity(DensityMixin, NeighborsEstimator):
    """p(x) = k / (n V), with V the volume of the least ball at x that holds k points.

    This is not a true density (lecture 3). Its tails fall as 1 / r^d, so its integral
    is infinite, it cannot be sampled, and its `score` is no guide to choosing k.

    Where k points coincide with x, as on rounded data, V would be 0. There the ball
    grows halfway to the next distinct point, and k is the number of copies in it.

    Parameters
    ----------
    k : int, optional
        The number of neighbours, by Euclidean distance in the units of `X`. A point of
        weight w counts as w points. If it is left out, it is sqrt(n), the features are
        standardised, and a repeated value is taken to stand for those that round to it.

    Attributes
    ----------
    k_ : int
    scale_ : ndarray of shape (d,)
        What each feature is divided by; inf for a constant one that is ignored.

    Examples
    --------
    >>> KNNDensity(k=2).fit([0.0, 1.0, 2.0, 10.0]).pdf([0.5, 6.0])
    array([0.5   , 0.0625])
    """

    def fit(
        self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Store `X`, of shape (n,) or (n, d)."""
        self._store(X, sample_weight, None)
        if not differ(*column_limits(as_dense_or_sparse(X)[self._rows])).any():
            raise ValueError(
                "X has no spread (1 sample, or copies of one), so it has no density"
            )
        return self

    def pdf(self, X: ArrayLike) -> Array:
        """Return p(x) for each row of `X`, with shape (m,)."""
        return np.exp(self.score_samples(X))

    def score_samples(self, X: ArrayLike) -> Array:
        """Return log p(x) = log(k / (n v_d r^d)), with r the radius of the ball."""
        x = self._query_points(X)
        scale = self.scale_[np.isfinite(self.scale_)]
        n, d = self._search.weights.sum(), len(scale)
        k, r = self._search.map(self._count_and_radius, x, self.k_).T
        log_v_d = d / 2 * math.log(math.pi) - math.lgamma(d / 2 + 1)
        return np.log(k / n) - log_v_d - d * np.log(r) - np.log(scale).sum()

    def score(self, X: ArrayLike, y: Any = None) -> float:
        """Return the sum of `score_samples`."""
        return float(self.score_samples(X).sum())

    def _count_and_radius(self, near: Neighbors) -> Array:
        radius, inside, surface = near.ball(self.k_)
        r, held, tied = radius[:, 0], inside.sum(axis=1), surface.sum(axis=1)
        k = np.full(len(r), float(self.k_))
        next_out = np.where(inside + surface > 0, np.inf, near.distances).min(axis=1)
        has_no_volume = (held == 0) & (near.distances[:, 0] <= near.errors[:, 0])
        if self.k is None:
            # Half of the values that round to a point on the surface lie inside it.
            k = np.where(tied > 1, held + tied / 2, k)
            has_no_volume |= (held == 0) & (near.weights[:, 0] == tied)
        has_no_volume &= np.isfinite(next_out)
        k = np.where(has_no_volume, tied, k)
        # Seen from between two values, their gap is the sum of the distances to them.
        r = np.where(has_no_volume, (r + next_out) / 2, r)
        return np.column_stack([k, r])

    def _choose(
        self, x: Array, y: None, weights: Array, sample: Sample, eps: Array
    ) -> None:
        self.k_, self.scale_ = round(math.sqrt(weights.sum())), spreads(sample)[0]
        self._search = BallSearch(divided(x, self.scale_), weights, eps)
