"""Density estimation."""

from collections.abc import Iterator

import fast_histogram
import numpy as np
from KDEpy import FFTKDE
from scipy.stats import gaussian_kde
from sklearn.neighbors import KernelDensity

import kernelkit as kk

from ..harness import Case

rng = np.random.default_rng(0)


def histogram(n: int, d: int) -> Case:
    X = rng.normal(size=(n, d))
    columns, limits = [x.copy() for x in X.T], [(-6, 6)] * d
    if d == 1:
        peers = {
            "NumPy": lambda: np.histogram(columns[0], 100, limits[0])[0],
            "fast-histogram": lambda: fast_histogram.histogram1d(
                *columns, 100, *limits
            ),
        }
    else:
        peers = {
            "NumPy": lambda: np.histogram2d(*columns, 100, limits)[0],
            "fast-histogram": lambda: fast_histogram.histogram2d(*columns, 100, limits),
        }
    return Case(
        "Histogram, 100 bins a feature",
        f"{n:,} x {d}",
        lambda: kk.Histogram(100, range=(-6, 6)).fit(X).counts_,
        peers,
    )


def histogram_with(name: str, bins) -> Case:
    x = rng.normal(size=10**6)
    return Case(
        f"Histogram, {name}",
        "1,000,000 x 1",
        lambda: kk.Histogram(bins).fit(x).counts_,
        {"NumPy": lambda: np.histogram(x, bins)[0]},
    )


def exact(n: int, m: int, d: int) -> Case:
    # SciPy's window has the data's covariance, so make that the identity.
    X = rng.normal(size=(n, d))
    X = np.linalg.qr(X - X.mean(axis=0))[0] * np.sqrt(n - 1)
    queries = rng.normal(size=(m, d))
    return Case(
        "Exact KDE, Gaussian",
        f"{n:,} x {d}, {m:,} queries",
        lambda: kk.KDE("scott").fit(X).pdf(queries),
        {"SciPy": lambda: gaussian_kde(X.T)(queries.T)},
        floor=2.5,
        agree=lambda ours, theirs: np.allclose(ours, theirs, rtol=1e-9, atol=0),
    )


def compact(n: int, m: int) -> Case:
    X, queries, h = rng.normal(size=(n, 1)), rng.normal(size=(m, 1)), 2 * n**-0.2
    peer = KernelDensity(kernel="epanechnikov", bandwidth=h)  # its h is the radius
    return Case(
        "Exact KDE, Epanechnikov",
        f"{n:,} x 1, {m:,} queries",
        lambda: kk.KDE(h / np.sqrt(5), "epanechnikov").fit(X).pdf(queries),
        {"scikit-learn": lambda: np.exp(peer.fit(X).score_samples(queries))},
    )


def grid(n: int, d: int, size: int) -> Case:
    X, h = rng.normal(size=(n, d)), n ** (-1 / (d + 4))
    axes = np.meshgrid(*[np.linspace(-7, 7, size)] * d, indexing="ij")
    nodes = np.column_stack([axis.ravel() for axis in axes])
    return Case(
        "KDE on a grid",
        f"{n:,} x {d}, {size**d:,} nodes",
        lambda: kk.KDE(h).fit(X).pdf_grid(size, range=(-7, 7))[1].ravel(),
        {"KDEpy": lambda: FFTKDE(bw=h).fit(X).evaluate(nodes)},
        floor=1 if n == 10**6 else 2,
        agree=lambda ours, theirs: abs(ours - theirs).max() < 2e-3 * theirs.max(),
    )


def cases() -> Iterator[Case]:
    for n, d in [(10**6, 1), (10**7, 1), (10**6, 2)]:
        yield histogram(n, d)
    yield histogram_with("bins by rule", "auto")
    yield histogram_with("100 uneven bins", np.sort(rng.normal(size=101)))
    for n, m, d in [(5000, 2000, 1), (50_000, 2000, 2), (5000, 2000, 10)]:
        yield exact(n, m, d)
    yield compact(50_000, 2000)
    for n, d, size in [(10**6, 1, 1024), (10**7, 1, 4096), (10**6, 2, 512)]:
        yield grid(n, d, size)
