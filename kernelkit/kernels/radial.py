"""Kernels that see two vectors only through the distance r between them."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..numerics.distances import SquaredDistancesTo
from ..validation import Array, positive, real
from .base import Kernel
from .dot_product import whole_power
from .expansions import taylor_features
from .formulas import bracket, distance, number
from .points import Rows

LEAST_EXPONENT = -700.0  # exp(-700) is 1e-304, near the least that a float can hold


class Radial(Kernel):
    """A kernel g(r / scale). A subclass writes g, as `profile`."""

    @property
    def scale(self) -> Array:
        """The unit of distance: a number, or one number per feature."""
        return np.asarray(getattr(self, "sigma", 1), dtype=float)

    def check(self) -> None:
        check_lengths(getattr(self, "sigma", 1), "sigma")

    def profile(self, D: Array, d: int) -> Array:
        """Return the values in `d` dimensions. D = (r / scale)^2 may be overwritten."""
        raise NotImplementedError

    def points(self, X: Any, name: str = "X") -> Array:
        X = super().points(X, name)
        one_per_feature(self, self.scale, X, name)
        return X

    def against(self, Z: Array) -> Rows:
        distances_to_Z = SquaredDistancesTo(Z, self.scale)
        return lambda X: self.profile(distances_to_Z(X), X.shape[1])

    def diagonal(self, X: Array) -> Array:
        return self.profile(np.zeros(len(X)), X.shape[1])


class RBF(Radial):
    """The Gaussian kernel exp(-r^2 / (2 sigma^2)), whose models are very smooth.

    Parameters
    ----------
    sigma : float or array of shape (d,), default 1
        The length scale, in the units of the data; one number, or one per feature.

    Examples
    --------
    >>> RBF(sigma=2)([0], [0, 2, 4]).round(3)
    array([[1.   , 0.607, 0.135]])
    """

    sigma: ArrayLike = 1

    tunable = ("sigma",)
    reason = (
        "with u = x / sigma and v = z / sigma it is f(u) exp(u.v) f(v), where "
        "f(u) = exp(-|u|^2 / 2): the exponential of an inner product, weighted"
    )

    @classmethod
    def from_gamma(cls, gamma: float) -> Self:
        """Return exp(-gamma r^2), as scikit-learn and LIBSVM write it.

        >>> RBF.from_gamma(0.125)
        RBF(sigma=2.0)
        """
        return cls(sigma=math.sqrt(0.5 / positive(gamma, "gamma")))

    @property
    def gamma(self) -> float | Array:
        """The same width as 1 / (2 sigma^2)."""
        return 0.5 / self.scale**2

    def profile(self, D: Array, d: int) -> Array:
        D *= -0.5
        return exp_in_place(D)

    def feature_map(self, X: Array, degree: int | None) -> Array:
        U = X / self.scale
        return taylor_features(U, degree, weight=np.exp(-0.5 * (U**2).sum(axis=1)))

    def latex(self, x: str, z: str) -> str:
        return r"\exp" + bracket(rf"-\frac{{1}}{{2}} {distance(x, z, self.scale)}^2")


class Laplacian(Radial):
    """The kernel exp(-r / sigma), whose models are continuous but have corners.

    Here r is Euclidean. scikit-learn's ``laplacian_kernel`` uses the L1 distance, and
    is another kernel.

    Parameters
    ----------
    sigma : float or array of shape (d,), default 1
        The length scale.

    Examples
    --------
    >>> Laplacian(sigma=5)([[0, 0]], [[3, 4]]).round(3)
    array([[0.368]])
    """

    sigma: ArrayLike = 1

    tunable = ("sigma",)
    reason = "it is an average of Gaussian kernels of different widths"

    def profile(self, D: Array, d: int) -> Array:
        r = np.sqrt(D, out=D)
        return exp_in_place(np.negative(r, out=r))

    def latex(self, x: str, z: str) -> str:
        return r"\exp" + bracket(f"-{distance(x, z, self.scale)}")


class Exponential(Laplacian):
    """The kernel exp(-r / (2 sigma^2)): `Laplacian`, with its width written otherwise.

    Parameters
    ----------
    sigma : float or array of shape (d,), default 1
        The length scale is 2 sigma^2.

    Examples
    --------
    >>> np.allclose(Exponential(sigma=2)([0, 1, 5]), Laplacian(sigma=8)([0, 1, 5]))
    True
    """

    @property
    def scale(self) -> Array:
        return 2 * super().scale ** 2

    def check(self) -> None:
        super().check()
        check_lengths(self.scale, "2 sigma^2")  # a square can overflow or vanish


class RationalQuadratic(Radial):
    """The kernel (1 + r^2 / (2 alpha sigma^2))^-alpha, which mixes many length scales.

    Parameters
    ----------
    sigma : float or array of shape (d,), default 1
        The typical length scale.
    alpha : float, default 1
        Positive. The larger it is, the nearer the kernel is to `RBF`.

    Examples
    --------
    >>> RationalQuadratic(sigma=1, alpha=0.5)([0], [0, 1, 7]).round(3)
    array([[1.   , 0.707, 0.141]])
    """

    sigma: ArrayLike = 1
    alpha: float = 1

    tunable = ("sigma", "alpha")
    reason = "it is an average of Gaussian kernels whose 1 / sigma^2 has a gamma law"

    def check(self) -> None:
        super().check()
        positive(self.alpha, "alpha")

    def profile(self, D: Array, d: int) -> Array:
        D *= 0.5 / float(self.alpha)
        np.log1p(D, out=D)  # 1 + D would round to 1 when alpha is huge
        D *= -float(self.alpha)
        return np.exp(D, out=D)

    def latex(self, x: str, z: str) -> str:
        ratio = rf"\frac{{{distance(x, z, self.scale)}^2}}{{{number(2 * self.alpha)}}}"
        return f"{bracket(f'1 + {ratio}')}^{{-{number(self.alpha)}}}"


class Wendland(Radial):
    """A bell that is exactly 0 beyond `radius`, so that Gram matrices are sparse.

    With u = r / radius, it is (1 - u)^p (1 + p u) for u < 1. Validity needs a larger
    exponent in more dimensions: p = floor(d / 2) + 3.

    Parameters
    ----------
    radius : float or array of shape (d,), default 1

    Examples
    --------
    >>> Wendland(radius=2)([0], [0, 1, 2, 3])
    array([[1.    , 0.3125, 0.    , 0.    ]])
    """

    radius: ArrayLike = 1

    tunable = ("radius",)
    reason = (
        "with exponent floor(d / 2) + 3 its Fourier transform in d dimensions is "
        "positive (Wendland, 1995), which makes it valid by Bochner's theorem"
    )

    @property
    def scale(self) -> Array:
        return np.asarray(self.radius, dtype=float)

    def check(self) -> None:
        check_lengths(self.radius, "radius")

    def profile(self, D: Array, d: int) -> Array:
        p = d // 2 + 3
        u = np.sqrt(np.minimum(D, 1, out=D), out=D)
        return whole_power(1 - u, p) * (1 + p * u)

    def latex(self, x: str, z: str) -> str:
        u, p = distance(x, z, self.scale), r"(\lfloor d/2 \rfloor + 3)"
        return f"{bracket(f'1 - {u}')}_+^{{{p}}} {bracket(f'1 + {p} {u}')}"


class Power(Radial):
    """The function -r^beta. It is not a valid kernel, but is conditionally one.

    c'Kc >= 0 holds whenever c sums to 0, which is enough for a model with a free
    intercept.

    Parameters
    ----------
    beta : float, default 1
        Above 0 and at most 2.

    Examples
    --------
    >>> Power(beta=2)([0], [1, 3])
    array([[-1., -9.]])
    """

    beta: float = 1

    doubt = (
        "its Gram matrices have trace 0, so some eigenvalue is negative; it is only "
        "conditionally positive definite"
    )

    def check(self) -> None:
        if not 0 < real(self.beta, "beta") <= 2:
            raise ValueError(
                f"beta must be above 0 and at most 2, got {self.beta}: beyond that, "
                "-r^beta is not even conditionally positive definite"
            )

    def profile(self, D: Array, d: int) -> Array:
        D **= float(self.beta) / 2
        return np.subtract(0, D, out=D)

    def latex(self, x: str, z: str) -> str:
        return f"-{distance(x, z)}^{{{number(self.beta)}}}"


def exp_in_place(t: Array) -> Array:
    """Return exp(t) in t's memory, sparing np.exp its slow path for underflow."""
    if not t.min() < LEAST_EXPONENT:
        return np.exp(t, out=t)
    near = t >= LEAST_EXPONENT
    np.exp(np.maximum(t, LEAST_EXPONENT, out=t), out=t)
    return np.multiply(t, near, out=t)


def check_lengths(lengths: Any, name: str) -> None:
    """Refuse anything but a positive number, or a list of them."""
    several = isinstance(lengths, list | tuple) or getattr(lengths, "ndim", 0) > 0
    if several and not len(lengths):
        raise ValueError(f"{name} is empty: give a number, or one for each feature")
    for length in lengths if several else [lengths]:
        positive(length, name)


def one_per_feature(k: Kernel, lengths: Any, X: Array, name: str) -> None:
    """Refuse a list of lengths that does not match the width of `X`."""
    if np.ndim(lengths) and len(lengths) != X.shape[1]:
        raise ValueError(
            f"{k!r} has lengths for {len(lengths)} features, but {name} has "
            f"{X.shape[1]}"
        )
