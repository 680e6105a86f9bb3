"""Smoothing windows: densities W(u) with mean 0 and variance 1 (lecture 2).

Because every window has variance 1, a bandwidth h is a standard deviation, and the same
h smooths about as much whichever window is used. In d dimensions the window is a
product over the features, which makes the box Parzen's hypercube.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, ndtr

from ..validation import Array, as_finite, one_of, positive


class Window:
    """A window in one dimension.

    Attributes
    ----------
    radius : float
        W(u) is 0 for u further than this from 0.
    roughness : float
        The integral of W(u)^2, to which an estimate's variance is proportional.
    peak : float
        W(0).

    Examples
    --------
    >>> WINDOWS["epanechnikov"].pdf([0.0, 1.0, 3.0]).round(4)
    array([0.3354, 0.2683, 0.    ])
    """

    radius: float
    roughness: float
    peak: float

    @property
    def reach(self) -> float:
        """The radius, or for the Gaussian where it falls below 1e-15 of its peak."""
        return min(self.radius, 8.5)

    def shape(self, u: Array) -> Array:
        """W(u) / W(0)."""
        raise NotImplementedError

    def cdf(self, u: ArrayLike) -> Array:
        """The integral of W up to `u`."""
        raise NotImplementedError

    def sample(self, size: tuple[int, ...], rng: np.random.Generator) -> Array:
        """Draws from W."""
        raise NotImplementedError

    def pdf(self, u: ArrayLike) -> Array:
        """W(u), for an array of any shape."""
        return self.shape(np.asarray(u, dtype=float)) * self.peak


class Gaussian(Window):
    """exp(-u^2 / 2): the only window whose product depends on distance alone."""

    radius = math.inf
    roughness = 1 / math.sqrt(4 * math.pi)
    peak = 1 / math.sqrt(2 * math.pi)

    def shape(self, u: Array) -> Array:
        return np.exp(-u * u / 2)

    def cdf(self, u: ArrayLike) -> Array:
        return ndtr(u)

    def sample(self, size: tuple[int, ...], rng: np.random.Generator) -> Array:
        return rng.standard_normal(size)


class Triangular(Window):
    """1 - |u| / radius."""

    radius = math.sqrt(6)
    roughness = 2 / (3 * radius)
    peak = 1 / radius

    def shape(self, u: Array) -> Array:
        return np.maximum(1 - np.abs(u) / self.radius, 0)

    def cdf(self, u: ArrayLike) -> Array:
        tail = self.shape(np.asarray(u, dtype=float)) ** 2 / 2
        return np.where(np.less(u, 0), tail, 1 - tail)

    def sample(self, size: tuple[int, ...], rng: np.random.Generator) -> Array:
        return rng.triangular(-self.radius, 0, self.radius, size)


@dataclass
class Beta(Window):
    """(1 - (u / radius)^2)^power: box for 0, Epanechnikov for 1, biweight for 2."""

    power: int

    def __post_init__(self) -> None:
        self.radius = math.sqrt(2 * self.power + 3)
        area = self._area(self.power)
        self.roughness = self._area(2 * self.power) / area**2
        self.peak = 1 / area

    def shape(self, u: Array) -> Array:
        t = np.abs(u) / self.radius
        if self.power == 0:
            return (t <= 1).astype(float)
        return np.maximum(1 - t * t, 0) ** self.power

    def cdf(self, u: ArrayLike) -> Array:
        share = np.clip((np.divide(u, self.radius) + 1) / 2, 0, 1)
        return betainc(self.power + 1, self.power + 1, share)

    def sample(self, size: tuple[int, ...], rng: np.random.Generator) -> Array:
        return self.radius * (2 * rng.beta(self.power + 1, self.power + 1, size) - 1)

    def _area(self, p: int) -> float:
        return self.radius * math.gamma(0.5) * math.gamma(p + 1) / math.gamma(p + 1.5)


WINDOWS: dict[str, Window] = {
    "gaussian": Gaussian(),
    "box": Beta(0),
    "epanechnikov": Beta(1),
    "triangular": Triangular(),
    "biweight": Beta(2),
}


def as_window(name: Any) -> Window:
    """Return the window called `name`."""
    return WINDOWS[one_of(name, "window", WINDOWS)]


def as_bandwidth(bandwidth: Any, d: int) -> Array:
    """Return a positive number, or one for each feature, with shape (d,)."""
    if np.ndim(bandwidth) == 0:
        return np.full(d, positive(np.asarray(bandwidth).item(), "bandwidth"))
    h = as_finite(bandwidth, "bandwidth")
    if h.shape != (d,):
        raise ValueError(
            f"bandwidth must be one number, or one for each of the {d} features, "
            f"got shape {h.shape}"
        )
    positive(h.min(), "bandwidth")
    return h.copy()


def as_covariance(bandwidth: Any, d: int) -> tuple[Array, Array | None]:
    """Return a matrix as standard deviations, and a correlation unless that is I."""
    H = as_finite(bandwidth, "bandwidth")
    if H.shape != (d, d):
        raise ValueError(f"a bandwidth matrix must have shape {(d, d)}, got {H.shape}")
    h = np.sqrt(as_bandwidth(H.diagonal(), d))
    C = H / h / h[:, None]
    if not np.allclose(C, C.T, atol=1e-6) or np.linalg.eigvalsh(C)[0] < 1e-14:
        raise ValueError(
            "a bandwidth matrix is the window's covariance, so it must be symmetric "
            f"and positive definite, got {H.tolist()}"
        )
    return h, (C + C.T) / 2 if np.count_nonzero(C) > d else None
