import warnings

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import scale
from sklearn.utils.validation import check_is_fitted

import kernelkit as kk
from kernelkit.estimator import (
    IndefiniteKernelWarning,
    KernelEstimator,
    NarrowKernelWarning,
)

X = np.arange(1.0, 7.0)


class MeanSimilarity(KernelEstimator):
    def __init__(self, kernel=None, conditional=False):
        self.kernel = kernel
        self.conditional = conditional

    def fit(self, X, y=None):
        self.X_ = self._training_points(X)
        self._warn_if_indefinite(self.X_, conditional=self.conditional)
        return self

    def score(self, X, y=None):
        X = self._query_points(X)
        return self.kernel_(X, self.X_).mean()


@pytest.mark.parametrize(
    ("kernel", "name"),
    [
        (None, "kernel__sigma"),
        (kk.RBF(), "kernel__sigma"),
        (2 * kk.RBF() + 1, "kernel__k1__kernel__sigma"),
    ],
)
def test_grid_search_reaches_into_the_kernel(kernel, name):
    model = MeanSimilarity(kernel)
    assert model.get_params()[name] == (None if kernel is None else 1)
    search = GridSearchCV(model, {name: [0.5, 9, 2]}, cv=2).fit(X)
    assert search.best_estimator_.get_params()[name] == 9


def test_estimators_that_share_a_kernel_do_not_change_each_other():
    k = kk.RBF()
    fitted = MeanSimilarity(k).fit(X)
    MeanSimilarity(k).set_params(kernel__sigma=5)
    assert k == kk.RBF()
    k.sigma = 3
    assert fitted.kernel_ == kk.RBF()


def test_a_plain_function_is_a_kernel():
    model = MeanSimilarity(lambda a, b: len(a) * len(b)).fit(["a", "abc"])
    assert model.score(["ab"]) == 4
    with pytest.raises(ValueError, match="another kind of point"):
        model.score([1.0])


def test_an_indefinite_kernel_is_reported_with_the_evidence():
    lowest = np.linalg.eigvalsh(np.tanh(0.2 * np.outer(X, X)))[0]
    with pytest.warns(IndefiniteKernelWarning, match=f"eigenvalue is {lowest:.4g}"):
        MeanSimilarity(kk.Sigmoid(0.2)).fit(X)


def test_an_intercept_needs_only_a_conditional_kernel():
    with pytest.warns(IndefiniteKernelWarning):
        MeanSimilarity(kk.Power()).fit(X)
    with warnings.catch_warnings(action="error"):
        MeanSimilarity(kk.Power(), conditional=True).fit(X)
        MeanSimilarity(min).fit(X)


def test_misuse_names_its_cause():
    with pytest.raises(ValueError, match="not symmetric"):
        MeanSimilarity(np.subtract).fit(X)
    with pytest.raises(TypeError, match=r"such as RBF\(sigma=1\).*got 'rbf'"):
        MeanSimilarity("rbf").fit(X)
    with pytest.raises(ValueError, match="sigma must be positive"):
        MeanSimilarity().set_params(kernel__sigma=-1)
    with pytest.raises(NotFittedError):
        MeanSimilarity().score(X)
    with pytest.raises(ValueError, match="X has 2 features"):
        MeanSimilarity().fit(X).score(np.ones((3, 2)))


def test_a_width_left_to_the_data_stays_so_in_a_copy_and_in_a_search():
    model = MeanSimilarity()
    assert model.set_params(**model.get_params()).kernel is None
    search = GridSearchCV(model, {"kernel__sigma": [0.01, None]}, cv=2).fit(X)
    assert search.best_estimator_.kernel_.sigma == pytest.approx(X.std() / np.sqrt(2))


def test_a_gram_matrix_that_is_all_but_diagonal_gets_a_warning():
    digits = kk.datasets.load_digits().drop(columns="label")
    tumours = kk.datasets.load_breast_cancer().drop(columns="label")
    for points in (digits, scale(digits), tumours):
        with pytest.warns(NarrowKernelWarning, match=r"RBF\(sigma=1\)") as caught:
            kk.Nystroem(5 * kk.RBF()).fit(points)
        assert [w.filename for w in caught] == [__file__]


@pytest.mark.filterwarnings("error")
def test_a_kernel_under_which_points_have_neighbours_gets_no_warning():
    line = np.arange(20_000.0)  # neighbours that a sample of the columns would miss
    MeanSimilarity(kk.RBF(1)).fit(line)
    MeanSimilarity(kk.Delta()).fit(line // 2)
    MeanSimilarity(kk.Linear()).fit(line - line.mean())
    MeanSimilarity().fit(kk.datasets.load_digits())
    with pytest.warns(NarrowKernelWarning):
        kk.Nystroem(kk.RBF(1), 5).fit(line, sample_weight=line % 10 == 0)


ESTIMATORS = [
    cls
    for cls in (getattr(kk, name) for name in kk.__all__)
    if isinstance(cls, type) and issubclass(cls, BaseEstimator)
]


@pytest.mark.parametrize("cls", ESTIMATORS)
def test_a_failed_fit_leaves_the_estimator_unfitted(cls):
    points = np.random.default_rng(0).normal(size=(40, 2))
    y = (points[:, 0] > 0).astype(int)
    model = cls().fit(points, y)
    check_is_fitted(model)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(points * np.nan, y)
    with pytest.raises(NotFittedError):
        check_is_fitted(model)
    for method in {"predict", "transform", "pdf"} & set(dir(model)):
        with pytest.raises(NotFittedError):
            getattr(model, method)(points)


def test_an_interrupted_fit_leaves_the_estimator_unfitted():
    def interrupt(x, z):
        raise KeyboardInterrupt

    model = MeanSimilarity().fit(X).set_params(kernel=interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X)
    with pytest.raises(NotFittedError):
        check_is_fitted(model)
