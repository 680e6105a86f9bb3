"""The support vector classifier of lectures 10 and 11."""

import math
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight

from ..validation import (
    Array,
    Indices,
    as_labels,
    as_weights,
    non_negative,
    one_of,
    positive,
)
from .base import SupportVectorMachine, prices
from .problem import Dual


class SVC(ClassifierMixin, SupportVectorMachine):
    """Support vector classifier: the widest margin, with a price on intruders.

    It minimises ``|w|^2 / 2 + C sum_i weight_i max(0, 1 - y_i f(x_i))``, where
    ``f(x) = w.phi(x) + b``. With more than two classes, it fits every pair of classes
    and lets the pairs vote.

    Parameters
    ----------
    kernel : Kernel or callable, default RBF()
    C : float, default 1
        The price of slack. ``np.inf`` is the hard margin, and raises a ValueError if
        the classes cannot be separated.
    tol : float, default 1e-3
        By how much the KKT conditions may fail, in units of the margin.
    fit_intercept : bool, default True
        Whether f has the offset b.
    class_weight : dict, "balanced" or None
        Multiplies C for each class. "balanced" gives every class the same total.
    max_iter : int, optional
        The most SMO steps for a pair of classes; by default 1,000,000 + 1,000 n.
    cache_size : float, default 500
        Megabytes for rows of the Gram matrix.
    record : bool, default False
        Run plain SMO, and keep each step in `history_`. For small two-class problems.
    progress : bool, default True
        Show a progress line once a fit has taken five seconds.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        Of two classes, ``classes_[1]`` is the one with y = +1.
    support_ : array of shape (n_support,)
        The rows of X that are support vectors, grouped by class.
    support_vectors_ : array of shape (n_support, d), or (n_support,) objects
    n_support_ : array of shape (n_classes,)
    dual_coef_ : array of shape (n_classes - 1, n_support)
        ``alpha_i y_i``, with a row for each rival class, as in scikit-learn.
    intercept_ : array of shape (n_pairs,)
    dual_objective_, duality_gap_ : float
        The optimal objective is at least the first, and at most their sum. Each is
        summed over the pairs. The gap is NaN if the kernel was found indefinite.
    converged_ : bool
        If False, `fit` has warned and said why.
    n_iter_ : int
        SMO steps, over all pairs.
    history_ : kernelkit.svm.History
        Only with ``record=True``.

    Examples
    --------
    >>> from kernelkit import Linear
    >>> svm = SVC(Linear(), C=np.inf).fit([0, 1, 3, 5], ["no", "no", "yes", "yes"])
    >>> svm.support_, svm.dual_coef_, svm.intercept_
    (array([1, 2]), array([[-0.5,  0.5]]), array([-2.]))
    >>> svm.predict([1.9, 2.1]).tolist()
    ['no', 'yes']
    """

    def __init__(
        self,
        kernel: Any = None,
        C: float = 1.0,
        tol: float = 1e-3,
        fit_intercept: bool = True,
        *,
        class_weight: Mapping[Any, float] | str | None = None,
        max_iter: int | None = None,
        cache_size: float = 500,
        record: bool = False,
        progress: bool = True,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.tol = tol
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.max_iter = max_iter
        self.cache_size = cache_size
        self.record = record
        self.progress = progress

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to n points and labels. A weight multiplies C; 0 removes the point."""
        X = self._begin(X, sample_weight)
        C = math.inf if self.C == math.inf else positive(self.C, "C")
        y = as_labels(y, len(X))
        weights = self._with_class_weights(y, as_weights(sample_weight, len(X)))
        weighted = np.flatnonzero(weights)
        self.classes_, labels = np.unique(y[weighted], return_inverse=True)
        if len(self.classes_) < 2:
            among = " with weight above 0" * (len(weighted) < len(X))
            raise ValueError(
                f"a classifier needs two classes, but y has only one class{among}: "
                f"{self.classes_.tolist()[0]!r}"
            )
        if len(self.classes_) > 2:  # a pair's part of K is then four solid blocks
            order = np.argsort(labels, kind="stable")
            weighted, labels = weighted[order], labels[order]
        self._pairs = np.array(list(combinations(range(len(self.classes_)), 2)))
        problems = self._problems(labels, prices(C, weights[weighted]))
        solutions = self._solve(X[weighted], problems, len(self._pairs))

        support = np.unique(np.concatenate([rows for rows, _, _ in solutions]))
        support = support[np.argsort(labels[support], kind="stable")]
        column = np.empty(len(labels), dtype=np.intp)
        column[support] = np.arange(len(support))
        dual_coef = np.zeros((len(self.classes_) - 1, len(support)))
        for (i, j), (rows, beta, _) in zip(self._pairs, solutions, strict=True):
            dual_coef[np.where(labels[rows] == i, j - 1, i), column[rows]] = beta
        self.n_support_ = np.bincount(labels[support], minlength=len(self.classes_))
        offsets = np.array([b for _, _, b in solutions])
        self._finish(X, weighted, support, dual_coef, offsets)
        return self

    def decision_function(self, X: Any) -> Array:
        """Return f(x), shape (m,); for more classes, their scores, (m, n_classes).

        A score is the class's votes, plus less than 1/3 of a vote that grows with the
        sum of its f(x) and so breaks ties.
        """
        return self._evaluate(X, self._scores)

    def pairwise_decision_function(self, X: Any) -> Array:
        """Return f(x) for the pairs (0, 1), (0, 2), ..., shape (m, n_pairs).

        As in scikit-learn, a positive value is a vote for the first class of the
        pair, unless there are only two classes.
        """
        return self._evaluate(X)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the class with the highest score, shape (m,)."""
        scores = self.decision_function(X)
        best = scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0).astype(int)
        return self.classes_[best]

    def _with_class_weights(self, y: NDArray[Any], weights: Array) -> Array:
        if self.class_weight is None:
            return weights
        classes, labels = np.unique(y, return_inverse=True)
        if isinstance(self.class_weight, Mapping):
            chosen = {
                label: non_negative(weight, f"class_weight[{label!r}]")
                for label, weight in self.class_weight.items()
            }
            factors = compute_class_weight(chosen, classes=classes, y=y)
            return as_weights(weights * factors[labels], len(y))
        one_of(self.class_weight, "class_weight, if not a dict,", ["balanced"])
        totals = np.bincount(labels, weights)
        fair_share = totals.sum() / np.count_nonzero(totals)
        return weights * fair_share / np.where(totals > 0, totals, 1)[labels]

    def _problems(self, labels: Indices, C: Array) -> Iterator[tuple[Indices, Dual]]:
        for i, j in self._pairs:
            rows = np.flatnonzero((labels == i) | (labels == j))
            y = np.where(
                labels[rows] == (i if len(self.classes_) > 2 else j), 1.0, -1.0
            )
            yield rows, Dual.for_classes(y, C[rows], bool(self.fit_intercept))

    def _combine(self, K: Array) -> Array:
        if len(self.classes_) == 2:
            return super()._combine(K)
        # sums[c, r] is what the support vectors of class c say against its rival r.
        ends = np.cumsum(self.n_support_)
        spans = map(slice, ends - self.n_support_, ends)
        sums = np.array([self.dual_coef_[:, span] @ K[:, span].T for span in spans])
        i, j = self._pairs.T
        return (sums[i, j - 1] + sums[j, i]).T

    def _scores(self, f: Array) -> Array:
        n_classes = len(self.classes_)
        if n_classes == 2:
            return f[:, 0]
        i, j = self._pairs.T
        table = np.zeros((n_classes, n_classes, len(f)))  # f for row against column
        table[i, j], table[j, i] = f.T, -f.T
        votes, total = (table > 0).sum(axis=1), table.sum(axis=1)
        return (votes + total / (3 * (np.abs(total) + 1))).T
