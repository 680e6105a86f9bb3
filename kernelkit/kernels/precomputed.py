"""What ``kernel="precomputed"`` stands for: values that are looked up in a matrix."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..validation import Array, as_points
from .algebra import Kernel
from .points import Points, Rows


@dataclass(frozen=True, eq=False, slots=True)
class Row:
    """A point x, known only by k(x, z) for each training point z."""

    values: Array
    index: int | None  # its own place among the training points, if it has one

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Row) and np.array_equal(self.values, other.values)

    def __hash__(self) -> int:
        return hash((self.values + 0.0).tobytes())


class Precomputed(Kernel):
    """`fit` is given the Gram matrix, and other methods k(new points, training points).

    Each row becomes a point, so an estimator treats this like any other kernel.
    """

    domain = "rows of a kernel matrix"
    symmetric = False
    doubt = "a matrix carries no proof; check_psd can test it"

    def points(self, X: Any, name: str = "X") -> Points:
        if isinstance(X, np.ndarray) and X.size and isinstance(X.flat[0], Row):
            return X
        return np.fromiter((Row(values, None) for values in as_points(X, name)), object)

    def against(self, Z: Points) -> Rows:
        if Z[0].index is None:
            return lambda X: _look_up(Z, _indices(X)).T.copy()  # by symmetry
        columns = _indices(Z)
        return lambda X: _look_up(X, columns)

    def diagonal(self, X: Points) -> Array:
        return np.array([x.values[i] for x, i in zip(X, _indices(X), strict=True)])

    def __repr__(self) -> str:
        return "'precomputed'"


def training_rows(K: Array) -> Points:
    """Return the points whose Gram matrix is `K`."""
    if K.shape[0] != K.shape[1]:
        raise ValueError(
            "with kernel='precomputed', fit needs the square Gram matrix of the "
            f"training points, got shape {K.shape}"
        )
    return np.fromiter(map(Row, K, range(len(K))), object)


def _look_up(X: Points, columns: Any) -> Array:
    return np.array([x.values[columns] for x in X])


def _indices(X: Points) -> Any:
    indices = [x.index for x in X]
    if None in indices:
        raise ValueError(
            "this needs k(x, z) between points that were not given to fit, and "
            "kernel='precomputed' does not have it. Pass the kernel itself"
        )
    return np.array(indices)
