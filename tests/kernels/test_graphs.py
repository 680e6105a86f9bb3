from collections import Counter
from itertools import compress, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import kernelkit as kk
from kernelkit.datasets.molecules import molecule
from tests.kernels.contract import assert_kernel_contract

GRAPHS = [*map(molecule, ["CCO", "COC", "C1CC1N", "C"]), nx.Graph(), nx.star_graph(3)]
BOTH = [kk.WeisfeilerLehman(2), kk.RandomWalk(0.05)]


@st.composite
def graph(draw, labels, bonds=()):
    names = draw(st.lists(st.sampled_from(labels), min_size=1, max_size=5))
    G = nx.Graph()
    G.add_nodes_from((node, {"label": name}) for node, name in enumerate(names))
    nodes = st.integers(0, len(names) - 1)
    G.add_edges_from(draw(st.lists(st.tuples(nodes, nodes), max_size=7)))
    for edge in G.edges if bonds else []:
        G.edges[edge]["label"] = draw(st.sampled_from(bonds))
    return G


def graphs(*labels, bonds=()):
    return st.lists(graph(labels, bonds), min_size=1, max_size=4)


def tree(G, node, depth):
    """Everything that a node can see, written out in full."""
    if depth == 0:
        return repr(G.nodes[node].get("label"))
    around = sorted(
        (repr(edge.get("label")), tree(G, other, depth - 1))
        for other, edge in G[node].items()
    )
    return f"({tree(G, node, depth - 1)}: {around})"


def equal_trees(G, H, rounds):
    return sum(
        tree(G, u, depth) == tree(H, v, depth)
        for depth in range(rounds + 1)
        for u in G
        for v in H
    )


def product_adjacency(G, H):
    same = [a == b for _, a in G.nodes(data="label") for _, b in H.nodes(data="label")]
    pairs = list(compress(product(G, H), same))
    joined = [
        x in G[u] and z in H[v] and G[u][x].get("label") == H[v][z].get("label")
        for (u, v), (x, z) in product(pairs, repeat=2)
    ]
    return np.reshape(joined, (len(pairs), len(pairs))) * 1.0


def geometric_sum(G, H, decay):
    A = product_adjacency(G, H)
    return np.linalg.inv(np.eye(len(A)) - decay * A).sum()


def test_contracts():
    assert_kernel_contract(BOTH[0], GRAPHS, lambda G, H: equal_trees(G, H, 2))
    assert_kernel_contract(BOTH[1], GRAPHS, lambda G, H: geometric_sum(G, H, 0.05))


@given(graphs("C", 1, "1", "new"), graphs("C", 1, "1"), st.integers(0, 3))
def test_weisfeiler_lehman_counts_equal_trees_with_unseen_labels(X, Z, rounds):
    k = kk.WeisfeilerLehman(rounds)
    assert_array_equal(k(X, Z), [[equal_trees(x, z, rounds) for z in Z] for x in X])
    assert_array_equal(k.features(X) @ k.features(X).T, k(X))


@given(graphs("C", "O", "new"), graphs("C", "O"))
def test_random_walk_sums_the_series_with_unseen_labels(X, Z):
    expected = [[geometric_sum(x, z, 0.035) for z in Z] for x in X]
    assert_allclose(kk.RandomWalk(0.035)(X, Z), expected, rtol=1e-12)


@given(graphs("C") | graphs("C", "O"), graphs("C"))
def test_the_short_cut_for_graphs_with_one_label_gives_the_same_sums(X, Z):
    expected = [[geometric_sum(x, z, 0.035) for z in Z] for x in X]
    assert_allclose(kk.RandomWalk(0.035)(X, Z), expected, rtol=1e-12)


def test_random_walk_features_count_the_walks_one_by_one():
    def labels_of_walks(G):
        walks, found = [[node] for node in G], Counter()
        for _ in range(5):
            found.update(tuple(G.nodes[u].get("label") for u in w) for w in walks)
            walks = [[*w, u] for w in walks for u in G[w[-1]]]
        return found

    counts = list(map(labels_of_walks, GRAPHS))
    expected = [
        [sum(0.001 ** (len(w) - 1) * a[w] * b[w] for w in a) for b in counts]
        for a in counts
    ]
    F = kk.RandomWalk(0.001).features(GRAPHS, degree=4)
    assert_allclose(F @ F.T, expected, rtol=1e-13)
    assert_allclose(kk.RandomWalk(0.001)(GRAPHS), expected, rtol=1e-9)
    with pytest.raises(ValueError, match="where to cut"):
        kk.RandomWalk().features(GRAPHS)


@pytest.mark.parametrize("decay", [0.1, 1 / 12, 5.0])
def test_a_diverging_series_is_refused_wherever_the_graph_appears(decay):
    k, star, dot = kk.RandomWalk(decay), [nx.star_graph(12)], [nx.empty_graph(1)]
    for job in [lambda: k(star), lambda: k(dot, star), lambda: k(star, dot)]:
        with pytest.raises(ValueError, match="decay must be under 1/12 "):
            job()
    with pytest.raises(ValueError, match="1/12"):
        kk.KernelRidge(k).fit(dot * 2, [0, 1]).predict(star)


def test_the_limit_that_is_named_suits_every_graph():
    X = [nx.star_graph(12)] * 300 + [nx.star_graph(20)]
    with pytest.raises(ValueError, match="1/20 "):
        kk.RandomWalk(0.1)(X)


