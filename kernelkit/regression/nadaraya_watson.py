"""The Nadaraya-Watson estimator: a local average of the targets (lecture 6)."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar
from sklearn.base import MultiOutputMixin, RegressorMixin

from ..density.windows import as_bandwidth, as_window
from ..estimator import Estimator
from ..numerics.blocks import map_blocks
from ..numerics.distances import SquaredDistancesTo
from ..numerics.samples import Sample
from ..numerics.window_sums import exp_over_largest, log_windows
from ..validation import (
    Array,
    as_query_points,
    as_targets,
    as_training_points,
    as_weights,
    check_fitted,
    one_of,
)

MAX_POINTS_LEFT_OUT = 1000  # beyond these, the search grows as n and not as n^2
MAX_HALVINGS = 60


class NadarayaWatson(MultiOutputMixin, RegressorMixin, Estimator):
    """The average of the targets, weighted by a window around x (lecture 6). ::

        f(x) = sum_i W((x - x_i) / h) y_i / sum_i W((x - x_i) / h).

    Parameters
    ----------
    bandwidth : float, array-like of shape (d,) or "loo"
        The window's standard deviation h. "loo" takes the multiple of each feature's
        standard deviation with the least squared leave-one-out error, measured on at
        most 1,000 points.
    window : {"gaussian", "box", "epanechnikov", "triangular", "biweight"}
        Far from the data, the Gaussian predicts the nearest target. The others reach
        only so far, and refuse a query that has no training point in reach.

    Attributes
    ----------
    bandwidth_ : ndarray of shape (d,)

    Examples
    --------
    >>> NadarayaWatson(bandwidth=1).fit([0, 2], [10, 20]).predict([1, 1000])
    array([15., 20.])
    """

    def __init__(
        self, bandwidth: ArrayLike | str = "loo", window: str = "gaussian"
    ) -> None:
        self.bandwidth = bandwidth
        self.window = window

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Keep `X`, shape (n, d), and `y`, shape (n,) or (n, n_targets)."""
        self.__dict__.pop("bandwidth_", None)
        self._window = as_window(self.window)
        X = as_training_points(self, X)
        y, weights = as_targets(y, len(X)), as_weights(sample_weight, len(X))
        X, y, weights = (a[weights > 0] for a in (X, y, weights))
        self._x_i, self._target_shape = X, y.shape[1:]
        self._y_i, self._w_i = y.reshape(len(y), -1), weights / weights.max()
        if isinstance(self.bandwidth, str):
            one_of(self.bandwidth, "a bandwidth that is not a number", ["loo"])
            self.bandwidth_ = self._best_bandwidth(self._y_i, self._w_i)
        else:
            self.bandwidth_ = as_bandwidth(self.bandwidth, X.shape[1])
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return f(x) for each point, shape (m,) or (m, n_targets)."""
        check_fitted(self, "bandwidth_")
        X = as_query_points(self, X)
        log_W = log_windows(self._window, self._x_i, self.bandwidth_)
        f = self._averages(log_W, X)
        unreached = np.flatnonzero(np.isnan(f[:, 0]))
        if len(unreached):
            raise ValueError(
                f"the window holds no training point at {len(unreached)} of the "
                f"queries, first at {X[unreached[0]]}, so there is nothing to average. "
                "Use a larger bandwidth, or the Gaussian window"
            )
        return f.reshape(len(X), *self._target_shape)

    def _averages(self, log_W: Callable[[Any], Array], queries: Any) -> Array:
        """Return shape (m, n_targets), with NaN where every window is 0."""
        w, wy = self._w_i[:, None], self._w_i[:, None] * self._y_i

        def average(x: Any) -> Array:
            # Dividing a row of W by its largest changes no average, and prevents 0 / 0.
            W, log_largest = exp_over_largest(log_W(x))
            f = (W @ wy) / (W @ w)
            return np.where(log_largest[:, None] > -np.inf, f, np.nan)

        return map_blocks(average, queries, len(w))

    def _best_bandwidth(self, Y: Array, weights: Array) -> Array:
        X, n = self._x_i, len(Y)
        spread = Sample.of(X, weights).std()
        if not spread.any():
            raise ValueError(
                "X has no spread (1 sample, or copies of one), so there is no "
                "bandwidth to choose: give one as a number"
            )
        spread[spread == 0] = 1  # a constant feature changes no Gaussian average
        # Evenly spaced ranks, so that the choice does not depend on the rows' order.
        ranks = np.linspace(0, n - 1, min(n, MAX_POINTS_LEFT_OUT)).astype(int)
        held_out = np.lexsort(np.hstack([X, Y]).T[::-1])[ranks]

        unit = np.ptp(Y) or 1.0  # so that squared misses cannot overflow

        def error(log_factor: float) -> float:
            against_X = log_windows(self._window, X, spread * 2**log_factor)

            def without_self(rows: Any) -> Array:
                L = against_X(X[rows])
                L[np.arange(len(rows)), rows] = -np.inf
                return L

            misses = self._averages(without_self, held_out) - Y[held_out]
            total = weights[held_out] @ ((misses / unit) ** 2).sum(axis=1)
            return np.inf if np.isnan(total) else total

        # From a nearly flat fit down to the usual spacing of the points.
        narrowest = int(np.log2(_usual_gap(X[held_out], X, spread))) - 1
        return spread * 2 ** _minimise(error, 4, min(narrowest, 0))


def _usual_gap(some: Array, X: Array, unit: Array) -> float:
    """The median distance from `some` points to the nearest different one."""
    distances = SquaredDistancesTo(X, unit)

    def gaps(block: Array) -> Array:
        D = distances(block)
        return D.min(axis=1, where=D > 0, initial=np.inf)

    return float(np.sqrt(np.median(map_blocks(gaps, some, len(X)))))


def _minimise(error: Callable[[float], float], high: int, low: int) -> float:
    """Step down from `high` to `low`, and on while it helps; then refine the best."""
    # The error may have several dips, so a local search alone will not do.
    errors = {g: error(g) for g in range(high, low - 1, -1)}
    while (best := min(errors, key=errors.__getitem__)) == low > -MAX_HALVINGS:
        low -= 1
        errors[low] = error(low)
    with np.errstate(invalid="ignore"):
        bounds = (best - 1, best + 1)
        fine = minimize_scalar(error, bounds=bounds, options={"xatol": 0.02})
    return float(fine.x if fine.fun < errors[best] else best)
