"""Neighbourhoods that do not depend on the order of the training rows.

Equal rows are stored once, as a *site* with their total weight, so that a million
copies of a point cost no more than one. A query's neighbourhood is the least ball
around it that holds weight k. Sites on its surface are tied, and share the rest of k.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..numerics.blocks import for_each, row_blocks
from ..validation import Array, Indices
from .search import MOST_TREE_FEATURES, Scan, Tree

ALMOST = 1 - 1e-12  # ten weights of 0.1 must count as 1
FARTHEST = 1e150  # times the size of the data; beyond it, squares overflow
MANY_SITES = 30_000  # fewer stay in the cache, whatever the order of the queries
FEW_PRODUCTS = 2**24  # a scan this small is over long before numba has loaded

# Takes the distances and sites of each query's nearest, and the radius of its ball.
Summary = Callable[[Array, Indices, Array], NDArray[Any]]


class NeighborIndex:
    """The points `Z`, of shape (n, d), with positive `weights`, ready to be searched.

    Attributes
    ----------
    site_of : ndarray of shape (n,)
        The site of each row.
    weights, copies : ndarray of shape (n_sites,)
        The total weight at each site, and its number of rows.
    """

    def __init__(self, Z: Array, weights: Array) -> None:
        # A power of two scales exactly, and keeps squares in range whatever the units.
        self._unit = np.ldexp(1.0, np.frexp(max(Z.max(), -Z.min()))[1] - 1)
        if self._unit > FARTHEST and np.any(
            (Z != 0) & (np.abs(Z) < self._unit / FARTHEST)
        ):
            raise ValueError(
                f"X has values near {self._unit:.0e}, beside others too small to "
                "square in the same units. Do the huge ones stand for missing values?"
            )
        sites, self.site_of = _distinct_rows(Z / self._unit)
        self.weights = np.bincount(self.site_of, weights).astype(float)
        self.copies = np.bincount(self.site_of)
        self._rows_by_site = np.argsort(self.site_of, kind="stable")
        self._first_copy = np.cumsum(self.copies) - self.copies
        self._search = (Tree if Z.shape[1] <= MOST_TREE_FEATURES else Scan)(sites)

    def radius(self, X: Array, k: int) -> Array:
        """The radius of each query's neighbourhood."""
        radii = self._summarise(X, k, self.weights, lambda _, __, radius: radius[:, 0])
        return radii * self._unit

    def average(
        self, X: Array, k: int, combine: Callable[[Array, Indices], Array]
    ) -> Array:
        """Return ``combine(shares, sites)``, where each row of `shares` sums to 1."""

        def summary(distances: Array, sites: Indices, radius: Array) -> Array:
            weights = self.weights[sites]
            inside, tied = (
                weights * (distances < radius),
                weights * (distances == radius),
            )
            left = k - inside.sum(axis=1, keepdims=True)
            tied *= left / tied.sum(axis=1, keepdims=True)
            return combine((inside + tied) / k, sites)

        return self._summarise(X, k, self.weights, summary)

    def nearest_rows(self, X: Array, k: int) -> tuple[Array, Indices]:
        """The distances and indices of the k nearest rows; earlier rows win ties."""

        def summary(distances: Array, sites: Indices, radius: Array) -> NDArray[Any]:
            # List the first k rows at every site in the ball, query after query.
            taken = np.minimum(self.copies[sites], k) * (distances <= radius)
            counts, per_query = taken.ravel(), taken.sum(axis=1)
            offsets = self._first_copy[sites].ravel() - (np.cumsum(counts) - counts)
            places = np.repeat(offsets, counts) + np.arange(counts.sum())
            rows, r = self._rows_by_site[places], np.repeat(distances, counts)
            if (distances[:, 1:] == distances[:, :-1]).any():
                query = np.repeat(np.arange(len(sites)), per_query)
                rows = rows[np.lexsort([rows, r, query])]
            first_k = (np.cumsum(per_query) - per_query)[:, None] + np.arange(k)
            return np.stack([r[first_k], rows[first_k]], axis=1)

        found = self._summarise(X, k, self.copies, summary)
        return found[:, 0] * self._unit, found[:, 1].astype(np.intp)

    def _summarise(
        self, X: Array, k: int, weights: NDArray[Any], summary: Summary
    ) -> NDArray[Any]:
        if max(X.max(), -X.min()) / FARTHEST > self._unit:
            raise ValueError(
                "X is over 1e150 times as large as the training data, so its distances "
                "overflow. Are the units the same?"
            )
        n_sites, nearest = len(weights), self._search.nearest
        if isinstance(self._search, Scan) and X.size * n_sites < FEW_PRODUCTS:
            nearest = self._search.nearest_unscreened

        def search(X: Array, count: int) -> NDArray[Any]:
            # Large blocks are searched faster, but every thread should have some.
            rows = min(max(len(X) // 8, 150), 1024, row_blocks(len(X), count)[0].stop)
            blocks = [X[i : i + rows] for i in range(0, len(X), rows)]
            size = len(X) * self._search.cost(count)
            found = for_each(lambda block: search_block(block, count), blocks, size)
            return np.concatenate(found)

        def search_block(X: Array, count: int) -> NDArray[Any]:
            distances, sites = nearest(X, count)
            # NumPy sums many short rows far faster if they are stored by column.
            distances, sites = np.asfortranarray(distances), np.asfortranarray(sites)
            short = np.cumsum(weights[sites], axis=1) < k * ALMOST
            last = np.minimum(short.sum(axis=1), count - 1)
            radius = distances[np.arange(len(X)), last][:, None]
            # Only a site beyond the ball shows that none on its surface was missed.
            whole = distances[:, -1] > radius[:, 0]
            if count == n_sites or whole.all():
                return summary(distances, sites, radius)
            rest = search(X[~whole], min(3 * count, n_sites))
            answer = np.empty((len(X), *rest.shape[1:]))
            answer[~whole] = rest
            if whole.any():
                answer[whole] = summary(distances[whole], sites[whole], radius[whole])
            return answer

        X, count = X / self._unit, min(k + 1, n_sites)
        if isinstance(self._search, Scan) or n_sites < MANY_SITES:
            return search(X, count)
        order = Tree.visiting_order(X)
        found = search(X[order], count)
        found[order] = found.copy()
        return found


def _distinct_rows(Z: Array) -> tuple[Array, Indices]:
    """Return the distinct rows, and the place of each row among them."""
    if len(np.unique(Z[:, 0])) == len(Z):  # the usual case, and far quicker to see
        return Z, np.arange(len(Z))
    Z = np.ascontiguousarray(Z + 0.0)  # adding 0 turns -0.0 into 0.0
    as_bytes = Z.view(f"V{Z.itemsize * Z.shape[1]}")[:, 0]
    _, first, site_of = np.unique(as_bytes, return_index=True, return_inverse=True)
    return Z[first], site_of
