"""The Gaussian KDE's sum for few features, compiled by numba. Imported on first use.

It equals the plain sum in window_sums.py, but it stores no matrix.
The inner loops run over the queries, so that the processor handles several at once.
"""

import numpy as np

from ..validation import Array
from .compiled import compiled


@compiled
def gaussian_log_sums(X: Array, Z: Array, log_weights: Array, h: Array) -> Array:
    """Return log(sum_j w_j exp(-||(x - Z[j]) / h||^2 / 2)) for each row x of `X`."""
    features, scale = X.T.copy(), np.sqrt(0.5) / h
    terms, largest, sums = np.empty(len(X)), np.full(len(X), -np.inf), np.zeros(len(X))
    for summing in (False, True):  # first find the largest term, to take it out
        for j in range(len(Z)):
            terms[:] = log_weights[j]
            for f in range(len(features)):
                z, s = Z[j, f], scale[f]
                for i in range(len(X)):
                    terms[i] -= ((features[f, i] - z) * s) ** 2
            if summing:
                for i in range(len(X)):
                    sums[i] += _exp(terms[i] - largest[i])
            else:
                for i in range(len(X)):
                    largest[i] = max(largest[i], terms[i])
    return largest + np.log(sums)


@compiled
def _exp(t: float) -> float:
    """exp(t) for t <= 0, to 1e-13, in plain arithmetic: a call would not vectorise."""
    t = (t if t > -50 else -50.0) / 128  # exp(-50) adds nothing to a sum of 1 or more
    value = 1.0
    for power in range(7, 0, -1):  # Taylor's series, by Horner's rule
        value = 1 + value * (t * (1 / power))
    for _ in range(7):  # exp(128 t) is exp(t) squared seven times
        value *= value
    return value
