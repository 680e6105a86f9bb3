"""Give a function of whole numbers, such as gcd, the Python ints that it expects."""

from functools import update_wrapper
from numbers import Integral
from typing import Any

import numpy as np
from scipy.sparse import issparse

from ..kernels import FunctionKernel, Kernel


def on_whole_numbers(k: Kernel, X: Any) -> Kernel:
    """Return `k` as it should be evaluated on the caller's own points `X`."""
    if X is None or issparse(X) or not isinstance(k, FunctionKernel) or k.vectorized:
        return k
    if not all(isinstance(x, Integral) for x in X) or hasattr(X, "columns"):
        return k
    f = k.f

    def on_ints(x: Any, z: Any) -> float:
        try:
            return float(f(int(x), int(z)))
        except OverflowError:
            return np.inf
        except (AttributeError, IndexError, TypeError):  # as x @ z or x[0] raises
            return f(x, z)

    return FunctionKernel(update_wrapper(on_ints, f))
