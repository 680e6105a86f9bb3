"""Functions of each entry of a block of kernel values. Each may overwrite its input."""

import math

import numpy as np
from scipy.special import kv

from ..validation import Array

LEAST_EXPONENT = -700.0  # exp(-700) is 1e-304, near the least that a float can hold
MAX_BESSEL_ORDER = 30  # above it, K_nu overflows where `matern` still differs from 1
FAR = 1e3  # exp(-FAR) is 0; stopping here keeps inf * 0 out of the formulas


def exp(t: Array) -> Array:
    """Return exp(t), sparing np.exp its slow path for underflow."""
    if not t.min() < LEAST_EXPONENT:
        return np.exp(t, out=t)
    near = t >= LEAST_EXPONENT
    np.exp(np.maximum(t, LEAST_EXPONENT, out=t), out=t)
    return np.multiply(t, near, out=t)


def whole_power(base: Array, n: int) -> Array:
    """Return base^n by repeated squaring, which is many times faster than pow."""
    if n == 0:
        return np.ones_like(base)
    result = base if n.bit_count() == 1 else base.copy()
    for bit in f"{n:b}"[1:]:
        result *= result
        if bit == "1":
            result *= base
    return result


def matern(nu: float, t: Array) -> Array:
    """Return 2^(1 - nu) / Gamma(nu) t^nu K_nu(t), which is 1 at t = 0."""
    if t.max() > FAR:
        np.minimum(t, FAR, out=t)
    if nu in (0.5, 1.5, 2.5):  # a polynomial times exp(-t)
        polynomial = 1 if nu == 0.5 else t + 1 if nu == 1.5 else (t / 3 + 1) * t + 1
        return np.multiply(exp(np.negative(t, out=t)), polynomial, out=t)
    if nu <= MAX_BESSEL_ORDER:
        return _by_bessel(nu, t)
    # Climb to a high order. Every term is positive, so nothing cancels.
    lowest = nu % 1 + 2
    previous, current = _by_bessel(lowest - 1, t), _by_bessel(lowest, t)
    for order in lowest + np.arange(round(nu - lowest)):
        step = t**2 / (4 * order * (order - 1))
        previous, current = current, current + step * previous
    return current


def _by_bessel(nu: float, t: Array) -> Array:
    with np.errstate(over="ignore", invalid="ignore"):
        K = t**nu * kv(nu, t) * (2 ** (1 - nu) / math.gamma(nu))
    return np.fmin(K, 1)  # near t = 0 the product is 0 * inf, and the limit is 1
