"""Sequential minimal optimisation: the inner loop, as in lecture 11.

The problem, and the words rise and fall, are in problem.py. Each step moves an amount
t from beta_j to beta_i, which keeps their sum. Along that line D is a parabola,

    D(t) = D(0) + slope t - curvature t^2 / 2,
    slope = rise_i - fall_j,    curvature = K_ii + K_jj - 2 K_ij,

so the step goes to its top, or as far as the bounds allow. The pair is chosen as Fan,
Chen and Lin (2005) propose: i rises fastest, and j makes the parabola highest.

numba compiles these loops once, and keeps the result on disk.
"""

import numpy as np

from ..numerics.compiled import compiled
from ..validation import Array
from .problem import Dual

MAX_POINTS = 2**12  # so that an index fits in the last twelve bits of a float
INDEX_BITS = MAX_POINTS - 1
ALL_BUT_SIGN = 2**63 - 1


@compiled
def smo(
    K: Array,
    beta: Array,
    residual: Array,
    lower: Array,
    upper: Array,
    epsilon: float,
    tol: float,
    max_steps: int,
) -> int:
    """Improve `beta` and its `residual` in place, and return the number of steps."""
    n = len(beta)
    diagonal, rise, fall, gain = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    for k in range(n):
        diagonal[k] = K[k, k]

    for n_steps in range(max_steps):
        for k in range(n):
            up = residual[k] - (epsilon if beta[k] >= 0 else -epsilon)
            down = residual[k] - (epsilon if beta[k] > 0 else -epsilon)
            rise[k] = up if beta[k] < upper[k] else -np.inf
            fall[k] = down if beta[k] > lower[k] else np.inf
        i = argmax(rise)

        K_i, K_ii, rise_i = K[i], diagonal[i], rise[i]
        # A curvature that is negative, or lost in rounding, counts as almost flat.
        flat = 1e-16 * abs(K_ii) + 1e-290
        n_violations = 0
        for k in range(n):
            slope = rise_i - fall[k]
            curvature = max(K_ii + diagonal[k] - 2 * K_i[k], flat)
            gain[k] = slope * slope / curvature if slope > tol / 2 else -1.0
            n_violations += slope > tol
        if n_violations == 0:
            return n_steps
        j = argmax(gain)

        # |beta| has a corner at 0, where the parabola changes: stop there too.
        ceiling = upper[i] if beta[i] >= 0 else 0.0
        floor = lower[j] if beta[j] <= 0 else 0.0
        room_i, room_j = ceiling - beta[i], beta[j] - floor
        curvature = max(K_ii + diagonal[j] - 2 * K[i, j], flat)
        t = min((rise_i - fall[j]) / curvature, min(room_i, room_j))
        # Land exactly on a bound, or rounding would leave the point looking free.
        beta[i] = ceiling if t >= room_i * (1 - 1e-14) else beta[i] + t
        beta[j] = floor if t >= room_j * (1 - 1e-14) else beta[j] - t

        K_j = K[j]
        for k in range(n):
            residual[k] -= t * (K_i[k] - K_j[k])
    return max_steps


def smo_steps(
    problem: Dual, K: Array, beta: Array, residual: Array, tol: float, max_steps: int
) -> int:
    """Run `smo` on a problem with or without an offset."""
    lower, upper, epsilon = problem.lower, problem.upper, problem.epsilon
    if problem.has_offset:
        return smo(K, beta, residual, lower, upper, epsilon, tol, max_steps)
    # Without an offset, a coefficient may move alone. Give it a partner with no effect:
    # an unbounded point at the origin of feature space, whose rise and fall are 0.
    # Its coefficient starts far from the corner of |beta|, and so never meets it.
    K = np.pad(K, (0, 1))
    more_beta, more_residual = np.append(beta, 1e300), np.append(residual, epsilon)
    lower, upper = np.append(lower, -np.inf), np.append(upper, np.inf)
    n_steps = smo(K, more_beta, more_residual, lower, upper, epsilon, tol, max_steps)
    beta[:], residual[:] = more_beta[:-1], more_residual[:-1]
    return n_steps


@compiled
def argmax(values: Array) -> int:
    """Where `values` is largest, judged to twelve digits.

    A processor compares many integers at once, but numba compares floats one by one.
    A float's bits, read as an integer, sort as the float does (once a negative one's
    are flipped), and its last few bits can carry the index along.
    """
    bits = values.view(np.int64)
    best = -ALL_BUT_SIGN
    for k in range(len(bits)):
        key = bits[k] ^ ALL_BUT_SIGN if bits[k] < 0 else bits[k]
        best = max(best, (key & ~INDEX_BITS) | k)
    return best & INDEX_BITS
