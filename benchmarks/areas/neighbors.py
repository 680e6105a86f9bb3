"""Nearest neighbours: fit, then predict."""

from collections.abc import Iterator

import numpy as np
from scipy.special import gamma
from sklearn import neighbors

import kernelkit as kk

from ..harness import Case

rng = np.random.default_rng(0)
K = 5


def compare(work, ours, theirs, n: int, m: int, d: int) -> Case:
    X, queries = rng.normal(size=(n, d)), rng.normal(size=(m, d))
    y = (X[:, 0] + rng.normal(size=n) > 0).astype(int)
    n_jobs = -1 if n > 5000 else None  # on little data, threads only slow the peer
    return Case(
        work,
        f"{n:,} x {d}, {m:,} queries",
        lambda: ours(X, y, queries),
        {"scikit-learn": lambda: theirs(X, y, queries, n_jobs)},
        floor=2 if d < 30 else 1,
    )


def classify(X, y, queries):
    return kk.KNNClassifier(K).fit(X, y).predict(queries)


def peer_classify(X, y, queries, n_jobs):
    return neighbors.KNeighborsClassifier(K, n_jobs=n_jobs).fit(X, y).predict(queries)


def regress(X, y, queries):
    return kk.KNNRegressor(K).fit(X, y).predict(queries)


def peer_regress(X, y, queries, n_jobs):
    return neighbors.KNeighborsRegressor(K, n_jobs=n_jobs).fit(X, y).predict(queries)


def density(X, y, queries):
    return kk.KNNDensity(K).fit(X).pdf(queries)


def peer_density(X, y, queries, n_jobs):
    search = neighbors.NearestNeighbors(n_neighbors=K, n_jobs=n_jobs).fit(X)
    (n, d), radius = X.shape, search.kneighbors(queries)[0][:, -1]
    return K / (n * np.pi ** (d / 2) / gamma(d / 2 + 1) * radius**d)


def cases() -> Iterator[Case]:
    few_features = [(10_000, 5000, 3), (200_000, 50_000, 3)]
    many_features = [(1500, 300, 64), (20_000, 5000, 30), (20_000, 2000, 300)]
    for size in [*few_features, (20_000, 5000, 10), *many_features]:
        yield compare("KNNClassifier", classify, peer_classify, *size)
    for size in [*few_features, many_features[1]]:
        yield compare("KNNRegressor", regress, peer_regress, *size)
    for size in few_features:
        yield compare("KNNDensity", density, peer_density, *size)
