"""Sparse vectors, precomputed kernels and tables give what plain arrays give."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import cross_val_predict

import kernelkit as kk
from tests.regression.oracles import problem

X, y, w = problem(40, 3)
X[abs(X) < 0.5], w[3] = 0, 0
X[1], y[1] = X[0], y[0]
MODELS = [
    kk.KernelRidge(),
    kk.KernelRidgeCV(),
    kk.KernelGD(),
    kk.GaussianProcess(),
    kk.GaussianProcess(tune=True),
]
every_model = pytest.mark.parametrize("model", MODELS, ids=repr)


def fit(model, kernel, X):
    return clone(model).set_params(kernel=kernel).fit(X, y - 5, w)


@every_model
@pytest.mark.parametrize("kernel", [None, kk.RBF(2) + kk.Linear()], ids=repr)
def test_sparse_vectors(model, kernel):
    got = fit(model, kernel, sparse.coo_matrix(X)).predict(sparse.csr_array(X / 2))
    assert_allclose(got, fit(model, kernel, X).predict(X / 2), atol=1e-4)


@every_model
def test_wide_sparse_vectors_stay_sparse(model):
    wide = sparse.hstack([sparse.csr_array(X), sparse.csr_array((40, 50_000))])
    tracemalloc.start()
    fit(model, None, wide).predict(wide)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 40 * 50_000


@every_model
def test_a_precomputed_kernel_under_cross_validation(model):
    k = kk.RBF(2)
    model = clone(model).set_params(kernel="precomputed")
    got = cross_val_predict(model, k(X), y - 5, cv=2, params={"sample_weight": w})
    model.set_params(kernel=k, **{"fixed": "sigma"} if hasattr(model, "fixed") else {})
    expected = cross_val_predict(model, X, y - 5, cv=2, params={"sample_weight": w})
    assert_allclose(got, expected, atol=1e-4)


def table_and_kernels():
    table = pd.DataFrame({"note": None, "a": X[:, 0], "b": X[:, 1]}, index=y)
    table["side"] = np.where(X[:, 2] > 0, "left", "right")
    by_name = kk.RBF([1, 1]).on(["a", "b"]) * (kk.Delta().on(["side"]) + 1)
    by_place = kk.RBF([1, 1]).on([0, 1]) * (kk.Delta().on([2]) + 1)
    return table, by_name, np.column_stack([X[:, :2], X[:, 2] > 0]), by_place


@every_model
def test_named_columns_of_mixed_type(model):
    table, by_name, array, by_place = table_and_kernels()
    expected = fit(model, by_place, array).predict(array)
    assert_allclose(fit(model, by_name, table).predict(table), expected, atol=1e-6)


def test_ridge_hands_a_table_to_the_kernel_of_its_features():
    table, by_name, array, by_place = table_and_kernels()
    model = kk.Ridge(0.1, kk.Nystroem(by_name, 40)).fit(table, y, w)
    expected = kk.KernelRidge(by_place, 0.1).fit(array, y, w).predict(array)
    assert_allclose(model.predict(table), expected)


@pytest.mark.parametrize("features", [None, kk.Nystroem(kk.RBF(), 9, random_state=0)])
def test_ridge_takes_sparse_vectors(features):
    model, S = kk.Ridge(features=features), sparse.csc_matrix(X)
    expected = model.fit(X, y, w).predict(X)
    assert_allclose(model.fit(S, y, w).predict(S), expected)
