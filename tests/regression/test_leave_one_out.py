import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import LinAlgWarning
from sklearn.linear_model import RidgeCV

import kernelkit as kk
from tests.regression.oracles import bordered_solve, problem

LAMS = [10.0, 1e-3, 0.1]


def refit_without_each_point(K, y, lam, w, fit_intercept):
    predictions = []
    for i, rest in enumerate(~np.eye(len(y), dtype=bool)):
        alpha, b = bordered_solve(
            K[rest][:, rest], y[rest], lam, w[rest], fit_intercept
        )
        predictions.append(K[i, rest] @ alpha + b)
    return np.array(predictions)


@given(
    kernel=st.sampled_from([kk.RBF(), kk.Polynomial(2), kk.RBF(1e-3)]),
    n=st.integers(2, 20),
    targets=st.sampled_from([(), (2,)]),
    fit_intercept=st.booleans(),
)
def test_equals_refitting(kernel, n, targets, fit_intercept):
    X, y, w = problem(n, targets=targets)
    X[-1] = X[0]
    model = kk.KernelRidgeCV(kernel, LAMS, fit_intercept).fit(X, y, w)
    left_out = [
        refit_without_each_point(kernel(X), y, lam, w, fit_intercept) for lam in LAMS
    ]
    errors = [np.average((f - y) ** 2, axis=0, weights=w).mean() for f in left_out]
    assert_allclose(model.loo_errors_, errors, rtol=1e-6)
    best = LAMS.index(model.lam_)
    assert_allclose(errors[best], min(errors))
    assert_allclose(model.loo_predictions_, left_out[best], atol=1e-6)
    plain = kk.KernelRidge(kernel, model.lam_, fit_intercept).fit(X, y, w)
    assert_allclose(model.predict(X + 0.5), plain.predict(X + 0.5), atol=1e-6)


@pytest.mark.parametrize("origin", [0, 1.7e9])
def test_the_linear_kernel_matches_sklearn(origin):
    X, y, _ = problem(200, 4)
    X = (X + origin) - origin
    theirs = RidgeCV(LAMS, store_cv_results=True).fit(X, y)
    ours = kk.KernelRidgeCV(kk.Linear(), LAMS).fit(X + origin, y)
    assert_allclose(ours.loo_errors_, theirs.cv_results_.mean(axis=0))
    assert ours.lam_ == theirs.alpha_


def test_a_row_of_weight_zero_is_predicted_by_the_whole_fit():
    X, y, w = problem()
    w[4] = 0
    model = kk.KernelRidgeCV().fit(X, y, w)
    assert_allclose(model.loo_predictions_[4], model.predict(X)[4])


def test_a_penalty_lost_in_rounding_is_never_chosen():
    X, y, _ = problem(100, 1)
    with pytest.warns(LinAlgWarning, match="below 0.1 could not be tried"):
        model = kk.KernelRidgeCV(lams=[1e-18, 0.1]).fit(X, y)
    assert (model.lam_, model.loo_errors_[0]) == (0.1, np.inf)


@pytest.mark.parametrize(("lams", "cause"), [([0, 1], "positive"), ([], "empty")])
def test_bad_penalties_are_refused(lams, cause):
    with pytest.raises(ValueError, match=cause):
        kk.KernelRidgeCV(lams=lams).fit([0, 1], [0, 1])


@pytest.mark.parametrize("offset", [1e3, 1e4, 1e5, 1e6])
def test_a_linear_fit_keeps_its_digits_at_any_offset(offset):
    x = np.arange(12.0)
    model = kk.KernelRidgeCV(kk.Linear(), [0.1]).fit(x + offset, np.sin(x / 3))
    expected = RidgeCV([0.1]).fit(x[:, None], np.sin(x / 3)).predict(x[:, None])
    assert_allclose(model.predict(x + offset), expected, atol=1e-6)


def test_the_default_penalties_suit_a_cubic_kernel_on_raw_concrete():
    table = kk.datasets.load_concrete().to_numpy()
    train, test = table[::4], np.delete(table, slice(None, None, 4), axis=0)
    model = kk.KernelRidgeCV(kk.Polynomial(3)).fit(train[:, :8], train[:, 8])
    assert model.score(test[:, :8], test[:, 8]) > 0.73


