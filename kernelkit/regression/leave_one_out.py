"""Exact leave-one-out for many penalties, from one factorisation.

With G = (K + lam I)^-1 and alpha = G y, the model fitted without point i misses y_i by
alpha_i / G_ii (lecture 6).
"""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import LinAlgWarning, svd

from ..kernels.points import Points
from ..numerics.blocks import one_blas_thread
from ..validation import Array, as_finite, positive
from .dual import DualSystem
from .factorisation import indefinite_error
from .kernel_ridge import RidgeInTheDual
from .rounding import has_few_features, lost_in_rounding
from .tridiagonal import Tridiagonal

DEFAULT_LAMS = np.logspace(-6, 3, 19)
CLEAR_OF_ROUNDING = 1e3  # a penalty this many times the least keeps seven digits


class KernelRidgeCV(RidgeInTheDual):
    """`KernelRidge`, with the penalty that has the least leave-one-out error.

    Leaving a row out removes all of its weight, but not other rows that repeat it.

    Parameters
    ----------
    kernel : Kernel or function, default RBF()
    lams : array-like of shape (n_lams,), optional
        The positive penalties to try; by default 19 from 1e-6 to 1e3.
    fit_intercept : bool
        Whether to fit b, which is not penalised, and is refitted for each point left
        out.

    Attributes
    ----------
    lam_ : float
        The best penalty. Several targets share one.
    lams_ : ndarray of shape (n_lams,)
    loo_errors_ : ndarray of shape (n_lams,)
        The weighted mean squared leave-one-out error of each penalty; infinite for
        one that is lost in rounding, or for which K + lam I is indefinite.
    loo_predictions_ : ndarray of shape (n,) or (n, n_targets)
        At `lam_`, each point's prediction by the model fitted without it.
    dual_coef_, intercept_, X_fit_
        As for `KernelRidge`.

    Examples
    --------
    >>> from kernelkit import RBF, datasets
    >>> X, y = datasets.make_sine(50, random_state=0)
    >>> KernelRidgeCV(RBF(sigma=0.2), lams=[1e-6, 0.1, 100]).fit(X, y).lam_
    0.1
    """

    def __init__(
        self,
        kernel: Any = None,
        lams: ArrayLike | None = None,
        fit_intercept: bool = True,
    ) -> None:
        self.kernel = kernel
        self.lams = lams
        self.fit_intercept = fit_intercept

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to n points `X` and targets `y`, shape (n,) or (n, n_targets)."""
        lams = as_finite(DEFAULT_LAMS if self.lams is None else self.lams, "lams")
        self.lams_ = lams = lams.flatten()
        positive(lams.min(), "every penalty in lams")
        X, y, weights = self._training_data(X, y, sample_weight)
        if len(X) < 2:
            raise ValueError("leave-one-out needs two points or more, got 1 sample")
        K = self._gram(X)
        self._warn_if_indefinite(X, K, conditional=self.fit_intercept)
        system = DualSystem(K, y, weights, self.fit_intercept)

        blurred = lams.min() < CLEAR_OF_ROUNDING * system.resolution
        explicit = blurred and has_few_features(self.kernel_, X)
        if explicit:
            del K, system.A
            form, usable = self._form_from_features(X, system), lams > 0
        else:
            system.lift_zero_eigenvalue()
            form = Tridiagonal.reduce(system.A)
            usable = _usable(lams, form.least_eigenvalue(), system)
        with one_blas_thread():  # what is left is light, and has threads of its own
            form.project_out(system.u)
            betas, diagonals = form.solve(system.Y, lams[usable])
        misses = betas / diagonals[:, :, None]
        self.loo_errors_ = np.full(len(lams), np.inf)
        unit = np.abs(system.Y).max() or 1.0  # so that the squares cannot underflow
        errors = ((misses / unit) ** 2).mean(axis=(1, 2)) / weights.mean()
        self.loo_errors_[usable], best = errors * unit**2, errors.argmin()
        self.lam_ = float(lams[usable][best])
        alpha, b = system.coefficients(betas[best])
        if explicit:
            _, b = self._fit_primal(X, y, weights, self.lam_)
        self._store(alpha, b)

        left_out = y - (misses[best] / system.s).reshape(y.shape)
        self.loo_predictions_ = self._for_all_rows(left_out, np.nan)
        if len(X) < len(self.X_fit_):  # rows of weight 0 were left out all along
            unused = np.delete(np.arange(len(self.X_fit_)), self._used)
            self.loo_predictions_[unused] = self.predict(self.X_fit_[unused])
        if self.lam_ == lams[usable].min() > lams.min():
            warnings.warn(
                f"penalties below {self.lam_:g} could not be tried, and one may be "
                "better: K + lam I is not safely positive definite for them. If the "
                "kernel is valid, centre and scale X, or narrow the kernel",
                LinAlgWarning,
                stacklevel=2,
            )
        return self

    def _form_from_features(self, X: Points, system: DualSystem) -> Tridiagonal:
        """A = Phi Phi', so Phi's SVD diagonalises it, with twice the digits."""
        Phi = self.kernel_.features(X)
        if self.fit_intercept:
            Phi = Phi - Phi[0]
        Q, singular_values, _ = svd(system.project(system.s * Phi))
        mu = np.pad(singular_values**2, (0, len(X) - len(singular_values)))
        return Tridiagonal(np.asfortranarray(Q), mu, np.zeros(len(X) - 1))


def _usable(
    lams: Array, least_eigenvalue: float, system: DualSystem
) -> NDArray[np.bool_]:
    usable = least_eigenvalue + lams > system.resolution
    if usable.any():
        return usable
    if least_eigenvalue < -system.resolution:
        raise indefinite_error(lams.max())
    raise lost_in_rounding("every penalty", "kernel values", system.scale.max())
