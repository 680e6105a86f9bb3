"""Kernels on undirected networkx graphs (lecture 12).

A label may be anything hashable. Nodes or edges with no attributes at all are alike.
"""

from itertools import chain, repeat
from typing import Any

import numpy as np
from scipy import sparse

from ..numerics.packed_graphs import Packed
from ..validation import Array, Indices, positive, require_memory, whole
from .algebra import Kernel
from .counting import CountingKernel, Numbering, Vocabulary, starts_of
from .expansions import require_features
from .points import Points, Rows, as_instances


class WeisfeilerLehman(CountingKernel):
    """The number of pairs of nodes whose surroundings look alike, at each distance.

    Each round renames every node after its own label and the sorted labels of its
    neighbours, each with that of the edge to it. The features count the labels of
    rounds 0 to `rounds` (Shervashidze et al. 2011). Labels are compared in full, never
    through a hash that could collide.

    Parameters
    ----------
    rounds : int, default 3
        How many edges away a node can see. With 0, only the labels are counted.
    node_label, edge_label : str or None, default "label"
        The attributes that hold the labels, or None to ignore them.

    Examples
    --------
    >>> from kernelkit.datasets.molecules import molecule
    >>> WeisfeilerLehman(rounds=1)([molecule("CCO"), molecule("COC")])
    array([[ 8.,  5.],
           [ 5., 10.]])
    """

    rounds: int = 3
    node_label: str | None = "label"
    edge_label: str | None = "label"

    domain = "graphs"
    reason = "it is an inner product, of the counts of each label in each round"

    def check(self) -> None:
        whole(self.rounds, "rounds", minimum=0)
        _check_attribute_names(self.node_label, self.edge_label)

    def points(self, X: Any, name: str = "X") -> Points:
        return as_graphs(X, name)

    def tokens(self, X: Points, number: Numbering) -> list[Indices]:
        G = pack(X, number, self.node_label, self.edge_label)
        require_memory(
            30 * (self.rounds + 1) * len(G.labels),  # a new label is a Python object
            f"relabelling {len(G.labels):,} nodes {self.rounds:,} times",
            "Use fewer rounds.",
        )
        labels, history = G.labels, [G.labels]
        for _ in range(int(self.rounds)):
            labels = number(G.surroundings(labels))
            history.append(labels)
        return np.split(np.column_stack(history).ravel(), G.starts[1:-1] * len(history))

    def latex(self, x: str, z: str) -> str:
        counts = rf"\#_{{t, u}}({x}) \, \#_{{t, u}}({z})"
        return rf"\sum_{{t = 0}}^{{{self.rounds}}} \sum_u {counts}"


class RandomWalk(Kernel):
    """The number of pairs of walks with the same labels, weighted by decay ** steps.

    A pair of such walks is one walk in the product graph, whose nodes are the pairs of
    nodes with equal labels. With A its adjacency matrix, the kernel is ::

        sum over t of decay^t 1' A^t 1  =  1' (I - decay A)^-1 1.

    Walks may have any number of steps from 0, and may revisit nodes (Gärtner, Flach
    and Wrobel 2003). ``features(X, degree)`` counts those of up to `degree` steps.

    Parameters
    ----------
    decay : float, default 0.01
        Positive, and small enough for the sum to converge on every graph: under
        1 / (largest degree)^2 is always safe. One too large is refused, with the limit.
    node_label, edge_label : str or None, default "label"
        The attributes that hold the labels, or None to ignore them.

    Examples
    --------
    Two edges share 4 pairs of walks of each length: 4 (1 + 1/2 + 1/4 + ...) = 8.

    >>> import networkx as nx
    >>> RandomWalk(decay=0.5)([nx.path_graph(2)])
    array([[8.]])
    """

    decay: float = 0.01
    node_label: str | None = "label"
    edge_label: str | None = "label"

    domain = "graphs"
    reason = "it is an inner product, of the weighted counts of each sequence of labels"

    def check(self) -> None:
        positive(self.decay, "decay")
        _check_attribute_names(self.node_label, self.edge_label)

    def points(self, X: Any, name: str = "X") -> Points:
        graphs = as_graphs(X, name)
        # By Cauchy-Schwarz, a pair converges if each graph does with itself.
        self._own_sums(graphs)
        return graphs

    def against(self, Z: Points) -> Rows:
        from ..numerics.walks import walk_sums_with

        labels = Vocabulary()
        walk_sums = walk_sums_with(self._pack(Z, labels.add), float(self.decay))
        return lambda X: walk_sums(self._pack(X, labels.look_up))

    def diagonal(self, X: Points) -> Array:
        return self._own_sums(X)

    def feature_map(self, X: Points, degree: int | None) -> Array:
        if degree is None:
            raise ValueError(
                "walks have no longest length: say where to cut the series, as in "
                "features(X, degree=10)"
            )
        G = self._pack(X, Vocabulary().add)
        steps = [np.sqrt(self.decay) * A for A in G.adjacencies()]
        nodes = np.arange(len(G.labels))
        members = sparse.csr_array((np.ones(len(nodes)), nodes, G.starts))
        has_label = G.labels[:, None] == np.unique(G.labels)
        walks = has_label * 1.0  # by last node, and by sequence of labels
        blocks = [members @ walks]
        for _ in range(degree if steps else 0):
            width = len(steps) * walks.shape[1] * has_label.shape[1]
            require_features(2 * len(nodes), width)
            walks = (
                np.hstack([A @ walks for A in steps])[:, :, None] * has_label[:, None]
            )
            walks = walks[:, walks.any(axis=0)]
            blocks.append(members @ walks)
        return np.hstack(blocks)

    def latex(self, x: str, z: str) -> str:
        walks = rf"\mathbf 1^\top A_{{{x} \times {z}}}^t \mathbf 1"
        return rf"\sum_{{t \ge 0}} {self.decay:g}^t \, {walks}"

    def _pack(self, X: Points, number: Numbering) -> Packed:
        return pack(X, number, self.node_label, self.edge_label)

    def _own_sums(self, X: Points) -> Array:
        """Past its limit the series diverges, yet the inverse still gives numbers."""
        from ..numerics.walks import growth_of_walks, own_walk_sums

        G = self._pack(X, Vocabulary().add)
        sums = own_walk_sums(G, float(self.decay))
        if diverging := np.flatnonzero(np.isinf(sums)).tolist():
            growth, worst = max((growth_of_walks(G, g), g) for g in diverging)
            raise ValueError(
                f"decay must be under 1/{growth:.6g} = {1 / growth:.4g}, got "
                f"{self.decay}: on a graph with {len(X[worst])} nodes the pairs of "
                f"walks multiply by {growth:.6g} a step, so their sum diverges"
            )
        return sums


