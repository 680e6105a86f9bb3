"""Pairwise squared distances, fast and without cancellation.

The fast way to get |x - z|^2 for all pairs is one matrix product, through
|x|^2 - 2 x.z + |z|^2. But it subtracts large numbers: for two timestamps a second
apart, nothing of the answer survives. Centring helps only if the data form one
cluster. So we take the product, find the entries that are small beside the terms that
made them, and compute those again from the differences themselves.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from ..validation import Array
from .blocks import for_blocks, row_blocks
from .products import divided, inner_products_with, squared_norms

# An entry below this share of |x|^2 + |z|^2 has lost four of its sixteen digits.
SUSPECT_SHARE = 1e-4
# Up to this many features, or multiplications, differences are as fast as the product.
FEW_FEATURES = 2
FEW_PRODUCTS = 50_000


class SquaredDistancesTo:
    """The function ``X -> D`` with ``D[i, j] = |(X[i] - Z[j]) / scale|^2``.

    The work that depends only on `Z` is done once, so that many blocks of `X` can
    share it. Equal points are at distance exactly 0. `scale` is a number, or one
    number per feature. `X` and `Z` may be sparse, in CSR format.
    """

    def __init__(self, Z: Any, scale: float | Array = 1.0) -> None:
        self.Z, self.scale = Z, np.asarray(scale, dtype=float)
        # Scaling by a power of two is exact, so it can come before the subtraction.
        # Only the rest, from 1 to 2, is squared: tiny and huge units cannot overflow.
        self._exact_factor = np.ldexp(2.0, -np.frexp(self.scale)[1])
        self._weights = (self.scale * self._exact_factor) ** -2

    def __call__(self, X: Any) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            if sparse.issparse(self.Z):
                return self._by_sparse_product(sparse.csr_array(X))
            X = X.toarray() if sparse.issparse(X) else X
            if X.shape[1] <= FEW_FEATURES or X.size * len(self.Z) <= FEW_PRODUCTS:
                return self._by_differences(X)
            return self._by_product(X)

    @cached_property
    def _Z_scaled(self) -> Array:
        return self.Z * self._exact_factor

    def _by_differences(self, X: Array) -> Array:
        U, V = X * self._exact_factor, self._Z_scaled
        if X.shape[1] == 1:
            D = U - V.T
            D *= D
        elif np.size(self._weights) == 1 or np.ptp(self._weights) == 0:
            D = cdist(U, V, "sqeuclidean")  # far faster without weights
        else:
            return cdist(U, V, "sqeuclidean", w=self._weights)
        D *= self._weights.flat[0]
        return D

    def _by_product(self, X: Array) -> Array:
        # [x, |x|^2, 1] . [-2z, 1, |z|^2] gives all three terms in one product.
        centre, right, largest_zz = self._right_factor
        left = _expand(X, centre, self.scale)
        D, xx = left.T @ right, left[-2]
        largest_xx = xx.max()
        if not math.isfinite(4 * (largest_xx + largest_zz)):
            return self._by_differences(X)
        # Points that cancel have nearly equal norms, so |x|^2 can stand for |z|^2.
        if D.min() > 2 * SUSPECT_SHARE * largest_xx:
            return D
        suspect = (2 * SUSPECT_SHARE * xx)[:, None] >= D
        if np.count_nonzero(suspect) * X.shape[1] > max(D.size, 2 * X.size):
            return self._by_differences(X)
        i, j = np.divmod(np.flatnonzero(suspect), len(self.Z))
        difference = (X[i] - self.Z[j]) / self.scale
        D[i, j] = np.einsum("ij,ij->i", difference, difference)
        return D

    @cached_property
    def _right_factor(self) -> tuple[Array, Array, float]:
        centre = np.einsum("ij->j", self.Z) / len(self.Z)
        right = _expand(self.Z, centre, self.scale)
        right[:-2] *= -2
        right[-1], right[-2] = right[-2], 1
        return centre, right, right[-1].max()

    def _by_sparse_product(self, X: sparse.csr_array) -> Array:
        """The same plan, but with no centring, which would fill in the zeros."""
        U, (products, zz) = divided(X, self.scale), self._sparse_factor
        xx = squared_norms(U)[:, None]
        D = products(-2 * U)
        D += xx
        D += zz
        i, j = np.nonzero(~(D > 2 * SUSPECT_SHARE * xx))  # NaN is suspect too
        for some in row_blocks(len(i), X.nnz // len(D)):
            differences = X[i[some]] - self.Z[j[some]]
            D[i[some], j[some]] = squared_norms(divided(differences, self.scale))
        return D

    @cached_property
    def _sparse_factor(self) -> tuple[Callable[[Any], Array], Array]:
        V = divided(self.Z, self.scale)
        return inner_products_with(V), squared_norms(V)


def _expand(X: Array, centre: Array, scale: Array) -> Array:
    """Columns [x, |x|^2, 1] for the centred and scaled points."""
    n, d = X.shape
    # NumPy and BLAS read a narrow factor faster if it is stored feature by feature.
    columns = np.empty((d + 2, n)) if d <= 64 else np.empty((n, d + 2)).T
    x = np.subtract(X.T, centre[:, None], out=columns[:-2])
    x *= 1 / scale.reshape(-1, 1)
    columns[-2], columns[-1] = np.einsum("ij,ij->j", x, x), 1
    return columns


def squared_distances(X: Any, Z: Any, scale: float | Array = 1.0) -> Array:
    """Return the matrix of ``|(X[i] - Z[j]) / scale|^2``.

    >>> t = 1.7e9 + np.array([[0.0], [1.0], [3.0]])
    >>> squared_distances(t[:1], t)
    array([[0., 1., 9.]])
    """
    distances_to_Z = SquaredDistancesTo(Z, scale)
    D = np.empty((X.shape[0], Z.shape[0]))

    def fill(rows: slice) -> None:
        D[rows] = distances_to_Z(X[rows])

    for_blocks(fill, *D.shape)
    return D
