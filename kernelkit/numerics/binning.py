"""Find and count the cells of a grid that points fall in, as ``np.histogramdd``."""

import math

import numpy as np

from ..validation import Array, Indices
from .blocks import map_blocks


def cell_of(X: Array, edges: list[Array]) -> Indices:
    """Number the cells in C order. Points outside them all get the next number."""

    def cells(block: Array) -> Indices:
        cell, inside = np.zeros(len(block), np.intp), np.ones(len(block), bool)
        for x, along in zip(block.T, edges, strict=True):
            cell = cell * (len(along) - 1) + _bin_of(x, along)
            inside &= (along[0] <= x) & (x <= along[-1])
        return np.where(inside, cell, math.prod(len(along) - 1 for along in edges))

    return map_blocks(cells, X, X.shape[1])


def count_in_cells(X: Array, weights: Array, edges: list[Array]) -> tuple[Array, float]:
    """Return the weight in each cell, and the weight outside them all."""
    shape = [len(along) - 1 for along in edges]
    if len(edges) == 1 and (weights == 1).all():  # NumPy sorts, which is faster
        counts = np.histogram(X[:, 0], edges[0])[0].astype(float)
        return counts, float(len(X) - counts.sum())
    totals = np.bincount(cell_of(X, edges), weights, math.prod(shape) + 1)
    return totals[:-1].reshape(shape).astype(float), float(totals[-1])


def _bin_of(x: Array, edges: Array) -> Indices:
    """Guess j = floor((x - a) / h), and search only where the edges disagree."""
    count = len(edges) - 1
    with np.errstate(over="ignore", invalid="ignore"):
        guess = (x - edges[0]) * (count / (edges[-1] - edges[0]))
        j = guess.astype(np.intp).clip(0, count - 1)
    wrong = np.flatnonzero((x < edges[j]) | (x >= edges[j + 1]))
    j[wrong] = np.searchsorted(edges[1:-1], x[wrong], "right")
    return j
