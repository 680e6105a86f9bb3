"""Arrangements of points that tend to expose a false kernel, and where to put them.

In a layout, neighbours are about 1 apart, and never much closer: a near coincidence
would test a formula's rounding rather than the formula.
"""

from typing import Any

import numpy as np
from numpy.random import Generator

from ..validation import Array, whole

MAX_DIM = 1000


def line(rng: Generator, n: int, d: int) -> Array:
    """Evenly spaced, along an axis or a diagonal."""
    direction = rng.integers(-1, 2, size=d).astype(float)
    direction[rng.integers(d)] = 1
    return np.outer(np.arange(n), direction)


def lattice(rng: Generator, n: int, d: int) -> Array:
    """A square grid in some of the dimensions; half of the time, a chequerboard."""
    axes = rng.permutation(d)[: rng.integers(min(2, d), min(d, n.bit_length()) + 1)]
    step = rng.integers(1, 3)
    side = int(np.ceil((step * n) ** (1 / len(axes)) - 1e-9))
    nodes = np.indices([side] * len(axes)).reshape(len(axes), -1).T
    nodes = nodes[nodes.sum(axis=1) % step == 0][:n]
    X = np.zeros((len(nodes), d))
    X[:, axes] = nodes
    return X


def cloud(rng: Generator, n: int, d: int) -> Array:
    """Scattered at random."""
    spread = n ** (1 / d) / 2
    return np.unique(np.round(8 * spread * rng.normal(size=(n, d))) / 8, axis=0)


def star(rng: Generator, n: int, d: int) -> Array:
    """A centre, with the rest on a sphere around it."""
    if d == 1:
        return line(rng, n, d)
    if n <= 2 * d + 1:
        return np.vstack([np.zeros(d), np.kron(np.eye(d), [[1], [-1]])])[:n]
    angles = np.linspace(0, 2 * np.pi, n - 1, endpoint=False)
    rays = np.c_[np.cos(angles), np.sin(angles)]
    if d > 2:
        rays = rng.normal(size=(n - 1, d))
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    return np.vstack([np.zeros(d), rays * max(1, n ** (1 / (d - 1)) / 6)])


def ladder(rng: Generator, n: int, d: int) -> Array:
    """Gaps that grow along a line, to meet several scales at once."""
    return np.cumsum(np.geomspace(1, 2 ** min(n, 8), n))[:, None] * line(rng, 2, d)[1]


LAYOUTS = (line, lattice, cloud, star, ladder)


class Box:
    """The open set low < x < high, in `dim` dimensions."""

    def __init__(self, domain: Any, dim: int) -> None:
        if (dim := whole(dim, "dim")) > MAX_DIM:
            raise ValueError(
                f"dim must be at most {MAX_DIM}, got {dim}: pass X instead"
            )
        try:
            low, high = (-np.inf, np.inf) if domain is None else domain
            self.low, self.high = np.full(dim, low, float), np.full(dim, high, float)
            if not np.all(self.low < self.high):
                raise ValueError
        except (TypeError, ValueError):
            raise ValueError(
                f"domain must be (low, high) with low < high, each a number or {dim} "
                f"of them (dim={dim}), got {domain!r}"
            ) from None
        self.dim = dim
        self.width = float(np.min(self.high - self.low))

    def holds(self, X: Array) -> bool:
        """Whether every point is inside."""
        return bool(np.all((self.low < X) & (self.high > X)))

    def place(self, layout: Array, spacing: float, centre: Array | float) -> Array:
        """Scale and move a layout, as nearly as asked while staying inside."""
        half = np.ptp(layout, axis=0) / 2
        spacing = min(spacing, self.width / (2 * half.max() + 1))
        reach = spacing * (half + 0.25)
        centre = np.clip(centre, self.low + reach, self.high - reach)
        return centre + spacing * (layout - layout.min(axis=0) - half)

    def scatter(self, rng: Generator, layout: Array, spacing: float) -> Array:
        """Place a layout round the origin, beside it, or somewhere else."""
        beside = spacing * (np.ptp(layout, axis=0) / 2 + rng.integers(2))
        anywhere = rng.normal(size=self.dim) * 10 ** rng.uniform(-1, 2)
        if np.isfinite(self.high - self.low).all():
            anywhere = rng.uniform(self.low, self.high)
        centres = [0.0, beside, -beside, anywhere]
        return self.place(layout, spacing, centres[rng.integers(len(centres))])
