"""The neighbours and Nadaraya-Watson with no arguments, beside scikit-learn's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import kernelkit as kk
from kernelkit.neighbors import KS_TRIED
from tests.density.real_data import CLASSIFICATION, REGRESSION, other_units

FOLDS = KFold(3, shuffle=True, random_state=0)
CASES = [(kk.KNNClassifier, name) for name in CLASSIFICATION]
CASES += [
    (M, name) for M in (kk.KNNRegressor, kk.NadarayaWatson) for name in REGRESSION
]


@pytest.mark.parametrize(("Model", "name"), CASES)
def test_as_good_as_sklearn_and_the_same_in_any_units(Model, name):
    if name in CLASSIFICATION:
        X, labels = CLASSIFICATION[name]
        y = np.unique(labels, return_inverse=True)[1]
        peer, score = KNeighborsClassifier(), accuracy_score
    else:
        (X, y), peer, score = REGRESSION[name], KNeighborsRegressor(), r2_score
    factor, offset = other_units(X)
    found = []
    for table in (X, X * factor + offset):
        found.append(cross_val_predict(Model(), table, y, cv=FOLDS))
        theirs = cross_val_predict(peer, table, y, cv=FOLDS)
        assert score(y, found[-1]) > score(y, theirs) - 0.02
    assert_allclose(*found, atol=1e-6 * y.std())


def test_k_has_the_least_leave_one_out_error():
    x, y = kk.datasets.load_mcycle().to_numpy().T
    x = x + np.random.default_rng(0).normal(0, 1e-3, len(x))  # no ties
    others = np.abs(x[:, None] - x).argsort()[:, 1:]
    errors = [np.mean((y[others[:, :k]].mean(axis=1) - y) ** 2) for k in KS_TRIED]
    assert kk.KNNRegressor().fit(x, y).k_ == KS_TRIED[np.argmin(errors)]


@pytest.mark.parametrize("Model", [kk.KNNRegressor, kk.NadarayaWatson])
def test_outliers_constants_and_shares_as_weights_change_little(Model):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.random((300, 2)), np.full(300, 0.1)])
    seen, y = np.r_[X, [[1e6, 0, 0.1]]], np.r_[X[:, 0], 0]
    model = Model().fit(seen, y, sample_weight=np.full(301, 1 / 301))
    assert model.score(X + np.array([0, 0, 1e9]), X[:, 0]) > 0.95
