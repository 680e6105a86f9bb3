"""Call a user's function on points, without letting it change them."""

import threading
from collections.abc import Callable, Iterator
from operator import length_hint
from typing import Any

import numpy as np
from scipy import sparse

from .points import Points
from .record import as_code


class OneNumber(np.ndarray):
    """A point of shape (1,) that is a vector, x @ z, and a number, math.cos(x)."""

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __index__(self) -> int:
        if not float(self).is_integer():
            raise TypeError(f"{float(self)} is not a whole number")
        return int(self)


def one_by_one(X: Any) -> Iterator[Any]:
    """Yield the points as a user's function is given them."""
    if sparse.issparse(X):
        for i in range(len(X)):
            yield from one_by_one(X[i : i + 1].toarray())
    else:
        yield from read_only(X.view(OneNumber) if X.shape[1:] == (1,) else X)


def apply(function: Callable[[Any], Any], X: Points, vectorized: bool) -> Any:
    """Return `function` of each point."""
    if vectorized:
        return _apply_to_all(function, X)
    values = []
    for x in one_by_one(X):
        try:
            value = function(x)
        except Exception as error:
            explain(error, function, x)
            raise
        values.append(value.flatten() if isinstance(value, np.ndarray) else value)
    return values


def _apply_to_all(function: Callable[[Any], Any], X: Points) -> Any:
    results = function(read_only(X))
    count = results.shape[0] if sparse.issparse(results) else length_hint(results, -1)
    if count != len(X):
        raise ValueError(
            f"{as_code(function)} must return one result for each of {len(X)} points"
        )
    if len(X) > 1 and isinstance(results, np.ndarray) and results.dtype.kind in "biuf":
        results = results.copy()  # the function may reuse its memory
        _refuse_dependence(function, results, np.ravel(function(read_only(X[:1]))))
    return results


def _refuse_dependence(function: Any, results: Any, first_alone: Any) -> None:
    """Points come in blocks, so a function such as X - X.mean() would give nonsense."""
    first, rounding = np.ravel(results[0]), 1e-4 * np.abs(results * 1.0).max(initial=0)
    if first.shape != first_alone.shape or (
        np.isfinite(rounding) and not (abs(first * 1.0 - first_alone) <= rounding).all()
    ):
        raise ValueError(
            f"{as_code(function)} gives a point one result alone and another among "
            "other points, so this is no kernel. Compute any mean, scale or vocabulary "
            "once, outside it"
        )


def explain(error: Exception, function: Any, *points: Any) -> None:
    """Add the points, and the likeliest cause, to an error that `function` raised."""
    given = " and ".join(f"{as_code(x):.80}" for x in points)
    error.add_note(
        f"{as_code(function)} was given {given}. It gets single points, and a vector "
        "has shape (d,). If it expects many points at once, pass vectorized=True."
    )


def one_at_a_time(function: Callable[[Points], Any]) -> Callable[[Points], Any]:
    """Make `function` thread-safe, as the user's code inside it need not be."""
    lock = threading.Lock()

    def locked(X: Points) -> Any:
        with lock:
            return function(X)

    return locked


def read_only(X: Points) -> Points:
    """Return a view of `X` that cannot be written to."""
    if sparse.issparse(X):
        return sparse.csr_array(X, copy=True)
    view = X.view()
    view.flags.writeable = False
    return view


def check_function(function: Any, name: str) -> None:
    """Refuse what cannot be called."""
    if not callable(function):
        raise TypeError(f"{name} must be a function, got {function!r}")


def arguments(function: Any, vectorized: bool) -> str:
    """Return the arguments that gave a kernel its function, as they were typed."""
    return as_code(function) + ", vectorized=True" * bool(vectorized)
