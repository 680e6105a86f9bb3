"""Exact leave-one-out for many penalties, as in lecture 6."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import LinAlgWarning

from ..numerics.solves import indefinite_error, resolution
from ..numerics.symmetric import eigenpairs
from ..validation import Array, as_finite, positive
from .dual import DualRegressor, PlainForm
from .rounding import lost_in_rounding

DEFAULT_LAMS = np.logspace(-6, 3, 19)


class KernelRidgeCV(DualRegressor):
    """`KernelRidge`, with the penalty that has the least leave-one-out error.

    With G = (K + lam I)^-1 and alpha = G y, the model fitted without point i misses y_i
    by alpha_i / G_ii. One eigendecomposition of K serves every lam (lecture 6).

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
        self.lams_ = lams.flatten()
        least = positive(lams.min(), "every penalty in lams")
        X, y, plain = self._training_data(X, y, sample_weight)
        if len(X) < 2:
            raise ValueError("leave-one-out needs two points or more, got 1 sample")
        primal = self._primal_if_needed(X, plain, least)
        mu, Q = (
            primal.eigenpairs()
            if primal
            else eigenpairs(plain.gram(self._gram(X, copies=3)))
        )
        lams = self._usable(mu, 0 if primal else resolution(self._diagonal(X, plain)))

        Q, y = plain.centre(Q), plain.y  # with weights and b folded in
        g = 1 / (mu + lams[:, None])  # G = Q diag(g) Q', one row of g for each lam
        alphas = np.einsum("ij,lj,jt->lit", Q, g, Q.T @ y, optimize=True)
        G_ii = g @ Q.T**2
        misses = alphas / G_ii[:, :, None]

        best = self._keep_the_best(lams, misses, plain)
        if primal:
            self._store_primal(primal, plain, self.lam_)
        else:
            self._store(*plain.restore(alphas[best]))
        self._keep_predictions((y - misses[best]) / plain.s + plain.y_mean)
        return self

    def _usable(self, mu: Array, rounding: float) -> Array:
        """Return the penalties that make K + lam I safely positive definite."""
        lams = self.lams_[mu.min() + self.lams_ > rounding]
        if len(lams):
            return lams
        if mu.min() < -rounding:
            raise indefinite_error(self.lams_.max())
        raise lost_in_rounding("every penalty", "kernel's values")

    def _keep_the_best(self, lams: Array, misses: Array, plain: PlainForm) -> int:
        unit = np.abs(plain.y).max() or 1.0  # so that the squares cannot underflow
        errors = np.mean((misses / unit) ** 2, axis=(1, 2)) / plain.weights.mean()
        self.loo_errors_ = np.full(len(self.lams_), np.inf)
        self.loo_errors_[self.lams_ >= lams.min()] = errors * unit**2
        self.lam_ = float(lams[errors.argmin()])
        if self.lam_ == lams.min() > self.lams_.min():
            warnings.warn(
                f"penalties below {self.lam_:g} could not be tried, and one may be "
                "better: K + lam I is not safely positive definite for them. If the "
                "kernel is valid, centre and scale X, or narrow the kernel",
                LinAlgWarning,
                stacklevel=3,
            )
        return int(errors.argmin())

    def _keep_predictions(self, left_out: Array) -> None:
        self.loo_predictions_ = self._for_all_rows(left_out, np.nan)
        unused = np.delete(np.arange(len(self.X_fit_)), self._used)
        if len(unused):  # rows of weight 0 were left out all along
            self.loo_predictions_[unused] = self._f(self.X_fit_[unused])
