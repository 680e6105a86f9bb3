from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import LinAlgWarning
from scipy.stats import multivariate_normal
from sklearn import gaussian_process
from sklearn.exceptions import NotFittedError

import kernelkit as kk
from tests.sklearn_contract import assert_follows_sklearn

T = 1.7e9
rng = np.random.default_rng(0)
X, NEW = rng.normal(size=(30, 2)), rng.normal(size=(8, 2))
y = np.sin(2 * X[:, 0]) + rng.normal(0, 0.2, size=30)
KERNEL = 2 * kk.RBF([0.7, 2])


@pytest.mark.parametrize("noise", [0.1, None])
def test_follows_sklearn(noise):
    assert_follows_sklearn(kk.GaussianProcess(noise=noise))


def test_agrees_with_sklearn_and_with_kernel_ridge():
    gp = kk.GaussianProcess(KERNEL, noise=0.1).fit(X, y)
    theirs = gaussian_process.GaussianProcessRegressor(
        2 * gaussian_process.kernels.RBF([0.7, 2]), alpha=0.1, optimizer=None
    ).fit(X, y)
    mean, C = theirs.predict(NEW, return_cov=True)
    assert np.allclose(gp.predict(NEW, return_std=True), [mean, np.sqrt(C.diagonal())])
    assert np.allclose(gp.covariance(NEW), C)
    assert np.allclose(gp.predict(NEW, True, True)[1] ** 2, C.diagonal() + 0.1)
    assert np.isclose(
        gp.log_marginal_likelihood_, theirs.log_marginal_likelihood_value_
    )
    ridge = kk.KernelRidge(KERNEL, lam=0.1, fit_intercept=False).fit(X, y)
    assert np.allclose(gp.predict(NEW), ridge.predict(NEW))
    assert np.allclose(gp.dual_coef_, ridge.dual_coef_)
    assert gp.kernel_ == KERNEL and gp.noise_ == 0.1  # not tuned unless asked


def test_samples_have_the_mean_and_covariance():
    gp = kk.GaussianProcess(KERNEL, noise=0.1)
    points = NEW[[0, 1, 2, 2]]  # a repeat makes the covariance singular
    prior = gp.sample_prior(points, 40_000, random_state=0)
    assert np.allclose(prior.T @ prior / 40_000, KERNEL(points), atol=0.06)
    draws = gp.fit(X, y).sample(points, 40_000, random_state=0)
    assert np.allclose(draws.mean(axis=0), gp.predict(points), atol=0.02)
    assert np.allclose(np.cov(draws.T), gp.covariance(points), rtol=0.05, atol=0.005)
    assert np.allclose(draws[:, 2], draws[:, 3])


def test_error_bars_cover_functions_from_the_prior():
    gp, rng = kk.GaussianProcess(KERNEL, noise=0.1), np.random.default_rng(1)
    inside = []
    for f in gp.sample_prior(X, 400, rng):
        readings = f + rng.normal(0, np.sqrt(0.1), size=30)
        mean, std = gp.fit(X[:20], readings[:20]).predict(X[20:], True, True)
        inside.append(abs(readings[20:] - mean) < 1.96 * std)
    assert abs(np.mean(inside) - 0.95) < 0.015


@given(st.integers(0, 1000), st.sampled_from([1e-9, 1.0, 1e9]))
def test_weights_are_repeats_in_any_order_and_unit(seed, unit):
    rng = np.random.default_rng(seed)
    w = rng.integers(0, 4, size=30)
    rows = rng.permutation(np.repeat(np.arange(30), w))
    repeated = kk.GaussianProcess(KERNEL, 0.1).fit(X[rows], y[rows])
    gp = kk.GaussianProcess(unit**2 * KERNEL, 0.1 * unit**2)
    gp.fit(X, np.where(w, y * unit, 1e20), sample_weight=w)
    assert np.allclose(
        np.divide(gp.predict(NEW, True), unit), repeated.predict(NEW, True)
    )
    assert not gp.dual_coef_[w == 0].any()
    C = KERNEL(X[w > 0]) + np.diag(0.1 / w[w > 0])
    expected = multivariate_normal(cov=C * unit**2).logpdf(y[w > 0] * unit)
    assert np.isclose(gp.log_marginal_likelihood_, expected)


@pytest.mark.parametrize("noise", [0, 1e-30, 1e-10, 1e-3])
def test_the_variance_is_never_negative(noise):
    x = [10, 20, 30, 40]
    gp = kk.GaussianProcess(kk.Polynomial(2), noise).fit(x, [1, 4, 9, 16])
    mean, std = gp.predict([*x, 25], return_std=True)
    assert np.allclose(mean, [1, 4, 9, 16, 6.25], atol=0.01)
    assert (std >= 0).all() and (std < 0.04).all()
    assert (gp.covariance(x).diagonal() >= 0).all()
    assert np.allclose(gp.sample(x, random_state=0), [1, 4, 9, 16], atol=0.2)


