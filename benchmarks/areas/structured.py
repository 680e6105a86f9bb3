"""Kernels on strings, sets, graphs and models"""

from collections.abc import Iterator

import grakel
import networkx as nx
import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import MultiLabelBinarizer
from strkernels import SubsequenceStringKernel

import kernelkit as kk
from benchmarks.harness import Case

AMINO_ACIDS = list("ACDEFGHIKLMNPQRSTVWY")


def cases() -> Iterator[Case]:
    rng = np.random.default_rng(0)
    dna = list(kk.datasets.load_splice()["sequence"])
    proteins = [
        "".join(rng.choice(AMINO_ACIDS, n)) for n in rng.integers(50, 300, 1000)
    ]
    for X, k, what in [
        (proteins, 3, "proteins"),
        (dna, 3, "DNA strings"),
        (dna, 6, "DNA strings"),
    ]:
        yield spectrum(X, k, f"{len(X):,} {what}, k = {k}")
    for X, k, what in [
        (proteins[:60], 4, "proteins"),
        (dna[:300], 4, "DNA strings"),
    ]:
        yield subsequence(X, k, f"{len(X):,} {what}, k = {k}")
    for n, universe in [(1000, 1000), (4000, 50_000)]:
        yield from set_kernels(
            [set((rng.zipf(1.2, 40) % universe).tolist()) for _ in range(n)]
        )
    molecules = list(kk.datasets.load_molecules()["graph"])
    networks = [labelled_network(rng, 30) for _ in range(2000)]
    yield weisfeiler_lehman(molecules, "195 molecules")
    yield weisfeiler_lehman(networks, "2,000 graphs of 30 nodes")
    yield random_walk(molecules[-60:], "60 molecules")
    yield random_walk(networks[:40], "40 unlabelled graphs of 30 nodes", False)
    for n in [100, 1000, 4000]:
        points = rng.normal(size=(n, 5)) + 3 * rng.integers(4, size=(n, 1))
        mixture, fisher = model_kernels(points)
        yield from [mixture, fisher] if n > 1000 else [fisher]


def gram_of_counts(F) -> np.ndarray:
    """The faster of the two products that a user might try."""
    F = F.astype(float)
    if F.nnz > 0.03 * np.prod(F.shape):
        F = F.toarray()
        return F @ F.T
    return (F @ F.T).toarray()


def spectrum(X: list[str], k: int, size: str) -> Case:
    counter = CountVectorizer(analyzer="char", ngram_range=(k, k), lowercase=False)
    peers = {"CountVectorizer": lambda: gram_of_counts(counter.fit_transform(X))}
    return Case("Spectrum Gram matrix", size, lambda: kk.Spectrum(k)(X), peers)


def subsequence(X: list[str], k: int, size: str) -> Case:
    # strkernels gives only the sum over the lengths 1 to k, so we compute that too.
    ours = sum(kk.Subsequence(length, 0.5) for length in range(1, k + 1))
    theirs = SubsequenceStringKernel(None, maxlen=k, ssk_lambda=0.5)
    peers = {"strkernels": lambda: theirs(X, X)}
    return Case("Subsequence Gram matrix", size, lambda: ours(X), peers)


def set_kernels(X: list[set]) -> Iterator[Case]:
    def shared() -> np.ndarray:
        return gram_of_counts(MultiLabelBinarizer(sparse_output=True).fit_transform(X))

    def jaccard() -> np.ndarray:
        K = shared()
        return K / (K.diagonal()[:, None] + K.diagonal() - K)

    def by_scipy() -> np.ndarray:
        flags = MultiLabelBinarizer().fit_transform(X).astype(bool)
        return 1 - squareform(pdist(flags, "jaccard"))

    size = f"{len(X):,} sets"
    peers = {"MultiLabelBinarizer": jaccard}
    if len(X) <= 1000:
        peers["scipy"] = by_scipy
    yield Case("Jaccard Gram matrix", size, lambda: kk.Jaccard()(X), peers)
    peers = {"MultiLabelBinarizer": lambda: np.exp2(shared())}
    yield Case("Subsets Gram matrix", size, lambda: kk.Subsets()(X), peers)


def labelled_network(rng: np.random.Generator, n: int) -> nx.Graph:
    G = nx.connected_watts_strogatz_graph(n, 4, 0.3, seed=int(rng.integers(2**31)))
    nx.set_node_attributes(
        G, dict(enumerate(rng.integers(4, size=n).tolist())), "label"
    )
    return G


def weisfeiler_lehman(X: list[nx.Graph], size: str) -> Case:
    def theirs() -> np.ndarray:
        graphs = grakel.graph_from_networkx(X, node_labels_tag="label")
        return grakel.WeisfeilerLehman(n_iter=3).fit_transform(graphs)

    work = "Weisfeiler-Lehman Gram matrix"
    return Case(work, size, lambda: kk.WeisfeilerLehman(3)(X), {"GraKeL": theirs})


def random_walk(X: list[nx.Graph], size: str, labelled: bool = True) -> Case:
    if not labelled:
        X = [G.copy() for G in X]
        for G in X:
            nx.set_node_attributes(G, 0, "label")

    def theirs() -> np.ndarray:
        graphs = grakel.graph_from_networkx(X, node_labels_tag="label")
        if labelled:  # GraKeL's "fast" method gives other values than its "baseline"
            kernel = grakel.RandomWalkLabeled(lamda=0.01, method_type="baseline")
            return kernel.fit_transform(graphs)
        return grakel.RandomWalk(lamda=0.01).fit_transform(graphs)

    def agree(ours: np.ndarray, theirs: np.ndarray) -> bool:
        # GraKeL also counts walks of no steps between nodes whose labels differ.
        sizes = np.array([len(G) for G in X])
        unequal = np.outer(sizes, sizes) - kk.WeisfeilerLehman(0)(X)
        return np.allclose(ours + unequal, theirs, rtol=1e-5)

    peers = {"GraKeL": theirs}
    work = "Random-walk Gram matrix"
    return Case(work, size, lambda: kk.RandomWalk(0.01)(X), peers, agree=agree)


def model_kernels(X: np.ndarray) -> Iterator[Case]:
    """No library has these, so the peer is NumPy on the model's own methods."""
    model = GaussianMixture(4, random_state=0).fit(X)

    def mixture() -> np.ndarray:
        joint = model.predict_proba(X) * np.exp(model.score_samples(X))[:, None]
        F = joint / np.sqrt(model.weights_)
        return F @ F.T

    def scores(points: np.ndarray) -> np.ndarray:
        pulls = (points - model.means_[:, None]) @ model.precisions_
        return np.hstack(model.predict_proba(points).T[:, :, None] * pulls)

    def fisher() -> np.ndarray:
        drawn, g = scores(model.sample(16384)[0]), scores(X)
        return g @ np.linalg.solve(drawn.T @ drawn / len(drawn), g.T)

    def within_sampling_error(ours: np.ndarray, theirs: np.ndarray) -> bool:
        return np.linalg.norm(ours - theirs) < 0.1 * np.linalg.norm(theirs)

    size, peer = f"{len(X):,} points", "GaussianMixture and NumPy"
    yield Case(
        "Mixture Gram matrix", size, lambda: kk.MixtureKernel(model)(X), {peer: mixture}
    )
    yield Case(
        "Fisher Gram matrix",
        size,
        lambda: kk.FisherKernel(model)(X),
        {peer: fisher},
        agree=within_sampling_error,
    )
