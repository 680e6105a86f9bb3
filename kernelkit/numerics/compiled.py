"""Compile a loop with numba, once for all later runs."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(loop: Callable[..., Any]) -> Callable[..., Any]:
    """Cache beside the source or, if that is read-only, in the user's cache folder."""
    # NumPy's rules for division need no test for zero, so that loops can vectorise.
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    try:
        return njit(cache=True, **options)(loop)
    except RuntimeError:  # neither place can be written to
        return njit(**options)(loop)
