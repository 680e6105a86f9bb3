"""What to do when rounding, and not the data, would decide a fit."""

import warnings

import joblib
import numpy as np
from scipy.linalg import LinAlgWarning

from ..kernels.points import Points
from ..validation import Array

MAX_ERROR = 1e-2  # in the predictions, as a share of the spread of y
# Whoever asks for a smaller penalty wants the closest fit there is.
MAX_TOKEN_PENALTY = 1e-8


def lost_in_rounding(penalty: str, what: str) -> ValueError:
    return ValueError(
        f"{penalty} is lost in rounding beside the {what}, so the fit would be noise. "
        "Centre and scale X, as StandardScaler does, or use a larger penalty"
    )


def require_digits(
    error: Array, y: Array, lam: float, what: str, name: str = "lam"
) -> None:
    """Refuse a fit whose rounding `error` is large; if lam is nearly 0, only warn."""
    spread = np.ptp(y, axis=0)
    if np.all((error <= MAX_ERROR * spread) | (spread == 0)):
        return
    if lam > MAX_TOKEN_PENALTY:
        raise lost_in_rounding(f"{name} = {lam:g}", what)
    warnings.warn(
        f"the system is singular to within rounding, and {name} = {lam:g} is too small "
        "to help. This is the closest fit that float64 can resolve, and may not "
        f"interpolate. Use a larger {name} or narrower features",
        LinAlgWarning,
        stacklevel=4,
    )


def unexplained(residual: Array, X: Points, weights: Array) -> Array:
    """Return the largest residual, once those of equal points have been averaged.

    No function can fit two targets at one point, so that is no fault of rounding.
    """
    names = [joblib.hash(X[i : i + 1]) for i in range(len(X))]
    point = np.unique(names, return_inverse=True)[1]
    totals = np.zeros((point.max() + 1, *residual.shape[1:]))
    np.add.at(totals, point, (weights * residual.T).T)
    return np.abs(totals.T / np.bincount(point, weights)).max(axis=-1)
