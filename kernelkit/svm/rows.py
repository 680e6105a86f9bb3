"""The two things that the solver asks of a Gram matrix: a block, and a product.

A large matrix is never formed. A point's row is computed only when its coefficient
moves, and most never do. The cache holds float64: float32 would hold twice the rows,
but its rounding, multiplied by large coefficients, would move the optimum.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..kernels import Kernel
from ..kernels.gram import finite
from ..kernels.points import Points
from ..numerics.blocks import for_each, row_blocks
from ..numerics.compiled import compiled
from ..validation import Array, Indices, require_memory
from .problem import Mask

STORED_ENTRIES_A_TASK = 2**19  # reading one is far cheaper than computing it


class WholeGram:
    """A Gram matrix that is small enough to hold."""

    def __init__(self, K: Array) -> None:
        self.K = K

    def among(self, points: Indices) -> Array:
        """Return K[points][:, points], for distinct points in ascending order."""
        if len(points) == len(self.K):
            return self.K
        return _block(self.K, points, points)

    def times(self, points: Indices, a: Array, b: Array, keep: Mask) -> Array:
        """Return K[:, points] @ a and abs(K[:, points]) @ b, as two rows."""
        return _stored_sums(self.K, points, a, b)


class CachedGram:
    """A Gram matrix behind a cache, which drops the rows that were used longest ago."""

    def __init__(self, kernel: Kernel, X: Points, cache_bytes: float) -> None:
        n = len(X)
        capacity = min(n, int(cache_bytes / (8 * n)))
        require_memory(capacity * n, "the SVM's cache", "Lower cache_size.")
        self._kernel, self._X, self._against_X = kernel, X, kernel.against(X)
        self._threaded = kernel.allows_threads
        self._rows = np.empty((capacity, n))  # takes up memory only as it fills
        self._slot_of_point = np.full(n, -1)
        self._point_in_slot = np.full(capacity, -1)
        self._last_used = np.arange(-capacity, 0)  # empty slots fill in order
        self._clock = 0

    def among(self, points: Indices) -> Array:
        """As for `WholeGram`."""
        slots = self._slot_of_point[points]
        K, missing = _block(self._rows, slots, points), np.flatnonzero(slots < 0)
        if len(missing):
            X = self._X[points]
            against_X = self._kernel.against(X)

            def fill(some: slice) -> None:
                K[missing[some]] = finite(self._kernel, against_X(X[missing[some]]))

            self._each_block(fill, len(missing), len(points))
        return K

    def times(self, points: Indices, a: Array, b: Array, keep: Mask) -> Array:
        """As for `WholeGram`. `keep` marks the rows that will be needed again."""
        self._clock += 1
        slots = self._slot_of_point[points]
        cached = slots >= 0
        # Fresh memory is slow, so reuse a finished row's slot before an empty one.
        first_to_go = -len(self._rows) - 1
        self._last_used[slots[cached]] = np.where(
            keep[cached], self._clock, first_to_go
        )
        sums = _stored_sums(self._rows, slots[cached], a[cached], b[cached])

        missing, a, b = points[~cached], a[~cached], b[~cached]
        self._reserve(missing[keep[~cached]][: len(self._rows)])

        def compute(block: slice) -> Array:
            rows = np.ascontiguousarray(self._against_X(self._X[missing[block]]))
            slots = self._slot_of_point[missing[block]]
            for row in np.flatnonzero(slots >= 0):
                self._rows[slots[row]] = rows[row]
            return _sums(rows, np.arange(len(rows)), a[block], b[block])

        parts = self._each_block(compute, len(missing), len(self._X))
        return finite(self._kernel, sum(parts, sums))

    def _each_block(self, work: Callable[[slice], Any], m: int, n: int) -> list[Any]:
        return for_each(work, row_blocks(m, n), m * n if self._threaded else 0)

    def _reserve(self, points: Indices) -> None:
        if len(points):
            slots = np.argsort(self._last_used, kind="stable")[: len(points)]
            evicted = self._point_in_slot[slots]
            self._slot_of_point[evicted[evicted >= 0]] = -1
            self._slot_of_point[points], self._point_in_slot[slots] = slots, points
            self._last_used[slots] = self._clock


Gram = WholeGram | CachedGram


def _block(matrix: Array, rows: Indices, columns: Indices) -> Array:
    """Return matrix[rows][:, columns], leaving blank each row numbered -1."""
    out = np.empty((len(rows), len(columns)))
    for_each(
        lambda some: copy_entries(out[some], matrix, rows[some], columns),
        row_blocks(*out.shape),
        out.size if out.size > STORED_ENTRIES_A_TASK // 2 else 0,
    )
    return out


def _stored_sums(matrix: Array, rows: Indices, a: Array, b: Array) -> Array:
    step = STORED_ENTRIES_A_TASK // matrix.shape[1] + 32
    tasks = [slice(i, i + step) for i in range(0, max(len(rows), 1), step)]
    size = len(rows) * matrix.shape[1]
    return np.sum(
        for_each(lambda s: _sums(matrix, rows[s], a[s], b[s]), tasks, size), 0
    )


def _sums(matrix: Array, rows: Indices, a: Array, b: Array) -> Array:
    sums = np.zeros((2, matrix.shape[1]))
    add_rows(sums[0], sums[1], matrix, rows, a, b)
    return sums


# NumPy would copy the chosen rows first, which takes longer than the work itself.


@compiled
def copy_entries(out: Array, matrix: Array, rows: Indices, columns: Indices) -> None:
    for r in range(len(rows)):
        if rows[r] >= 0:
            source, target = matrix[rows[r]], out[r]
            for c in range(len(columns)):
                target[c] = source[np.uintp(columns[c])]  # unsigned: no test for -1


@compiled
def add_rows(
    plain: Array, absolute: Array, matrix: Array, rows: Indices, a: Array, b: Array
) -> None:
    in_fours = len(rows) - len(rows) % 4  # so that the sums are rewritten less often
    for r in range(0, in_fours, 4):
        u, v = matrix[rows[r]], matrix[rows[r + 1]]
        w, z = matrix[rows[r + 2]], matrix[rows[r + 3]]
        a0, a1, a2, a3 = a[r], a[r + 1], a[r + 2], a[r + 3]
        b0, b1, b2, b3 = b[r], b[r + 1], b[r + 2], b[r + 3]
        for k in range(len(plain)):
            uk, vk, wk, zk = u[k], v[k], w[k], z[k]
            plain[k] += a0 * uk + a1 * vk + a2 * wk + a3 * zk
            absolute[k] += b0 * abs(uk) + b1 * abs(vk) + b2 * abs(wk) + b3 * abs(zk)
    for r in range(in_fours, len(rows)):
        row, a_r, b_r = matrix[rows[r]], a[r], b[r]
        for k in range(len(row)):
            plain[k] += a_r * row[k]
            absolute[k] += b_r * abs(row[k])


# A small fit copies nothing. Compile this now, so that no later fit has to wait.
_block(np.eye(1), np.arange(1), np.arange(1))
