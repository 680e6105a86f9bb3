"""Kernels that see two vectors only through their inner product (lecture 7)."""

import math
from abc import abstractmethod

import numpy as np

from ..numerics.products import inner_products_with, squared_norms
from ..numerics.special import whole_power
from ..validation import Array, real, whole
from .algebra import Kernel, keeps_valid
from .expansions import power_features
from .formulas import affine, bracket
from .points import Rows


class DotProduct(Kernel):
    """A kernel g(x.z). A subclass writes g, as `profile`."""

    takes_sparse = True

    @abstractmethod
    def profile(self, xz: Array) -> Array:
        """Return the kernel's values, given inner products that it may overwrite."""

    def against(self, Z: Array) -> Rows:
        products = inner_products_with(Z)
        return lambda X: np.asarray(self.profile(products(X)), dtype=float)

    def diagonal(self, X: Array) -> Array:
        return self.profile(squared_norms(X))


class Linear(DotProduct):
    """The kernel x.z + c, whose models are straight lines and planes (lecture 7).

    Parameters
    ----------
    c : float, default 0
        The offset; not negative.

    Examples
    --------
    >>> Linear()([[1, 2]], [[3, 4], [0, 1]])
    array([[11.,  2.]])
    """

    c: float = 0

    tunable = ("c",)
    reason = "it is an inner product, of the features x and sqrt(c)"

    def check(self) -> None:
        keeps_valid(self.c, "c")

    def profile(self, xz: Array) -> Array:
        return np.add(xz, float(self.c), out=xz)

    def feature_map(self, X: Array, degree: int | None) -> Array:
        return np.insert(X, 0, math.sqrt(self.c), axis=1) if self.c else X.copy()

    def latex(self, x: str, z: str) -> str:
        return affine(1, self.c, x, z)


class Polynomial(DotProduct):
    """The kernel (slope x.z + c)^degree, whose features are monomials (lecture 7).

    Parameters
    ----------
    degree : int, default 2
        A whole number, 1 or more.
    c : float, default 1
        Not negative. With 0, only monomials of exactly this degree remain.
    slope : float, default 1
        Not negative.

    Examples
    --------
    >>> Polynomial(degree=2, c=1)([1, 2])
    array([[ 4.,  9.],
           [ 9., 25.]])
    """

    degree: int = 2
    c: float = 1
    slope: float = 1

    tunable = ("c", "slope")
    reason = (
        "slope x.z + c is an inner product when slope and c are not negative, and a "
        "whole power is a repeated product of kernels"
    )

    def check(self) -> None:
        whole(self.degree, "degree")
        keeps_valid(self.c, "c")
        keeps_valid(self.slope, "slope")

    def profile(self, xz: Array) -> Array:
        xz *= float(self.slope)
        xz += float(self.c)
        return whole_power(xz, int(self.degree))

    def feature_map(self, X: Array, degree: int | None) -> Array:
        linear = Linear(self.c).feature_map(math.sqrt(self.slope) * X, degree)
        return power_features(linear, int(self.degree))

    def latex(self, x: str, z: str) -> str:
        return f"{bracket(affine(self.slope, self.c, x, z))}^{{{int(self.degree)}}}"


class Sigmoid(DotProduct):
    """The function tanh(slope x.z + c). It is not a valid kernel (lecture 9).

    Its Gram matrix can be PSD on a particular sample, so estimators accept it, and
    warn when it is not.

    Parameters
    ----------
    slope : float, default 1
    c : float, default 0

    Examples
    --------
    >>> np.linalg.eigvalsh(Sigmoid()([1, 2])).round(2)
    array([-0.09,  1.85])
    """

    slope: float = 1
    c: float = 0

    doubt = (
        "with a positive slope it is never PSD on the whole line, though it can be "
        "on a sample"
    )

    def check(self) -> None:
        real(self.slope, "slope")
        real(self.c, "c")

    def profile(self, xz: Array) -> Array:
        xz *= float(self.slope)
        xz += float(self.c)
        return np.tanh(xz, out=xz)

    def latex(self, x: str, z: str) -> str:
        return rf"\tanh{bracket(affine(self.slope, self.c, x, z))}"
