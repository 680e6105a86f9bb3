"""The kernel that counts the walks that two graphs have in common.

A pair of walks with the same labels is one walk in the product graph, whose nodes are
the pairs of nodes with equal labels. With A its adjacency matrix, the kernel is

    sum over t of decay^t 1' A^t 1  =  1' (I - decay A)^-1 1,

but only while decay is under 1 / (the largest eigenvalue of A). Past that the series
diverges, and the right-hand side goes on giving numbers that mean nothing.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from ..numerics.blocks import for_blocks, map_blocks
from ..validation import Array, positive, require_memory
from .base import Kernel
from .counting import Vocabulary, require_features
from .graphs import Packed, as_graphs, pack
from .points import Points, Rows

FEW_NODES = 300  # up to here, all the eigenvalues of a graph are cheap


class RandomWalk(Kernel):
    """The number of pairs of walks with the same labels, weighted by decay ** steps.

    Walks may have any number of steps from 0, and may revisit nodes (Gärtner, Flach
    and Wrobel 2003). ``features(X, degree)`` counts those of up to `degree` steps.

    Parameters
    ----------
    decay : float, default 0.01
        Positive, and small enough for the sum to converge on every graph: under
        1 / (largest degree)^2 is always safe. One too large is refused, with the limit.

    Examples
    --------
    Two edges share 4 pairs of walks of each length: 4 (1 + 1/2 + 1/4 + ...) = 8.

    >>> import networkx as nx
    >>> RandomWalk(decay=0.5)([nx.path_graph(2)])
    array([[8.]])
    """

    decay: float = 0.01

    domain = "graphs"
    reason = "it is an inner product, of the weighted counts of each sequence of labels"

    def check(self) -> None:
        positive(self.decay, "decay")

    def points(self, X: Any, name: str = "X") -> Points:
        graphs = as_graphs(X, name)
        # By Cauchy-Schwarz, a pair converges if each graph does with itself.
        self.diagonal(graphs)
        return graphs

    def against(self, Z: Points) -> Rows:
        from .walk_loops import count_walks

        labels = Vocabulary()
        H, everyone = pack(Z, labels.add), np.arange(len(Z))
        decay = float(self.decay)
        is_small = 0 < min(map(len, Z)) <= max(map(len, Z)) <= FEW_NODES
        by_spectra = is_small and len(labels.numbers) == 1
        if by_spectra:
            nu, weights = np.hstack([_spectrum(H, h) for h in range(len(Z))])

        def row(G: Packed, g: int) -> Array:
            own = G.labels[G.starts[g] : G.starts[g + 1]]
            if not by_spectra or own.any() or len(own) > FEW_NODES:
                return count_walks(G, g, H, everyone, decay)
            # With one label throughout, A's eigenvalues are the products mu_i nu_j.
            mu, own_weights = _spectrum(G, g)
            sums = map_blocks(
                lambda some: 1 / (1 - decay * np.outer(some, mu)) @ own_weights,
                nu,
                len(mu),
            )
            return np.add.reduceat(sums * weights, H.starts[:-1])

        def rows(X: Points) -> Array:
            G, K = pack(X, labels.look_up), np.empty((len(X), len(Z)))

            def fill(some: slice) -> None:
                for g in range(some.start, some.stop):
                    K[g] = row(G, g)

            for_blocks(fill, len(X), 16 * len(H.labels) * max(map(len, X)))
            return K

        return rows

    def diagonal(self, X: Points) -> Array:
        from .walk_loops import count_walks

        G, decay = pack(X, Vocabulary().add), float(self.decay)
        n, ends = np.diff(G.starts).max(), np.diff(G.first[G.starts]).max()
        require_memory(
            5.0 * n * n + float(ends) ** 2,
            f"the product of two graphs of {n:,} nodes and {ends // 2:,} edges",
            "WeisfeilerLehman takes time and memory in proportion to the edges.",
        )
        each = np.arange(len(X))[:, None]
        sums = np.concatenate([count_walks(G, g[0], G, g, decay) for g in each])
        if np.isinf(sums).any():
            growth, worst = max(
                (_growth(G, g), g) for g in np.flatnonzero(np.isinf(sums)).tolist()
            )
            raise ValueError(
                f"decay must be under 1/{growth:.6g} = {1 / growth:.4g}, got {decay}: "
                f"on a graph with {len(X[worst])} nodes the pairs of walks multiply by "
                f"{growth:.6g} a step, so their sum diverges"
            )
        return sums

    def feature_map(self, X: Points, degree: int | None) -> Array:
        if degree is None:
            raise ValueError(
                "walks have no longest length: say where to cut the series, as in "
                "features(X, degree=10)"
            )
        G = pack(X, Vocabulary().add)
        A = _adjacency(G) * np.sqrt(self.decay)
        nodes = np.arange(len(G.labels))
        members = sparse.csr_array((np.ones(len(nodes)), nodes, G.starts))
        has_label = G.labels[:, None] == np.unique(G.labels)
        walks = has_label * 1.0  # by last node, and by sequence of labels
        blocks = [members @ walks]
        for _ in range(degree):
            require_features(2 * len(nodes), walks.shape[1] * has_label.shape[1])
            walks = (A @ walks)[:, :, None] * has_label[:, None, :]
            walks = walks[:, walks.any(axis=0)]
            blocks.append(members @ walks)
        return np.hstack(blocks)

    def latex(self, x: str, z: str) -> str:
        walks = rf"\mathbf 1^\top A_{{{x} \times {z}}}^t \mathbf 1"
        return rf"\sum_{{t \ge 0}} {self.decay:g}^t \, {walks}"


def _adjacency(G: Packed) -> sparse.csr_array:
    n = len(G.labels)
    return sparse.csr_array((np.ones(len(G.neighbours)), G.neighbours, G.first), (n, n))


def _spectrum(G: Packed, g: int) -> Array:
    """Return the eigenvalues of graph g, and the squared sum of each eigenvector."""
    start, stop = G.starts[g : g + 2]
    first, A = G.first[start : stop + 1], np.zeros((stop - start, stop - start))
    owner = np.repeat(np.arange(len(A)), np.diff(first))
    A[owner, G.neighbours[first[0] : first[-1]] - start] = 1
    eigenvalues, V = np.linalg.eigh(A)
    return np.array([eigenvalues, V.sum(axis=0) ** 2])


def _growth(G: Packed, g: int) -> float:
    """Return the largest eigenvalue of the product of graph g with itself."""
    nodes = slice(G.starts[g], G.starts[g + 1])
    A, same = _adjacency(G)[nodes, nodes], G.labels[nodes, None] == G.labels[nodes]
    if same.size == 1:  # one node with a loop: too small for eigsh
        return 1.0

    def step(pairs: Array) -> Array:
        return same * (A @ (same * pairs.reshape(same.shape)) @ A)

    product = LinearOperator((same.size, same.size), step, dtype=float)
    return eigsh(product, k=1, which="LA", v0=same.ravel() * 1.0, tol=1e-9)[0][0]
