"""Kernels that compare points through a fitted mixture of Gaussians (lecture 12)."""

import copy
import math
from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri, softmax

from ..validation import Array, check_features, check_fitted, one_of
from .algebra import Kernel
from .points import Rows

LOG_TINY = -340  # the square of a density below this is less than a float can hold
MAX_PARAMETERS = 2000  # the Fisher information costs their cube
DRAWS_A_PARAMETER = 64
MIN_DRAWS = 4096
NO_INFORMATION = 1e-10  # a share of the largest eigenvalue that is only rounding


class ModelKernel(Kernel):
    """The inner product of features made from a model. A subclass writes `phi`."""

    model: Any

    by_tiles = False

    @abstractmethod
    def phi(self, X: Array) -> Array:
        """Return the features of checked points."""

    def check(self) -> None:
        if not hasattr(self.model, "covariance_type"):
            raise TypeError(
                "model must be a fitted sklearn.mixture.GaussianMixture, got "
                f"{self.model!r:.60}. For another model, give its features to "
                "FeatureKernel"
            )
        check_fitted(self.model, "precisions_cholesky_")
        # Fitting the caller's model again must not change this kernel.
        vars(self)["model"] = copy.deepcopy(self.model)

    def points(self, X: Any, name: str = "X") -> Array:
        points = super().points(X, name)
        check_features(self.model, X, points)
        return points

    def against(self, Z: Array) -> Rows:
        Phi_Z = self.phi(Z)
        return lambda X: self.phi(X) @ Phi_Z.T

    def diagonal(self, X: Array) -> Array:
        return np.square(self.phi(X)).sum(axis=1)

    def feature_map(self, X: Array, degree: int | None) -> Array:
        return self.phi(X)

    @cached_property
    def _factors(self) -> Array:
        """For each component, the triangular U with U U' the inverse covariance."""
        U, (m, d) = self.model.precisions_cholesky_, self.model.means_.shape
        if self.model.covariance_type in ("diag", "spherical"):
            U = U.reshape(m, -1, 1) * np.eye(d)
        return np.broadcast_to(U, (m, d, d)).astype(float)

    @cached_property
    def _log_peaks(self) -> Array:
        """Each component's log density at its mean."""
        scales = self._factors.diagonal(axis1=1, axis2=2)
        return np.log(scales / math.sqrt(2 * math.pi)).sum(axis=1)

    @cached_property
    def _weights(self) -> Array:
        return self.model.weights_.astype(float)

    def _standardise(self, X: Array) -> tuple[Array, Array]:
        """Return each x in each component's units, (n, m, d), and log p(x | j), (n, m).

        Subtracting the mean first keeps the digits that the model's own methods lose
        on data far from the origin.
        """
        u = ((X - self.model.means_[:, None]) @ self._factors).transpose(1, 0, 2)
        return u, self._log_peaks - np.einsum("ijk,ijk->ij", u, u) / 2


class MixtureKernel(ModelKernel):
    """The density of x and z as two draws from the same component of a mixture.

    That is, the sum over components j of p(j) p(x | j) p(z | j). Densities are tiny in
    the tails and in many dimensions, so most uses want `normalized`.

    Parameters
    ----------
    model : sklearn.mixture.GaussianMixture
        Already fitted. The kernel keeps a copy, and never fits it again.

    Examples
    --------
    >>> from sklearn.mixture import GaussianMixture
    >>> model = GaussianMixture(2, random_state=0).fit([[0], [1], [10], [11]])
    >>> MixtureKernel(model).normalized()([0], [1, 10]).round(6)
    array([[1., 0.]])
    """

    reason = "it is an inner product, of the features sqrt(p(j)) p(x | j)"

    def phi(self, X: Array) -> Array:
        typical = self._log_peaks.max() - X.shape[1] / 2
        if typical < LOG_TINY:
            raise ValueError(
                f"this model's densities are about exp({typical:.0f}), so their "
                "products round to 0. Use MixtureKernel(model).normalized()"
            )
        return np.exp(self._log_features(X))

    def normalized(self) -> Kernel:
        """Return k(x, z) / sqrt(k(x, x) k(z, z)), right even where k underflows."""
        if self.is_altered:
            return super().normalized()
        return NormalizedMixture(self.model)

    def latex(self, x: str, z: str) -> str:
        return rf"\sum_j p(j) \, p({x} \mid j) \, p({z} \mid j)"

    def _log_features(self, X: Array) -> Array:
        return self._standardise(X)[1] + np.log(self._weights) / 2


