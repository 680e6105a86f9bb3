"""The inner loops of the random-walk kernel, compiled by numba."""

import numpy as np
from numpy.typing import NDArray

from ..numerics.compiled import compiled
from ..validation import Array, Indices

# Nearer than this to its limit, a walk series is treated as diverging.
MARGIN = 1e-9
TOLERANCE = 1e-18  # on the squared residual, which bounds the error of the sum


@compiled
def count_walks(G: tuple, g: int, H: tuple, others: Indices, decay: float) -> Array:
    """Return the random-walk kernel between graph g of G and the `others` of H."""
    sums = np.empty(len(others))
    for i, h in enumerate(others):
        first, neighbours = _product_graph(G, g, H, h)
        sums[i] = _walk_series(first, neighbours, decay)
    return sums


@compiled
def _product_graph(G: tuple, g: int, H: tuple, h: int) -> tuple[NDArray, NDArray]:
    """Nodes are pairs with equal labels; they are joined if both members are."""
    labels_G, starts_G, first_G, neighbours_G = G
    labels_H, starts_H, first_H, neighbours_H = H
    u0, u1, v0, v1 = starts_G[g], starts_G[g + 1], starts_H[h], starts_H[h + 1]
    pair = np.empty((u1 - u0, v1 - v0), np.intp)
    n_pairs = 0
    for u in range(u0, u1):
        for v in range(v0, v1):
            same = labels_G[u] == labels_H[v]
            pair[u - u0, v - v0] = n_pairs if same else -1
            n_pairs += same
    first = np.zeros(n_pairs + 1, np.uintp)
    most = (first_G[u1] - first_G[u0]) * (first_H[v1] - first_H[v0])
    neighbours = np.empty(most, np.uint32)
    n_edges = 0
    for u in range(u0, u1):
        for v in range(v0, v1):
            if pair[u - u0, v - v0] >= 0:
                for a in range(first_G[u], first_G[u + 1]):
                    for b in range(first_H[v], first_H[v + 1]):
                        other = pair[neighbours_G[a] - u0, neighbours_H[b] - v0]
                        if other >= 0:
                            neighbours[n_edges] = other
                            n_edges += 1
                first[pair[u - u0, v - v0] + 1] = n_edges
    return first, neighbours


@compiled
def _walk_series(first: NDArray, neighbours: NDArray, decay: float) -> float:
    """Return 1' (I - decay A)^-1 1 by conjugate gradients; inf if it diverges.

    The series diverges just when I - decay A is not positive definite. The leading
    eigenvector of A has no negative entry, so a search from 1 cannot miss that.
    """
    n = len(first) - 1
    residual, direction, image = np.ones(n), np.ones(n), np.empty(n)
    total, error = 0.0, float(n)
    while error > TOLERANCE * n:
        curvature = length = 0.0
        for i in range(n):
            around = 0.0
            for edge in range(first[i], first[i + 1]):
                around += direction[neighbours[edge]]
            image[i] = direction[i] - decay * around
            curvature += direction[i] * image[i]
            length += direction[i] ** 2
        if not curvature > MARGIN * length:
            return np.inf
        step = error / curvature
        total += step * error  # what this step adds to the sum of the solution
        previous, error = error, 0.0
        for i in range(n):
            residual[i] -= step * image[i]
            error += residual[i] ** 2
        for i in range(n):
            direction[i] = residual[i] + error / previous * direction[i]
    return total
