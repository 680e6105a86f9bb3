"""Gram matrices of kernels on vectors, and the PSD check."""

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.gaussian_process import kernels as gp
from sklearn.metrics import pairwise

import kernelkit as kk

from ..harness import Case

SIZES = [(1000, 10), (3000, 30)]
RBF_SIZES = [(2000, 1), (2000, 2), (2000, 784), (8000, 10)]


def points(n, d, seed=0):
    return np.random.default_rng(seed).normal(size=(n, d)) / np.sqrt(d)


def rbf(X, Z=None):
    return pairwise.rbf_kernel(X, Z, gamma=0.5)


def laplacian(X):
    return np.exp(-pairwise.euclidean_distances(X))


def wendland(X):
    r, p = pairwise.euclidean_distances(X) / 2, X.shape[1] // 2 + 3
    return np.maximum(1 - r, 0) ** p * (1 + p * r)


def periodic(X):
    """scikit-learn's own periodic kernel is ours only in one dimension."""
    return rbf(np.hstack([np.cos(2 * np.pi * X), np.sin(2 * np.pi * X)]))


# Each kernel, with the name of its fastest peer and the peer itself.
KERNELS = [
    (kk.Linear(), "scikit-learn", pairwise.linear_kernel),
    (
        kk.Polynomial(3),
        "scikit-learn",
        lambda X: pairwise.polynomial_kernel(X, gamma=1),
    ),
    (kk.Sigmoid(c=1), "scikit-learn", lambda X: pairwise.sigmoid_kernel(X, gamma=1)),
    (kk.Laplacian(), "scikit-learn's distances", laplacian),
    (kk.Matern(2.5), "scikit-learn", gp.Matern(nu=2.5)),
    (kk.RationalQuadratic(alpha=0.7), "scikit-learn", gp.RationalQuadratic(alpha=0.7)),
    (kk.Periodic(), "scikit-learn's RBF on circles", periodic),
    (kk.Wendland(2), "scikit-learn's distances", wendland),
    (
        kk.Power(),
        "scikit-learn's distances",
        lambda X: -pairwise.euclidean_distances(X),
    ),
    (kk.Delta(), "SciPy", lambda X: 1.0 * (squareform(pdist(X, "chebyshev")) == 0)),
    (
        2 * kk.RBF() + kk.Linear(1) ** 2,
        "scikit-learn",
        2 * gp.RBF() + gp.DotProduct() ** 2,
    ),
]


def same_rows(ours, theirs):
    return np.allclose(ours[::17], theirs[::17], rtol=1e-6, atol=1e-9)


def gram(k, n, d, peer_name, peer, floor=2.0):
    X = points(n, d)
    peers = {peer_name: lambda: peer(X)}
    return Case(
        f"Gram matrix, {k!r}", f"{n:,} x {d}", lambda: k(X), peers, floor, same_rows
    )


def cross(n, m, d):
    X, Z = points(n, d), points(m, d, seed=1)
    peers = {"scikit-learn": lambda: rbf(X, Z)}
    size = f"{n:,} x {m:,} x {d}"
    return Case("RBF, two sets", size, lambda: kk.RBF()(X, Z), peers, 1.5, same_rows)


def psd_check(n):
    X = points(n, 5)
    K = np.exp(-cdist(X, X, "sqeuclidean"))
    peers = {"eigvalsh": lambda: np.linalg.eigvalsh(K)[0] > -1e-9}
    return Case("PSD check", f"{n:,} x {n:,}", lambda: kk.check_psd(K).is_psd, peers, 3)


def cases():
    for n, d in sorted(SIZES + RBF_SIZES):
        yield gram(kk.RBF(), n, d, "scikit-learn", rbf, floor=1.5)
    yield cross(10_000, 1000, 20)
    for k, peer_name, peer in KERNELS:
        # On the smaller size, a function of x.z takes under a millisecond.
        is_quick = isinstance(k, kk.Linear | kk.Polynomial | kk.Sigmoid)
        for n, d in SIZES[1:] if is_quick else SIZES:
            yield gram(k, n, d, peer_name, peer)
    for n in (1000, 3000):
        yield psd_check(n)
