"""A KDE on a regular grid, by binning the points and convolving with the FFT.

On a lattice, a sum of shifted windows is a convolution. Its cost is one pass over the
points and then a transform, in place of points times grid nodes. The lattice must be
fine beside the bandwidth, so it is refined beyond the grid that was asked for. Where
that would cost more than the exact sum, as with few points or a far outlier, the sum is
used.
"""

import math
from functools import reduce

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

from ..numerics.blocks import map_blocks, row_blocks
from ..validation import Array, Indices
from .base import MANY_POINTS
from .boundary import folded_log_weights_against, mirror_images
from .sums import WindowSum

STEPS_PER_BANDWIDTH = {1: 64, 2: 8, 3: 4}  # by dimension
MAX_LATTICE = 2**25
# Rough costs, in evaluations of a window.
COST_OF_LATTICE_NODE = 10
COST_OF_MULTIPLICATION = 0.02
ALWAYS_EXACT = 100_000
FFT_NOISE = 1e-14  # as a share of the highest value


def density_on_grid(estimate: WindowSum, axes: list[Array]) -> Array:
    """Return the density at every combination of the evenly spaced `axes`."""
    sizes = np.array([len(axis) for axis in axes], dtype=float)
    spacing = np.array([axis[-1] - axis[0] for axis in axes]) / (sizes - 1)
    refine = np.ceil(spacing / estimate.h * STEPS_PER_BANDWIDTH.get(len(axes), 4))
    step = spacing / refine
    margin = np.ceil(estimate.window.reach * estimate.h / step) + 1
    shape = (sizes - 1) * refine + 1 + 2 * margin

    per_point = sizes.sum() + COST_OF_MULTIPLICATION * sizes.prod()
    by_fft = max(COST_OF_LATTICE_NODE * shape.prod(), ALWAYS_EXACT)
    if shape.prod() > MAX_LATTICE or len(estimate.points) * per_point <= by_fft:
        density = _by_sums(estimate, axes)
    else:
        origin = np.array([axis[0] for axis in axes])
        refine, margin, shape = (a.astype(np.intp) for a in (refine, margin, shape))
        density = _binned(estimate, origin, step, margin, shape)
        for j in range(len(axes)):
            taps = _taps(estimate, j, step[j], margin[j])
            density = _convolve(density, taps, axis=j, keep_every=refine[j])
        if estimate.weights is None:
            density /= len(estimate.points)
        density[density < FFT_NOISE * density.max()] = 0

    for j, (low, high) in enumerate(estimate.bounds):
        density.swapaxes(j, 0)[(axes[j] < low) | (axes[j] > high)] = 0
    return density


def _with_mirror_images(estimate: WindowSum) -> tuple[Array, Array | None]:
    X, weights = estimate.points, estimate.weights
    for j in np.flatnonzero(np.isfinite(estimate.bounds).any(axis=1)):
        (low, high), reach = estimate.bounds[j], estimate.window.reach * estimate.h[j]
        rows, values = [np.arange(len(X))], [X[:, j]]
        for image in mirror_images(X[:, j], low, high, reach):
            rows.append(np.flatnonzero((low - reach < image) & (image < high + reach)))
            values.append(image[rows[-1]])
        source = np.concatenate(rows)
        X, weights = X[source], None if weights is None else weights[source]
        X[:, j] = np.concatenate(values)
    return X, weights


def _binned(
    estimate: WindowSum, origin: Array, step: Array, margin: Indices, shape: Indices
) -> Array:
    """Share each point's weight among the lattice nodes around it, by nearness."""
    (X, weights), size = _with_mirror_images(estimate), int(shape.prod())
    if len(X) >= MANY_POINTS:
        from .loops import spread_on_lattice, tally

        axes = tuple(zip(origin, 1 / step, margin, shape, strict=True))
        return tally(spread_on_lattice, X, weights, axes, size).reshape(shape)
    nodes, shares = np.zeros((1, len(X)), np.intp), np.ones((1, len(X)))
    for j, x in enumerate(X.T):  # each axis doubles the nodes around a point
        position = (x - origin[j]) / step[j] + margin[j]
        on_lattice = position.clip(0, shape[j] - 1)
        below = np.minimum(on_lattice.astype(np.intp), shape[j] - 2)
        shares *= position == on_lattice
        upper, nodes = shares * (on_lattice - below), nodes * shape[j] + below
        nodes = np.concatenate([nodes, nodes + 1])
        shares = np.concatenate([shares - upper, upper])
    if weights is not None:
        shares *= weights
    masses = np.bincount(nodes.ravel(), shares.ravel(), size)
    return masses.astype(float, copy=False).reshape(shape)


def _taps(estimate: WindowSum, j: int, step: float, margin: int) -> Array:
    """The window's mean height over each step, so that even a box keeps its area."""
    # Binning adds step^2 / 6 to the window's variance, and averaging step^2 / 12.
    h_in_steps = math.sqrt((estimate.h[j] / step) ** 2 - 1 / 4)
    half = np.diff(estimate.window.cdf((np.arange(-margin, 2) - 0.5) / h_in_steps))
    return np.concatenate([half, half[-2::-1]]) / step


def _convolve(values: Array, taps: Array, axis: int, keep_every: int) -> Array:
    lines = values.swapaxes(axis, -1)
    length = lines.shape[-1]
    padded = next_fast_len(length, real=True)
    window = rfft(taps, padded)
    # The FFT wraps the window round the ends, which spoils only the margins.
    kept = slice(len(taps) - 1, length, keep_every)
    smooth = map_blocks(
        lambda some: irfft(rfft(some, padded) * window, padded)[:, kept].copy(),
        lines.reshape(-1, length),
        length,
    )
    return smooth.reshape(*lines.shape[:-1], -1).swapaxes(axis, -1)


def _by_sums(estimate: WindowSum, axes: list[Array]) -> Array:
    """The window is a product, so it need only be evaluated along each axis."""
    n, sizes = len(estimate.points), [len(axis) for axis in axes]
    weights = np.full(n, 1 / n) if estimate.weights is None else estimate.weights
    density = np.zeros((math.prod(sizes[:-1]), sizes[-1]))
    for rows in row_blocks(n, max(math.prod(sizes[:-1]), sizes[-1]) // 4):
        *others, last = (_heights(estimate, rows, j, a) for j, a in enumerate(axes))
        density += reduce(_row_products, others, weights[None, rows]) @ last.T
    return density.reshape(sizes)


def _heights(estimate: WindowSum, rows: slice, j: int, axis: Array) -> Array:
    """The windows of some points along feature j, with shape (len(axis), points)."""
    window, h, bounds = estimate.window, estimate.h[[j]], estimate.bounds[[j]]
    to_points = folded_log_weights_against(
        window, estimate.points[rows, j, None], h, bounds
    )
    L = to_points(axis.clip(*bounds[0])[:, None])
    # Stop well short of underflow, where exp and the products of its results are slow.
    heights = np.exp(L, out=np.zeros_like(L), where=L > -300)
    heights *= math.exp(window.log_peak) / h
    return heights


def _row_products(A: Array, B: Array) -> Array:
    return (A[:, None] * B).reshape(-1, A.shape[1])
