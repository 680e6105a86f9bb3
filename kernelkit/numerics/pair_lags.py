"""A histogram of the distances between all pairs of points, compiled by numba."""

import numpy as np

from ..validation import Array
from .compiled import compiled


@compiled
def weight_at_each_lag(positions: Array, weights: Array, n_lags: int) -> Array:
    """Sum w_i w_j over the pairs i != j, by their distance on the whole numbers.

    `positions` is sorted. Each point is shared between the two whole numbers around
    it. Only those that get a share are stored, so empty stretches cost nothing.
    """
    nodes, masses = np.empty(2 * len(positions), np.intp), np.zeros(2 * len(positions))
    totals, used = np.zeros(n_lags), 0
    for i in range(len(positions)):
        below = int(positions[i])
        if used == 0 or nodes[used - 2] != below:
            used += 1 if used and nodes[used - 1] == below else 2
            nodes[used - 2], nodes[used - 1] = below, below + 1
        upper = weights[i] * (positions[i] - below)
        lower = weights[i] - upper
        masses[used - 2] += lower
        masses[used - 1] += upper
        totals[0] -= lower**2 + upper**2  # the point paired with itself
        totals[1] -= 2 * lower * upper
    for a in range(used):
        totals[0] += masses[a] ** 2
        for b in range(a + 1, used):
            lag = nodes[b] - nodes[a]
            if lag >= n_lags:
                break
            totals[lag] += 2 * masses[a] * masses[b]
    return totals
