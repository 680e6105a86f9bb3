"""Small pieces of LaTeX, for the formulas that kernels show in Jupyter."""

import re
from typing import Any

import numpy as np


def number(value: Any) -> str:
    """Return `value` to four significant figures."""
    digits, _, exponent = f"{float(value):.4g}".partition("e")
    return rf"{digits} \cdot 10^{{{int(exponent)}}}" if exponent else digits


def affine(slope: float, c: float, x: str, z: str) -> str:
    """Return slope x.z + c, without a slope of 1 or an offset of 0."""
    factor = "" if slope == 1 else rf"{number(slope)}\,"
    offset = "" if c == 0 else f" {'+' if c > 0 else '-'} {number(abs(c))}"
    return rf"{factor}{{{x}}}^\top {z}{offset}"


def distance(x: str, z: str, scale: Any = 1) -> str:
    """Return |x - z| / scale, where `scale` is a number or one number per feature."""
    if np.ndim(scale):
        scales = ", ".join(map(number, scale)) if len(scale) <= 12 else r"\sigma_j"
        return rf"\lVert ({x} - {z}) / ({scales}) \rVert"
    norm = rf"\lVert {x} - {z} \rVert"
    return norm if scale == 1 else bracket(rf"\frac{{{norm}}}{{{number(scale)}}}")


def bracket(formula: str) -> str:
    """Return `formula` in round brackets."""
    return rf"\left({formula}\right)"


def as_factor(formula: str) -> str:
    """Return `formula`, in brackets if it has a sign outside all of its own."""
    depth = 0
    for token in re.findall(r"\\[lr]Vert|[-+(){}]|_\+", formula):
        depth += (token in ("(", "{", r"\lVert")) - (token in (")", "}", r"\rVert"))
        if depth == 0 and token in ("+", "-"):
            return bracket(formula)
    return formula


def symbol(function: Any, default: str) -> str:
    """Return the name of a user's function, if it has one that LaTeX can show."""
    name = getattr(function, "__name__", "")
    if not (name.isidentifier() and name.isascii()) or name == "phi":
        return default
    return r"\mathrm{" + name.replace("_", r"\_") + "}"


def column_list(columns: Any) -> str:
    """Return a choice of columns: names, positions, a slice or a mask."""
    if isinstance(columns, slice):
        ends = [columns.start, columns.stop] + [columns.step] * bool(columns.step)
        return ":".join("" if end is None else str(end) for end in ends)
    index = np.atleast_1d(columns)
    if index.dtype.kind in "biu":
        return ", ".join(
            map(str, np.flatnonzero(index) if index.dtype == bool else index)
        )
    words = (re.sub(r"[\W_]+", r"\\ ", name) for name in index)
    return ", ".join(rf"\mathrm{{{name}}}" for name in words)
