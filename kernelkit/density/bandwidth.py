"""Rules that choose a KDE's bandwidth from the data.

Every rule works on features divided by their spread, so a change of units changes the
bandwidth in proportion. All are derived for the Gaussian window. The others have the
same variance, and their best bandwidths differ from its by under 2%.
"""

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import brentq, minimize_scalar

from ..numerics.blocks import map_blocks
from ..numerics.distances import squared_distances
from ..validation import Array, one_of
from .pairs import Pairs, resolution
from .spread import (
    effective_size,
    interquartile_range,
    require_spread,
    standard_deviation,
)
from .sums import log_sum_exp
from .windows import as_bandwidth

RULES = ("silverman", "scott", "sheather-jones", "ucv", "loo")
MOST_CROSS_VALIDATED = 2000  # points; every trial bandwidth costs their square
TRIALS_PER_DOUBLING = 3


def choose_bandwidth(bandwidth: Any, X: Array, weights: Array | None = None) -> Array:
    """Return one bandwidth for each feature, from a rule's name or from numbers.

    `X` has shape (n, d), and `weights` are positive.

    >>> choose_bandwidth("scott", np.array([[0.0], [1.0], [2.0]])).round(3)
    array([0.803])
    """
    d = X.shape[1]
    if not isinstance(bandwidth, str):
        return as_bandwidth(bandwidth, d)
    rule = one_of(bandwidth, "bandwidth", RULES)
    require_spread(X, "a bandwidth", "Give the bandwidth as a number")
    if weights is not None:
        weights = np.maximum(weights / weights.max(), 1e-200)  # none may underflow
    n = effective_size(len(X), weights)
    if n < 1 + 1e-9:
        raise ValueError(
            "cannot choose a bandwidth: one point has nearly all the weight, so X has "
            "no spread. Give the bandwidth as a number"
        )
    std = np.array([standard_deviation(x, weights) for x in X.T]) * (n / (n - 1)) ** 0.5
    if rule == "scott":
        return std * n ** (-1 / (d + 4))

    # A normal's quartiles are 1.349 standard deviations apart; Silverman has 1.34.
    iqr = np.array([interquartile_range(x, weights) for x in X.T])
    from_iqr = iqr / (1.349 if rule == "sheather-jones" else 1.34)
    spread = np.where(iqr > 0, np.minimum(std, from_iqr), std)
    if rule == "silverman":
        return spread * _silverman(n, d)

    U = (X - np.median(X, axis=0)) / spread
    shares = np.full(len(X), 1 / n) if weights is None else weights / weights.sum()
    if rule == "sheather-jones":
        alone = [_sheather_jones(u[:, None], shares) for u in U.T]
        return spread * alone * n ** (1 / 5 - 1 / (d + 4))
    best = _cross_validated(rule, U, shares)
    if best is None:
        warnings.warn(
            f"the {rule!r} criterion has no minimum on these data, which happens when "
            "many values are tied. Using Silverman's rule instead",
            stacklevel=3,
        )
    return spread * (best or _silverman(n, d))


def _silverman(n: float, d: int) -> float:
    constant = 0.9 if d == 1 else (4 / (d + 2)) ** (1 / (d + 4))
    return constant * n ** (-1 / (d + 4))


def _sheather_jones(u: Array, weights: Array) -> float:
    """Solve h = (R(W) / (n R(p'')))^(1/5), with R(p'') estimated at a width tied to h.

    The constants are those of Sheather and Jones (1991), as R's bw.SJ has them.
    """
    pairs = Pairs(u, weights)
    n = 1 / pairs.own

    def roughness(derivative: int, g: float) -> float:
        own = pairs.own * {2: 3, 3: -15}[derivative]
        mean = (pairs.sum(g, 2 * derivative) + own) / (1 - pairs.own)
        return abs(mean) / (math.sqrt(2 * math.pi) * g ** (2 * derivative + 1))

    ratio = roughness(2, 1.24 * n ** (-1 / 7)) / roughness(3, 1.23 * n ** (-1 / 9))

    def excess(h: float) -> float:
        g = 1.357 * ratio ** (1 / 7) * h ** (5 / 7)
        return h - (2 * math.sqrt(math.pi) * n * roughness(2, g)) ** (-1 / 5)

    oversmoothed = high = 1.144 * n ** (-1 / 5)
    while excess(high) < 0:
        high *= 2
    while excess(high / 2) > 0:
        high /= 2
    h = brentq(excess, high / 2, high, xtol=1e-12 * high)
    # On rounded data, a window narrower than this shows the rounding as a comb.
    return max(h, min(resolution(u) / 2, oversmoothed)) if pairs.tied else h


