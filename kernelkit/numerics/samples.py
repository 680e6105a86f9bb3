"""The size and spread of a weighted sample, in any units and any order of its rows."""

from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from ..validation import Array, Indices

# Values this close, as a share of their size, differ only by rounding: 0.1 + 0.2, 0.3.
ROUNDING = 4 * np.finfo(float).eps
OUTLYING = 4  # spreads from the median; a Gaussian puts 1 in 16,000 further out


class Sample(NamedTuple):
    """Distinct points, and how much of the data lies at each.

    Attributes
    ----------
    points : ndarray of shape (m, d)
        In one dimension they are sorted.
    shares : ndarray of shape (m,)
        The weight at each point. They are positive, and sum to 1.
    copies : ndarray of shape (m,)
        The number of observations at each point.
    """

    points: Array
    shares: Array
    copies: Array

    @classmethod
    def of(cls, X: Array, weights: Array) -> Self:
        """Pool the equal rows of `X`, whose `weights` are positive.

        If every weight is a whole number, they count observations. Otherwise each row
        is one observation, and only the ratios between the weights matter.
        """
        is_line = X.shape[1] == 1 and not issparse(X)
        if is_line and (weights == 1).all():  # sorts, but finds no order
            values, counts = np.unique(X, return_counts=True)
            return cls(values[:, None], counts / len(X), counts.astype(float))
        if are_counts(weights):
            return cls._pooled(X, weights, weights)
        relative = np.maximum(weights / weights.max(), 1e-100)  # squares must not be 0
        return cls._pooled(X, relative, np.ones(len(X)))

    @classmethod
    def _pooled(cls, X: Array, weights: Array, copies: Array) -> Self:
        points, place = distinct_rows(X)
        totals = np.bincount(place, weights)
        copies = totals**2 / np.bincount(place, weights**2 / copies)
        if not issparse(X):  # statistics run down the columns
            points = np.asfortranarray(points)
        return cls(points, totals / totals.sum(), np.maximum(copies.round(9), 1))

    @property
    def size(self) -> float:
        """n or, if observations have unequal weights, Kish's (sum w)^2 / sum w^2."""
        return float(1 / (self.shares @ (self.shares / self.copies)))

    def feature(self, j: int) -> "Sample":
        """The sample of feature `j` alone."""
        if self.points.shape[1] == 1:
            return self
        return self._pooled(self.points[:, [j]], self.shares, self.copies)

    def std(self) -> Array:
        """Each feature's root mean square deviation, with no correction for n."""
        low, span = self.points.min(axis=0), np.ptp(self.points, axis=0)
        unit = (self.points - low) / np.where(span > 0, span, 1)  # squares stay finite
        return span * np.sqrt(self.shares @ (unit - self.shares @ unit) ** 2)

    def quantiles(self, q: list[float]) -> Array:
        """Shape (len(q), d). With equal weights, they are NumPy's of the rows."""
        columns = []
        for x in self.points.T:
            order = np.argsort(x) if self.points.shape[1] > 1 else slice(None)
            x, shares, copies = x[order], self.shares[order], self.copies[order]
            # Lay the observations end to end. A point's run from `first` to `last`.
            end = np.cumsum(shares)
            half = np.minimum(shares / copies, 1 / copies.sum()) / 2
            first, last = end - shares + half, end - half
            target = first[0] + np.array(q) * (last[-1] - first[0])
            near = np.unique(np.searchsorted(end, target)[:, None] + [-1, 0, 1])
            near = near[(near >= 0) & (near < len(x))]
            knots = np.column_stack([first[near], last[near]]).ravel()
            columns.append(np.interp(target, knots, x[near].repeat(2)))
        return np.column_stack(columns)

    def iqr(self) -> Array:
        """The width of each feature's middle half, or 0 if that is only rounding."""
        low, high = self.quantiles([0.25, 0.75])
        return np.where(differ(low, high), high - low, 0)

    def robust_std(self) -> Array:
        """As `std`, with each feature's outlying values clipped."""
        low, median, high = self.quantiles([0.25, 0.5, 0.75])
        limit = np.where(differ(low, high), OUTLYING * (high - low) / 1.349, np.inf)
        return self._replace(points=(self.points - median).clip(-limit, limit)).std()

    def correlation(self) -> Array:
        """Shape (d, d). Every feature must vary."""
        U = (self.points - self.points[0]) / self.std()
        U -= self.shares @ U
        return U.T @ (self.shares[:, None] * U)

    def without_outliers(self) -> "Sample":
        """Centre on the median, and pull far points straight in: lines stay lines."""
        spread, x = self.iqr() / 1.349, self.points - self.quantiles([0.5])
        far = np.abs(x / np.where(spread > 0, spread, np.inf)).max(axis=1) / OUTLYING
        for _ in range(4):  # a point may also be far across a ridge that others lie on
            bulk = self._replace(points=x / np.maximum(far, 1)[:, None])
            x, U = bulk.points, bulk.points / bulk.std()
            inverse = np.linalg.pinv(U.T @ (self.shares[:, None] * U), hermitian=True)
            squared = np.abs((U @ inverse * U).sum(axis=1))  # Mahalanobis distance
            far = np.sqrt(squared) / (np.sqrt(x.shape[1]) + OUTLYING - 1)
        return bulk

    def halves(self) -> list["Sample"]:
        """Deal the observations into two samples, at random but always the same way."""
        copies = np.round(self.copies).astype(np.int64)
        first = np.random.default_rng(1).binomial(copies, 0.5)
        return [self._with(n / copies) for n in (first, copies - first)]

    def subset(self, chosen: slice) -> "Sample":
        """The sample of some of the points."""
        shares = self.shares[chosen]
        return Sample(self.points[chosen], shares / shares.sum(), self.copies[chosen])

    def _with(self, fraction: Array) -> "Sample":
        shares, kept = self.shares * fraction, fraction > 0
        copies = np.maximum(self.copies * fraction, 1)
        return Sample(self.points[kept], shares[kept] / shares.sum(), copies[kept])

    def at_most(self, count: int) -> "Sample":
        """A fixed random subsample of `count` points, or all if there are no more.

        This is priority sampling: heavy points stay, and light ones that stay stand
        for those that go.
        """
        if len(self.points) <= count:
            return self
        luck = 1 - np.random.default_rng(0).random(len(self.points))
        priority = self.shares / luck
        ranked = np.argpartition(-priority, count)
        kept, least = np.sort(ranked[:count]), priority[ranked[count]]
        shares = np.maximum(self.shares[kept], least)
        copies = np.minimum(self.copies[kept], shares / least)
        return Sample(self.points[kept], shares / shares.sum(), copies)


