"""Many labelled graphs as a few arrays, which NumPy and numba can read."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..validation import Indices


class Packed(NamedTuple):
    """Graphs whose nodes are numbered in one run, and whose labels are numbers.

    Graph g has the nodes from ``starts[g]`` up to ``starts[g + 1]``. Node u has the
    edges from ``first[u]`` up to ``first[u + 1]``, which lead to its `neighbours`.
    """

    labels: Indices
    starts: Indices
    first: Indices
    neighbours: Indices
    edge_labels: Indices

    def adjacencies(self) -> list[sparse.csr_array]:
        """Return one adjacency matrix of all the nodes for each label of an edge."""
        shape = len(self.labels), len(self.labels)
        kinds = [self.edge_labels == label for label in np.unique(self.edge_labels)]
        return [
            sparse.csr_array((1.0 * kind, self.neighbours, self.first), shape)
            for kind in kinds
        ]

    def surroundings(self, labels: Indices) -> list[bytes]:
        """Spell out each node's label, then its sorted (edge, neighbour) labels."""
        owner = np.repeat(np.arange(len(labels)), np.diff(self.first))
        pairs, rank = np.unique(
            2**32 * self.edge_labels + labels[self.neighbours], return_inverse=True
        )
        # One sort orders every node's pairs: the offsets keep the nodes apart.
        offset = owner * len(pairs)
        around = pairs[np.sort(offset + rank) - offset]
        words = np.insert(around, self.first[:-1], labels).tobytes()
        cuts = (self.first + np.arange(len(self.first))) * around.itemsize
        return [words[a:b] for a, b in pairwise(cuts.tolist())]
