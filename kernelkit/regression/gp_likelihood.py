"""The log marginal likelihood of a Gaussian process, and its gradient.

With A = K + noise I and alpha = A^-1 y, a change dA changes the log likelihood by the
sum of the entries of G * dA, where G = (alpha alpha' - A^-1) / 2. The chain rule
carries G down through sums, products and multiples. Each kernel at the bottom is
differentiated numerically, so that any kernel can be tuned, a user's own too.
"""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from sklearn.base import clone

from ..kernels import Exponential, Kernel, Product, Scaled, Sum
from ..kernels.gram import finite
from ..kernels.points import Points, is_dense
from ..kernels.radial import Radial
from ..numerics.distances import squared_distances
from ..numerics.solves import SAFETY, factorise, rounding_share
from ..validation import Array

STEP = 1e-5  # in the logarithm of a hyperparameter

Gradient = dict[str, Array]  # by the logarithm of each hyperparameter
Backward = Callable[[Array], Gradient]


def least_noise(diagonal: Array) -> float:
    """The noise that we add, so that K + noise I can be factorised with confidence."""
    return 2 * SAFETY * rounding_share(len(diagonal)) * float(diagonal.mean())


def likelihood_and_gradient(
    k: Kernel, noise: float, X: Points, y: Array, weights: Array, free: Collection[str]
) -> tuple[float, Gradient]:
    """Return the log likelihood, less a constant, and its slopes along `free`."""
    K, backward = _gram_and_backward(k, X, free, prefix="")
    s = np.sqrt(weights)
    SS = np.outer(s, s) if (weights != 1).any() else 1.0
    A = K * SS
    factors = factorise(A, noise + least_noise(A.diagonal()))
    beta = factors.solve(s * y)
    value = -0.5 * (float(beta @ (s * y)) + factors.log_determinant)

    G = factors.inverse()
    G -= np.outer(beta, beta)
    by_noise = -0.5 * G.trace()
    # The least noise grows with K's diagonal, so that counts towards the gradient too.
    G.flat[:: len(y) + 1] += G.trace() * least_noise(np.ones(len(y))) / len(y)
    G *= -0.5 * SS
    return value, backward(G) | {"noise": np.array([noise * by_noise])}


def _gram_and_backward(
    k: Kernel, X: Points, free: Collection[str], prefix: str
) -> tuple[Array, Backward]:
    """Return k(X), and the function from G to the gradient of ``sum(G * k(X))``."""
    if isinstance(k, Sum | Product) and not k.is_altered:
        K1, first = _gram_and_backward(k.k1, X, free, f"{prefix}k1__")
        K2, second = _gram_and_backward(k.k2, X, free, f"{prefix}k2__")
        if isinstance(k, Sum):
            return K1 + K2, lambda G: first(G) | second(G)
        return K1 * K2, lambda G: first(G * K2) | second(G * K1)
    if isinstance(k, Scaled) and not k.is_altered:
        K, inner = _gram_and_backward(k.kernel, X, free, f"{prefix}kernel__")
        c = float(k.c)
        return c * K, lambda G: {
            name: c * slope
            for name, slope in (inner(G) | {f"{prefix}c": _total(G, K)}).items()
        }
    names = [name for name in k.hyperparameters() if prefix + name in free]
    if isinstance(k, Radial) and not k.is_altered and is_dense(X):
        return _radial(k, X, names, prefix)
    return k(X), lambda G: _by_differences(k, lambda k: k(X), G, names, prefix)


def _radial(
    k: Radial, X: Array, names: list[str], prefix: str
) -> tuple[Array, Backward]:
    """A length only scales the squared distances D, so we compute those just once."""
    D, d = squared_distances(X, X, k.scale), X.shape[1]
    stretch = np.exp(2 * STEP * (2 if isinstance(k, Exponential) else 1))

    def backward(G: Array) -> Gradient:
        others = [name for name in names if name != k.tunable[0]]
        gradient = _by_differences(
            k, lambda k: k.profile(D.copy(), d), G, others, prefix
        )
        if others != names:
            change = k.profile(D / stretch, d)
            change -= k.profile(D * stretch, d)
            if np.ndim(k.scale):  # each feature answers for its share of D
                change *= G
                np.divide(change, D, out=change, where=D > 0)
                shares = map(squared_distances, X.T[..., None], X.T[..., None], k.scale)
                total = np.hstack([_total(change, share) for share in shares])
            else:
                total = _total(G, change)
            gradient[prefix + k.tunable[0]] = total / (2 * STEP)
        return gradient

    return finite(k, k.profile(D.copy(), d)), backward


def _by_differences(
    k: Kernel, gram: Callable[[Any], Array], G: Array, names: list[str], prefix: str
) -> Gradient:
    gradient = {}
    for name in names:
        value, totals = k.hyperparameters()[name], []
        for factor in np.exp(STEP * np.eye(np.size(value))):
            factor = factor.reshape(np.shape(value))
            change = gram(clone(k).set_params(**{name: (value * factor).tolist()}))
            change -= gram(clone(k).set_params(**{name: (value / factor).tolist()}))
            totals.append(_total(G, change))
        gradient[prefix + name] = np.hstack(totals) / (2 * STEP)
    return gradient


def _total(G: Array, K: Array) -> Array:
    return np.einsum("ij,ij->", G, K)[None]
