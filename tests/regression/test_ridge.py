import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import linear_model
from sklearn.preprocessing import StandardScaler

import kernelkit as kk
from tests.regression.oracles import problem


@given(
    n=st.sampled_from([2, 5, 40, 40_000]),
    d=st.integers(1, 8),
    lam=st.sampled_from([1e-3, 1.0, 1e4]),
    fit_intercept=st.booleans(),
)
def test_matches_sklearn(n, d, lam, fit_intercept):
    X, y, w = problem(n, d, targets=(2,))
    ours = kk.Ridge(lam, fit_intercept=fit_intercept).fit(X, y, w)
    theirs = linear_model.Ridge(lam, fit_intercept=fit_intercept).fit(X, y, w)
    assert_allclose(ours.coef_, theirs.coef_.T, atol=1e-8)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-8)


@pytest.mark.parametrize("fit_intercept", [False, True])
@pytest.mark.parametrize("n", [1, 3, 50, 40_000])
def test_a_singular_problem_gets_the_shortest_weights(n, fit_intercept):
    X, y, _ = problem(n, 3)
    X = np.column_stack([X, 10 * X[:, 0], np.zeros(n), np.full(n, 0.1)])
    centred = [a - a.mean(axis=0) * fit_intercept for a in (X, y)]
    expected = np.linalg.lstsq(*centred, rcond=1e-10)[0]
    model = kk.Ridge(0, fit_intercept=fit_intercept).fit(X, y)
    assert_allclose(model.coef_, expected, atol=1e-9)


@pytest.mark.parametrize("degree", [5, 10, 14])
def test_raw_monomials_keep_their_digits(degree):
    x, y = kk.datasets.load_mcycle().to_numpy().T
    model = kk.Ridge(0, kk.PolynomialBasis(degree)).fit(x, y)
    stable = np.polynomial.Legendre.fit(x, y, degree)
    assert_allclose(model.predict(x), stable(x), atol=1e-3)


def test_a_tiny_feature_is_not_lost_beside_a_repeated_huge_one():
    X = problem()[0]
    Phi = X[:, [0, 0, 1]] * [1e12, 1e12, 1e-12]
    assert_allclose(kk.Ridge(0).fit(Phi, X[:, 1]).predict(Phi), X[:, 1], atol=1e-9)


def test_memory_does_not_grow_with_the_table_of_features(capsys):
    X, y = kk.datasets.make_sine(100_000, random_state=0)
    model = kk.Ridge(1e-3, kk.GaussianBasis(50), progress=True)
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 100_000 * 50 / 3
    assert "Ridge" in capsys.readouterr().err
    assert_allclose(model.predict(X[::99]), kk.datasets.sine(X[::99]), atol=0.05)


def test_a_function_may_make_features_of_strings():
    model = kk.Ridge(0, lambda words: [[len(w)] for w in words])
    assert_allclose(model.fit(["a", "abc"], [2, 6]).predict(["ab"]), [4])


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (kk.Ridge(-1), "lam must not be negative"),
        (kk.Ridge(features="poly"), "transformer or a function"),
        (kk.Ridge(features=lambda X: X @ X.T), "always of the same length"),
        (kk.Ridge(features=lambda X: 1e200 * X), "overflow"),
    ],
)
def test_refusals_name_the_cause(model, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        model.fit([1, 2, 3], [0, 1, 0])


@pytest.mark.parametrize("features", [None, np.positive])
def test_many_blocks_add_up_to_the_whole_problem(features):
    X, y = kk.datasets.make_friedman(30_001, 20, random_state=0)
    w = np.random.default_rng(0).random(len(y))
    Phi, s = np.column_stack([X, np.ones(len(X))]), np.sqrt(w)
    expected = np.linalg.lstsq(s[:, None] * Phi, s * y)[0]
    assert_allclose(kk.Ridge(0, features).fit(X, y, w).predict(X), Phi @ expected)


def test_with_no_penalty_stated_the_columns_count_as_standardised():
    X, y, w = problem(40, 3)
    X = np.column_stack([X * [1e-6, 1, 1e6], np.full(40, 0.1)])
    U = StandardScaler().fit_transform(X, sample_weight=w)
    expected = linear_model.Ridge(1).fit(U, y, w).predict(U)
    assert_allclose(kk.Ridge().fit(X, y, w).predict(X), expected)
