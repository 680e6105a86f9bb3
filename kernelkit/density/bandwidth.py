"""Rules that choose a KDE's bandwidth from the data (lecture 2).

Every rule works on features divided by their spread, so a change of units changes the
bandwidth in proportion. All are derived for the Gaussian window. The others have the
same variance, and their best bandwidths differ from its by under 2%.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq, minimize_scalar
from scipy.spatial import KDTree

from ..estimator import warn
from ..numerics.blocks import map_blocks
from ..numerics.distances import squared_distances
from ..numerics.pair_sums import PairSums
from ..numerics.samples import Sample
from ..numerics.window_sums import log_sum_exp
from ..validation import Array, Indices
from .checks import require_spread

RULES = ("silverman", "scott", "sheather-jones", "ucv", "loo")
MOST_CROSS_VALIDATED = 2000  # points; every trial bandwidth costs their square
TRIALS_PER_DOUBLING = 3


def bandwidth_by_rule(rule: str, sample: Sample) -> Array:
    """Return one bandwidth for each feature.

    >>> sample = Sample.of(np.array([[0.0], [1.0], [2.0]]), np.ones(3))
    >>> bandwidth_by_rule("scott", sample).round(3)
    array([0.803])
    """
    n, d = sample.size, sample.points.shape[1]
    if rule == "scott":
        return _std(sample) * n ** (-1 / (d + 4))
    if rule == "silverman":
        return silverman(sample)

    # A normal's quartiles are 1.349 standard deviations apart; Silverman has 1.34.
    spread = _spread(sample, 1.349 if rule == "sheather-jones" else 1.34)
    scaled = sample._replace(points=(sample.points - sample.quantiles([0.5])) / spread)
    if rule == "sheather-jones":
        alone = [_sheather_jones(scaled.feature(j)) for j in range(d)]
        return spread * alone * n ** (1 / 5 - 1 / (d + 4))
    best = _cross_validated(rule, scaled)
    if best is None:
        warn(
            f"the {rule!r} criterion has no minimum on these data, which happens when "
            "many values are tied. Using Silverman's rule instead"
        )
    return spread * (best or silverman_factor(n, d))


def as_sample(X: Array, weights: Array) -> Sample:
    """Pool the rows, or refuse them if they have no spread to choose a width by."""
    require_spread(X, "a bandwidth", "Give the bandwidth as a number")
    sample = Sample.of(X, weights)
    if sample.size < 1 + 1e-9:
        raise ValueError(
            "cannot choose a bandwidth: one point has nearly all the weight, so X has "
            "no spread. Give the bandwidth as a number"
        )
    return sample


def silverman(sample: Sample) -> Array:
    """h = 0.9 min(s, IQR / 1.34) n^(-1/5), and its like in more dimensions."""
    return _spread(sample, 1.34) * silverman_factor(sample.size, sample.points.shape[1])


def silverman_factor(n: float, d: int) -> float:
    constant = 0.9 if d == 1 else (4 / (d + 2)) ** (1 / (d + 4))
    return constant * n ** (-1 / (d + 4))


def _std(sample: Sample) -> Array:
    return sample.std() * math.sqrt(sample.size / (sample.size - 1))


def _spread(sample: Sample, divisor: float) -> Array:
    s, iqr = _std(sample), sample.iqr()
    return np.where(iqr > 0, np.minimum(s, iqr / divisor), s)


def _sheather_jones(sample: Sample) -> float:
    """Solve h = (R(W) / (n R(p'')))^(1/5), with R(p'') estimated at a width tied to h.

    The constants are those of Sheather and Jones (1991), as R's bw.SJ has them.
    """
    over_pairs, n = PairSums(sample), sample.size

    def roughness(derivative: int, g: float) -> float:
        own = {2: 3, 3: -15}[derivative] / n  # each point paired with itself
        mean = (over_pairs(g, 2 * derivative) + own) / (1 - 1 / n)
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
    is_rounded = sample.copies.max() > 1
    return max(h, min(_spacing(sample) / 2, oversmoothed)) if is_rounded else h


def _cross_validated(rule: str, sample: Sample) -> float | None:
    d, n = sample.points.shape[1], sample.size
    if rule == "loo" or d > 1:
        sample = sample.at_most(MOST_CROSS_VALIDATED)
    criterion = (_ucv if rule == "ucv" else _loo)(sample)
    widest = 4 * np.ptp(sample.points, axis=0).max()
    best = _interior_minimum(criterion, _spacing(sample) / 2, widest)
    # The best bandwidth falls as n^(-1 / (d + 4)), which carries it to all the points.
    return best and best * (sample.size / n) ** (1 / (d + 4))


def _ucv(sample: Sample) -> Callable[[float], float]:
    """The integral of the squared estimate, less twice its mean on left-out points."""
    over_pairs, n, d = PairSums(sample), sample.size, sample.points.shape[1]

    def criterion(h: float) -> float:
        squared = (over_pairs(math.sqrt(2) * h) + 1 / n) / 2 ** (d / 2)
        score = squared - 2 * over_pairs(h) / (1 - 1 / n)
        # score / h^d may overflow. This rises with it, so has the same minima.
        size = np.logaddexp(0, math.log(abs(score) + 1e-300) - d * math.log(h))
        return math.copysign(size, score)

    return criterion


def _loo(sample: Sample) -> Callable[[float], float]:
    """Minus the mean log density of each point under the others, up to a constant."""
    x, w, copies = sample
    D, log_w = squared_distances(x, x), np.log(w)
    with np.errstate(divide="ignore"):
        log_others = np.log(w * (1 - 1 / copies))  # at the place of the one left out

    def criterion(h: float) -> float:
        def log_p(left_out: Indices) -> Array:
            L = log_w - D[left_out] / (2 * h**2)
            L[np.arange(len(left_out)), left_out] = log_others[left_out]
            return log_sum_exp(L) - x.shape[1] * math.log(h)

        return -w @ map_blocks(log_p, np.arange(len(x)), len(x))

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


def _spacing(sample: Sample) -> float:
    """The typical gap, along one feature, from a point to the next distinct one."""
    x, d = sample.points, sample.points.shape[1]
    gaps = np.diff(x[:, 0]) if d == 1 else KDTree(x).query(x, k=[2])[0] / math.sqrt(d)
    return float(np.median(gaps[gaps > 0]))