class NormalizedMixture(MixtureKernel):
    """`MixtureKernel` with its features scaled to length 1 before they leave logs."""

    reason = "it is an inner product, of sqrt(p(j)) p(x | j) scaled to length 1"
    is_altered = False  # its features and diagonal still come from phi

    def phi(self, X: Array) -> Array:
        logs = self._log_features(X)
        F = np.exp(logs - logs.max(axis=1, keepdims=True))
        return F / np.linalg.norm(F, axis=1, keepdims=True)

    def latex(self, x: str, z: str) -> str:
        k = super().latex
        return rf"\frac{{{k(x, z)}}}{{\sqrt{{{k(x, x)} \; {k(z, z)}}}}}"

    def __repr__(self) -> str:
        return f"MixtureKernel(model={self.model!r}).normalized()"


class FisherKernel(ModelKernel):
    """g(x)' F^-1 g(z), where g is the gradient of log p with respect to the parameters.

    Two points are alike if they would pull the model the same way (Jaakkola and
    Haussler 1998). The Fisher information F = E[g g'] has no formula for a mixture, so
    it is integrated over fixed quasi-random draws from the model. For the means of a
    single Gaussian that is exact, and the kernel is (x - mean)' cov^-1 (z - mean).

    Parameters
    ----------
    model : sklearn.mixture.GaussianMixture
        Already fitted. The kernel keeps a copy, and never fits it again.
    parameters : {"means", "all"}, default "means"
        What the gradient is taken with respect to: "all" adds the weights and the
        covariances. At most 2,000 numbers.

    Examples
    --------
    >>> from sklearn.mixture import GaussianMixture
    >>> model = GaussianMixture(1).fit([[-2], [2]])  # mean 0, variance 4
    >>> FisherKernel(model)([2], [-2, 6]).round(4)
    array([[-1.,  3.]])
    """

    parameters: str = "means"

    reason = "it is an inner product, of the features F^(-1/2) g(x)"

    def check(self) -> None:
        super().check()
        one_of(self.parameters, "parameters", ("means", "all"))
        if self._n_scores > MAX_PARAMETERS:
            raise ValueError(
                f"this model has {self._n_scores:,} parameters to differentiate, and "
                f"the limit is {MAX_PARAMETERS:,}. Use fewer components or features"
            )

    def phi(self, X: Array) -> Array:
        return self._scores(X) @ self._inverse_root

    def latex(self, x: str, z: str) -> str:
        return rf"\nabla \log p({x})^\top F^{{-1}} \, \nabla \log p({z})"

    def _scores(self, X: Array) -> Array:
        """Return g(x), with each parameter measured in its component's own units.

        F^-1 undoes any such change of units, and these keep F near the identity.
        """
        u, log_densities = self._standardise(X)
        posterior = softmax(log_densities + np.log(self._weights), axis=1)
        share = (posterior / np.sqrt(self._weights))[:, :, None]
        scores = [share * u]
        if self.parameters == "all":
            scores.append(share - np.sqrt(self._weights)[:, None])
            i, j = np.triu_indices(X.shape[1])
            match self.model.covariance_type:
                case "full":
                    scores.append(share * (u[..., i] * u[..., j] - (i == j)))
                case "tied":
                    spread = u[..., i] * u[..., j] - (i == j)
                    scores.append(np.einsum("nm,nmp->np", posterior, spread))
                case "diag":
                    scores.append(share * (u**2 - 1))
                case "spherical":
                    scores.append(share * (u**2 - 1).sum(axis=2, keepdims=True))
        return np.hstack([part.reshape(len(X), -1) for part in scores])

    @cached_property
    def _n_scores(self) -> int:
        return self._scores(self.model.means_[:1].astype(float)).shape[1]

    @cached_property
    def _inverse_root(self) -> Array:
        """F^(-1/2), without the directions in which the model cannot change."""
        m, d = self.model.means_.shape
        draws = _normal_draws(max(MIN_DRAWS, DRAWS_A_PARAMETER * self._n_scores / m), d)
        F = np.zeros((self._n_scores, self._n_scores))
        components = zip(self._weights, self.model.means_, self._factors, strict=True)
        for weight, mean, U in components:
            for X in np.split(mean + draws @ np.linalg.inv(U), len(draws) // MIN_DRAWS):
                g = self._scores(X)
                F += weight / len(draws) * (g.T @ g)
        eigenvalues, V = np.linalg.eigh(F)
        kept = eigenvalues > NO_INFORMATION * eigenvalues[-1]
        return V[:, kept] / np.sqrt(eigenvalues[kept])


def _normal_draws(at_least: float, d: int) -> Array:
    """Return evenly spread normal points, with mean 0 and covariance I exactly."""
    from scipy.stats import qmc

    corners = qmc.Sobol(d, bits=30, seed=0).random_base2(
        math.ceil(math.log2(at_least / 2))
    )
    half = ndtri(corners + 2.0**-31)  # the middle of each cell, so never ndtri(0)
    draws = np.vstack([half, -half])
    return draws @ np.linalg.inv(np.linalg.cholesky(draws.T @ draws / len(draws))).T
