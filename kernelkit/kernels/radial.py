"""Kernels that see two vectors only through the distance r between them (lecture 7)."""

import math
from abc import abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..numerics.distances import SquaredDistancesTo
from ..numerics.special import exp, matern, whole_power
from ..validation import Array, positive, real
from .algebra import Kernel
from .expansions import taylor_features
from .formulas import bracket, distance, number
from .points import Rows

MAX_NU = 1000


class Radial(Kernel):
    """A kernel g(r / scale). A subclass writes g, as `profile`."""

    takes_sparse = True

    @property
    def scale(self) -> Array:
        """The unit of distance: a number, or one number per feature."""
        return np.asarray(getattr(self, "sigma", 1), dtype=float)

    def check(self) -> None:
        check_lengths(getattr(self, "sigma", 1), "sigma")

    @abstractmethod
    def profile(self, D: Array, d: int) -> Array:
        """Return the values in `d` dimensions. D = (r / scale)^2 may be overwritten."""

    def points(self, X: Any, name: str = "X") -> Array:
        X = super().points(X, name)
        one_per_feature(self, self.scale, X, name)
        return X

    def against(self, Z: Array) -> Rows:
        distances_to_Z = SquaredDistancesTo(Z, self.scale)
        return lambda X: np.asarray(self.profile(distances_to_Z(X), X.shape[1]), float)

    def diagonal(self, X: Array) -> Array:
        return self.profile(np.zeros(len(X)), X.shape[1])


class RBF(Radial):
    """The Gaussian kernel exp(-r^2 / (2 sigma^2)), whose models are very smooth.

    Here r = ‖x - z‖. Lecture 7 derives its features, and lecture 8 its proof.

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

    def profile(self, D: Array, d: int) -> Array:
        """Return k(x, z), given D = |x - z|^2 / sigma^2."""
        D *= -1 / 2
        return exp(D)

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
        r *= -1
        return exp(r)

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

    is_altered = False  # all that holds for Laplacian holds at any scale

    @property
    def scale(self) -> Array:
        return 2 * super().scale ** 2

    def check(self) -> None:
        super().check()
        check_lengths(self.scale, "2 sigma^2")  # a square can overflow or vanish


class Matern(Radial):
    """The kernel 2^(1 - nu) / Gamma(nu) t^nu K_nu(t), with t = sqrt(2 nu) r / sigma.

    K_nu is a modified Bessel function. The larger `nu`, the smoother the models.

    Parameters
    ----------
    nu : float, default 1.5
        Above 0 and at most 1000, or infinite. 0.5 is `Laplacian` and infinity is `RBF`.
        0.5, 1.5 and 2.5 have closed forms, and are much the fastest.
    sigma : float or array of shape (d,), default 1
        The length scale.

    Examples
    --------
    >>> Matern(nu=1.5)([0], [0, 1, 2]).round(3)
    array([[1.   , 0.483, 0.14 ]])
    """

    nu: float = 1.5
    sigma: ArrayLike = 1

    tunable = ("sigma",)
    reason = "it is an average of Gaussian kernels whose sigma^2 has a gamma law"

    def check(self) -> None:
        super().check()
        if self.nu != math.inf and positive(self.nu, "nu") > MAX_NU:
            raise ValueError(
                f"nu must be at most {MAX_NU}, got {self.nu}: for the limit, use RBF"
            )

    def profile(self, D: Array, d: int) -> Array:
        nu = float(self.nu)
        if nu == math.inf:
            return RBF().profile(D, d)
        D *= 2 * nu
        return matern(nu, t=np.sqrt(D, out=D))

    def latex(self, x: str, z: str) -> str:
        if self.nu == math.inf:
            return RBF(self.sigma).latex(x, z)
        nu = number(self.nu)
        t = bracket(rf"\sqrt{{{number(2 * self.nu)}}}\,{distance(x, z, self.scale)}")
        return rf"\frac{{2^{{1 - {nu}}}}}{{\Gamma({nu})}} {t}^{{{nu}}} K_{{{nu}}}{t}"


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
        D /= 2 * float(self.alpha)
        logs = np.log1p(D, out=D)  # 1 + D would round to 1 when alpha is huge
        logs *= -float(self.alpha)
        return exp(logs)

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


def check_lengths(lengths: Any, name: str) -> None:
    """Refuse anything but a positive number, or a list of them."""
    several = isinstance(lengths, list | tuple) or getattr(lengths, "ndim", 0) > 0
    if several and not len(lengths):
        raise ValueError(f"{name} is empty: give a number, or one for each feature")
    if getattr(lengths, "ndim", 0) == 1 and lengths.dtype == np.float64:
        array = np.asarray(lengths)  # there may be one for every word of a language
        lengths = [array.min(), array.max()]
    for length in lengths if several else [lengths]:
        positive(length, name)


def one_per_feature(k: Kernel, lengths: Any, X: Array, name: str) -> None:
    """Refuse a list of lengths that does not match the width of `X`."""
    if np.ndim(lengths) and len(lengths) != X.shape[1]:
        raise ValueError(
            f"{k!r} has lengths for {len(lengths)} features, but {name} has "
            f"{X.shape[1]}"
        )
