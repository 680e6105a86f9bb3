"""The exact KDE: a sum of windows, taken in the log domain and a block at a time."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from ..numerics.blocks import map_blocks
from ..validation import Array, Indices
from .boundary import folded_log_weights_against, within
from .windows import Window

# Where the compiled loop beats NumPy's matrices by enough to be worth loading.
MANY_QUERIES, MANY_TERMS, FEW_FEATURES = 32, 2**22, 10
POINTS_AT_A_TIME = 4096  # so that a block stays in the cache however many there are
NEGLIGIBLE = -700.0  # exp is slow where it underflows, and terms this small add nothing


def log_sum_exp(L: Array, log_weights: Array | None = None) -> Array:
    """Return log(sum_j w_j exp(L[i, j])) for each row i, overwriting `L` <= 0.

    Far from the data every term underflows to 0, so there the largest is taken out.
    """
    if log_weights is not None:
        L += log_weights
    ones = np.ones(L.shape[1])
    if L.min() > NEGLIGIBLE:
        return np.log(np.exp(L, out=L) @ ones)
    largest = L.max(axis=1)
    if largest.min() < NEGLIGIBLE / 2:
        L -= np.where(largest > -np.inf, largest, 0)[:, None]
    else:
        largest[:] = 0
    return largest + np.log(np.exp(np.maximum(L, NEGLIGIBLE, out=L), out=L) @ ones)


@dataclass(frozen=True)
class WindowSum:
    """p(x) = sum_i w_i prod_j W((x_j - X_ij) / h_j) / h_j, folded at the bounds."""

    window: Window
    points: Array
    weights: Array | None  # they sum to 1; None is 1 / n each
    h: Array
    bounds: Array

    def log_density(self, X: Array) -> Array:
        n, d = self.points.shape
        is_compact = math.isfinite(self.window.radius)
        log_sums = self._compact_log_sums if is_compact else self._gaussian_log_sums
        if self._has_bounds:
            sums, inside = np.full(len(X), -np.inf), within(X, self.bounds)
            if inside.any():
                sums[inside] = log_sums(X[inside])
        else:
            sums = log_sums(X)
        sums += d * self.window.log_peak - np.log(self.h).sum()
        return sums - math.log(n) if self.weights is None else sums

    @property
    def _has_bounds(self) -> bool:
        return any(map(math.isfinite, self.bounds.flat))

    def _compact_log_sums(self, X: Array) -> Array:
        # Sorted queries make narrow blocks, which few of the points can reach.
        order, sums = np.argsort(X[:, 0]), np.empty(len(X))
        sums[order] = map_blocks(self._log_sums_nearby, X[order], len(self.points))
        return sums

    def _gaussian_log_sums(self, X: Array) -> Array:
        n, d = self.points.shape
        is_large = len(X) >= MANY_QUERIES and len(X) * n >= MANY_TERMS
        if not is_large or d > FEW_FEATURES or self._has_bounds:
            to_all = self._log_sums_over(np.arange(n))
            return map_blocks(to_all, X, min(n, POINTS_AT_A_TIME))

        from .gaussian_loop import gaussian_log_sums

        log_w = np.zeros(n) if self.weights is None else _log(self.weights)
        return map_blocks(
            lambda block: gaussian_log_sums(block, self.points, log_w, self.h),
            X,
            min(n, 512),  # the loop is fastest with a hundred queries or more
        )

    def _log_sums_nearby(self, block: Array) -> Array:
        z, reach = self.points[:, 0], 1.001 * self.window.radius * self.h[0]
        near = np.flatnonzero((z >= block[0, 0] - reach) & (z <= block[-1, 0] + reach))
        return self._log_sums_over(near)(block)

    def _log_sums_over(self, chosen: Indices) -> Callable[[Array], Array]:
        parts = []
        for start in range(0, len(chosen), POINTS_AT_A_TIME):
            part = chosen[start : start + POINTS_AT_A_TIME]
            to_part = folded_log_weights_against(
                self.window, self.points[part], self.h, self.bounds
            )
            log_w = None if self.weights is None else _log(self.weights[part])
            parts.append((to_part, log_w))

        def log_sums(block: Array) -> Array:
            each = [log_sum_exp(to_part(block), log_w) for to_part, log_w in parts]
            return reduce(np.logaddexp, each) if each else np.full(len(block), -np.inf)

        return log_sums


def _log(weights: Array) -> Array:
    with np.errstate(divide="ignore"):  # a tiny weight's share may have rounded to 0
        return np.log(weights)
