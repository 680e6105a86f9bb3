"""Single passes over many points, compiled by numba. Imported on first use."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..numerics.blocks import for_each
from ..numerics.compiled import compiled
from ..validation import Array, Indices

PARTS = 4  # the same on every machine, so that sums round the same way
BATCH = 1024  # points located together, in a loop that the processor can vectorise


def tally(
    loop: Callable[..., Array], X: Array, weights: Array | None, axes: Any, size: int
) -> Array:
    """Let each thread run `loop` on some of the points, into an array of its own.

    The `axes` are a tuple, so that their number is known when the loop is compiled.
    """

    def run(rows: slice) -> Array:
        part = None if weights is None else np.ascontiguousarray(weights[rows])
        return loop(np.ascontiguousarray(X[rows]), part, axes, size)

    if len(X) < 2 * PARTS * size:  # adding up the arrays would cost what threads save
        return run(slice(None))
    step = len(X) // PARTS + 1
    parts = [slice(i, i + step) for i in range(0, len(X), step)]
    return np.sum(for_each(run, parts, X.size), axis=0)


@compiled
def count_cells(
    X: Array, weights: Array | None, all_edges: tuple[Array, ...], size: int
) -> Array:
    """Return the weight in each cell, in C order, and last the weight outside."""
    totals, d = np.zeros(size), len(all_edges)
    margins = [_unevenness(edges) for edges in all_edges]
    cells, bins = np.empty(BATCH, np.intp), np.empty(BATCH, np.intp)
    column = np.empty(BATCH)
    for start in range(0, len(X), BATCH):
        values = X[start : start + BATCH].ravel()
        n = len(values) // d
        for j in range(d):
            x = values if d == 1 else _column(values[j:], all_edges, column[:n])
            _locate(x, all_edges[j], margins[j], bins if j else cells)
            if j:
                _add_axis(cells, bins, len(all_edges[j]) - 1)
        for i in range(n):  # without its sign, -1 is huge, and so goes to the last cell
            cell = min(np.uintp(cells[i]), np.uintp(size - 1))
            totals[cell] += 1.0 if weights is None else weights[start + i]
    return totals


@compiled
def _column(values: Array, axes: tuple[Any, ...], out: Array) -> Array:
    for i in range(len(out)):
        out[i] = values[i * len(axes)]
    return out


@compiled
def _add_axis(cells: Indices, bins: Indices, n_bins: int) -> None:
    for i in range(len(cells)):
        cells[i] = -1 if min(cells[i], bins[i]) < 0 else cells[i] * n_bins + bins[i]


@compiled
def _unevenness(edges: Array) -> float:
    """How far, in bins, any edge is from where equal bins would put it."""
    per_unit, worst = (len(edges) - 1) / (edges[-1] - edges[0]), 0.0
    for i in range(len(edges)):
        worst = max(worst, abs((edges[i] - edges[0]) * per_unit - i))
    return worst + 1e-15 if 0 < per_unit < np.inf else float(len(edges))


@compiled
def _locate(x: Array, edges: Array, margin: float, bins: Indices) -> None:
    """Set `bins` to the bin of each value, or to -1 if it has none."""
    low, high, n_bins = edges[0], edges[-1], len(edges) - 1
    per_unit, n_unsure = n_bins / (high - low), 0
    # Arithmetic finds the bin as if the bins were equal. It is right unless the value
    # is nearer to an edge than the edges are to being even.
    for i in range(len(x)):
        position, inside = (x[i] - low) * per_unit, (low <= x[i]) & (x[i] <= high)
        guess = np.floor(position) if position < n_bins else n_bins - 1.0
        sure = (position - guess > margin) & (guess + 1 - position > margin)
        bins[i] = np.intp(guess if inside else -1.0)
        n_unsure += inside & ~sure
    if not n_unsure:
        return
    # Then search the bins around each guess by halving, for all the values in step.
    length = min(2 * int(margin) + 3, n_bins)
    for i in range(len(x)):
        bins[i] = min(max(bins[i] - length // 2, 0), n_bins - length)
    while length > 1:
        half = length // 2
        for i in range(len(x)):
            bins[i] += half * (edges[np.uintp(bins[i] + half)] <= x[i])
        length -= half
    for i in range(len(x)):
        bins[i] = bins[i] if (low <= x[i]) & (x[i] <= high) else -1


@compiled
def spread_on_lattice(
    X: Array,
    weights: Array | None,
    axes: tuple[tuple[float, float, int, int], ...],
    size: int,
) -> Array:
    """Share each point's weight among the lattice nodes around it, by nearness.

    An axis is (origin, nodes per unit, nodes before the origin, nodes in all).
    """
    totals, d = np.zeros(size), len(axes)
    nodes, upper = np.empty(BATCH, np.intp), np.empty((d, BATCH))
    column = np.empty(BATCH)
    for start in range(0, len(X), BATCH):
        values = X[start : start + BATCH].ravel()
        n = len(values) // d
        nodes[:] = 0
        for j in range(d):
            x = values if d == 1 else _column(values[j:], axes, column[:n])
            _add_lattice_axis(x, axes[j], nodes, upper[j])
        for i in range(n):
            if nodes[i] < 0:
                continue
            for corner in range(1 << d):  # bit j: the upper node along axis j
                offset, share = 0, 1.0 if weights is None else weights[start + i]
                for j in range(d):
                    share *= upper[j, i] if corner >> j & 1 else 1 - upper[j, i]
                    offset = offset * axes[j][3] + (corner >> j & 1)
                totals[np.uintp(nodes[i] + offset)] += share
    return totals


@compiled
def _add_lattice_axis(x: Array, axis: tuple, nodes: Indices, upper: Array) -> None:
    origin, per_unit, margin, length = axis
    for i in range(len(x)):
        position = (x[i] - origin) * per_unit + margin
        inside = (position >= 0) & (position < length - 1) & (nodes[i] >= 0)
        below = np.floor(position) if inside else 0.0
        upper[i] = position - below
        nodes[i] = nodes[i] * length + np.intp(below) if inside else -1


@compiled
def weight_at_each_lag(positions: Array, weights: Array, n_lags: int) -> Array:
    """Sum w_i w_j over the pairs i != j, by their distance on the whole numbers.

    `positions` is sorted. Each point is shared between the two whole numbers around
    it. Only those that get a share are stored, so empty stretches cost nothing.
    """
    nodes, masses = np.empty(2 * len(positions), np.intp), np.zeros(2 * len(positions))
    totals, used = np.zeros(n_lags), 0
    for i in range(len(positions)):
        below = int(positions[i])
        if used == 0 or nodes[used - 2] != below:
            used += 1 if used and nodes[used - 1] == below else 2
            nodes[used - 2], nodes[used - 1] = below, below + 1
        upper = weights[i] * (positions[i] - below)
        lower = weights[i] - upper
        masses[used - 2] += lower
        masses[used - 1] += upper
        totals[0] -= lower**2 + upper**2  # the point paired with itself
        totals[1] -= 2 * lower * upper
    for a in range(used):
        totals[0] += masses[a] ** 2
        for b in range(a + 1, used):
            lag = nodes[b] - nodes[a]
            if lag >= n_lags:
                break
            totals[lag] += 2 * masses[a] * masses[b]
    return totals
