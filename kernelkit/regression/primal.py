"""Ridge regression on explicit features: the primal form of lectures 4 and 6."""

from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin, clone
from sklearn.utils.validation import has_fit_parameter

from ..estimator import Estimator
from ..kernels.points import Points, as_any_points
from ..numerics.blocks import MAX_BLOCK_ENTRIES, map_blocks, thread_count
from ..validation import (
    Array,
    as_points,
    as_targets,
    as_weights,
    check_features,
    check_fitted,
    non_negative,
    remember_features,
    require_memory,
)
from .factorisation import EPS
from .least_squares import MAX_PRODUCTS, ROWS_PER_FEATURE, Batch, solve_primal
from .rounding import (
    NEGLIGIBLE_LAM,
    USABLE,
    lost_in_rounding,
    refuse_or_warn,
    share_of_spread,
)

FEATURES_A_BATCH = 2**19


class Ridge(MultiOutputMixin, RegressorMixin, Estimator):
    """Least squares with the penalty ``lam |w|^2``, for f(x) = w . phi(x) + b.

    Time grows as n m^2 and memory as m^2, for n points and m features.

    Parameters
    ----------
    lam : float
        The penalty; 0 gives least squares, and its shortest w if there are many.
    features : transformer or function, optional
        The feature map phi, such as `GaussianBasis` or `Nystroem`. A transformer is
        copied and fitted on X. A function takes rows of X to rows of Phi. By default
        phi(x) = x.
    fit_intercept : bool
        Whether to fit b, which is not penalised.
    progress : bool
        Whether to show a progress bar.

    Attributes
    ----------
    coef_ : ndarray of shape (m,) or (m, n_targets)
        The weights w, with one column a target.
    intercept_ : float or ndarray of shape (n_targets,)
    features_ : transformer, function or None
        The fitted feature map.

    Examples
    --------
    >>> from kernelkit import PolynomialBasis
    >>> model = Ridge(lam=0, features=PolynomialBasis(2)).fit([0, 1, 2], [1, 2, 5])
    >>> model.predict([3]).round(6)
    array([10.])
    """

    def __init__(
        self,
        lam: float = 1.0,
        features: Any = None,
        fit_intercept: bool = True,
        progress: bool = False,
    ) -> None:
        self.lam = lam
        self.features = features
        self.fit_intercept = fit_intercept
        self.progress = progress

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to n points `X` and targets `y`, shape (n,) or (n, n_targets)."""
        self.__dict__.pop("coef_", None)
        lam = non_negative(self.lam, "lam")
        points = (as_points if self.features is None else as_any_points)(X)
        remember_features(self, X, points)
        y, weights = as_targets(y, len(points)), as_weights(sample_weight, len(points))
        if not weights.all():
            points, y, weights = (a[weights > 0] for a in (points, y, weights))
        self.features_ = self.features
        if hasattr(self.features, "fit"):
            self.features_ = clone(self.features)
            weighted = has_fit_parameter(self.features_, "sample_weight")
            extra = {"sample_weight": weights} if weighted and np.ptp(weights) else {}
            self.features_.fit(points, y, **extra)

        # With an intercept we may measure everything from one training point. Large
        # offsets, as in timestamps, then cancel exactly before anything is squared.
        Y, first = y.reshape(len(y), -1), [weights.argmax()]
        phi_0 = self._phi(points[first])[0] * bool(self.fit_intercept)
        y_0, m = Y[first][0] * bool(self.fit_intercept), len(phi_0)
        require_memory(
            (3 + min(thread_count(), MAX_PRODUCTS)) * m**2
            + 2 * m * min(len(Y), ROWS_PER_FEATURE * m),
            f"Ridge with {m:,} features",
            "With fewer points than features, use KernelRidge.",
        )

        def batches() -> Iterator[Batch]:
            for rows in self._batch_rows(len(Y), m):
                s = None if sample_weight is None else np.sqrt(weights[rows])
                rest = Y[rows] - y_0, s, bool(self.fit_intercept)
                yield Batch(self._phi(points[rows], m), phi_0, *rest)

        rounding = getattr(self.features_, "rounding_", 0.0) * weights.max()
        if NEGLIGIBLE_LAM < lam < rounding:
            raise lost_in_rounding(
                f"lam = {lam:g}", "kernel values", np.sum(self._phi(points[first]) ** 2)
            )
        w, b = solve_primal(batches, m, lam)
        if self.features is not None:  # computed features are only good to EPS
            noise, spread = EPS * np.abs(phi_0) @ np.abs(w), np.ptp(Y, axis=0)
            if share_of_spread(noise, spread) > USABLE:
                refuse_or_warn(lam, "features", np.abs(phi_0).max())
        self.coef_ = w.reshape(m, *y.shape[1:])
        self._phi_0, self._f_0 = phi_0, (y_0 + b).reshape(y.shape[1:])
        self.intercept_ = self._f_0 - phi_0 @ self.coef_
        return self

    def predict(self, X: Any) -> Array:
        """Return f(x) for each point, shape (n,) or (n, n_targets)."""
        check_fitted(self, "coef_")
        vectors = hasattr(self, "n_features_in_")
        points = (as_points if vectors else as_any_points)(X)
        check_features(self, X, points)
        m = len(self.coef_)

        def change(Phi: Array) -> Array:
            return (Phi - self._phi_0) @ self.coef_

        changes = [
            map_blocks(change, self._phi(points[rows], m), m)
            for rows in self._batch_rows(len(points), m)
        ]
        return self._f_0 + np.concatenate(changes)

    def _phi(self, points: Points, m: int | None = None) -> Array:
        if self.features_ is None:
            return points
        transform = getattr(self.features_, "transform", self.features_)
        if not callable(transform):
            raise TypeError(
                f"features must be a transformer or a function, got {transform!r}"
            )
        Phi = as_points(transform(points), "the features")
        if Phi.shape != (len(points), m or Phi.shape[1]):
            raise ValueError(
                "features must give one row a point, always of the same length: it "
                f"took shape {points.shape} to {Phi.shape}"
            )
        return Phi

    def _batch_rows(self, n: int, m: int) -> Iterable[slice]:
        """The feature map sees a batch at a time, and never from two threads."""
        entries = MAX_BLOCK_ENTRIES if self.features_ is None else FEATURES_A_BATCH
        step = max(entries // m, ROWS_PER_FEATURE * m)
        batches = [slice(start, start + step) for start in range(0, n, step)]
        if not self.progress or len(batches) == 1:
            return batches
        from tqdm import tqdm

        return tqdm(batches, desc="Ridge", unit="block", leave=False)
