"""A way across the long, narrow valleys in which SMO crawls.

The objective is the SVM's, D = y'beta - epsilon sum_i |beta_i| - beta'K beta / 2.
With a large C or a badly scaled kernel, moving two coefficients at a time can take
millions of steps. But with every bounded coefficient held where it is, D is a plain
quadratic in the free ones, and one linear solve finds its top. We go towards that top
until a coefficient meets a bound, fix it there, and solve again.
"""

import numpy as np
from scipy.linalg.lapack import dposv

from ..validation import Array
from .solves import EPS

FIRST_GROUP = 64


def newton_steps(
    K: Array,
    beta: Array,
    e: Array,
    lower: Array,
    upper: Array,
    epsilon: float,
    keep_sum: bool,
    before_smo: tuple[Array, Array],
    smo_steps: int,
) -> None:
    """Improve `beta` and its residual `e` in place, for as long as that beats SMO.

    SMO has just taken `smo_steps` to come from the beta and e of `before_smo`. We may
    spend three times that work, and as much more as SMO would need to match our gain.
    Work is counted in passes over one number.
    """
    old_beta, old_e = before_smo
    smo_gain = (beta - old_beta) @ (e + old_e) / 2
    smo_gain -= epsilon * np.sum(abs(beta) - abs(old_beta))
    smo_work = smo_steps * len(beta)
    budget = 3.0 * smo_work
    size = FIRST_GROUP  # a small group is cheap, and enough if K has low rank
    while budget > 0:
        free = np.flatnonzero((lower < beta) & (beta < upper) & (beta != 0))
        group = free[:size]
        if (m := len(group)) < 2:
            return
        old, rows = beta[group], K[group]
        # As in SMO, a coefficient also stops at the corner of |beta|.
        floor = np.where(old < 0, lower[group], 0)
        ceiling = np.where(old > 0, upper[group], 0)
        slopes = e[group] - epsilon * np.sign(old)
        new, gain, at_top = _step(rows[:, group], slopes, old, floor, ceiling, keep_sum)
        beta[group] = new
        e -= (new - old) @ rows
        budget += float(smo_work * gain / smo_gain)
        budget -= m**3 / 100 + 10 * m**2 + m * len(beta) + 1e5
        if at_top:
            if size >= len(free):
                return
            size *= 2


def _step(
    K: Array, slopes: Array, beta: Array, floor: Array, ceiling: Array, keep_sum: bool
) -> tuple[Array, float, bool]:
    """Return the new beta, the rise in D, and whether no bound was in the way."""
    direction = _towards_top(K, slopes, keep_sum)
    slope = direction @ slopes
    # A curvature lost in rounding is taken at the most that it could be.
    rounding = EPS * (np.abs(direction) @ np.abs(K) @ np.abs(direction))
    curvature = max(direction @ K @ direction, rounding)
    bound = np.where(direction > 0, ceiling, floor)
    room = np.where(direction != 0, (bound - beta) / direction, np.inf)
    t = min(slope / curvature, room.min())
    if not 0 < t < np.inf:
        return beta, 0.0, True
    new = np.where(room <= t * (1 + 1e-14), bound, beta + t * direction)
    return new, float(t * (slope - t * curvature / 2)), bool(t < room.min())


def _towards_top(K: Array, slopes: Array, keep_sum: bool) -> Array:
    if keep_sum:  # let the first coefficient pay for every change in the others
        relative_K = K[1:, 1:] - K[:1, 1:] - K[1:, :1] + K[0, 0]
        others = _solve(relative_K, slopes[1:] - slopes[0], np.abs(K.diagonal()).max())
        return np.r_[-others.sum(), others]
    return _solve(K, slopes, np.abs(K.diagonal()).max())


def _solve(K: Array, slopes: Array, scale: float) -> Array:
    # K may be singular. A ridge the size of its rounding turns a flat direction into a
    # very long one, which then runs to the nearest bound.
    ridge = 4 * len(K) * EPS * scale
    _, direction, failed = dposv(K + ridge * np.eye(len(K)), slopes)
    return np.zeros(len(K)) if failed else direction
