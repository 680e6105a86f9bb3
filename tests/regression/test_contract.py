"""What holds for every regressor."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kernelkit as kk
from tests.regression.oracles import problem
from tests.sklearn_contract import assert_follows_sklearn

T = 1.7e9
FIXED = [
    kk.Ridge(0.1),
    kk.Ridge(0.1, kk.GaussianBasis(3)),
    kk.KernelRidge(lam=0.1),
    kk.KernelRidgeCV(lams=[0.1]),
    kk.KernelGD(n_steps=30),
    kk.NadarayaWatson(0.5),
]
TUNED = [kk.KernelRidgeCV(), kk.NadarayaWatson()]
DUAL = [kk.KernelRidge, kk.KernelRidgeCV, kk.KernelGD]
every_model = pytest.mark.parametrize("model", FIXED + TUNED, ids=repr)


@pytest.mark.parametrize(
    "model",
    [
        kk.Ridge(),
        kk.KernelRidge(),
        kk.KernelGD(n_steps=50),
        kk.NadarayaWatson(0.5),
        *TUNED,
    ],
    ids=repr,
)
def test_follows_sklearn(model):
    assert_follows_sklearn(model)


@every_model
def test_rows_of_weight_zero_change_nothing(model):
    X, y, w = problem()
    expected = clone(model).fit(X, y, w).predict(X)
    padded = np.r_[[[1e9, -1e9]], X], np.r_[1e12, y], np.r_[0, w]
    fitted = clone(model).fit(*padded)
    assert_allclose(fitted.predict(X), expected)
    if hasattr(fitted, "dual_coef_"):
        assert fitted.dual_coef_.shape == (31,)
        assert fitted.dual_coef_[0] == 0


@pytest.mark.parametrize("model", FIXED, ids=repr)
@settings(max_examples=10)
@given(counts=st.lists(st.integers(1, 4), min_size=3, max_size=12))
def test_a_whole_weight_equals_repeated_rows(model, counts):
    X, y, _ = problem(len(counts))
    repeated = clone(model).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert_allclose(clone(model).fit(X, y, counts).predict(X), repeated.predict(X))


@every_model
@settings(max_examples=5)
@given(seed=st.integers(0, 99))
def test_order_and_origin_do_not_matter(model, seed):
    X, y, w = problem(seed=seed)
    X = (X + T) - T  # so that the shift is exact
    order = np.random.default_rng(seed).permutation(len(X))
    moved = clone(model).fit(X[order] + T, y[order] + 1e6, w[order])
    expected = clone(model).fit(X, y, w).predict(X)
    assert_allclose(moved.predict(X + T) - 1e6, expected, atol=1e-5)


@pytest.mark.parametrize("model", FIXED, ids=repr)
def test_targets_are_fitted_independently(model):
    X, Y, w = problem(targets=(3,))
    alone = [clone(model).fit(X, y, w).predict(X) for y in Y.T]
    assert_allclose(clone(model).fit(X, Y, w).predict(X), np.transpose(alone))
    assert clone(model).fit(X, Y[:, :1]).predict(X).shape == (30, 1)


@every_model
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_narrow_types_give_the_float64_answer(model, dtype):
    data = [[200, 201, 203, 255], [250, 3, 200, 100], [200, 100, 255, 1]]
    x, y, w = np.array(data, dtype=dtype)
    expected = clone(model).fit(*np.array(data, dtype=float)).predict(data[0])
    assert_array_equal(clone(model).fit(x, y, w).predict(x), expected)


@every_model
def test_inputs_are_neither_changed_nor_kept(model):
    data = problem()
    fitted = clone(model).fit(*data)
    X = problem()[0]
    before = fitted.predict(X)
    for given_, fresh in zip(data, problem(), strict=True):
        assert_array_equal(given_, fresh)
        given_[:] = 1
    assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict(X), before)


@every_model
@pytest.mark.parametrize("unit", [1e-200, 1e100])
def test_the_unit_of_y_does_not_matter(model, unit):
    X, y, _ = problem()
    expected = clone(model).fit(X, y).predict(X)
    assert_allclose(clone(model).fit(X, y * unit).predict(X) / unit, expected)


@every_model
def test_a_constant_target_is_predicted(model):
    X, _, w = problem()
    assert_allclose(clone(model).fit(X, np.full(30, 0.1), w).predict(X + 1), 0.1)


@every_model
@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ([0, np.nan], [0, 1], "NaN"),
        ([0, 1], [0, np.inf], "infinity"),
        ([], [], "empty"),
        ([0, 1, 2], [0, 1], "X has 3 points, but y has 2"),
    ],
)
def test_bad_data_is_refused_and_leaves_no_stale_model(model, X, y, cause):
    model = clone(model).fit([0, 1, 3], [1, 2, 2])
    with pytest.raises(ValueError, match=cause):
        model.fit(X, y)
    with pytest.raises(NotFittedError, match="call fit first"):
        model.predict([0])


@every_model
def test_reordered_columns_are_refused(model):
    X, y, _ = problem()
    table = pd.DataFrame(X, columns=["a", "b"])
    with pytest.raises(ValueError, match="same order"):
        clone(model).fit(table, y).predict(table[["b", "a"]])


@pytest.mark.parametrize("Model", DUAL)
def test_a_grid_search_reaches_the_kernel(Model):
    X, y, _ = problem(40)
    grid = {f"{Model.__name__.lower()}__kernel__sigma": [1e-3, 1.0]}
    search = GridSearchCV(make_pipeline(StandardScaler(), Model()), grid, cv=2)
    assert list(search.fit(X, y).best_params_.values()) == [1.0]


@pytest.mark.parametrize("Model", DUAL)
def test_points_need_not_be_vectors(Model):
    words = ["a", "b", "aa", "ab", "bb", "aab", "abb", "bbb"] * 5
    kernel = kk.FeatureKernel(lambda word: [word.count("a"), word.count("b")])
    model = Model(kernel).fit(words, [2 * w.count("a") + 1 for w in words])
    assert_allclose(model.predict(["aaba"]), 7, atol=0.3)


@pytest.mark.parametrize("Model", DUAL)
def test_an_oversized_fit_is_refused_with_advice(Model):
    x = np.arange(2e6)
    with pytest.raises(MemoryError, match=r",000.0 GB.*Nystroem.*RandomFourier"):
        Model().fit(x, x)


@pytest.mark.parametrize(
    ("model", "most"),
    [
        (kk.KernelRidge(), 1.5),
        (kk.KernelRidge(kk.RBF(), lam=0), 1.5),
        (kk.KernelRidgeCV(), 3.5),  # LAPACK's eigh works in two more
        (kk.KernelGD(n_steps=3), 1.5),
    ],
    ids=repr,
)
def test_a_fit_holds_few_gram_matrices(model, most):
    X, y, w = problem(1200, d=8)
    X[1] = X[0]
    tracemalloc.start()
    clone(model).fit(X, y, w)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 1 < peak / (8 * len(X) ** 2) < most
