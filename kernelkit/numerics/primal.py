"""The turn to the primal: work with the features Phi, where K has too few digits.

K = Phi Phi' squares the data. On years or timestamps, a linear or polynomial kernel's
values are then so large that their differences are rounded away. The features still
hold them, and the singular value decomposition Phi = Q diag(sqrt(mu)) V' gives K's
eigenvalues mu and eigenvectors Q without ever forming K.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import lapack, qr, svd

from ..validation import Array
from .solves import EPS, rounding_share

MAX_FEATURES = 2000
LAM_OVER_ROUNDING = 1e6  # a penalty this far above K's rounding keeps six digits
MAX_PLAIN_CONDITION = 1e8  # beyond it, the faster SVD blurs the small singular values


def needs_primal(n_features: float, diagonal: Array, lam: float) -> bool:
    """Whether K + lam I would lose digits that a short feature map can save."""
    rounding = rounding_share(len(diagonal)) * diagonal.max()
    return bool(n_features <= MAX_FEATURES and lam <= LAM_OVER_ROUNDING * rounding)


class Primal:
    """The features `phi` of the points `X`, weighted, centred if asked, and decomposed.

    Row i of Phi is ``sqrt(weights[i]) * centred(X)[i]``. Targets are to be weighted
    and centred likewise.

    Attributes
    ----------
    mu : ndarray of shape (rank,)
        The eigenvalues of Phi Phi' that are more than rounding, largest first.
    Q : ndarray of shape (n, rank)
        Their eigenvectors.
    V : ndarray of shape (m, rank)
        The matching axes in feature space.

    Examples
    --------
    >>> x = 1.7e9 + np.array([[0.0], [1], [2]])
    >>> Primal(np.copy, x, np.ones(3), centre=True).mu
    array([2.])
    """

    def __init__(
        self, phi: Callable[[Any], Array], X: Any, weights: Array, centre: bool
    ) -> None:
        self._phi, Phi = phi, phi(X)
        self._size = np.abs(Phi).max(axis=0)
        # Subtracting one point is exact, where subtracting the mean is rounded.
        self._origin = Phi[weights.argmax()] * centre
        Phi = Phi - self._origin
        self._mean = weights @ Phi / weights.sum() * centre
        Phi -= self._mean
        Phi *= np.sqrt(weights)[:, None]
        self.Q, singular_values, self.V = _accurate_svd(Phi)
        self.mu = singular_values**2

    @property
    def mean(self) -> Array:
        """What `centred` subtracts from the features."""
        return self._origin + self._mean

    def centred(self, X: Any) -> Array:
        """Return the features of any points, less their training mean if centred."""
        return self._phi(X) - self._origin - self._mean

    def solve(self, Y: Array, lam: float) -> tuple[Array, Array]:
        """Return ridge's w = (Phi'Phi + lam I)^-1 Phi'Y, and alpha = (K + lam I)^-1 Y.

        `Y` has one column a target. With lam = 0, each is the shortest solution.
        """
        along = self.Q.T @ Y
        shrunk = along / (self.mu + lam)[:, None]
        w, alpha = (self.V * np.sqrt(self.mu)) @ shrunk, self.Q @ shrunk
        if lam > 0 and len(self.mu) < len(Y):  # what no function of the kernel can fit
            with np.errstate(over="ignore"):
                alpha += (Y - self.Q @ along) / lam
        return w, alpha

    def rounding(self, w: Array) -> Array:
        """The error that the features' own rounding leaves in w . phi(x)."""
        return EPS * self._size @ np.abs(w)

    def eigenpairs(self) -> tuple[Array, Array]:
        """Return all n eigenvalues of K, its zeros included, and the eigenvectors."""
        n, rank = self.Q.shape
        rest = qr(self.Q)[0][:, rank:]
        return np.pad(self.mu, (0, n - rank)), np.hstack([self.Q, rest])

    def log_determinant(self, lam: float) -> float:
        """Return log det(K + lam I), for a positive lam."""
        n, rank = self.Q.shape
        return float(np.log(self.mu + lam).sum() + (n - rank) * np.log(lam))

    def covariance_root(self, X: Any, noise: float) -> Array:
        """Return R, one column a point, with R'R the posterior covariance of f there.

        The weights have the covariance noise (Phi'Phi + noise I)^-1. A variance is then
        a sum of squares, where the dual subtracts two huge numbers.
        """
        rest = qr(self.V)[0][:, len(self.mu) :]  # axes on which the data are silent
        root = np.hstack([self.V * np.sqrt(noise / (self.mu + noise)), rest])
        return (self.centred(X) @ root).T


def _accurate_svd(Phi: Array) -> tuple[Array, Array, Array]:
    """Return Q, s and V with Phi = Q diag(s) V', whatever the units of the columns."""
    # Pivoting is slow on a tall matrix, so first make it square: Phi = H R.
    R, times_H = _householder_qr(Phi)
    # Judge the rank with columns of equal length, so that a small one is not lost.
    size = np.hypot.reduce(R, axis=0, initial=0.0)
    Q, R, order = qr(R / np.where(size > 0, size, 1), mode="economic", pivoting=True)
    rounding = rounding_share(Phi.shape[1] + int(np.sqrt(len(Phi))))
    rank = int(np.sum(np.abs(R.diagonal()) > rounding))
    # Put the largest columns first: QR iteration then keeps the small ones' digits.
    P, R, order = qr(R[:rank, np.argsort(order)] * size, mode="economic", pivoting=True)
    pivots = np.abs(R.diagonal())
    is_graded = rank and pivots[0] > MAX_PLAIN_CONDITION * pivots[-1]
    V, s, Ut = svd(R.T, False, lapack_driver="gesvd" if is_graded else "gesdd")
    return times_H(Q[:, :rank] @ (P @ Ut.T)), s, V[np.argsort(order)]


def _householder_qr(A: Array) -> tuple[Array, Callable[[Array], Array]]:
    """Return R and the function ``B -> H @ B``, where A = H R and H'H = I."""
    k = min(A.shape)
    if k == 0:  # LAPACK refuses a matrix with no columns
        return A[:0], lambda B: A
    packed, T, _ = lapack.dgeqrt(k, A)  # H is the first k columns of I - W T W'
    R, W = np.triu(packed[:k]), packed[:, :k]
    W[:k] = np.tril(W[:k], -1) + np.eye(k)

    def times_H(B: Array) -> Array:
        product = W @ -(T @ (W[:k].T @ B))
        product[:k] += B
        return product

    return R, times_H
