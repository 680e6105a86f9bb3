"""The series 1' (I - decay A)^-1 1, where A is the product of two labelled graphs."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator, eigsh

from ..validation import Array, Indices, require_memory
from .blocks import for_blocks, map_blocks
from .compiled import compiled
from .packed_graphs import Packed

# Nearer than this to its limit, a walk series is treated as diverging.
MARGIN = 1e-9
TOLERANCE = 1e-18  # on the squared residual, which bounds the error of the sum
FEW_NODES = 300  # up to here, all the eigenvalues of a graph are cheap


def walk_sums_with(H: Packed, decay: float) -> Callable[[Packed], Array]:
    """Return the function that takes graphs G to the series for each pair with H."""
    sizes = np.diff(H.starts)
    by_spectra = 0 < sizes.min() <= sizes.max() <= FEW_NODES and _has_labels_of(H, H)
    if by_spectra:
        nu, weights = np.hstack([_spectrum(H, h) for h in range(len(sizes))])

    def row_by_spectra(G: Packed, g: int) -> Array:
        # With one label throughout, A's eigenvalues are the products mu_i nu_j.
        mu, own_weights = _spectrum(G, g)
        sums = map_blocks(
            lambda some: 1 / (1 - decay * np.outer(some, mu)) @ own_weights, nu, len(mu)
        )
        return np.add.reduceat(sums * weights, H.starts[:-1])

    def rows(G: Packed) -> Array:
        K, largest = np.empty((len(G.starts) - 1, len(sizes))), np.diff(G.starts).max()
        is_plain = by_spectra and largest <= FEW_NODES and _has_labels_of(G, H)

        def fill(some: slice) -> None:
            for g in range(some.start, some.stop):
                if is_plain:
                    K[g] = row_by_spectra(G, g)
                else:
                    K[g] = _count_walks(G, g, H, np.arange(len(sizes)), decay)

        for_blocks(fill, len(K), 16 * len(H.labels) * largest)
        return K

    return rows


def own_walk_sums(G: Packed, decay: float) -> Array:
    """Return the series for each graph with itself; infinity where it diverges."""
    n, ends = np.diff(G.starts).max(), np.diff(G.first[G.starts]).max()
    require_memory(
        5.0 * n * n + float(ends) ** 2,
        f"the product of two graphs of {n:,} nodes and {ends // 2:,} edges",
        "WeisfeilerLehman takes time and memory in proportion to the edges.",
    )
    each = np.arange(len(G.starts) - 1)[:, None]
    return np.concatenate([_count_walks(G, g[0], G, g, decay) for g in each])


def growth_of_walks(G: Packed, g: int) -> float:
    """Return the largest eigenvalue of the product of graph g with itself."""
    nodes = slice(G.starts[g], G.starts[g + 1])
    same = G.labels[nodes, None] == G.labels[nodes]
    adjacencies = [A[nodes, nodes] for A in G.adjacencies()]
    if same.size == 1:  # one node with a loop: too small for eigsh
        return 1.0

    def step(pairs: Array) -> Array:
        pairs = same * pairs.reshape(same.shape)
        return same * sum(A @ pairs @ A for A in adjacencies)

    product = LinearOperator((same.size, same.size), step, dtype=float)
    return eigsh(product, k=1, which="LA", v0=same.ravel() * 1.0, tol=1e-9)[0][0]


def _has_labels_of(G: Packed, H: Packed) -> bool:
    """Whether all nodes of G are labelled like H's first, and so are all edges."""
    return all(
        len(theirs) and (own == theirs[0]).all()
        for own, theirs in [(G.labels, H.labels), (G.edge_labels, H.edge_labels)]
    )


def _spectrum(G: Packed, g: int) -> Array:
    """Return the eigenvalues of graph g, and the squared sum of each eigenvector."""
    start, stop = G.starts[g : g + 2]
    first, A = G.first[start : stop + 1], np.zeros((stop - start, stop - start))
    owner = np.repeat(np.arange(len(A)), np.diff(first))
    A[owner, G.neighbours[first[0] : first[-1]] - start] = 1
    eigenvalues, V = np.linalg.eigh(A)
    return np.array([eigenvalues, V.sum(axis=0) ** 2])


@compiled
def _count_walks(G: tuple, g: int, H: tuple, others: Indices, decay: float) -> Array:
    """Return the random-walk kernel between graph g of G and the `others` of H."""
    sums = np.empty(len(others))
    for i, h in enumerate(others):
        first, neighbours = _product_graph(G, g, H, h)
        sums[i] = _walk_series(first, neighbours, decay)
    return sums


@compiled
def _product_graph(G: tuple, g: int, H: tuple, h: int) -> tuple[NDArray, NDArray]:
    """Nodes are pairs with equal labels; an edge is a pair with equal labels too."""
    labels_G, starts_G, first_G, neighbours_G, edges_G = G
    labels_H, starts_H, first_H, neighbours_H, edges_H = H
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
                        if other >= 0 and edges_G[a] == edges_H[b]:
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
