"""The inner loop of the scan, compiled by numba. Imported on first use."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ..validation import Array, Indices
from .compiled import compiled

RUN = 64  # bounds tested at once, in a loop that the processor can vectorise


@compiled
def keep_nearest(
    bounds: NDArray[np.float32],
    X: Array,
    Z: Array,
    first: int,
    squared: Array,
    indices: Indices,
) -> None:
    """Update each query's nearest points with those from ``Z[first]`` on.

    ``bounds[i, j]`` is at most the squared distance from ``X[i]`` to ``Z[first + j]``,
    or else NaN. Each row of `squared` is a heap, with its farthest point in front.
    """
    for i in range(len(X)):
        for start in range(0, bounds.shape[1], RUN):
            run, farthest = bounds[i, start : start + RUN], np.float32(squared[i, 0])
            hopeless = True
            for j in range(len(run)):
                hopeless &= run[j] > farthest
            if hopeless:
                continue
            for j in range(len(run)):
                if not run[j] > squared[i, 0]:
                    index = first + start + j
                    distance = _squared_distance(X, i, Z, index)
                    if distance < squared[i, 0]:
                        _replace_farthest(squared, indices, i, distance, index)


@njit(fastmath={"reassoc"})
def _squared_distance(X: Array, i: int, Z: Array, j: int) -> float:
    total = 0.0
    for feature in range(X.shape[1]):
        total += (X[i, feature] - Z[j, feature]) ** 2
    return total


@njit(inline="always")
def _replace_farthest(
    squared: Array, indices: Indices, i: int, distance: float, index: int
) -> None:
    place, size = 0, squared.shape[1]
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and squared[i, child + 1] > squared[i, child]:
            child += 1
        if squared[i, child] <= distance:
            break
        squared[i, place], indices[i, place] = squared[i, child], indices[i, child]
        place = child
    squared[i, place], indices[i, place] = distance, index
