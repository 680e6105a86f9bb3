"""Sums of a Gaussian over all pairs of points, which the bandwidth rules need."""

import math

import numpy as np
from scipy.spatial import KDTree

from ..numerics.distances import squared_distances
from ..validation import Array

MOST_EXACT = 500  # distinct values; in one dimension, more are binned
STEPS_PER_SCALE = 16
REACH = 9  # standard deviations, beyond which a Gaussian is below 1e-17 of its peak
# The derivative of exp(-u^2 / 2) of each order is itself times this polynomial in u^2.
HERMITE = {0: [1], 4: [1, -6, 3], 6: [1, -15, 45, -15]}


class Pairs:
    """The distances between points `U`, of shape (n, d), whose `weights` sum to 1.

    Attributes
    ----------
    own : float
        The weight of the pairs (i, i): 1 / n for equal weights.
    tied : float
        The weight of the other pairs at distance 0.
    """

    def __init__(self, U: Array, weights: Array) -> None:
        self.own = float(weights @ weights)
        self._points, self._weights = distinct(U, weights)
        has_ties = len(self._points) < len(U)
        self.tied = self._weights @ self._weights - self.own if has_ties else 0.0
        self._is_binned = U.shape[1] == 1 and len(self._points) > MOST_EXACT
        self._tables: dict[float, tuple[Array, Array]] = {}

    def sum(self, s: float, order: int = 0) -> float:
        """Sum w_i w_j g(r_ij / s) over i != j, with g a derivative of exp(-u^2 / 2)."""
        step = 0.0
        if self._is_binned:
            step = 2.0 ** math.floor(math.log2(s)) / STEPS_PER_SCALE
        if step not in self._tables:
            self._tables[step] = self._binned(step) if step else self._exact()
        squared, weights = self._tables[step]
        # Binning blurs each distance with variance step^2 / 3, so we blur less.
        narrower = math.sqrt(1 - (step / s) ** 2 / 3)
        u2 = np.minimum(squared / (s * narrower) ** 2, 1400)  # exp underflows slowly
        g = np.exp(-u2 / 2)
        if order:
            g *= np.polyval(HERMITE[order], u2)
        apart = g @ weights / narrower ** (order + 1)
        return float(apart + self.tied * HERMITE[order][-1])

    def _exact(self) -> tuple[Array, Array]:
        upper = ~np.tri(len(self._points), dtype=bool)
        squared = squared_distances(self._points, self._points)
        return squared[upper], 2 * np.outer(self._weights, self._weights)[upper]

    def _binned(self, step: float) -> tuple[Array, Array]:
        from .loops import weight_at_each_lag

        n_lags = 2 * REACH * STEPS_PER_SCALE  # one table serves s up to twice its own
        x = self._points[:, 0]
        # Close up the gaps that no window spans, so that outliers change nothing.
        gaps = np.minimum(np.diff(x, prepend=x[0]) / step, n_lags + 2)
        weights = weight_at_each_lag(np.cumsum(gaps), self._weights, n_lags)
        return (step * np.arange(n_lags)) ** 2, weights


def distinct(U: Array, weights: Array) -> tuple[Array, Array]:
    """Return the distinct rows in sorted order, and the total weight of each."""
    if U.shape[1] == 1 and np.ptp(weights) == 0:
        U = np.sort(U, axis=0)  # several times faster than finding the order
    else:
        order = np.lexsort(U.T[::-1])
        U, weights = U[order], weights[order]
    starts = np.flatnonzero(np.append(True, (U[1:] != U[:-1]).any(axis=1)))
    return U[starts], np.add.reduceat(weights, starts)


def resolution(U: Array) -> float:
    """The typical gap, along one feature, from a point to the next distinct one."""
    if U.shape[1] == 1:
        return float(np.median(np.diff(np.unique(U))))
    points = np.unique(U, axis=0)
    distances, _ = KDTree(points).query(points, k=[2])
    return float(np.median(distances) / math.sqrt(U.shape[1]))
