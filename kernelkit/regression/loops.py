"""The one recurrence of leave-one-out, compiled by numba. Imported on first use."""

import numpy as np

from ..numerics.compiled import compiled
from ..validation import Array


@compiled
def inverse_diagonals(Q_transposed: Array, pivots: Array, multipliers: Array) -> Array:
    """Return the diagonal of G = Q (L diag(pivots) L')^-1 Q', one row for each penalty.

    G = Z' diag(1 / pivots) Z for Z = L^-1 Q'. L has ones and, below them, multipliers,
    so each row z of Z follows from the one before.
    """
    n_lams, n = pivots.shape
    z, diagonals = np.zeros((n_lams, n)), np.zeros((n_lams, n))
    for row in range(n):
        for lam in range(n_lams):
            multiplier = multipliers[lam, row - 1] if row else 0.0
            weight = 1 / pivots[lam, row]
            for i in range(n):
                value = Q_transposed[row, i] - multiplier * z[lam, i]
                z[lam, i] = value
                diagonals[lam, i] += value * value * weight
    return diagonals