def are_counts(weights: Array) -> bool:
    """Whether weights are whole numbers, small enough for that to be no accident."""
    return bool(weights.sum() < 2**53 and (weights == np.round(weights)).all())


def distinct_rows(X: Array) -> tuple[Array, Indices]:
    """Return the distinct rows in dictionary order, and each row's place among them.

    This is ``np.unique(X, axis=0, return_inverse=True)``, many times faster.
    """
    if issparse(X):
        return _distinct_sparse_rows(X)
    order = np.argsort(X[:, 0])
    is_new = np.append(True, X[order[1:], 0] != X[order[:-1], 0])
    tied = np.flatnonzero(~is_new | np.append(~is_new[1:], False))
    if X.shape[1] > 1 and len(tied):  # only these rows need their other features
        order[tied] = order[tied][np.lexsort(X[order[tied]].T[::-1])]
        is_new[tied[1:]] = (X[order[tied[1:]]] != X[order[tied[:-1]]]).any(axis=1)
    place = np.empty(len(X), np.intp)
    place[order] = np.cumsum(is_new) - 1
    return X[order[is_new]], place


def _distinct_sparse_rows(X: Any) -> tuple[Any, Indices]:
    X = X.sorted_indices()
    X.eliminate_zeros()
    # The key that sorts as the dense rows would: sign, then how early, then value.
    sign = np.sign(X.data)
    entries = np.column_stack([sign, -sign * X.indices, X.data])
    rows = ((*entries[a:b].ravel().tolist(), 0) for a, b in pairwise(X.indptr.tolist()))
    keys = np.fromiter(rows, object)
    _, first, place = np.unique(keys, return_index=True, return_inverse=True)
    return X[first], place


def column_limits(X: Any) -> Array:
    """Each column's least and greatest value, with shape (2, d). `X` may be sparse."""
    limits = X.min(axis=0), X.max(axis=0)
    return np.vstack([limit.toarray() if issparse(X) else limit for limit in limits])


def differ(low: Array, high: Array) -> NDArray[np.bool_]:
    """Whether `high` is above `low` by more than rounding."""
    return high - low > ROUNDING * np.maximum(np.abs(low), np.abs(high))
