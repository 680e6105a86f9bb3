"""Support vector regression, from the end of lecture 11."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils.validation import column_or_1d

from ..validation import Array, as_targets, as_weights, non_negative, positive
from .base import SupportVectorMachine, prices
from .problem import Dual


class SVR(RegressorMixin, SupportVectorMachine):
    """Support vector regression: errors inside a tube around f cost nothing.

    It minimises ``|w|^2 / 2 + C sum_i weight_i max(0, |y_i - f(x_i)| - epsilon)``,
    where ``f(x) = w.phi(x) + b``.

    Parameters
    ----------
    kernel : Kernel or callable, default RBF()
    C : float, default 1
        The price of each unit of error outside the tube.
    epsilon : float, default 0.1
        The tube's half-width, in the units of y.
    tol : float, default 1e-3
        By how much the KKT conditions may fail, as a share of y's typical distance
        from its median. So the fit does not depend on the units of y.
    fit_intercept, max_iter, cache_size, record, progress
        As for `SVC`.

    Attributes
    ----------
    support_ : array of shape (n_support,)
        The rows of X that lie on or outside the tube.
    dual_coef_ : array of shape (1, n_support)
        The beta in ``f(x) = sum_i beta_i k(x_i, x) + b``.
    intercept_ : array of shape (1,)
    support_vectors_, dual_objective_, duality_gap_, converged_, n_iter_, history_
        As for `SVC`.

    Examples
    --------
    The flattest line that stays within 0.5 of three points:

    >>> from kernelkit import Linear
    >>> svr = SVR(Linear(), C=100, epsilon=0.5).fit([0, 1, 2], [0, 1, 2])
    >>> svr.predict([0, 2]), svr.support_
    (array([0.5, 1.5]), array([0, 2]))
    """

    def __init__(
        self,
        kernel: Any = None,
        C: float = 1.0,
        epsilon: float = 0.1,
        tol: float = 1e-3,
        fit_intercept: bool = True,
        *,
        max_iter: int | None = None,
        cache_size: float = 500,
        record: bool = False,
        progress: bool = True,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.epsilon = epsilon
        self.tol = tol
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.cache_size = cache_size
        self.record = record
        self.progress = progress

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to n points and targets. A weight multiplies C; 0 removes the point."""
        X = self._begin(X, sample_weight)
        epsilon = non_negative(self.epsilon, "epsilon")
        y = as_targets(y, len(X))
        weights = as_weights(sample_weight, len(X))
        weighted = np.flatnonzero(weights)
        C = prices(positive(self.C, "C"), weights[weighted])
        y = (y if y.ndim == 1 else column_or_1d(y, warn=True))[weighted]

        # b can absorb any constant, so take the median out before it costs digits.
        median = _middle(y)
        shift = median if self.fit_intercept else 0.0
        distances = np.abs(y - median)
        unit = (
            _middle(distances[distances > 0]) if distances.any() else abs(median) or 1
        )
        problem = Dual(y - shift, -C, C, epsilon, bool(self.fit_intercept))
        problems = [(np.arange(len(y)), problem)]
        [(support, beta, b)] = self._solve(X[weighted], problems, unit=unit)
        self._finish(X, weighted, support, beta[None], np.array([b]), shift)
        return self

    def predict(self, X: Any) -> Array:
        """Return f(x), shape (m,)."""
        return self._evaluate(X)[:, 0]


def _middle(values: Array) -> float:
    """The lower median."""
    rank = (len(values) - 1) // 2
    return float(np.partition(values, rank)[rank])