@pytest.mark.parametrize("kernel", [kk.RBF(), kk.Polynomial(3), kk.Laplacian() + 1e4])
@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_the_default_penalties_follow_the_kernel_and_the_weights(kernel, unit):
    X, y, w = problem(60)
    plain = kk.KernelRidgeCV(kernel).fit(X, y, w)
    for k, weights in [(unit * kernel, w), (kernel, unit * w)]:
        scaled = kk.KernelRidgeCV(k).fit(X, y, weights)
        assert_allclose(scaled.lam_, unit * plain.lam_)
        assert_allclose(scaled.predict(X), plain.predict(X))


@pytest.mark.parametrize(("origin", "degree"), [(2001, 2), (2001, 3), (1.7e9, 3)])
def test_the_default_penalties_find_a_trend_in_years_and_timestamps(origin, degree):
    x = np.arange(30.0)
    trend = x + (x - 15) ** 2 / 10 * (origin < 1e4)
    y = trend + np.random.default_rng(0).normal(0, 0.3, 30)
    model = kk.KernelRidgeCV(kk.Polynomial(degree)).fit(origin + x, y)
    assert_allclose(model.predict(origin + x), trend, atol=0.5)


def test_the_default_penalties_never_erase_a_term():
    x = np.linspace(0, 1e5, 50)
    with pytest.raises(ValueError, match=r"suits RBF.*Centre and scale"):
        kk.KernelRidgeCV(kk.Linear() + kk.RBF(1e4)).fit(1.7e9 + x, np.sin(x / 1e4))


def test_data_entered_twice_does_not_flatter_the_default_penalties():
    X, y, _ = problem(50)
    once = kk.KernelRidgeCV().fit(X, y, np.full(50, 2))
    twice = kk.KernelRidgeCV().fit(X.repeat(2, axis=0), y.repeat(2))
    assert_allclose(twice.predict(X), once.predict(X))
    assert_allclose(twice.loo_errors_.min(), once.loo_errors_.min())


@pytest.mark.parametrize("kernel", [kk.RBF(), kk.Linear()])
@pytest.mark.parametrize("fit_intercept", [False, True])
def test_groups_are_left_out_whole(kernel, fit_intercept):
    X, y, w = problem(targets=(2,))
    w[0], groups = 0, np.random.default_rng(0).choice(list("abcdefghijkl"), 30)
    model = kk.KernelRidgeCV(kernel, None, fit_intercept).fit(X, y, w, groups=groups)
    for out in groups[1:, None] == groups:
        rest = kk.KernelRidge(kernel, model.lam_, fit_intercept).fit(X, y, w * ~out)
        out[0] = False
        assert_allclose(model.loo_predictions_[out], rest.predict(X[out]))


@pytest.mark.parametrize(("groups", "cause"), [([0], "shape"), ([0] * 3, "two groups")])
def test_bad_groups_are_refused(groups, cause):
    with pytest.raises(ValueError, match=cause):
        kk.KernelRidgeCV().fit([0, 1, 2], [0, 1, 0], groups=groups)


def test_the_default_penalties_reach_low_enough_for_exact_data():
    x = np.linspace(-1, 1, 20)
    model = kk.KernelRidgeCV(kk.Polynomial(3)).fit(x, x**3)
    assert_allclose(model.predict([2]), 8, rtol=1e-5)


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_the_default_penalties_end_alike_with_and_without_features(fit_intercept):
    X = np.random.default_rng(0).normal(3, 1, size=(40, 2))
    k, y = kk.Polynomial(2), np.sin(X[:, 0])
    primal = kk.KernelRidgeCV(k, fit_intercept=fit_intercept).fit(X, y)
    dual = kk.KernelRidgeCV("precomputed", fit_intercept=fit_intercept).fit(k(X), y)
    assert dual.lams_[-1] == pytest.approx(primal.lams_[-1])
    assert dual.lam_ == pytest.approx(primal.lam_)
