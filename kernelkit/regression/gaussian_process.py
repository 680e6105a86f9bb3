"""Gaussian-process regression: kernel ridge with error bars, as in lecture 14."""

from collections.abc import Collection
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils.validation import column_or_1d

from ..estimator import KernelEstimator
from ..kernels import RBF, as_kernel
from ..kernels.points import Points
from ..mercer import check_psd
from ..numerics.blocks import row_blocks
from ..numerics.primal import Primal, needs_primal
from ..numerics.solves import factorise, rounding_share
from ..numerics.symmetric import square_root
from ..validation import (
    Array,
    Seed,
    as_generator,
    as_targets,
    as_weights,
    check_fitted,
    non_negative,
    one_of,
    require_memory,
    whole,
)
from .gp_likelihood import least_noise
from .gp_tuning import tune
from .rounding import require_digits, unexplained

MAX_BLUR = 1e-4  # a rounding error in a variance, as a share of the variance of y
# With no noise, targets further than this share from any function have density 0.
MAX_MISS = 1e-6


class GaussianProcess(RegressorMixin, KernelEstimator):
    """The model y = f(x) + noise, where f has mean 0 and covariance k(x, z).

    With A = K + noise I, the posterior of f(x) has the mean k_x' A^-1 y and the
    variance k(x, x) - k_x' A^-1 k_x (lecture 14).

    The prediction is that of ``KernelRidge(kernel, lam=noise, fit_intercept=False)``.
    Far from the data it returns to 0, so centre y, or add a constant to the kernel.

    Parameters
    ----------
    kernel : Kernel, optional
        Its values are variances, in the squared units of y. By default ``RBF()`` or,
        if `tune` is set, ``1 * RBF()``, so that the variance is tuned too.
    noise : float
        The variance of the noise; 0 or more.
    tune : bool
        Whether to maximise the marginal likelihood over the noise and
        ``kernel.hyperparameters()``, starting from the values given. A 0 stays 0.
    fixed : list of str
        Hyperparameters to leave alone: "noise", or the end of a name in
        ``kernel.hyperparameters()``, such as "period".
    n_restarts : int
        How many more times to tune, from random starts. The best result is kept.
    random_state : int or Generator, optional
        For the restarts.

    Attributes
    ----------
    kernel_ : Kernel
    noise_ : float
        Those used in the fit: tuned, if `tune` is set.
    log_marginal_likelihood_ : float
        The log density of the targets under the prior. With no noise, it is -inf for
        targets that no function of the prior passes through.
    dual_coef_ : ndarray of shape (n,)

    Examples
    --------
    >>> gp = GaussianProcess(RBF(sigma=1), noise=0.01).fit([0, 1], [1, 2])
    >>> mean, std = gp.predict([0, 0.5, 10], return_std=True)
    >>> mean.round(2), std.round(2)
    (array([1.  , 1.64, 0.  ]), array([0.1 , 0.19, 1.  ]))
    """

    def __init__(
        self,
        kernel: Any = None,
        noise: float = 1.0,
        tune: bool = False,
        fixed: Collection[str] = (),
        n_restarts: int = 0,
        random_state: Seed = None,
    ) -> None:
        self.kernel = kernel
        self.noise = noise
        self.tune = tune
        self.fixed = fixed
        self.n_restarts = n_restarts
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Condition on n points `X` and targets `y`, shape (n,).

        A target of weight w counts as the mean of w readings: its noise is noise / w.
        """
        self.noise_ = non_negative(self.noise, "noise")
        X = self._training_points(X, sample_weight, will_tune=self.tune)
        if self.tune and self.kernel is None:
            self.kernel_ = 1 * self.kernel_
        targets = as_targets(y, len(X))
        if targets.ndim > 1:
            targets = column_or_1d(targets, warn=True)
        all_weights = as_weights(sample_weight, len(X))
        kept = all_weights > 0
        X, targets, weights = X[kept], targets[kept], all_weights[kept]
        parts = sum(1 for _ in self.kernel_.walk())
        require_memory(
            len(X) ** 2 * (6 + parts if self.tune else 1),
            f"An exact GaussianProcess on {len(X):,} points",
            "Fit a sample. For the mean alone, use Ridge(lam=noise, "
            "features=Nystroem(kernel), fit_intercept=False): see lecture 15.",
        )
        self._require_valid(self.kernel_, X)
        if self.tune:
            self._tune(X, targets, weights)
        alpha = self._condition(X, targets, self.noise_ / weights)
        self.dual_coef_ = np.zeros(len(kept))
        self.dual_coef_[kept] = alpha
        return self

    def _condition(self, X: Points, y: Array, noise: Array) -> Array:
        k, self._X = self.kernel_, X
        self._primal = None
        if noise.all() and needs_primal(k.n_features(X), k.diag(X) / noise, lam=1):
            return self._condition_in_the_primal(X, y, noise)
        rounding = rounding_share(len(X)) * k.diag(X).max()
        self._require_digits(rounding, 0.01 * noise.min(), y, np.ones(1))

        self._A = A = factorise(k(X), noise)  # K + noise I = L L'
        self._alpha = alpha = A.solve(y)
        self.log_marginal_likelihood_ = _log_density(
            y @ alpha, A.log_determinant, len(y)
        )
        if A.is_singular:
            self._check_the_solution(X, y, noise)
        return alpha

    def predict(
        self, X: Any, return_std: bool = False, include_noise: bool = False
    ) -> Any:
        """Return the posterior mean at m points, shape (m,).

        With `return_std`, return its standard deviation too. That is the uncertainty
        about f(x); with `include_noise`, it is the uncertainty about a new reading y.
        """
        X = self._query(X)
        mean = self._mean(X)
        if not return_std:
            return mean
        # Tall blocks, since each one reads the whole of L.
        blocks = row_blocks(len(X), len(self._X) // 64)
        variance = np.concatenate([self._variance(X[rows]) for rows in blocks])
        return mean, np.sqrt(variance + self.noise_ * bool(include_noise))

    def covariance(self, X: Any) -> Array:
        """Return the posterior covariance of f at m points, shape (m, m)."""
        X = self._query(X)
        _require_room_for_covariance(X)
        if self._primal:
            R = self._primal.covariance_root(X, noise=1)
            return R.T @ R
        V = self._A.whiten(self.kernel_(X, self._X).T)
        C = self.kernel_(X) - V.T @ V
        np.fill_diagonal(C, np.maximum(C.diagonal(), 0))
        return C

    def sample(self, X: Any, n_samples: int = 1, random_state: Seed = None) -> Array:
        """Draw functions f from the posterior, one to a row: shape (n_samples, m)."""
        return self.predict(X) + _draw(self.covariance(X), n_samples, random_state)

    def sample_prior(
        self, X: Any, n_samples: int = 1, random_state: Seed = None
    ) -> Array:
        """Draw functions from the prior, as `sample` does. This needs no fit."""
        k = RBF() if self.kernel is None else as_kernel(self.kernel)
        X = k.points(X)
        _require_room_for_covariance(X)
        self._require_valid(k, X)
        return _draw(k(X), n_samples, random_state)

    def _query(self, X: Any) -> Points:
        check_fitted(self, "dual_coef_")
        return self._query_points(X)

    @staticmethod
    def _require_valid(k: Any, X: Points) -> None:
        some = X[:: len(X) // 500 + 1]
        if not (k.is_proved or (report := check_psd(k(some)))):
            raise ValueError(
                f"{k!r} is not a covariance, since it makes some variance negative: on "
                f"{len(some)} of these points, {report.evidence}"
            )

    def _tune(self, X: Points, y: Array, weights: Array) -> None:
        names = [*self.kernel_.hyperparameters(), "noise"]
        fixed = set()
        for end in [self.fixed] if isinstance(self.fixed, str) else self.fixed:
            matches = [name for name in names if f"__{name}".endswith(f"__{end}")]
            fixed.update(matches or [one_of(end, "each entry of fixed", names)])
        restarts = whole(self.n_restarts, "n_restarts", minimum=0)
        rng = as_generator(self.random_state)
        self.kernel_, self.noise_ = tune(
            self.kernel_, self.noise_, (X, y, weights), fixed, restarts, rng
        )
        added = least_noise(weights * self.kernel_.diag(X))
        self._require_digits(added, 0.01 * self.noise_, y, weights)
        if "noise" not in fixed or self.noise_ < added:
            self.noise_ += added

    def _mean(self, X: Points) -> Array:
        if self._primal:
            return self._primal.centred(X) @ self._w
        return self.kernel_.dot(X, self._X, self._alpha)  # k_x' alpha

    def _variance(self, X: Points) -> Array:
        if self._primal:
            return np.sum(self._primal.covariance_root(X, noise=1) ** 2, axis=0)
        V = self._A.whiten(self.kernel_(X, self._X).T)  # L^-1 k_x
        return np.maximum(self.kernel_.diag(X) - np.sum(V**2, axis=0), 0)

    def _condition_in_the_primal(self, X: Points, y: Array, noise: Array) -> Array:
        """The same posterior, where K would lose the noise to rounding, as on years."""
        self._primal = primal = Primal(
            self.kernel_.features, X, 1 / noise, centre=False
        )
        s = np.sqrt(noise)
        w, alpha = primal.solve((y / s)[:, None], lam=1)
        require_digits(primal.rounding(w), y, noise.min(), "features", "noise")
        self._w, log_det = w[:, 0], primal.log_determinant(1) + np.log(noise).sum()
        misfit = np.sum(alpha**2) + np.sum(w**2)
        self.log_marginal_likelihood_ = _log_density(misfit, log_det, len(y))
        return alpha[:, 0] / s

    def _check_the_solution(self, X: Points, y: Array, noise: Array) -> None:
        """A is singular, so there may be no function of the prior through the data."""
        residual = y - self._mean(X) - noise * self._alpha
        if np.abs(residual).max() > MAX_MISS * np.abs(y).max():
            self.log_marginal_likelihood_ = -np.inf
            if self.kernel_.n_features(X) > self._A.rank:  # then rounding took the rest
                error = unexplained(residual, X, np.ones(len(y)))
                require_digits(error, y, noise.min(), "kernel's values", "noise")

    def _require_digits(
        self, rounding: float, allowed: float, y: Array, weights: Array
    ) -> None:
        if np.ptp(y) and rounding > max(allowed, MAX_BLUR * y.var() * weights.mean()):
            raise ValueError(
                f"the values of {self.kernel_!r} are so large here that rounding, "
                f"about {rounding:.1g}, blurs both the noise and the variance of y, "
                f"{y.var():.2g}. Centre and scale X and y"
            )


def _log_density(misfit: float, log_determinant: float, n: int) -> float:
    return float(-0.5 * (misfit + log_determinant + n * np.log(2 * np.pi)))


def _require_room_for_covariance(X: Points) -> None:
    require_memory(
        4 * len(X) ** 2,
        f"the joint distribution of {len(X):,} points",
        "Use fewer, or predict(X, return_std=True) for each point by itself.",
    )


def _draw(C: Array, n_samples: int, random_state: Seed) -> Array:
    """Rows with mean 0 and covariance C, which is usually too singular for Cholesky."""
    size = (whole(n_samples, "n_samples"), len(C))
    # The symmetric square root moves smoothly with C, so a seed gives like curves.
    return as_generator(random_state).normal(size=size) @ square_root(C)
