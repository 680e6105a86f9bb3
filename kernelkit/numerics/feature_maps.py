"""The arithmetic of the two approximate feature maps, in blocks and on every core."""

from typing import Any

import numpy as np

from ..validation import Array
from .blocks import for_blocks

PANEL = 64  # columns computed by one matrix product


def cosines_and_sines(X: Any, omega: Array, amplitude: float) -> Array:
    """Return ``amplitude * [cos(X @ omega.T), sin(X @ omega.T)]``, side by side."""
    m = len(omega)
    waves, halves = np.empty((len(X), 2 * m)), np.ascontiguousarray(omega.T / 2)

    def fill(rows: slice) -> None:
        # With t = tan(angle / 2), cos = 2 / (1 + t^2) - 1 and sin = 2t / (1 + t^2).
        # One tangent costs far less than a sine and a cosine.
        t = X[rows].dot(halves)
        np.tan(t, out=t)
        ratio = t * t
        ratio += 1
        np.divide(2 * amplitude, ratio, out=ratio)
        np.subtract(ratio, amplitude, out=waves[rows, :m])
        np.multiply(ratio, t, out=waves[rows, m:])

    for_blocks(fill, *waves.shape)
    return waves


def times_triangular(A: Array, L: Array) -> Array:
    """Return ``A @ L`` for a square, lower triangular L, in A's own memory."""

    def multiply(rows: slice) -> None:
        # Column j of the result needs A's columns from j on, so it can replace one.
        for j in range(0, len(L), PANEL):
            A[rows, j : j + PANEL] = A[rows, j:] @ L[j:, j : j + PANEL]

    for_blocks(multiply, len(A), min(len(L), PANEL))
    return A