@pytest.mark.parametrize("sigma", [0.01, 0.3, 1, 3, 30])
def test_no_noise_and_a_repeated_point(sigma):
    x, gp = [0, 1, 2, 2], kk.GaussianProcess(kk.RBF(sigma), noise=0)
    mean, std = gp.fit(x, [0, 1, 1, 3]).predict(x, return_std=True)
    assert np.allclose(mean, [0, 1, 2, 2], atol=1e-6) and np.allclose(std, 0, atol=1e-6)
    assert gp.log_marginal_likelihood_ == -np.inf
    assert np.isfinite(gp.fit(x, [0, 1, 2, 2]).log_marginal_likelihood_)


def exact_posterior(degree, x, y, query):
    """Eliminate [[K + I, k, y], ...] in whole numbers, where nothing is rounded."""
    n, points = len(x), [*x, query]
    A = np.array([[Fraction(a * b + 1) ** degree for b in points] for a in points])
    A[:n, :n] += np.eye(n, dtype=int)
    A = np.column_stack([A, [*y, 0]])
    quadratic = log_determinant = 0
    for i in range(n):
        quadratic += A[i, -1] ** 2 / A[i, i]
        log_determinant += np.log(float(A[i, i]))
        A[i + 1 :] -= np.outer(A[i + 1 :, i] / A[i, i], A[i])
    likelihood = -(quadratic + log_determinant + n * np.log(2 * np.pi)) / 2
    return -float(A[n, -1]), float(A[n, n]) ** 0.5, likelihood


@pytest.mark.parametrize(("degree", "start"), [(1, int(T)), (2, 2001), (3, 2001)])
def test_polynomials_on_years_and_timestamps(degree, start):
    x, targets = [start + i for i in (0, 1, 3, 7)], [2, 0, 5, 9]
    gp = kk.GaussianProcess(kk.Polynomial(degree), noise=1).fit(x, targets)
    (mean,), (std,) = gp.predict([start + 5], return_std=True)
    expected = exact_posterior(degree, x, targets, start + 5)
    assert np.allclose([mean, std, gp.log_marginal_likelihood_], expected, rtol=1e-4)


def test_a_shift_to_timestamps_and_small_integers():
    x, gp = np.array([0, 1, 3, 200]), kk.GaussianProcess(noise=0.1)
    expected = gp.fit(x * 1.0, x * 1.0).predict([0.5], True)
    assert np.allclose(gp.fit(T + x, x).predict([T + 0.5], True), expected)
    assert np.allclose(gp.fit(np.uint8(x), np.uint8(x)).predict([0.5], True), expected)


def test_strings():
    gp = kk.GaussianProcess(kk.Spectrum(2), noise=1).fit(["AAA"], [5])
    mean, std = gp.predict(["AA", "CC"], return_std=True)
    assert np.allclose(mean, [2, 0]) and np.allclose(std**2, [0.2, 1])


def test_refusals():
    gp = kk.GaussianProcess().fit(X, y)
    with pytest.raises(ValueError, match=r"not a covariance.*eigenvalue"):
        gp.set_params(kernel=kk.Sigmoid(), noise=100).fit(X, y)
    with pytest.raises(NotFittedError):
        gp.predict(X)
    with pytest.raises(ValueError, match="not a covariance"):
        gp.sample_prior(X)
    with pytest.raises(ValueError, match="noise must not be negative"):
        kk.GaussianProcess(noise=-1).fit(X, y)
    with pytest.raises(ValueError, match="Centre and scale"):
        kk.GaussianProcess(kk.Linear() + kk.RBF()).fit(T + X, y)
    with pytest.raises(MemoryError, match="return_std"):
        kk.GaussianProcess().fit(X, y).sample(np.zeros((10**6, 2)))


def test_says_when_rounding_keeps_it_from_interpolating():
    x = np.arange(10.0)
    with pytest.warns(LinAlgWarning, match="noise = 0 is too small"):
        kk.GaussianProcess(kk.RBF(30), noise=0).fit(x, x % 2)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
@pytest.mark.parametrize("targets", [[10, 20, 30], [10, 30, 10], [1013, 1012, 1015]])
def test_with_no_arguments_the_error_bars_cover_the_data(targets, unit):
    x, targets = [0, 2, 4], unit * np.array(targets)
    gp = kk.GaussianProcess().fit(x, targets)
    mean, std = gp.predict(x, return_std=True)
    assert (abs(mean - targets) <= 2 * std).all()
    assert_allclose(gp.predict([1e3], True), [[targets.mean()], [targets.std()]])


