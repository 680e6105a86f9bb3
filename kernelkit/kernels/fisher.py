"""The Fisher kernel of a mixture of Gaussians."""

import math
from functools import cached_property

import numpy as np
from scipy.special import ndtri, softmax

from ..numerics.blocks import one_blas_thread
from ..validation import Array, one_of
from .generative import ModelKernel

MAX_PARAMETERS = 2000  # the Fisher information costs their cube
DRAWS_A_PARAMETER = 64
MIN_DRAWS = 4096
NO_INFORMATION = 1e-10  # a share of the largest eigenvalue that is only rounding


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

    def feature_map(self, X: Array, degree: int | None) -> Array:
        with one_blas_thread():  # the products are too thin to repay sharing out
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