def as_graphs(X: Any, name: str = "X") -> Points:
    """Return `X` as an object array of simple undirected graphs, shape (n,)."""
    import networkx as nx

    graphs = as_instances(X, name, nx.Graph, "networkx graphs")
    for i, x in enumerate(graphs):
        if x.is_directed() or x.is_multigraph():
            raise ValueError(
                f"{name}[{i}] is a {type(x).__name__}, but this kernel knows neither "
                "directions nor parallel edges. To drop them, pass nx.Graph(graph)"
            )
    return graphs


def pack(
    X: Points, number: Numbering, node_label: str | None, edge_label: str | None
) -> Packed:
    """Read graphs into arrays, with their labels as `number` numbers them."""
    labels: list[Any] = []
    edge_labels: list[Any] = []
    degrees: list[int] = []
    neighbours: list[int] = []
    for graph in X:
        nodes, adjacency = dict(graph.nodes(data=True)), dict(graph.adjacency())
        place = {node: i for i, node in enumerate(nodes, start=len(labels))}
        around = [adjacency[node] for node in nodes]
        edges = [edge for others in around for edge in others.values()]
        labels += _labels(graph, "node", list(nodes.values()), node_label)
        edge_labels += _labels(graph, "edge", edges, edge_label)
        degrees += map(len, around)
        neighbours += map(place.__getitem__, chain.from_iterable(around))
    return Packed(
        number(zip(repeat("node"), labels)),  # tagged, so that no other token is equal
        starts_of(map(len, X)),
        starts_of(degrees),
        np.array(neighbours, np.intp),
        number(zip(repeat("edge"), edge_labels)),
    )


def _check_attribute_names(*names: Any) -> None:
    for name in names:
        if not isinstance(name, str | None):
            raise TypeError(
                f"node_label and edge_label each name one attribute, got {name!r}. To "
                "use several, store them together as a tuple"
            )


def _labels(
    graph: Any, what: str, attributes: list[dict], key: str | None
) -> list[Any]:
    """Return the label of each of a graph's nodes, or of each of its edges."""
    if key is None or not attributes or (key == "label" and not any(attributes)):
        return [None] * len(attributes)
    labels = [own.get(key) for own in attributes]
    try:
        distinct = set(labels)
    except TypeError as error:
        raise TypeError(
            f"{what} labels must be hashable, such as strings or tuples: {error}"
        ) from None
    if distinct == {None}:
        found = sorted(set().union(*attributes), key=str)
        raise ValueError(
            f"a graph's {what}s have no {key!r}; their attributes are {found}. Name "
            f"the one that holds their labels with {what}_label, or pass "
            f"{what}_label=None to treat all {what}s alike"
        )
    for label in distinct:
        if label is None or label != label:
            items = graph.nodes if what == "node" else graph.edges
            item = next(item for item in items if items[item].get(key) is label)
            raise ValueError(
                f"{what} {item!r} of a graph has a missing label ({label}). Give every "
                f"{what} a {key!r} attribute, or none of them"
            )
    return labels