@pytest.mark.parametrize("kernel", [None, kk.RBF(1)])
@pytest.mark.parametrize("s", [0.01, 0.3, 2])
def test_a_noise_left_out_is_found_and_the_band_covers_new_readings(kernel, s):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 30, 2500)
    readings = np.sin(x) + rng.normal(0, s, 2500)
    gp = kk.GaussianProcess(kernel).fit(x[:500], readings[:500])
    mean, std = gp.predict(x[500:], return_std=True, include_noise=True)
    assert abs(np.mean(abs(readings[500:] - mean) < 1.96 * std) - 0.95) < 0.025
    assert 0.85 < np.sqrt(gp.noise_) / s < 1.15
    assert kernel is None or (gp.kernel_ == kernel and gp.mean_ == 0)


def test_a_noise_left_out_is_found_on_years_and_in_data_entered_twice():
    x = np.arange(1900.0, 2000)
    readings = (x - 1950) ** 2 / 100 + np.random.default_rng(0).normal(0, 0.1, 100)
    assert (
        0.007
        < kk.GaussianProcess(1e8 * kk.Polynomial(2)).fit(x, readings).noise_
        < 0.013
    )
    once, twice = (
        kk.GaussianProcess().fit(x.repeat(r), readings.repeat(r)) for r in (1, 2)
    )
    assert_allclose(twice.predict(x, True), once.predict(x, True))


def test_a_stated_kernel_far_too_small_for_the_targets_gets_a_warning():
    with pytest.warns(UserWarning, match="taken for noise.*tune=True"):
        kk.GaussianProcess(kk.RBF()).fit([0, 2, 4], [10, 20, 30])


@pytest.mark.parametrize("kernel", [KERNEL, kk.Polynomial(2)])
@pytest.mark.parametrize("least", [0, 1e-9, 0.01])
def test_one_noise_a_reading(kernel, least):
    noise = least + np.linspace(0, 1, 30)
    gp = kk.GaussianProcess(kernel, list(noise)).fit(X, y)
    A, k_x = kernel(X) + np.diag(noise), kernel(X, NEW)
    assert_allclose(gp.predict(NEW), k_x.T @ np.linalg.solve(A, y))
    assert_allclose(gp.covariance(NEW), kernel(NEW) - k_x.T @ np.linalg.solve(A, k_x))
    assert_allclose(gp.log_marginal_likelihood_, multivariate_normal(cov=A).logpdf(y))
    assert_allclose(gp.noise_, noise)


@pytest.mark.parametrize("tune", [False, True])
def test_one_noise_a_reading_is_kept_while_the_kernel_is_chosen(tune):
    rng, x = np.random.default_rng(0), np.linspace(0, 10, 80)
    noise = np.where(np.arange(80) % 2, 100, 1e-4)
    noise[0] = 0
    gp = kk.GaussianProcess(noise=noise, tune=tune)
    gp.fit(x, 5 + np.sin(x) + rng.normal(0, np.sqrt(noise)))
    assert_allclose(gp.predict(x[:-1]), 5 + np.sin(x[:-1]), atol=0.03)
    assert_allclose(gp.noise_, noise)
    with pytest.raises(ValueError, match="that of a new one is unknown"):
        gp.predict(x, return_std=True, include_noise=True)


@pytest.mark.parametrize(
    ("noise", "cause"),
    [([1, 1], "3 points"), ([1, -1, 1], "negative"), ([1, np.nan, 1], "NaN")],
)
def test_bad_noises_are_refused(noise, cause):
    with pytest.raises(ValueError, match=cause):
        kk.GaussianProcess(noise=noise).fit([0, 1, 2], [0, 1, 0])


@pytest.mark.parametrize("Model", [kk.GaussianProcess, kk.KernelRidge])
def test_features_that_depend_on_the_batch_are_not_used(Model):
    words = ["aab", "bcc", "cda", "dde", "efa", "ffg"]
    k = kk.Spectrum(2).warp(lambda i: words[int(i[0])])
    model = Model(k, 1e-9).fit(range(6), [1, 2, 3, 4, 5, 6])
    assert_allclose(model.predict(range(5, -1, -1)), [6, 5, 4, 3, 2, 1])
    assert_allclose(model.predict([4]), 5)


def test_a_few_points_are_not_taken_to_be_exact():
    rng, inside = np.random.default_rng(0), []
    for x in rng.uniform(0, 6, (100, 58)):
        readings = np.sin(x) + rng.normal(0, 0.3, 58)
        mean, std = (
            kk.GaussianProcess().fit(x[:8], readings[:8]).predict(x[8:], True, True)
        )
        inside.append(abs(mean - readings[8:]) < 1.96 * std)
    assert np.mean(inside) > 0.84  # the likeliest noise covers 0.81
