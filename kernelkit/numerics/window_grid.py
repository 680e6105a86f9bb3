"""A sum of windows on a regular grid, by binning and convolving with the FFT.

On a lattice, a sum of shifted windows is a convolution. Its cost is one pass over the
points and then a transform, in place of points times grid nodes. The lattice must be
fine beside the bandwidth, so it is refined beyond the grid that was asked for. Where
that would cost more than the exact sum, as with few points or a far outlier, the sum is
used.
"""

import itertools
import math
from functools import reduce

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

from ..validation import Array, Indices
from .blocks import map_blocks, row_blocks
from .window_sums import Images, Window, log_windows

STEPS_PER_BANDWIDTH = {1: 64, 2: 8, 3: 4}  # by dimension
MAX_LATTICE = 2**25
# Rough costs, in evaluations of a window.
COST_OF_LATTICE_NODE = 10
COST_OF_MULTIPLICATION = 0.02
ALWAYS_EXACT = 100_000
FFT_NOISE = 1e-14  # as a share of the highest value


def window_sum_on_grid(
    W: Window, axes: list[Array], x_i: Array, h: Array, w_i: Array, images: Images
) -> Array:
    """Return sum_i w_i W((x - x_i) / h) / h at every node x of evenly spaced `axes`."""
    sizes = np.array([len(axis) for axis in axes], dtype=float)
    spacing = np.array([axis[-1] - axis[0] for axis in axes]) / (sizes - 1)
    refine = np.ceil(spacing / h * STEPS_PER_BANDWIDTH.get(len(axes), 4))
    step = spacing / refine
    margin = np.ceil(W.reach * h / step) + 1
    shape = (sizes - 1) * refine + 1 + 2 * margin

    per_point = sizes.sum() + COST_OF_MULTIPLICATION * sizes.prod()
    by_fft = max(COST_OF_LATTICE_NODE * shape.prod(), ALWAYS_EXACT)
    if shape.prod() > MAX_LATTICE or len(x_i) * per_point <= by_fft:
        return _by_sums(W, axes, x_i, h, w_i, images)

    refine, margin, shape = (a.astype(np.intp) for a in (refine, margin, shape))
    first = np.array([axis[0] for axis in axes])
    total = np.zeros(shape)
    for image in itertools.product(*([(1.0, 0.0), *each] for each in images)):
        sign, shift = np.transpose(image)
        # The window is symmetric, so moving the points back is as moving the nodes.
        total += _binned((sign * (x_i - shift) - first) / step + margin, w_i, shape)
    for j in range(len(axes)):
        taps = _taps(W, h[j], step[j], margin[j])
        total = _convolve(total, taps, axis=j, keep_every=refine[j])
    total[total < FFT_NOISE * total.max()] = 0
    return total


def _binned(positions: Array, weights: Array, shape: Indices) -> Array:
    """Share each point's weight among the lattice nodes around it, by nearness."""
    masses = np.zeros(shape.prod())
    for rows in row_blocks(len(positions), 2 ** len(shape)):
        nodes, shares = np.zeros((1, 1), np.intp), weights[None, rows]
        for position, length in zip(positions[rows].T, shape, strict=True):
            # Each axis doubles the nodes around a point.
            on_lattice = position.clip(0, length - 1)
            below = np.minimum(on_lattice.astype(np.intp), length - 2)
            shares = shares * (position == on_lattice)
            upper, nodes = shares * (on_lattice - below), nodes * length + below
            nodes = np.concatenate([nodes, nodes + 1])
            shares = np.concatenate([shares - upper, upper])
        np.add.at(masses, nodes.ravel(), shares.ravel())
    return masses.reshape(shape)


def _taps(W: Window, h: float, step: float, margin: int) -> Array:
    """The window's mean height over each step, so that even a box keeps its area."""
    # Binning adds step^2 / 6 to the window's variance, and averaging step^2 / 12.
    h_in_steps = math.sqrt((h / step) ** 2 - 1 / 4)
    half = np.diff(W.cdf((np.arange(-margin, 2) - 0.5) / h_in_steps))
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


def _by_sums(
    W: Window, axes: list[Array], x_i: Array, h: Array, w_i: Array, images: Images
) -> Array:
    """The window is a product, so it need only be evaluated along each axis."""

    def heights(rows: slice, j: int) -> Array:
        L = log_windows(W, x_i[rows, j, None], h[[j]], [images[j]])(axes[j][:, None])
        # Stop well short of underflow, where exp and products of its results are slow.
        return np.exp(L, out=np.zeros_like(L), where=L > -300) * (W.peak / h[j])

    def row_products(A: Array, B: Array) -> Array:
        return (A[:, None] * B).reshape(-1, A.shape[1])

    sizes = [len(axis) for axis in axes]
    total = np.zeros((math.prod(sizes[:-1]), sizes[-1]))
    for rows in row_blocks(len(x_i), max(total.shape) // 4):
        *others, last = (heights(rows, j) for j in range(len(axes)))
        total += reduce(row_products, others, w_i[None, rows]) @ last.T
    return total.reshape(sizes)
