"""Kernel density estimation (lecture 2)."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import DensityMixin

from ..estimator import Estimator
from ..numerics.window_grid import window_sum_on_grid
from ..numerics.window_sums import log_window_sum
from ..validation import (
    Array,
    Seed,
    as_generator,
    as_points,
    as_query_points,
    check_fitted,
    remember_features,
    require_memory,
    whole,
)
from .bandwidth import choose_bandwidth
from .boundary import Boundary
from .checks import as_limits, rows_with_weight
from .windows import as_window

DEFAULT_GRID_SIZE = {1: 1024, 2: 128, 3: 32}  # by dimension
MOST_DEFAULT_NODES = 2**18
GRID_MARGIN = 5  # bandwidths; under a millionth of a Gaussian lies beyond


class KDE(DensityMixin, Estimator):
    """The average of a window W centred on each data point (lecture 2). ::

        p(x) = sum_i w_i W((x - x_i) / h) / h,    where w_i = 1 / n.

    With `sample_weight`, w_i is each point's share of it.

    Parameters
    ----------
    bandwidth : float, array of shape (d,), or str
        The window's standard deviation, in the units of the data, or a rule that
        chooses one for each feature:

        - "silverman": 0.9 min(std, IQR / 1.34) n^(-1/5), which is R's ``bw.nrd0``.
          If d > 1, the factor is (4 / ((d + 2) n))^(1 / (d + 4)).
        - "scott": std n^(-1 / (d + 4)), as in SciPy.
        - "sheather-jones": estimates the density's curvature, as R's ``bw.SJ``. If
          d > 1, each feature's own answer, widened to the rate n^(-1 / (d + 4)).
        - "ucv": least integrated squared error, by cross-validation.
        - "loo": greatest leave-one-out likelihood.

        With weights, n is (sum w)^2 / sum w^2. Above 2,000 points, "loo", and "ucv"
        if d > 1, use a fixed subsample and rescale its answer.
    window : {"gaussian", "box", "epanechnikov", "triangular", "biweight"}
        In d dimensions it is a product over the features.
    bounds : (low, high), or one such pair for each feature, optional
        Limits that the data cannot cross, with None for an open side. What would
        spill over a bound is reflected back.

    Attributes
    ----------
    bandwidth_ : float, or ndarray of shape (d,) if d > 1

    Examples
    --------
    >>> kde = KDE(bandwidth=1.0).fit([-1.0, 0.0, 1.0])
    >>> kde.pdf([0.0, 2.0]).round(4)
    array([0.2943, 0.1001])
    >>> kde.score_samples([60.0]).round(2)  # the density itself underflows
    array([-1742.52])
    """

    def __init__(
        self, bandwidth: Any = "silverman", window: str = "gaussian", bounds: Any = None
    ) -> None:
        self.bandwidth = bandwidth
        self.window = window
        self.bounds = bounds

    def fit(
        self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Store `X`, of shape (n,) or (n, d), and settle the bandwidth."""
        W = as_window(self.window)
        x_i, weights = rows_with_weight(as_points(X), sample_weight)
        boundary = Boundary(self.bounds, x_i)
        h = choose_bandwidth(self.bandwidth, x_i, weights)
        self._images = boundary.images(h, W.reach)
        remember_features(self, X, x_i)
        self._W, self._h, self._boundary = W, h, boundary
        self._x_i, self._w_i = x_i.copy(), weights / weights.sum()
        self.bandwidth_ = float(h[0]) if len(h) == 1 else h.copy()
        return self

    def pdf(self, X: ArrayLike) -> Array:
        """Return p(x) for each row of `X`, with shape (m,)."""
        return np.exp(self.score_samples(X))

    def score_samples(self, X: ArrayLike) -> Array:
        """Return log p(x), which is exact even where p(x) underflows to 0."""
        x = as_query_points(self, X)
        W, x_i, h, w_i = self._W, self._x_i, self._h, self._w_i
        # log sum_i w_i W((x - x_i) / h) / h, at x and at its images beyond any bounds
        log_p = log_window_sum(W, x, x_i, h, w_i, self._images)
        return np.where(self._boundary.contains(x), log_p, -np.inf)

    def score(self, X: ArrayLike, y: Any = None) -> float:
        """Return the log-likelihood of `X`: the sum of `score_samples`."""
        return float(self.score_samples(X).sum())

    def pdf_grid(self, size: Any = None, range: Any = None) -> tuple[Any, Array]:
        """Return a regular grid and the density on it, fast even for many points.

        Large samples are binned, which moves no point by more than 1/64 of a
        bandwidth (1/8 in two dimensions, 1/4 in more), and convolved by FFT. Values
        below 1e-14 of the peak may come out as 0: use `score_samples` for the tails.

        Parameters
        ----------
        size : int, or one for each feature, optional
            Nodes along each axis: by default 1024, 128 or 32 in 1, 2 or 3 dimensions,
            or more if peaks could fall between them.
        range : (low, high), or one such pair for each feature, optional
            By default the grid covers the data and their windows. Points outside
            the range still contribute.

        Returns
        -------
        grid : ndarray of shape (size,), or a list of d of them if d > 1
        density : ndarray with one axis for each feature
            In two dimensions, ``density[i, j]`` is at ``(grid[0][i], grid[1][j])``.

        Examples
        --------
        >>> grid, density = KDE(1.0).fit([-1.0, 0.0, 1.0]).pdf_grid(3, range=(-2, 2))
        >>> grid, density.round(4)
        (array([-2.,  0.,  2.]), array([0.1001, 0.2943, 0.1001]))
        """
        check_fitted(self, "bandwidth_")
        d = len(self._h)
        limits = as_limits((None, None) if range is None else range, d, "range")
        if np.isinf(limits).any():
            limits = np.where(np.isinf(limits), self._extent(), limits)
        if (limits[:, 0] >= limits[:, 1]).any():
            raise ValueError(f"the grid's range is empty: {limits.tolist()}")
        size = self._default_size(limits) if size is None else size
        sizes = [whole(s, "size", 2) for s in (size if np.ndim(size) else [size] * d)]
        if len(sizes) != d:
            raise ValueError(f"size has {len(sizes)} entries, but X had {d} features")
        require_memory(
            4 * math.prod(map(float, sizes)),
            f"a grid of shape {tuple(sizes)}",
            "Use a smaller size, or pdf at the points you need.",
        )
        axes = [np.linspace(a, b, s) for (a, b), s in zip(limits, sizes, strict=True)]
        W, x_i, h, w_i = self._W, self._x_i, self._h, self._w_i
        p = window_sum_on_grid(W, axes, x_i, h, w_i, self._images)
        for j, (low, high) in enumerate(self._boundary.limits):
            p.swapaxes(j, 0)[(axes[j] < low) | (axes[j] > high)] = 0
        return axes[0] if d == 1 else axes, p

    def sample(self, n_samples: int = 1, random_state: Seed = None) -> Array:
        """Draw a data point, then add a draw from its window: shape (n_samples, d)."""
        check_fitted(self, "bandwidth_")
        rng = as_generator(random_state)
        x_i = rng.choice(self._x_i, whole(n_samples, "n_samples"), p=self._w_i)
        return self._boundary.fold(x_i + self._h * self._W.sample(x_i.shape, rng))

    def _default_size(self, limits: Array) -> Array:
        """Enough nodes that no peak can hide between two of them."""
        d = len(limits)
        least = DEFAULT_GRID_SIZE.get(d, 16)
        across = (limits[:, 1] - limits[:, 0]) / self._h
        sizes = np.maximum(np.ceil(across * (2 if d == 1 else 0.5)) + 1, least)
        if sizes.max() > least and np.log(sizes).sum() > np.log(MOST_DEFAULT_NODES):
            raise ValueError(
                f"the grid is {across.max():.3g} bandwidths across, too many to show "
                "every peak. Give a range that leaves out the outliers, or a size"
            )
        return sizes

    def _extent(self) -> Array:
        margin = min(1.05 * self._W.radius, GRID_MARGIN) * self._h
        extent = np.array([(x.min(), x.max()) for x in self._x_i.T])
        extent += np.outer(margin, [-1, 1])
        return extent.clip(*np.hsplit(self._boundary.limits, 2))
