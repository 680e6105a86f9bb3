"""Arithmetic in fractions, for the exams' answers, and its results in TeX."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

import numpy as np


def exact(values: Any) -> np.ndarray:
    """An array of fractions, on which NumPy's arithmetic does not round."""
    return np.frompyfunc(Fraction, 1, 1)(np.array(values, dtype=object))


def gram(k: Callable[[Any, Any], Any], X: Iterable[Any], Z: Any = None) -> np.ndarray:
    return exact([[k(x, z) for z in (X if Z is None else Z)] for x in X])


def inverse(A: np.ndarray) -> np.ndarray:
    """Of a 2 x 2 matrix, which is as much as a candidate should have to invert."""
    (a, b), (c, d) = A
    return exact([[d, -b], [-c, a]]) / (a * d - b * c)


def is_simple(*values: Any, denominator: int) -> bool:
    """Whether no number in `values` has a larger denominator than this."""
    return all(x.denominator <= denominator for v in values for x in exact([v]).flat)


def tex(value: Any) -> str:
    r"""A list is a sequence, a tuple or 1-D array a vector, and a 2-D array a matrix.

    >>> print(tex([1, 2]), tex(exact([3, -1]) / 3))
    1,\ 2 \left(1,\ {-\frac{1}{3}}\right)
    """
    if isinstance(value, float | bool):
        raise TypeError(f"{value} is not an exact number: use int or Fraction")
    if isinstance(value, Fraction) and value.denominator > 1:
        sign = "-" if value < 0 else ""
        return rf"{sign}\frac{{{abs(value.numerator)}}}{{{value.denominator}}}"
    if isinstance(value, list):
        # Without braces, a minus after the space would be set as a subtraction.
        items = (f"{{{x}}}" if x.startswith("-") else x for x in map(tex, value))
        return r",\ ".join(items)
    if isinstance(value, np.ndarray) and value.ndim == 2:
        rows = r" \\ ".join(" & ".join(map(tex, row)) for row in value)
        return rf"\begin{{pmatrix}} {rows} \end{{pmatrix}}"
    if isinstance(value, tuple | np.ndarray):
        return rf"\left({tex(list(value))}\right)"
    return str(value)


def signed(value: Fraction) -> str:
    """With its sign, even if that is plus: for a label, or a later term of a sum."""
    return ("+" if value >= 0 else "") + tex(value)
