"""Draw frequencies from a kernel's spectrum.

By Bochner's theorem, a continuous, valid kernel that depends only on x - z is
k(x, x) times the mean of cos(omega . (x - z)), over some distribution of omega.
"""

import numpy as np

from .. import kernels
from ..kernels import Kernel
from ..validation import Array

# Below this a draw of the precision would give frequencies that overflow.
MIN_PRECISION = 1e-60


def draw_frequencies(k: Kernel, m: int, d: int, rng: np.random.Generator) -> Array:
    """Return m independent frequencies in d dimensions, shape (m, d)."""
    match None if k.is_altered else k:
        case kernels.RBF():
            return rng.normal(size=(m, d)) / k.scale
        case kernels.Laplacian() | kernels.Matern():  # Student's t, with 2 nu degrees
            nu = getattr(k, "nu", 0.5)
            precision = rng.gamma(nu, 1 / nu, size=(m, 1)) if nu < np.inf else 1
            spread = np.maximum(precision, MIN_PRECISION) ** -0.5
            return rng.normal(size=(m, d)) * spread / k.scale
        case kernels.RationalQuadratic():  # Gaussians of random widths
            spread = np.sqrt(rng.gamma(k.alpha, 1 / k.alpha, size=(m, 1)))
            return rng.normal(size=(m, d)) * spread / k.scale
        case kernels.Periodic():  # whole harmonics: a difference of Poisson counts
            up, down = rng.poisson(0.5 / np.square(k.sigma), size=(2, m, d))
            return 2 * np.pi * (up - down) / np.asarray(k.period)
        case kernels.Constant():
            return np.zeros((m, d))
        case kernels.Scaled() | kernels.Normalized():
            return draw_frequencies(k.kernel, m, d, rng)
        case kernels.Sum():  # a mixture, in proportion to the two variances
            first, second = (draw_frequencies(p, m, d, rng) for p in (k.k1, k.k2))
            from_first = rng.random((m, 1)) * variance(k, d) < variance(k.k1, d)
            return np.where(from_first, first, second)
        case kernels.Product():  # multiplying waves adds their frequencies
            return draw_frequencies(k.k1, m, d, rng) + draw_frequencies(k.k2, m, d, rng)
        case kernels.Raised():
            draws = (draw_frequencies(k.kernel, m, d, rng) for _ in range(int(k.n)))
            return sum(draws, np.zeros((m, d)))
        case kernels.OnColumns():
            chosen = k.images(np.eye(d))
            return draw_frequencies(k.kernel, m, chosen.shape[1], rng) @ chosen.T
    raise ValueError(
        f"no spectrum is known for {k!r}. Random Fourier features take RBF, Laplacian, "
        "Matern, RationalQuadratic and Periodic, with their multiples, sums and "
        "products. Nystroem takes any kernel"
    )


def variance(k: Kernel, d: int) -> float:
    """Return k(x, x), which for these kernels is the same at every x."""
    return float(k.diagonal(np.zeros((1, d)))[0])
