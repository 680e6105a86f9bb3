"""Random Fourier features: a kernel as an average of waves."""

from typing import Any, Self

import numpy as np

from ..numerics.blocks import for_blocks
from ..validation import Array, as_generator, require_memory, whole
from .base import KernelApproximation
from .spectra import draw_frequencies, variance

MAX_PHASE = 1e13  # float64 knows an angle this large to a thousandth of a radian


class RandomFourierFeatures(KernelApproximation):
    """The features cos(omega . x) and sin(omega . x), for random frequencies omega.

    Their inner product is an unbiased estimate of the kernel, exact where x = z. Its
    error falls as 1 / sqrt(n_components), in any dimension.

    Parameters
    ----------
    kernel : Kernel, optional
        `RBF` (the default), `Laplacian`, `Exponential`, `Matern`, `RationalQuadratic`,
        `Periodic` or `Constant`, or multiples, sums, products and powers of them.
    n_components : int
        The number of features: a cosine and a sine for each frequency. If it is odd,
        the last frequency has their sum, and k(x, x) is no longer exact.
    random_state : int or Generator, optional

    Attributes
    ----------
    frequencies_ : ndarray of shape (ceil(n_components / 2), d)

    Examples
    --------
    >>> from kernelkit import RBF
    >>> waves = RandomFourierFeatures(RBF(), n_components=20_000, random_state=0)
    >>> Phi = waves.fit_transform([0, 1])
    >>> (Phi @ Phi.T).round(1)
    array([[1. , 0.6],
           [0.6, 1. ]])
    """

    def fit(self, X: Any, y: None = None) -> Self:
        """Draw the frequencies. Of `X`, only the number of features is used."""
        self.__dict__.pop("_n_features_out", None)
        m = whole(self.n_components, "n_components")
        X = self._training_points(X)
        if X.ndim != 2:
            raise ValueError("only vectors have frequencies: use Nystroem")
        d = X.shape[1]
        require_memory(m * d, f"drawing {m:,} components", "Use fewer.")
        rng = as_generator(self.random_state)
        self.frequencies_ = draw_frequencies(self.kernel_, (m + 1) // 2, d, rng)
        self._typical_frequency = np.quantile(np.abs(self.frequencies_), 0.25, axis=0)
        self._amplitude = np.sqrt(2 * variance(self.kernel_, d) / m)
        self._n_features_out = m
        return self

    def transform(self, X: Any) -> Array:
        """Return the cosines and then the sines, shape (n, n_components)."""
        X = self._points_to_transform(X)
        if (np.abs(X) * self._typical_frequency).max() > MAX_PHASE:
            raise ValueError(
                f"X lies over {MAX_PHASE:g} of the kernel's length scales from 0, so "
                "rounding loses the phase of a wave. Centre the data, or use Nystroem"
            )
        Phi = np.empty((len(X), self._n_features_out))
        half_frequencies = np.ascontiguousarray(self.frequencies_.T / 2)
        pairs, a = self._n_features_out // 2, self._amplitude

        def fill(rows: slice) -> None:
            # With t = tan(angle / 2), cos = 2 / (1 + t^2) - 1 and sin = 2t / (1 + t^2).
            # One tangent costs far less than a sine and a cosine.
            t = np.dot(X[rows], half_frequencies)
            np.tan(t, out=t)
            cos = t * t
            cos += 1
            np.divide(2 * a, cos, out=cos)
            sin = np.multiply(t, cos, out=t)
            cos -= a
            Phi[rows, : cos.shape[1]] = cos
            Phi[rows, cos.shape[1] :] = sin[:, :pairs]
            if cos.shape[1] > pairs:
                Phi[rows, pairs] = (cos[:, -1] + sin[:, -1]) / np.sqrt(2)

        for_blocks(fill, *Phi.shape)
        return Phi
