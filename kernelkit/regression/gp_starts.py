"""Where to start tuning a Gaussian process.

The likelihood is flat wherever a length scale is far below the gaps between the points,
or far above their range, and nearly so where a variance is far from that of y. A climb
from there goes nowhere, and default values land there when the data have other units.
"""

from typing import Any

import numpy as np

from ..kernels import Exponential, Kernel, OnColumns, Product, Scaled, Sum
from ..kernels.points import Points
from ..kernels.radial import Radial
from ..numerics.distances import squared_distances
from ..validation import Array

MAX_GAP = 3.0  # between neighbours, in length scales
MAX_LENGTH_RATIO = 30.0
MAX_VARIANCE_RATIO = 1e3

Values = dict[str, Any]  # the kernel's hyperparameters by name, and "noise"
Chance = np.random.Generator | None


def suited_to_the_data(
    k: Kernel, given: Values, X: Points, y: Array, rng: Chance = None
) -> Values:
    """Replace the values that are far off. With `rng`, draw lengths and noise anew."""
    values = given | _lengths(k, X, "", rng)
    variance, wanted = k.diag(X).mean(), np.mean(y**2)
    if variance and wanted and _is_far(wanted / variance, MAX_VARIANCE_RATIO):
        factors = [name for name in _factors(k, "") if name in given]
        values |= {name: given[name] * wanted / variance for name in factors}
    if y.var() and rng:
        values["noise"] = y.var() * 10 ** rng.uniform(-3, 0)
    elif y.var() and not 1e-6 < values["noise"] / y.var() < MAX_VARIANCE_RATIO:
        values["noise"] = y.var() / 10
    return values


def _lengths(k: Kernel, X: Points, prefix: str, rng: Chance) -> Values:
    if isinstance(k, Sum | Product | Scaled | OnColumns):
        X = k.images(X) if isinstance(k, OnColumns) else X
        found: Values = {}
        for name, part in k.parts().items():
            found |= _lengths(part, X, f"{prefix}{name}__", rng)
        return found
    if not (isinstance(k, Radial) and k.tunable and np.ptp(X, axis=0).any()):
        return {}

    factor: Any = 1.0
    if np.ndim(k.scale):  # each feature may have a unit of its own
        spread = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0) / k.scale, 1)
        if _is_far(spread, MAX_LENGTH_RATIO):
            factor = spread * np.sqrt(len(spread))
    r = np.sqrt(squared_distances(X[:: len(X) // 200 + 1], X, k.scale * factor))
    gap = np.median(np.where(r > 0, r, np.inf).min(axis=1))
    if rng:
        factor = factor * gap * (r.max() / gap) ** rng.random()
    elif gap > MAX_GAP or r.max() < 1 / MAX_LENGTH_RATIO:
        factor = factor * np.median(r[r > 0]) / 2
    power = 0.5 if isinstance(k, Exponential) else 1  # its length is 2 sigma^2
    name = k.tunable[0]
    return {prefix + name: np.multiply(getattr(k, name), factor**power)}


def _factors(k: Kernel, prefix: str) -> list[str]:
    """The hyperparameters that together multiply k, as far as it has any."""
    if isinstance(k, Sum | Product):
        first, second = _factors(k.k1, f"{prefix}k1__"), _factors(k.k2, f"{prefix}k2__")
        return first + second if isinstance(k, Sum) else first or second
    return [f"{prefix}c"]


def _is_far(ratio: float | Array, limit: float) -> bool:
    return bool(np.max(np.abs(np.log(ratio))) > np.log(limit))
