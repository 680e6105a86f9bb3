"""The histogram as a density: p(x) = (count in the bin of x) / (n * its volume)."""

import math
import warnings
from functools import reduce
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..numerics.blocks import map_blocks
from ..validation import (
    Array,
    Indices,
    Seed,
    as_generator,
    as_points,
    as_query_points,
    check_fitted,
    remember_features,
    require_memory,
    whole,
)
from .base import MANY_POINTS, DensityEstimator, rows_with_weight
from .bins import choose_edges, most_rule_bins, per_feature, widen


class Histogram(DensityEstimator):
    """A density that is constant on each cell of a grid.

    A bin holds its lower edge but not its upper one; the last bin holds both.

    Parameters
    ----------
    bins : int, array of edges, or {"auto", "scott", "fd", "sturges"}
        The number of equal bins, their edges, or a rule for their width; or a list
        with one of these for each feature. In one dimension the rules are NumPy's.
        In more, "auto" is Scott's. A rule gives at most 10,000 bins a feature and
        about a million cells.
    range : (low, high), or one such pair for each feature, optional
        What equal bins cover. By default, all the data.

    Attributes
    ----------
    counts_ : ndarray with one axis for each feature
        The number, or total weight, of the points in each cell.
    edges_ : ndarray of shape (bins + 1,), or a list of d of them if d > 1
    density_ : ndarray shaped like `counts_`
        The height of each cell. It integrates to 1 over the bins.
    outside_ : float
        The number, or weight, of the points beyond the `range` or edges you gave.

    Examples
    --------
    >>> histogram = Histogram(bins=2, range=(0, 4)).fit([0.5, 1.0, 1.5, 3.0])
    >>> histogram.counts_, histogram.edges_
    (array([3., 1.]), array([0., 2., 4.]))
    >>> histogram.pdf([1.0, 3.0, 5.0])
    array([0.375, 0.125, 0.   ])
    """

    def __init__(self, bins: Any = "auto", range: Any = None) -> None:
        self.bins = bins
        self.range = range

    def fit(
        self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Choose the bins and count `X`, of shape (n,) or (n, d), into them."""
        points, weights = rows_with_weight(as_points(X), sample_weight)
        bins = per_feature(self.bins, points.shape[1])
        edges = choose_edges(points, weights, bins, self.range)
        remember_features(self, X, points)
        self.counts_, self.outside_ = _count(points, weights, edges)
        self._edges = edges
        return self

    def partial_fit(
        self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Add a batch of points to the counts. The first batch sets the bin width.

        If you fixed the `range` or the edges, points beyond them go to `outside_`
        with a warning. Otherwise bins are added to take them in. Storage stays
        bounded: past twice the number of `bins` asked for, or a rule's limit,
        neighbouring bins merge.
        """
        if hasattr(self, "counts_"):
            points, weights = rows_with_weight(as_query_points(self, X), sample_weight)
            if self.range is None:
                self._make_room_for(points)
            counts, outside = _count(points, weights, self._edges)
            self.counts_, self.outside_ = self.counts_ + counts, self.outside_ + outside
        else:
            outside = self.fit(X, sample_weight=sample_weight).outside_
        if outside:
            warnings.warn(
                "some points lie beyond the bins that you fixed. They are counted in "
                "outside_, and left out of the density",
                stacklevel=2,
            )
        return self

    @property
    def edges_(self) -> Any:
        check_fitted(self, "counts_")
        return self._edges[0] if len(self._edges) == 1 else self._edges

    @property
    def density_(self) -> Array:
        check_fitted(self, "counts_")
        volumes = reduce(np.multiply.outer, map(np.diff, self._edges))
        return self._shares() / volumes

    def score_samples(self, X: ArrayLike) -> Array:
        """Return the log density at each row of `X`: -inf where nothing was counted."""
        points = as_query_points(self, X)
        log_widths = [np.log(np.diff(edges)) for edges in self._edges]
        with np.errstate(divide="ignore"):
            heights = np.log(self._shares()) - reduce(np.add.outer, log_widths)
        heights = np.append(heights, -np.inf)
        return map_blocks(lambda rows: heights[_cells(rows, self._edges)], points, 1)

    def sample(self, n_samples: int = 1, random_state: Seed = None) -> Array:
        """Draw a cell, then a uniform point in it. The shape is (n_samples, d)."""
        check_fitted(self, "counts_")
        rng, shares = as_generator(random_state), self._shares()
        cells = rng.choice(shares.size, whole(n_samples, "n_samples"), p=shares.ravel())
        bins = np.unravel_index(cells, shares.shape)
        return np.column_stack(
            [
                rng.uniform(edges[i], edges[i + 1])
                for edges, i in zip(self._edges, bins, strict=True)
            ]
        )

    def _shares(self) -> Array:
        if not self.counts_.any():
            raise ValueError("every point lies outside the bins: widen the range")
        return self.counts_ / self.counts_.sum()

    def _make_room_for(self, points: Array) -> None:
        d = points.shape[1]
        for j, entry in enumerate(per_feature(self.bins, d)):
            edges, low, high = self._edges[j], points[:, j].min(), points[:, j].max()
            if isinstance(entry, np.ndarray) or edges[0] <= low <= high <= edges[-1]:
                continue
            most = most_rule_bins(d) if isinstance(entry, str) else 2 * entry
            edges, new_bin = widen(edges, low, high, most)
            old = np.moveaxis(self.counts_, j, 0)
            require_memory(old[0].size * len(edges), "widening", "Use fewer bins.")
            counts = np.zeros((len(edges) - 1, *old.shape[1:]))
            np.add.at(counts, new_bin, old)
            self.counts_ = np.moveaxis(counts, 0, j)
            self._edges = [*self._edges[:j], edges, *self._edges[j + 1 :]]


def _cells(X: Array, all_edges: list[Array]) -> Indices:
    """Number the cells in C order. Points outside them all get the next number."""
    cells, n_cells = np.zeros(len(X), dtype=np.intp), 1
    outside = np.zeros(len(X), dtype=bool)
    for x, edges in zip(X.T, all_edges, strict=True):
        cells = cells * (len(edges) - 1) + np.searchsorted(edges[1:-1], x, "right")
        outside |= (x < edges[0]) | (x > edges[-1])
        n_cells *= len(edges) - 1
    cells[outside] = n_cells
    return cells


def _count(X: Array, weights: Array | None, edges: list[Array]) -> tuple[Array, float]:
    """Return the weight in each cell, and the weight outside them all."""
    shape = [len(along) - 1 for along in edges]
    size = math.prod(shape) + 1
    if len(X) >= MANY_POINTS:
        from .loops import count_cells, tally

        totals = tally(count_cells, X, weights, tuple(edges), size)
    elif len(edges) == 1 and weights is None:  # one sort beats a search for each point
        x = np.sort(X[:, 0])
        below = x.searchsorted(edges[0])
        below[-1] = x.searchsorted(edges[0][-1], "right")
        return (below[1:] - below[:-1]).astype(float), float(
            len(x) - below[-1] + below[0]
        )
    else:
        totals = np.bincount(_cells(X, edges), weights, size).astype(float)
    return totals[:-1].reshape(shape), float(totals[-1])
