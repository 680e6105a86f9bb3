"""Fill a kernel matrix block by block, through `Kernel.against`."""

import math
from collections.abc import Callable
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from ..numerics.blocks import MIN_BLOCK_ROWS, TILE, for_each, row_blocks
from ..validation import Array, require_memory
from .points import Points

if TYPE_CHECKING:
    from .base import Kernel

ABOVE_DIAGONAL = ~np.tri(TILE, dtype=bool)


def cross_matrix(k: "Kernel", X: Points, Z: Points) -> Array:
    """Return k(X, Z), every entry computed."""
    K = allocate_matrix(len(X), len(Z))
    against_Z = k.against(Z)

    def fill(rows: slice) -> None:
        K[rows] = finite(k, against_Z(X[rows]))

    _by_rows(k, fill, X, Z)
    return K


def gram_matrix(k: "Kernel", X: Points) -> Array:
    """Return k(X, X): exactly symmetric, unless k itself is not."""
    parts, n = list(k.walk()), len(X)
    if not all(part.symmetric for part in parts):
        return cross_matrix(k, X, X)  # mirroring would hide the fault
    by_tiles = all(part.by_tiles for part in parts)
    K = allocate_matrix(n, n) if by_tiles else cross_matrix(k, X, X)
    count = math.ceil(n / TILE)
    spans = [slice(i * n // count, (i + 1) * n // count) for i in range(count)]
    against = [k.against(X[span]) for span in spans] if by_tiles else []

    def fill(position: tuple[int, int]) -> None:
        i, j = position
        rows, columns = spans[i], spans[j]
        tile = finite(k, against[j](X[rows])) if by_tiles else K[rows, columns]
        K[rows, columns] = tile
        mirrored = ABOVE_DIAGONAL[: len(tile), : len(tile)] if i == j else True
        np.copyto(K[columns, rows], tile.T, where=mirrored)

    # The diagonal's tiles come last: they can be quicker, so the threads end together.
    tiles = [(i, j) for j, i in combinations(range(count), 2)]
    tiles += [(i, i) for i in range(count)]
    for_each(fill, tiles, n * n // 2 if k.allows_threads else 0)
    return K


def matrix_times(k: "Kernel", X: Points, Z: Points, coef: Array) -> Array:
    """Return k(X, Z) @ coef, never holding more than a block of the matrix."""
    result = np.empty((len(X), *coef.shape[1:]))
    against_Z = k.against(Z)

    def fill(rows: slice) -> None:
        result[rows] = against_Z(X[rows]) @ coef

    _by_rows(k, fill, X, Z)
    return finite(k, result)


def finite(k: "Kernel", values: Array) -> Array:
    """Return `values`, which `k` gave, unless one is infinite or NaN."""
    if not np.isfinite(values).all():
        raise ValueError(
            f"{k!r} is not finite on these points: it overflows, or is undefined "
            "there. Scale the data, or choose smaller parameters"
        )
    return values


def allocate_matrix(n: int, m: int) -> Array:
    """Return room for an n by m kernel matrix, unless it cannot fit in memory."""
    require_memory(
        n * m,
        f"a {n:,} x {m:,} kernel matrix",
        "Use fewer points, k.dot for a product, or approximate features, as in "
        "Ridge(features=Nystroem(kernel)).",
    )
    return np.empty((n, m))


def _by_rows(k: "Kernel", fill: Callable[[slice], None], X: Points, Z: Points) -> None:
    d = X[:1].size
    # Each block reads the whole of Z, so long vectors call for tall blocks.
    blocks = row_blocks(len(X), len(Z) + d, min(max(d // 2, MIN_BLOCK_ROWS), TILE))
    for_each(fill, blocks, len(X) * (len(Z) + d) if k.allows_threads else 0)
