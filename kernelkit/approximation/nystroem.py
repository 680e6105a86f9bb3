"""Nystroem's method: project every phi(x) onto the span of a few landmarks.

If the landmarks Z have the Gram matrix L L', the projection has the coordinates
L^-1 k(Z, x), and the inner product of two projections is k(x, Z) k(Z, Z)^-1 k(Z, z).
"""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import qr

from ..feature_space.geometry import require_resolution
from ..mercer import check_psd
from ..numerics.blocks import for_blocks
from ..numerics.solves import factorise, rounding_share
from ..validation import Array, as_generator, as_weights, require_memory, whole
from .base import KernelApproximation

PANEL = 64  # features computed by one matrix product


class Nystroem(KernelApproximation):
    """Features from the kernel's values at landmarks drawn from the training points.

    The approximation is exact if either point is a landmark, and never overstates
    k(x, x). Its error falls quickly if the eigenvalues of the Gram matrix do.

    Parameters
    ----------
    kernel : Kernel, optional
        By default ``RBF()``. Any valid kernel will do, those on strings and graphs too.
    n_components : int
        The number of landmarks and of features. With fewer points than this, every
        point is a landmark, and there is one feature for each.
    random_state : int or Generator, optional

    Attributes
    ----------
    landmarks_ : m points
    landmark_indices_ : ndarray of shape (m,)
        Their rows in the training data.
    rank_ : int
        The dimension of their span. Features beyond it are 0.
    rounding_ : float
        If the rank is not full, parts of the kernel this small may have been dropped
        as rounding. `Ridge` refuses a penalty under which they would have mattered.

    Examples
    --------
    Three landmarks span all the features of a quadratic kernel on the line.

    >>> from kernelkit import Polynomial
    >>> k = Polynomial(degree=2)
    >>> nystroem = Nystroem(k, n_components=3, random_state=0).fit(range(10))
    >>> Phi = nystroem.transform([-1, 0.5, 20])
    >>> np.allclose(Phi @ Phi.T, k([-1, 0.5, 20]))
    True
    """

    def fit(
        self, X: Any, y: None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Draw landmarks from the n points `X`, in proportion to their weights."""
        self.__dict__.pop("_n_features_out", None)
        m = whole(self.n_components, "n_components")
        X = self._training_points(X, sample_weight)
        weights = as_weights(sample_weight, len(X))
        rows = np.flatnonzero(weights)
        m = min(m, len(rows))
        require_memory(4 * m**2, f"Nystroem with {m:,} landmarks", "Use fewer.")
        p = weights[rows] / weights.sum() if np.ptp(weights[rows]) else None
        chosen = as_generator(self.random_state).choice(rows, m, replace=False, p=p)
        self.landmark_indices_, self.landmarks_ = chosen, X[chosen]

        K = self.kernel_(self.landmarks_)
        spread, size = K.diagonal().mean() - K.mean(), K.diagonal().max()
        require_resolution(self.kernel_, self.landmarks_, spread, size)
        try:
            factor = factorise(K, lam=0.0)
        except np.linalg.LinAlgError:
            raise ValueError(
                f"{self.kernel_!r} is not a valid kernel, so it has no features: on "
                f"the landmarks, {check_psd(self.kernel_(self.landmarks_)).evidence}"
            ) from None
        # Rotating features changes no inner product. This rotation makes the map
        # triangular, which halves the work of applying it.
        self.rank_, self._map = factor.rank, np.zeros((m, m))
        if factor.rank:
            self._map[: factor.rank] = qr(factor.whiten(np.eye(m)), mode="r")[0]
        self.rounding_ = rounding_share(m) * size if factor.is_singular else 0.0
        self._n_features_out = m
        return self

    def transform(self, X: Any) -> Array:
        """Return the features of n points, shape (n, m)."""
        X = self._points_to_transform(X)
        Phi = self.kernel_(X, self.landmarks_)

        def apply_map(rows: slice) -> None:
            # Feature j needs only the kernel's values from j on, so it can replace one.
            for j in range(0, self.rank_, PANEL):
                panel = slice(j, j + PANEL)
                Phi[rows, panel] = Phi[rows, j:] @ self._map[panel, j:].T
            Phi[rows, self.rank_ :] = 0

        for_blocks(apply_map, len(Phi), min(Phi.shape[1], PANEL))
        return Phi
