"""The kernel that a method uses when it is given none."""

from collections.abc import Set
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.sparsefuncs import mean_variance_axis

from .kernels import RBF
from .kernels.points import Points
from .numerics.samples import Sample
from .validation import Array, as_weights

IGNORING_WIDTH = 1e100  # no difference counts beside it, and its square is finite
MOSTLY_ZEROS = 0.1  # a table with a smaller share of non-zero entries is like text


def default_kernel(X: Any, sample_weight: ArrayLike | None = None) -> RBF:
    """Return the `RBF` whose width for feature j is ``std_j * sqrt(d / 2)``.

    Then r^2 / (2 sigma^2) averages 2 over the pairs of points, in any dimension and
    whatever the units. A constant feature is ignored, and does not count in d.

    In a table that is nine tenths zeros, such as word counts, a standard deviation
    says how rare a feature is, and dividing by it would let the rarest decide. There,
    the features that are mostly 0 share one width.

    Parameters
    ----------
    X : array, table or sparse matrix of shape (n, d)
    sample_weight : array of shape (n,), optional

    Examples
    --------
    >>> default_kernel([[0, 0], [2, 2000]])
    RBF(sigma=[1.0, 1000.0])
    """
    X = as_vectors(X)
    weights = as_weights(sample_weight, X.shape[0])
    if not weights.all():
        X, weights = X[weights > 0], weights[weights > 0]
    p = weights / weights.sum()
    std = _standard_deviations(X, p)
    varies = std > 0
    if not varies.any():  # nothing in the data sets a scale
        return RBF()

    unit, share_non_zero = std.copy(), p @ (X != 0)
    if share_non_zero[varies].mean() < MOSTLY_ZEROS:
        # Together they count as many features as a row has non-zero entries in them.
        rare = share_non_zero < 0.5
        unit[rare] = np.hypot.reduce(std[rare]) / np.sqrt(share_non_zero[rare].sum())
    d = np.sum((std[varies] / unit[varies]) ** 2)
    sigma = np.where(unit > 0, unit * np.sqrt(d / 2), IGNORING_WIDTH)
    return RBF(sigma if np.ptp(sigma) else float(sigma[0]))


def as_vectors(X: Any, name: str = "X") -> Points:
    """Check points for the default kernel. If they need another, say which."""
    rows = X.itertuples(index=False, name=None) if hasattr(X, "itertuples") else X
    x = next(iter(rows), None) if np.iterable(rows) and not sparse.issparse(X) else None
    parts = x if isinstance(x, tuple | list | np.ndarray) else [x]
    # NumPy would read "0101" as a number, and a graph as the list of its nodes.
    if not any(isinstance(v, str | Set) or hasattr(v, "adj") for v in parts):
        return RBF().points(X, name)
    raise ValueError(
        f"only vectors of numbers have a default kernel, but {name} holds points such "
        f"as {x!r:.60}. Pass a kernel: Spectrum(3).normalized() for strings, Jaccard() "
        "for sets, WeisfeilerLehman() for graphs, or for a table with categories "
        "RBF(sigma).on(numeric_columns) * Delta().on(other_columns)"
    )


def _standard_deviations(X: Any, p: Array) -> Array:
    """Of each column, if row i has the share p[i]; 0 if it varies only by rounding."""
    if sparse.issparse(X):
        mean, variance = mean_variance_axis(X.tocsr().astype(float), 0, weights=p)
        std = np.sqrt(variance)
    else:
        mean, std = p @ X, Sample(X, p, np.ones(len(p))).std()
    return np.where(std > 2 * np.finfo(float).eps * np.abs(mean), std, 0)
