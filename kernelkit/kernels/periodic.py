"""The periodic kernel: a Gaussian kernel on points wrapped round a circle."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ..numerics.products import at_entries, with_values
from ..validation import Array
from .algebra import Kernel
from .formulas import bracket, number
from .points import Rows
from .radial import RBF, check_lengths, one_per_feature


class Periodic(Kernel):
    """The kernel exp(-2 sin^2(pi (x - z) / period) / sigma^2), whose models repeat.

    In several dimensions it is the product of this over the coordinates. (With the
    Euclidean distance in place of x - z it would not be valid.) See lecture 8.

    Parameters
    ----------
    period : float or array of shape (d,), default 1
    sigma : float or array of shape (d,), default 1
        The length scale round the circle, in radians.

    Examples
    --------
    >>> Periodic(period=7)([0], [0, 3.5, 7, 700]).round(3)
    array([[1.   , 0.135, 1.   , 1.   ]])
    """

    period: ArrayLike = 1
    sigma: ArrayLike = 1

    takes_sparse = True
    tunable = ("period", "sigma")
    reason = (
        "it is a Gaussian kernel, warped by the map that takes each coordinate to a "
        "point on a circle"
    )

    def check(self) -> None:
        check_lengths(self.period, "period")
        check_lengths(self.sigma, "sigma")

    def points(self, X: Any, name: str = "X") -> Array:
        X = super().points(X, name)
        one_per_feature(self, self.period, X, name)
        one_per_feature(self, self.sigma, X, name)
        return X

    def against(self, Z: Array) -> Rows:
        gaussian = RBF().against(self._on_circles(Z))
        return lambda X: gaussian(self._on_circles(X))

    def diagonal(self, X: Array) -> Array:
        return np.ones(len(X))

    def feature_map(self, X: Array, degree: int | None) -> Array:
        centre = np.repeat([[1], [0]], X.shape[1], axis=1) / np.asarray(self.sigma)
        return RBF().feature_map(self._on_circles(X) + centre.ravel(), degree)

    def latex(self, x: str, z: str) -> str:
        period = "p_j" if np.ndim(self.period) else number(self.period)
        sigma = r"\sigma_j" if np.ndim(self.sigma) else number(self.sigma)
        angle = rf"\frac{{\pi {{({x} - {z})}}^{{(j)}}}}{{{period}}}"
        return r"\exp" + bracket(rf"-\sum_j \frac{{2}}{{{{{sigma}}}^2}} \sin^2 {angle}")

    def _on_circles(self, X: Any) -> Any:
        """Each circle passes through the origin, so that sparse points stay sparse."""
        if not sparse.issparse(X):
            return np.hstack(_on_circle(X, self.period, self.sigma))
        period, sigma = at_entries(self.period, X), at_entries(self.sigma, X)
        halves = [with_values(X, half) for half in _on_circle(X.data, period, sigma)]
        return sparse.hstack(halves, format="csr")


def _on_circle(x: Array, period: Any, sigma: Any) -> list[Array]:
    period, sigma = np.asarray(period, dtype=float), np.asarray(sigma, dtype=float)
    # The remainder is exact, so a timestamp keeps its phase.
    angle = 2 * np.pi * (np.fmod(x, period) / period)
    return [(np.cos(angle) - 1) / sigma, np.sin(angle) / sigma]
