"""Input checks that the density estimates share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..numerics.samples import differ
from ..validation import Array, as_query_points, as_weights, check_fitted


def rows_with_weight(X: Array, sample_weight: ArrayLike | None) -> tuple[Array, Array]:
    """Drop the rows of weight 0, which must not affect any range or spread."""
    weights = as_weights(sample_weight, len(X))
    return (X, weights) if weights.all() else (X[weights > 0], weights[weights > 0])


def as_values(estimator: Any, X: ArrayLike) -> Array:
    """Check the argument of `cdf`, and return it with shape (m,)."""
    _require_one_feature(estimator)
    return as_query_points(estimator, X)[:, 0]


def as_probabilities(estimator: Any, q: ArrayLike) -> Array:
    """Check the argument of `quantile`."""
    _require_one_feature(estimator)
    q = np.asarray(q, dtype=float)
    if not ((q >= 0) & (q <= 1)).all():
        raise ValueError(f"q must be between 0 and 1, got {q}")
    return q


def _require_one_feature(estimator: Any) -> None:
    check_fitted(estimator, "n_features_in_")
    if estimator.n_features_in_ > 1:
        raise ValueError(
            f"cdf and quantile need one feature, but this {type(estimator).__name__} "
            f"was fitted on {estimator.n_features_in_}: fit another to one column"
        )


def require_spread(X: Array, what: str, instead: str) -> Array:
    """Return each feature's (least, greatest) value, or refuse if they are equal."""
    limits = np.array([(x.min(), x.max()) for x in X.T])
    for j, (low, high) in enumerate(limits):
        feature = f"feature {j} of X" if X.shape[1] > 1 else "X"
        if float(high) - float(low) == np.inf:
            raise ValueError(f"cannot choose {what}: the range of {feature} overflows")
        if not differ(low, high):
            cause = "there is 1 sample" if len(X) == 1 else f"every value is {low:g}"
            raise ValueError(
                f"cannot choose {what}: {feature} has no spread ({cause}). {instead}"
            )
    return limits


def as_limits(limits: Any, d: int, name: str) -> Array:
    """Return one (low, high) pair, or one per feature, with shape (d, 2).

    None stands for no limit, and becomes infinite.
    """
    try:
        pairs = list(limits)
        pairs = pairs if np.iterable(pairs[0]) else [pairs]
        pairs = [
            (
                -np.inf if low is None else float(low),
                np.inf if high is None else float(high),
            )
            for low, high in (pairs * d if len(pairs) == 1 else pairs)
        ]
    except (TypeError, ValueError, LookupError):
        pairs = []
    if len(pairs) != d:
        raise ValueError(
            f"{name} must be a pair (low, high), or one pair for each of the {d} "
            f"features, got {limits!r}"
        )
    if not all(low < high for low, high in pairs):
        raise ValueError(f"{name} must have low < high, got {limits!r}")
    return np.array(pairs)
