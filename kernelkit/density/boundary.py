"""Boundary correction: what spills over a bound is folded back inside (lecture 2)."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..numerics.window_sums import Images
from ..validation import Array
from .checks import as_limits

MOST_BANDWIDTHS_ACROSS = 10  # a window this much wider than the bounds is flat in them


class Boundary:
    """The `bounds` within which the points `X` lie.

    Attributes
    ----------
    limits : ndarray of shape (d, 2)
        Each feature's (low, high), infinite where it has none.
    """

    def __init__(self, bounds: Any, X: Array) -> None:
        pairs = (None, None) if bounds is None else bounds
        self.limits = as_limits(pairs, X.shape[1], "bounds")
        outside = ~self.contains(X)
        if outside.any():
            raise ValueError(
                f"{outside.sum()} of the points lie outside bounds={bounds!r}, the "
                f"first at {X[outside][0]}"
            )

    def contains(self, X: Array) -> NDArray[np.bool_]:
        """Whether each row of `X` is within the bounds."""
        low, high = self.limits.T
        return np.asarray(((low <= X) & (X <= high)).all(axis=1))

    def images(self, h: Array, reach: float) -> Images:
        """The places that fold onto x, out to `reach` bandwidths beyond the bounds.

        With one bound at 0 the only image is -x, and the estimate is p(x) + p(-x).
        """
        if (h > MOST_BANDWIDTHS_ACROSS * np.diff(self.limits)[:, 0]).any():
            raise ValueError(
                f"the bandwidth {h} is over {MOST_BANDWIDTHS_ACROSS} times the width "
                "of the bounds, so the estimate would be flat. Are the units the same?"
            )
        return [
            _reflections(low, high, distance)
            for (low, high), distance in zip(self.limits, reach * h, strict=True)
        ]

    def fold(self, X: Array) -> Array:
        """Reflect the points that lie outside the bounds until they are inside."""
        X = X.copy()
        for x, (low, high) in zip(X.T, self.limits, strict=True):
            while not ((low <= x) & (x <= high)).all():
                x[x < low] = low + (low - x[x < low])
                x[x > high] = high - (x[x > high] - high)
        return X


def _reflections(low: float, high: float, distance: float) -> list[tuple[float, float]]:
    if math.isinf(high - low):
        return [(-1, 2 * bound) for bound in (low, high) if math.isfinite(bound)]
    # Between two mirrors the images repeat, with this period.
    period = 2 * (high - low)
    repeats = math.floor(distance / period) + 1
    shifts = period * np.arange(-repeats, repeats + 1)
    return [(-1, 2 * low + t) for t in shifts[1:]] + [(1, t) for t in shifts if t]