@given(graph(["C", "O"], bonds=(1, 2)))
def test_the_limit_on_decay_is_exact_for_labelled_graphs(G):
    G.add_edge(0, len(G) - 1, label=1)
    limit = 1 / np.linalg.eigvalsh(product_adjacency(G, G))[-1]
    under = 0.9999 * limit
    assert_allclose(kk.RandomWalk(under)([G]), geometric_sum(G, G, under), rtol=1e-9)
    with pytest.raises(ValueError, match=f"under 1/{1 / limit:.6g} "):
        kk.RandomWalk(1.0001 * limit)([G])


@pytest.mark.parametrize("k", BOTH)
def test_node_names_and_their_order_play_no_part(k):
    G = molecule("CC1CCC(O)C1")
    H = nx.Graph()
    H.add_nodes_from((f"atom {u}", G.nodes[u]) for u in reversed(list(G)))
    H.add_edges_from((f"atom {v}", f"atom {u}") for u, v in G.edges)
    assert_allclose(k([H], GRAPHS), k([G], GRAPHS))
    view = G.subgraph([5, 1, 4, 6])
    assert_allclose(k([view], GRAPHS), k([view.copy()], GRAPHS))


@pytest.mark.parametrize("k", BOTH)
def test_graphs_of_one_size_are_not_mistaken_for_rows_of_nodes(k):
    X = GRAPHS[:2]
    assert_allclose(k(pd.Series(X)), k(X))
    assert k(X).shape == (2, 2)


def test_weisfeiler_lehman_cannot_tell_a_hexagon_from_two_triangles():
    triangles = nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))
    K = kk.WeisfeilerLehman(5)([nx.cycle_graph(6), triangles])
    assert_array_equal(K, np.full((2, 2), 6 * 36))


@pytest.mark.parametrize("k", BOTH)
def test_bad_graphs_are_refused(k):
    with pytest.raises(TypeError, match=r"single point, pass \[x\]"):
        k(GRAPHS[0])
    with pytest.raises(TypeError, match="compares networkx graphs"):
        k(["CCO"])
    for kind in [nx.DiGraph, nx.MultiGraph]:
        with pytest.raises(ValueError, match=kind.__name__):
            k([kind([(0, 1)])])
    for label, message in [(None, "node 1 "), (np.nan, "node 1 "), ([1], "hashable")]:
        G = molecule("CC")
        G.nodes[1]["label"] = label
        with pytest.raises((ValueError, TypeError), match=message):
            k([G])


def test_runaway_sizes_are_refused():
    with pytest.raises(MemoryError, match="fewer rounds"):
        kk.WeisfeilerLehman(10**12)(GRAPHS)
    with pytest.raises(MemoryError, match="product of two graphs"):
        kk.RandomWalk(1e-9)([nx.complete_graph(700)])


@pytest.mark.parametrize("k", BOTH)
def test_changing_a_graph_after_fit_changes_nothing(k):
    X = [molecule(smiles) for smiles in ["CCO", "COC", "CCC"]]
    model = kk.KernelRidge(k).fit(X, [0, 1, 2])
    before = model.predict(GRAPHS)
    X[0].nodes[0]["label"] = "N"
    assert_array_equal(model.predict(GRAPHS), before)


@given(
    graphs("C", "O", bonds=(1, 2, "C")) | graphs("C", bonds=(2,)) | graphs("C"),
    graphs("C", "O", bonds=(1, 2)) | graphs("C", bonds=(1,)),
)
def test_edges_match_only_if_their_labels_do(X, Z):
    trees = [[equal_trees(x, z, 2) for z in Z] for x in X]
    assert_array_equal(kk.WeisfeilerLehman(2)(X, Z), trees)
    walks = [[geometric_sum(x, z, 0.035) for z in Z] for x in X]
    assert_allclose(kk.RandomWalk(0.035)(X, Z), walks, rtol=1e-12)
    F = kk.RandomWalk(1e-3).features(X, degree=4)
    assert_allclose(F @ F.T, kk.RandomWalk(1e-3)(X), rtol=1e-7)


def path(elements, **bond):
    G = nx.Graph()
    G.add_nodes_from((i, {"element": name}) for i, name in enumerate(elements))
    nx.add_path(G, range(len(elements)), **bond)
    return G


@pytest.mark.parametrize("k", BOTH)
def test_labels_under_another_name_are_never_ignored_silently(k):
    def cosine(X, **labels):
        return clone(k).set_params(**labels).normalized()(X)[0, 1]

    atoms, bonds = [path("CCO"), path("NNS")], [path("CO", bond=n) for n in (1, 2)]
    with pytest.raises(ValueError, match=r"attributes are \['element'\].*node_label"):
        cosine(atoms)
    with pytest.raises(ValueError, match="nodes have no 'elment'"):
        cosine(atoms, node_label="elment")
    with pytest.raises(ValueError, match="edges have no 'bond'"):
        cosine(atoms, node_label="element", edge_label="bond")
    with pytest.raises(ValueError, match=r"attributes are \['bond'\].*edge_label"):
        cosine(bonds, node_label="element")
    with pytest.raises(TypeError, match="name one attribute"):
        cosine(atoms, node_label=["element"])
    assert cosine(atoms, node_label="element") == 0
    assert cosine(atoms, node_label=None) == pytest.approx(1)
    assert cosine(bonds, node_label="element", edge_label="bond") < 0.96
    assert cosine(bonds, node_label="element", edge_label=None) == pytest.approx(1)
    bonds[0].add_edge(0, 0)
    with pytest.raises(ValueError, match=r"edge \(0, 0\) of a graph has a missing"):
        cosine(bonds, node_label="element", edge_label="bond")