def _cross_validated(rule: str, U: Array, weights: Array) -> float | None:
    d, n = U.shape[1], effective_size(len(U), weights)
    if len(U) > MOST_CROSS_VALIDATED and (rule == "loo" or d > 1):
        U, weights = _subsample(U, weights)
    if not np.ptp(U, axis=0).any():
        return None
    criterion = (_ucv if rule == "ucv" else _loo)(U, weights)
    best = _interior_minimum(criterion, resolution(U) / 2, 4 * np.ptp(U, axis=0).max())
    # The best bandwidth falls as n^(-1 / (d + 4)), which carries it to all the points.
    return best and best * (effective_size(len(U), weights) / n) ** (1 / (d + 4))


def _ucv(U: Array, weights: Array) -> Callable[[float], float]:
    """The integral of the squared estimate, less twice its mean on left-out points."""
    pairs, d = Pairs(U, weights), U.shape[1]

    def criterion(h: float) -> float:
        squared = (pairs.sum(math.sqrt(2) * h) + pairs.own) / 2 ** (d / 2)
        score = squared - 2 * pairs.sum(h) / (1 - pairs.own)
        # score / h^d may overflow. This rises with it, so has the same minima.
        size = np.logaddexp(0, math.log(abs(score) + 1e-300) - d * math.log(h))
        return math.copysign(size, score)

    return criterion


def _loo(U: Array, weights: Array) -> Callable[[float], float]:
    """Minus the mean log density of each point under the others, up to a constant."""
    D = squared_distances(U, U)
    np.fill_diagonal(D, np.inf)
    log_weights = np.log(weights)

    def criterion(h: float) -> float:
        def log_sums(rows: Array) -> Array:
            return log_sum_exp(rows * (-0.5 / h**2), log_weights)

        return U.shape[1] * math.log(h) - weights @ map_blocks(log_sums, D, len(D))

    return criterion


def _interior_minimum(
    criterion: Callable[[float], float], low: float, high: float
) -> float | None:
    """The best local minimum. With ties, the criterion may fall for ever with h."""
    count = math.ceil(TRIALS_PER_DOUBLING * math.log2(high / low)) + 1
    trials = np.geomspace(low, high, count)
    scores = np.array([criterion(h) for h in trials])
    dips = 1 + np.flatnonzero(
        (scores[1:-1] < scores[:-2]) & (scores[1:-1] < scores[2:])
    )
    if not dips.size:
        return None
    i = dips[scores[dips].argmin()]
    bounds, options = trials[[i - 1, i + 1]], {"xatol": 1e-7 * trials[i]}
    return float(minimize_scalar(criterion, bounds=bounds, options=options).x)


def _subsample(U: Array, weights: Array) -> tuple[Array, Array]:
    """Priority sampling: heavy points stay, and light ones stand for those dropped."""
    order = np.lexsort([weights, *U.T])  # so that the order of the rows is irrelevant
    priority = weights[order] / (1 - np.random.default_rng(0).random(len(U)))
    ranked = np.argpartition(-priority, MOST_CROSS_VALIDATED)
    kept = order[ranked[:MOST_CROSS_VALIDATED]]
    weights = np.maximum(weights[kept], priority[ranked[MOST_CROSS_VALIDATED]])
    return U[kept], weights / weights.sum()
