"""Where a histogram's edges go: by rule, by count or as given (lecture 1)."""

import math
import warnings
from typing import Any

import numpy as np

from ..numerics.samples import Sample
from ..validation import Array, Indices, as_finite, one_of, require_memory, whole
from .checks import as_limits, require_spread

RULES = ("auto", "scott", "fd", "sturges")
# One far outlier can make a rule ask for 10^11 bins.
MAX_RULE_BINS = 10_000
MAX_RULE_CELLS = 2**20
MAX_FEATURES = 32  # the counts have one axis a feature, and NumPy's axes are limited


def bin_width(rule: str, sample: Sample, d: int) -> float:
    """The width h that a rule gives one of `d` features, whose values are `sample`."""
    n, s, iqr = sample.size, sample.std().item(), sample.iqr().item()
    span = np.ptp(sample.points)
    rate = n ** (-1 / (2 + d))  # at which the best width falls
    scott = 2 * (3 * np.pi ** (d / 2)) ** (1 / (2 + d)) * s * rate  # 3.49 s n^(-1/3)
    freedman_diaconis = 2 * iqr * rate if iqr else scott
    sturges = span / (np.log2(n) + 1)
    auto = min(sturges, max(freedman_diaconis, span / (2 * np.sqrt(n))))
    widths = {"scott": scott, "fd": freedman_diaconis, "sturges": sturges}
    return widths.get(rule, auto if d == 1 else scott)


def per_feature(bins: Any, d: int) -> list[str | int | Array]:
    """Return a checked rule, count or array of edges for each of `d` features."""
    if isinstance(bins, str) or not np.iterable(bins):
        entries = [bins] * d
    else:
        entries = list(bins)
        are_counts = len(entries) == d > 1 and all(
            isinstance(entry, int | np.integer) for entry in entries
        )
        if not are_counts and not any(map(np.iterable, entries)):
            entries = [entries] * d
    if len(entries) != d:
        raise ValueError(f"bins has {len(entries)} entries, but X has {d} features")
    return [_checked(entry) for entry in entries]


def choose_edges(
    X: Array, weights: Array, bins: list[str | int | Array], range: Any
) -> list[Array]:
    """Return the edges along each feature."""
    d = X.shape[1]
    if d > MAX_FEATURES:
        raise ValueError(
            f"X has {d} features, and a histogram takes at most {MAX_FEATURES}: two "
            f"bins on each would make 2^{d} cells. Use KDE"
        )
    if range is not None:
        limits = as_limits(range, d, "range")
        if not np.isfinite(limits).all():
            raise ValueError(f"range must be finite, got {range!r}")
    elif all(isinstance(entry, np.ndarray) for entry in bins):
        limits = np.zeros((d, 2))  # not needed
    else:
        limits = require_spread(X, "bins", "Give range=(low, high), or the edges")
    if most_rule_bins(d) == 1 and any(isinstance(entry, str) for entry in bins):
        warnings.warn(
            f"two bins on each of {d} features would make 2^{d} cells, so this "
            "histogram has one and is flat. Use KDE",
            stacklevel=3,
        )
    bins = [
        _count_by_rule(entry, x, weights, low, high, d)
        if isinstance(entry, str)
        else entry
        for entry, x, (low, high) in zip(bins, X.T, limits, strict=True)
    ]
    cells = math.prod(b if isinstance(b, int) else len(b) - 1 for b in bins)
    require_memory(3.0 * cells, f"a histogram of {cells:.3g} cells", "Use fewer bins.")
    return [
        _equal_bins(low, high, entry) if isinstance(entry, int) else np.array(entry)
        for entry, (low, high) in zip(bins, limits, strict=True)
    ]


def most_rule_bins(d: int) -> int:
    return min(MAX_RULE_BINS, int(MAX_RULE_CELLS ** (1 / d) + 1e-9))


def widen(edges: Array, low: float, high: float, most: int) -> tuple[Array, Indices]:
    """Add equal bins until they cover [low, high], merging to keep at `most`.

    Returns the new edges, and for each old bin the new one that holds it.
    """
    n = len(edges) - 1
    origin, width, merged = edges[0], (edges[-1] - edges[0]) / n, 1
    while True:
        below = max(np.ceil((origin - low) / width), 0)
        above = math.ceil(n / merged)
        if high > edges[-1]:
            above = max(np.floor((high - origin) / width) + 1, above)
        if below + above <= max(most, 3):
            break
        width, merged = 2 * width, min(2 * merged, n + 1)
    new = origin + width * np.arange(-below, above + 1)
    kept = edges.copy()
    if high > edges[-1]:
        # The last bin held the points on its upper edge. It must go on doing so.
        kept[-1] = np.nextafter(kept[-1], np.inf)
    kept = kept[::merged]
    new[int(below) :][: len(kept)] = kept
    new[0], new[-1] = min(new[0], low), max(new[-1], high)  # against rounding
    return new, int(below) + np.arange(n) // merged


def _checked(entry: Any) -> str | int | Array:
    if isinstance(entry, str):
        return one_of(entry, "bins", RULES)
    if not np.iterable(entry):
        return whole(entry, "bins")
    edges = as_finite(list(entry), "bins")
    if edges.ndim != 1 or len(edges) < 2 or (np.diff(edges) <= 0).any():
        raise ValueError(f"bin edges must be two or more increasing numbers: {edges}")
    return edges


def _equal_bins(low: float, high: float, count: int) -> Array:
    edges = np.linspace(low, high, count + 1)
    if not (edges[1:] > edges[:-1]).all():
        raise ValueError(
            f"floating point cannot cut [{low}, {high}] into {count} bins: use fewer, "
            "or shift and rescale the data"
        )
    return edges


def _count_by_rule(
    rule: str, x: Array, weights: Array, low: float, high: float, d: int
) -> int:
    inside = (low <= x) & (x <= high)
    if not inside.all():
        x, weights = x[inside], weights[inside]
    if len(x) == 0 or np.ptp(x) == 0:
        return 1
    most = most_rule_bins(d)
    h = max(bin_width(rule, Sample.of(x[:, None], weights), d), (high - low) / most)
    # Without the allowance, a change of units could round 9 bins up to 10.
    return min(math.ceil((high - low) / h - 1e-9), most)
