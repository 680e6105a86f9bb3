"""Points that need not be vectors."""

from collections.abc import Callable, Iterable, Mapping, Set
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..validation import Array, as_points

Points = NDArray[Any]  # (n, d) floats for vectors, (n,) objects for anything else
Rows = Callable[[Points], Array]  # some points -> their rows of a kernel matrix


def is_dense(X: Points) -> bool:
    """Whether checked points are a plain (n, d) array, on which arithmetic is safe."""
    return isinstance(X, np.ndarray) and X.ndim == 2


def concatenate(samples: list[Points]) -> Points:
    """Return several samples of checked points as one."""
    return np.concatenate(samples)


def count_distinct(X: Points) -> int:
    """Return how many different points there are."""
    return len(np.unique(X, axis=0) if is_dense(X) else set(map(repr, X)))


def as_objects(X: Any, name: str = "X") -> Points:
    """Return the items of `X` as an object array of shape (n,), whatever they are.

    >>> as_objects(["GATTACA", "CAT"])
    array(['GATTACA', 'CAT'], dtype=object)
    """
    one_point = isinstance(X, str | bytes | Set | Mapping) or hasattr(X, "adj")
    if one_point or not isinstance(X, Iterable):
        raise TypeError(
            f"{name} must be a list of points, got one {type(X).__name__}. "
            "For a single point, pass [x]"
        )
    if getattr(X, "ndim", 1) == 2 and X.shape[1] == 1:  # type: ignore[attr-defined]
        X = np.asarray(X)[:, 0]
    elif hasattr(X, "columns"):  # iterating over a table would give its headings
        X = map(tuple, np.asarray(X))
    objects = np.fromiter(X, dtype=object)
    if not len(objects):
        raise ValueError(f"{name} is empty")
    return objects


def as_any_points(X: Any, name: str = "X") -> Points:
    """Return numbers as vectors, shape (n, d), and anything else as objects, (n,)."""
    if isinstance(X, Number) or np.dtype(_kind(X)).kind in "biufc":
        return as_points(X, name)
    objects = as_objects(X, name)
    shapes = set(map(_numeric_shape, objects))
    if len(shapes) == 1 and None not in shapes:
        return as_points(objects.tolist(), name)
    import pandas as pd

    if pd.isna(objects).any():
        raise ValueError(f"{name} contains missing values (None or NaN)")
    return objects


def _kind(X: Any) -> Any:
    dtype = getattr(X, "dtype", None)
    return dtype if isinstance(dtype, np.dtype) else object


def _numeric_shape(x: Any) -> tuple[int, ...] | None:
    if isinstance(x, Number | np.bool_):
        return ()
    is_row = isinstance(x, list | tuple | np.ndarray)
    return (len(x),) if is_row and all(_numeric_shape(v) == () for v in x) else None
