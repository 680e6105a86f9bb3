"""Which rows of the training data are at the same point, or are mere copies."""

from collections.abc import Hashable

import numpy as np

from ..kernels.points import Points, keys
from ..validation import Array, Indices


def label_points(X: Points) -> Indices:
    """Number the rows from 0, giving equal points the same number."""
    labels: dict[Hashable, int] = {}
    return np.array([labels.setdefault(key, len(labels)) for key in keys(X)])


def first_copies(X: Points, y: Array) -> Indices:
    """For each row, the first row of which it is a copy; otherwise its own number.

    Rows are copies if every reading at their point is the same. They would seem to
    prove that there is no noise, when more likely they were entered twice.
    """
    rows = np.arange(len(y))
    if len(np.unique(y, axis=0)) == len(y):  # comparing points can be slow
        return rows
    point = label_points(X)
    first = np.unique(point, return_index=True)[1][point]
    differs = (y != y[first]).reshape(len(y), -1).any(axis=1)
    return np.where(np.isin(point, point[differs]), rows, first)
