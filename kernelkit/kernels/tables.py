"""Choosing columns, by position or by name, from an array or a table of mixed types."""

from typing import Any

import numpy as np

from ..validation import as_points, column_names, is_table
from .points import Points, as_any_points, is_numeric


def names_in(columns: Any) -> list[str]:
    """Return the names in a choice of columns; none if it is by position."""
    chosen = np.atleast_1d(np.asarray(columns, dtype=object)).tolist()
    return chosen if all(isinstance(column, str) for column in chosen) else []


def check_columns(columns: Any) -> None:
    """Refuse anything but names, positions, a slice or a mask."""
    if isinstance(columns, slice):
        index = np.array([0, *filter(None, (columns.start, columns.stop))])
    else:
        index = np.asarray(columns)
    if not names_in(columns) and (
        index.dtype.kind not in "iub" or index.ndim > 1 or not index.size
    ):
        raise ValueError(
            f"columns must be names, positions, a slice or a mask, got {columns!r}"
        )


def as_columns(X: Any, choices: list[Any], name: str) -> Points:
    """Return `X` in a form from which each choice of columns can be made.

    That is a table if any choice is by name or any column is not numeric, and vectors
    otherwise. If every choice is by name, the other columns are left out, unchecked.
    """
    names, headings = [names_in(columns) for columns in choices], column_names(X)
    wanted = [column for some in names for column in some]
    if wanted and not headings:
        raise TypeError(
            f"{name} has no column names, so {wanted[0]!r} cannot be found. Pass a "
            "DataFrame or, in a pipeline, call set_output(transform='pandas')"
        )
    if missing := [column for column in wanted if column not in headings]:
        raise ValueError(f"{name} has no column {missing[0]!r}; it has {headings}")
    if not headings:
        points = as_any_points(X, name)
        if points.ndim == 2:
            return points
        import pandas as pd

        return _table(pd.DataFrame(points.tolist()), None, name)
    if not wanted and is_numeric(X):
        return as_points(X, name)
    return _table(X, wanted if all(names) else None, name)


def select(X: Points, columns: Any) -> Points:
    """Return some columns of what `as_columns` gave."""
    index = columns if isinstance(columns, slice) else np.atleast_1d(columns)
    if not is_table(X):
        return X[:, index]
    return _table(X, names_in(columns) or np.array(X.dtype.names)[index].tolist(), "X")


def _table(X: Any, names: list[Any] | None, name: str) -> Points:
    names = column_names(X) if names is None else names
    columns = {str(heading): np.asarray(X[heading]) for heading in names}
    if not (len(X) and columns):
        raise ValueError(f"{name} is empty")
    for heading, column in columns.items():
        if column.ndim > 1:
            raise ValueError(f"{name} has several columns called {heading!r}")
        # Larger integers keep their type, so that a check can see if floats merge them.
        if column.dtype.kind in "biu" and np.abs(column * 1.0).max() < 2**53:
            columns[heading] = column.astype(float)
    table = np.empty(len(X), [(heading, c.dtype) for heading, c in columns.items()])
    for heading, column in columns.items():
        table[heading] = column
    return table
