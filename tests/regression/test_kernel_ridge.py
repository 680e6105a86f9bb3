from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import LinAlgWarning
from sklearn import kernel_ridge

import kernelkit as kk
from kernelkit.estimator import IndefiniteKernelWarning
from tests.regression.oracles import bordered_solve, exact_polynomial_ridge, problem

pytestmark = pytest.mark.filterwarnings("error")
T = 1.7e9
KERNELS = [kk.RBF(0.7), kk.Linear(), kk.Polynomial(3), kk.Laplacian() + kk.Linear()]


@given(
    kernel=st.sampled_from(KERNELS),
    n=st.integers(1, 40),
    lam=st.sampled_from([1e-3, 1.0, 1e3]),
    targets=st.sampled_from([(), (1,), (3,)]),
    fit_intercept=st.booleans(),
)
def test_solves_the_stated_system(kernel, n, lam, targets, fit_intercept):
    X, y, w = problem(n, targets=targets)
    model = kk.KernelRidge(kernel, lam, fit_intercept).fit(X, y, w)
    alpha, b = bordered_solve(kernel(X), y, lam, w, fit_intercept)
    assert_allclose(model.dual_coef_, alpha, rtol=1e-6, atol=1e-8)
    assert_allclose(model.predict(X + 1), kernel(X + 1, X) @ alpha + b, atol=1e-6)


def test_matches_sklearn():
    X, y, w = problem(300, 5)
    ours = kk.KernelRidge(kk.RBF.from_gamma(0.3), 0.01, fit_intercept=False)
    theirs = kernel_ridge.KernelRidge(0.01, kernel="rbf", gamma=0.3)
    assert_allclose(ours.fit(X, y, w).dual_coef_, theirs.fit(X, y, w).dual_coef_)


@pytest.mark.parametrize("fit_intercept", [False, True])
def test_primal_dual_and_descent_agree(fit_intercept):
    X, y, w = problem()
    X, k, shared = X / 2, kk.Polynomial(2), {"lam": 2, "fit_intercept": fit_intercept}
    primal = kk.Ridge(features=k.features, **shared).fit(X, y, w)
    for model in kk.KernelRidge(k, **shared), kk.KernelGD(k, n_steps=2000, **shared):
        assert_allclose(model.fit(X, y, w).predict(X + 1), primal.predict(X + 1))
        assert_allclose(k.features(X).T @ model.dual_coef_, primal.coef_, atol=1e-9)


@pytest.mark.parametrize("fit_intercept", [False, True])
@pytest.mark.parametrize("lam", [0, 1e-300, 1e-17])
def test_equal_points_get_their_mean_at_every_width(lam, fit_intercept):
    x = [0, 1, 2, 2]
    for sigma in np.logspace(-3, 2.5, 45):
        model = kk.KernelRidge(kk.RBF(sigma), lam, fit_intercept)
        assert_allclose(model.fit(x, [0, 1, 1, 3]).predict(x), [0, 1, 2, 2], atol=1e-4)
        model.fit(x, [0, 1, 1, 5], sample_weight=[1, 1, 3, 1])
        assert_allclose(model.predict(x), [0, 1, 2, 2], atol=1e-4)


def test_a_low_rank_kernel_gives_least_squares():
    X, y, _ = problem(50, 1)
    model = kk.KernelRidge(kk.Polynomial(3), lam=0).fit(X, y)
    expected = np.polyval(np.polyfit(X[:, 0], y, 3), X[:, 0])
    assert_allclose(model.predict(X), expected)
    assert_allclose(model.kernel_(X) @ model.dual_coef_ + model.intercept_, expected)


def test_an_interpolant_beyond_float64_is_flagged():
    X, y, _ = problem(200, 1)
    with pytest.warns(LinAlgWarning, match="singular to within rounding"):
        model = kk.KernelRidge(lam=0).fit(X, y)
    assert np.std(model.predict(X) - y) < 0.11


def test_a_huge_weight_pins_its_point():
    X, y, w = problem()
    w[3] = 1e14
    alpha, b = bordered_solve(kk.RBF()(X), y, 1.0, w, fit_intercept=True)
    assert_allclose(
        kk.KernelRidge(kk.RBF()).fit(X, y, w).predict(X), kk.RBF()(X) @ alpha + b
    )


@pytest.mark.parametrize(("origin", "degree"), [(T, 1), (T, 2), (2001, 2), (2001, 3)])
def test_years_and_timestamps_keep_their_digits(origin, degree):
    x, y = origin + np.array([0.0, 1, 2, 4, 7]), np.array([0.0, 1, 0, 3, 2])
    expected = exact_polynomial_ridge(x, y, degree, lam=1)
    kernel = kk.Polynomial(degree)
    for model in kk.KernelRidge(kernel), kk.KernelRidgeCV(kernel, [1]):
        assert_allclose(model.fit(x, y).predict(x), expected, atol=1e-5)
        assert_allclose(model.dual_coef_, y - expected, atol=1e-5)


@pytest.mark.parametrize(
    "Model", [kk.KernelRidge, partial(kk.KernelRidgeCV, lams=[1]), kk.KernelGD]
)
@pytest.mark.parametrize("kernel", [kk.Linear() + kk.RBF(), kk.Polynomial(3)], ids=repr)
def test_a_fit_that_would_be_noise_is_refused(Model, kernel):
    with pytest.raises(ValueError, match="Centre and scale X"):
        Model(kernel).fit(T + np.array([0, 1, 2, 4, 7]), [0, 1, 0, 3, 2])


@pytest.mark.parametrize(
    "model",
    [
        kk.KernelRidge(lam=0),
        kk.KernelRidge(lam=1e-3),
        kk.KernelRidgeCV(lams=[1e-3]),
        kk.KernelGD(),
    ],
    ids=repr,
)
def test_an_indefinite_kernel_with_no_minimum_is_refused(model):
    model.kernel = kk.Sigmoid(slope=0.2)
    with (
        pytest.warns(IndefiniteKernelWarning, match="eigenvalue"),
        pytest.raises(np.linalg.LinAlgError, match="indefinite too"),
    ):
        model.fit(np.arange(1, 7), [0, 0, 0, 1, 1, 1])


def test_a_large_penalty_fits_an_indefinite_kernel_with_a_warning():
    x, y, k = np.arange(1, 7), np.arange(6.0), kk.Sigmoid(slope=0.2)
    with pytest.warns(IndefiniteKernelWarning):
        model = kk.KernelRidge(k, lam=5).fit(x, y)
    assert_allclose(model.dual_coef_, bordered_solve(k(x), y, 5, np.ones(6), True)[0])


def test_a_conditionally_valid_kernel_interpolates_linearly():
    x, y, grid = [0, 1, 3, 4], [2, 0, 5, 1], np.linspace(0, 4, 17)
    model = kk.KernelRidge(kk.Power(1), lam=0).fit(x, y)
    assert_allclose(model.predict(grid), np.interp(grid, x, y), atol=1e-12)
