"""What SVC and SVR share: running the solver, and saying how it went."""

import warnings
from collections.abc import Callable, Iterable
from contextlib import closing
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from ..estimator import MAX_POINTS_EVALUATED, KernelEstimator
from ..kernels import Linear
from ..kernels.gram import finite
from ..kernels.points import Points
from ..numerics.blocks import for_each, one_blas_thread, row_blocks
from ..validation import Array, Indices, check_fitted, positive, whole
from .problem import Dual, NotSeparableError
from .watch import MAX_RECORDED_POINTS, MAX_RECORDED_STEPS, Progress, Recorder

if TYPE_CHECKING:
    from .solver import Solver

GAP_IN_TOLS = 10  # the duality gap that we aim for, relative to the objective
ADVICE = "Scale the features (StandardScaler), or lower C"


class SupportVectorMachine(KernelEstimator):
    """The part of a fit that does not depend on the loss."""

    fit_intercept: bool
    tol: float
    max_iter: int | None
    cache_size: float
    record: bool
    progress: bool
    support_vectors_: Points
    dual_coef_: Array
    intercept_: Array

    def _begin(self, X: Any, sample_weight: Any) -> Points:
        """Forget any earlier fit, so that a failed one leaves no mixture of the two."""
        for name in ("dual_coef_", "history_"):
            self.__dict__.pop(name, None)
        return self._training_points(X, sample_weight)

    def __sklearn_is_fitted__(self) -> bool:
        return "dual_coef_" in vars(self)

    def _solve(
        self,
        X: Points,
        problems: Iterable[tuple[Indices, Dual]],
        n_problems: int = 1,
        unit: float = 1.0,
    ) -> list[tuple[Indices, Array, float]]:
        """Solve each problem on its rows of `X`, to `tol` times `unit`.

        Returns for each its support vectors' rows and coefficients, and the offset.
        """
        from .rows import CachedGram, WholeGram  # these import numba, which is slow
        from .solver import Limits, Solver

        tol = positive(self.tol, "tol")
        cache_bytes = positive(self.cache_size, "cache_size") * 2**20
        is_small = _suits_whole_gram(X, n_problems) and 8 * len(X) ** 2 <= cache_bytes
        self._prepare(X, n_problems)
        k, X = self.kernel_, self._shifted(X)
        self._recorder = Recorder() if self.record else None
        progress = Progress(type(self).__name__, n_problems, self.progress)
        report = self._recorder or progress

        self.n_iter_, self.dual_objective_, self.converged_ = 0, 0.0, True
        self.duality_gap_ = 0.0
        solutions = []
        with closing(progress), one_blas_thread(), np.errstate(all="ignore"):
            K = k(X) if is_small or self.record else None
            is_indefinite = self._warn_if_indefinite(X, K, self.fit_intercept)
            for rows, problem in problems:
                progress.next_problem()
                gram = (
                    CachedGram(k, X[rows], cache_bytes)
                    if K is None
                    else WholeGram(WholeGram(K).among(rows))
                )
                steps = self._max_steps(len(rows))
                limits = Limits(
                    tol * unit, GAP_IN_TOLS * tol, steps, report, self.record
                )
                solver = Solver(problem, gram, limits)
                solver.run()
                self._take_account(solver)
                support = np.flatnonzero(solver.beta)
                solutions.append((rows[support], solver.beta[support], solver.b))
                del gram, solver  # free this cache before the next is made
        # That check may have seen only a sample. But SMO seeks out negative curvature,
        # so whatever the sample missed is likely to be among the support vectors.
        if not (k.is_proved or is_indefinite) and len(X) > MAX_POINTS_EVALUATED:
            used = X[np.unique(np.concatenate([rows for rows, _, _ in solutions]))]
            if len(used):
                is_indefinite = self._warn_if_indefinite(used, None, self.fit_intercept)
        if is_indefinite:
            self.duality_gap_ = np.nan  # there is no w, and so no primal problem
        return solutions

    def _prepare(self, X: Points, n_problems: int) -> None:
        """Refuse a record that is too large, and choose the origin."""
        if self.record and (n_problems > 1 or len(X) > MAX_RECORDED_POINTS):
            raise ValueError(
                "record=True keeps every step, so it takes at most two classes and "
                f"{MAX_RECORDED_POINTS:,} points"
            )
        # With an offset, a linear model does not care where the origin is. Putting it
        # among the data keeps x.z from drowning their differences.
        self._origin = None
        if type(self.kernel_) is Linear and self.fit_intercept:
            self._origin = np.median(X[:: len(X) // 64 + 1], axis=0)

    def _shifted(self, X: Points) -> Points:
        return X if self._origin is None else X - self._origin

    def _max_steps(self, n: int) -> int:
        steps = 1_000_000 + 1000 * n
        if self.max_iter is not None:
            steps = whole(self.max_iter, "max_iter")
        return min(steps, MAX_RECORDED_STEPS) if self.record else steps

    def _take_account(self, solver: "Solver") -> None:
        self.n_iter_ += solver.n_steps
        self.dual_objective_ += solver.dual
        self.duality_gap_ += solver.gap
        tol, violation = solver.limits.tol, solver.worst_violation()
        out_of_steps = solver.n_steps >= solver.limits.max_steps
        fault = (
            f"The KKT conditions may fail by {violation:.2g}, where {tol:.2g} was asked"
        )
        if solver.violation <= tol and violation <= 2 * tol:
            if solver.gap_is_closed() or not out_of_steps:
                return
            fault = f"The duality gap is {solver.gap:.2g}, on an objective of "
            fault += f"{solver.dual:.2g}"
        if solver.problem.is_hard_margin and solver.gap == np.inf:
            raise NotSeparableError(f"no such boundary in {solver.n_steps:,} steps")
        if out_of_steps:
            cause = f"it stopped at its limit of {solver.n_steps:,} steps"
            advice = f"{ADVICE}, or raise max_iter"
        else:
            cause = f"rounding errors of up to {solver.noise.max():.2g} swamp f(x)"
            advice = f"{ADVICE}, or raise tol"
        if self.converged_:  # one warning is enough for many classes
            warnings.warn(
                f"{type(self).__name__} has not converged: {cause}. {fault}. {advice}",
                ConvergenceWarning,
                stacklevel=4,
            )
        self.converged_ = False

    def _finish(
        self,
        X: Points,
        weighted: Indices,
        support: Indices,
        dual_coef: Array,
        offsets: Array,
        shift: float = 0.0,
    ) -> None:
        """Store the solution, in the caller's rows and coordinates."""
        self.support_ = weighted[support]
        self.support_vectors_ = X[self.support_]
        self.dual_coef_ = dual_coef
        self._offsets = offsets + shift
        self.intercept_ = self._offsets.copy()
        if type(self.kernel_) is Linear:
            self._w = self._combine(self._shifted(self.support_vectors_).T).T
            if not self.fit_intercept:  # the c of x.z + c no longer sums to 0
                c = np.full((1, len(support)), float(self.kernel_.c))
                self._offsets += self._combine(c)[0]
        if self._origin is not None:
            self.intercept_ -= self._w @ self._origin
        if recorder := self.__dict__.pop("_recorder"):
            self.history_ = history = recorder.history(weighted, len(X), shift)
            if self._origin is not None:
                history.b[:] -= history.beta @ self._shifted(X) @ self._origin

    def _combine(self, K: Array) -> Array:
        """From values at the support vectors, (m, n_support), to (m, n_problems)."""
        return K @ self.dual_coef_.T

    @property
    def coef_(self) -> Array:
        """The weights w, shape (n_problems, d). Only a `Linear` kernel has them."""
        check_fitted(self, "dual_coef_")
        if type(self.kernel_) is not Linear:
            raise AttributeError(
                f"coef_ needs the Linear kernel: with {self.kernel_!r}, w lives in "
                "feature space. Use dual_coef_"
            )
        return self._w

    def _evaluate(self, X: Any, then: Callable[[Array], Array] | None = None) -> Array:
        """f(x) for each problem, shape (m, n_problems), passed through `then`."""
        check_fitted(self, "dual_coef_")
        X, k = self._query_points(X), self.kernel_
        is_linear = type(k) is Linear
        if not is_linear and len(self.support_vectors_):
            against = k.against(self.support_vectors_)

        def block(points: Points) -> Array:
            if is_linear:
                f = self._shifted(points) @ self._w.T
            elif len(self.support_vectors_):
                f = self._combine(against(points))
            else:
                f = np.zeros((len(points), len(self._offsets)))
            f = finite(k, f) + self._offsets
            return then(f) if then else f

        width = X.shape[1] if is_linear else len(self.support_vectors_)
        width += len(self._offsets)
        # Larger blocks than usual, so that threads wait less for Python's lock.
        blocks = [X[rows] for rows in row_blocks(len(X), width // 4, 64)]
        size = len(X) * width if k.allows_threads else 0
        with np.errstate(over="ignore", invalid="ignore"):
            return np.concatenate(for_each(block, blocks, size))


def prices(C: float, weights: Array) -> Array:
    """Each point's own C."""
    if C < np.inf and C * float(weights.max()) == np.inf:
        raise ValueError(f"C = {C:g} times a weight of {weights.max():g} overflows")
    return C * weights


def _suits_whole_gram(X: Points, n_problems: int) -> bool:
    """Whether computing all of K beats choosing its rows; the limits are from timings.

    Symmetry halves the work, and no entry is computed twice. That pays most if entries
    are dear or shared, and least with few features, where support vectors are few.
    """
    if n_problems > 1 or X.ndim == 1 or X.shape[1] >= 100:
        return len(X) <= 3000
    return len(X) <= (1400 if X.shape[1] > 3 else 700)
