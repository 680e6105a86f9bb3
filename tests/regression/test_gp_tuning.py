import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn import gaussian_process
from sklearn.base import clone

import kernelkit as kk
from kernelkit.regression.gp_likelihood import Readings, likelihood_and_gradient

rng = np.random.default_rng(0)
X = rng.normal(size=(50, 2))
y = np.sin(2 * X[:, 0]) + 0.3 * X[:, 1] + rng.normal(0, 0.2, size=50)


def logs(k):
    return np.log(np.hstack(list(k.hyperparameters().values())))


def with_logs(k, theta):
    values = iter(np.exp(theta))
    changes = {
        name: [next(values) for _ in old] if np.ndim(old) else next(values)
        for name, old in k.hyperparameters().items()
    }
    return clone(k).set_params(**changes)


def tuned(kernel, X=X, y=y, noise=1.0, **options):
    return kk.GaussianProcess(kernel, noise, tune=True, **options).fit(X, y)


def test_the_gradient_is_the_slope_of_the_likelihood():
    k = (
        2 * kk.RBF([1, 2]) * (kk.Periodic(3).on([0]) + 0.5)
        + 0.3 * kk.RationalQuadratic() ** 2
        + kk.RationalQuadratic([2, 1], 3) * kk.Exponential(1.5)
        + kk.Wendland(3)
        + kk.Periodic([2, 5])
        + kk.Linear(c=2).normalized()
    )
    weights = rng.uniform(0.5, 2, size=50)

    def likelihood(theta):
        gp = kk.GaussianProcess(with_logs(k, theta[:-1]), np.exp(theta[-1]))
        return gp.fit(X, y, weights).log_marginal_likelihood_

    theta = np.append(logs(k), np.log(0.2))
    steps = 1e-5 * np.eye(len(theta))
    slopes = [(likelihood(theta + h) - likelihood(theta - h)) / 2e-5 for h in steps]
    names = [*k.hyperparameters(), "noise"]
    free = {name: np.size(k.hyperparameters().get(name)) for name in names}
    gradient = likelihood_and_gradient(
        k, 0.2, Readings(X, y, 1 / weights, False), free
    )[1]
    assert np.allclose(np.hstack([gradient[name] for name in names]), slopes, atol=1e-6)


def test_finds_the_optimum_that_sklearn_finds():
    k = 1 * kk.RBF([1, 1])
    gp = tuned(k, fixed=["mean"])
    sk = gaussian_process.kernels
    theirs = gaussian_process.GaussianProcessRegressor(
        1.0 * sk.RBF([1, 1]) + sk.WhiteKernel()
    ).fit(X, y)
    found = np.append(logs(gp.kernel_), np.log(gp.noise_))
    assert np.allclose(found, theirs.kernel_.theta, atol=1e-2)
    assert np.isclose(
        gp.log_marginal_likelihood_, theirs.log_marginal_likelihood_value_
    )
    assert gp.kernel == k == 1 * kk.RBF([1, 1])


@pytest.mark.parametrize("k", [kk.RBF(), kk.Exponential(), kk.Matern(2.5, [1, 1])])
@pytest.mark.parametrize(
    ("x_unit", "y_unit"), [(1e3, 1), (1e-6, 1), (1, 1e6), (1, 1e-9), (1e6, 1e-3)]
)
def test_the_result_does_not_depend_on_the_units(k, x_unit, y_unit):
    expected = tuned(1 * k).predict(X[:5] + 0.1, return_std=True)
    gp = tuned(1 * k, X * x_unit, y * y_unit)
    got = gp.predict((X[:5] + 0.1) * x_unit, return_std=True)
    assert np.allclose(np.divide(got, y_unit), expected, atol=5e-3)


def test_each_feature_may_have_its_own_unit():
    plain, mixed = (tuned(1 * kk.RBF([1, 1]), X * u) for u in (1, [1e-4, 1e4]))
    assert np.isclose(plain.log_marginal_likelihood_, mixed.log_marginal_likelihood_)


def test_fixed_hyperparameters_stay():
    k = 1 * kk.RBF() + 0.5 * kk.Periodic(3) + kk.Linear(c=0)
    gp = tuned(k, noise=0.3, fixed=["period", "noise", "k1__k1__c"])
    before, after = k.hyperparameters(), gp.kernel_.hyperparameters()
    same = [name for name in before if before[name] == after[name]]
    assert same == ["k1__k1__c", "k1__k2__kernel__period"]
    assert gp.noise_ == 0.3 and gp.kernel_.k2.kernel.c == 0
    bare = tuned(kk.RBF(0.5) + kk.Matern(1.5, 2), fixed=["k1__sigma", "k2__c"]).kernel_
    assert bare.k1.sigma == 0.5 and bare.k2.c == 1 != bare.k1.c and bare.k2.sigma != 2
    with pytest.raises(ValueError, match=r"must be one of .*'mean', got 'perod'"):
        tuned(k, fixed=["perod"])


@pytest.mark.parametrize("noise", [0, 1])
def test_data_without_noise(noise):
    x = np.linspace(0, 5, 40)
    gp = tuned(1 * kk.RBF(), x, np.sin(x), noise)
    assert gp.noise_ < 1e-8
    assert np.allclose(gp.predict(x[:-1] + 0.05), np.sin(x[:-1] + 0.05), atol=1e-4)


@pytest.mark.parametrize("level", [0, 0.1])
def test_targets_without_spread(level):
    gp = tuned(1 * kk.RBF(), y=np.full(50, level))
    assert np.allclose(gp.predict(X), level, atol=1e-6)


def test_restarts_leave_a_poor_hill():
    x = np.linspace(0, 10, 60)
    wave = np.sin(5 * x) + 0.3 * x + np.random.default_rng(1).normal(0, 0.1, 60)
    stuck = tuned(1 * kk.RBF(8), x, wave)
    free = tuned(1 * kk.RBF(8), x, wave, n_restarts=12, random_state=0)
    assert free.noise_ < 0.05 < 0.3 < stuck.noise_


def test_a_noise_that_rounding_would_set_is_refused():
    with pytest.raises(ValueError, match="Centre and scale"):
        tuned(kk.Linear() + kk.RBF(), X + 1.7e9, fixed=["c"])


@pytest.mark.parametrize("unit", [1e-6, 1e3])
def test_the_default_kernel_is_tuned_alike_in_any_unit_of_y(unit):
    X, y = kk.datasets.make_sine(40, random_state=0)
    plain, scaled = (kk.GaussianProcess(tune=True).fit(X, y * u) for u in (1, unit))
    assert np.allclose(scaled.predict(X) / unit, plain.predict(X), atol=1e-3)


@pytest.mark.parametrize("kernel", [None, kk.RBF(), 1 * kk.RBF(30)], ids=repr)
@pytest.mark.parametrize("level", [1013, 101_325, -1.7e9])
def test_tuning_fits_a_mean(kernel, level):
    x = np.r_[np.linspace(0, 10, 40), np.linspace(20, 30, 40)]
    gp = kk.GaussianProcess(kernel, tune=True).fit(x, level + np.sin(x))
    mean, std = gp.predict([15, 35, 50], return_std=True)
    assert (abs(mean - level) < 1.5).all()
    assert (abs(mean - level - np.sin([15, 35, 50])) < 3 * std).all()
    assert np.allclose(gp.predict(x + 0.1) - level, np.sin(x + 0.1), atol=0.01)
    assert np.allclose(gp.sample_prior([0], 2000, 0).mean(), gp.mean_, atol=0.5, rtol=0)


def test_the_mean_is_the_likeliest_one():
    gp = tuned(kk.RBF(), y=y + 7)
    A = gp.kernel_(X) + gp.noise_ * np.eye(50)
    scores = [
        multivariate_normal([gp.mean_ + h] * 50, A).logpdf(y + 7)
        for h in (-1e-3, 0, 1e-3)
    ]
    assert np.argmax(scores) == 1 and np.isclose(scores[1], gp.log_marginal_likelihood_)


@pytest.mark.parametrize("noise", [None, 1.0])
@pytest.mark.parametrize(("x_unit", "y_unit"), [(1, 100), (1e4, 1e-6), (1e-4, 1e6)])
@pytest.mark.parametrize(
    "k",
    [
        kk.RBF(),
        kk.RBF() + kk.Linear(),
        kk.RBF().on([0]).normalized(),
        kk.Matern(2.5).warp(np.negative) + 1,
        kk.Polynomial(7),
    ],
    ids=repr,
)
def test_a_kernel_without_a_factor_takes_on_the_scale_of_y(k, x_unit, y_unit, noise):
    rng = np.random.default_rng(0)
    x = rng.uniform(-4, 4, 60)
    gp = tuned(k, x * x_unit, y_unit * (np.sin(x) + rng.normal(0, 0.1, 60)), noise)
    assert gp.score(x * x_unit, y_unit * np.sin(x)) > 0.98


TIMES = {
    "days": np.arange(80.0),
    "fine": np.linspace(0, 40, 120),
    "uneven": np.random.default_rng(0).uniform(0, 100, 70),
}


@pytest.mark.parametrize("times", TIMES)
@pytest.mark.parametrize(("unit", "noise"), [(1, 1.0), (1e-3, None), (86_400, None)])
@pytest.mark.parametrize("harmonic", [0, 2])
def test_a_period_is_found(times, unit, noise, harmonic):
    angle = 2 * np.pi * TIMES[times] / 7
    wave = np.sin(angle) + harmonic * np.cos(2 * angle)
    wave += np.random.default_rng(1).normal(0, 0.1, len(wave))
    gp = tuned(1 * kk.Periodic(), TIMES[times] * unit, wave, noise)
    # On whole days, 3.5 has the same seven phases, and so fits the same waves.
    periods = [7, 3.5] if times == "days" and harmonic else [7]
    assert np.isclose(gp.kernel_.period / unit, periods, rtol=0.005).any()
    assert gp.score((TIMES[times] + 70) * unit, wave) > 0.9


def test_the_seasons_are_found_under_a_trend():
    year, ppm = kk.datasets.load_co2()[["year", "co2_ppm"]].to_numpy()[:120].T
    gp = kk.GaussianProcess(kk.RBF() + kk.Periodic(), tune=True).fit(12 * year, ppm)
    assert np.isclose(gp.kernel_.k2.period, 12, rtol=0.005)


@pytest.mark.parametrize(("n", "span"), [(100, 20), (200, 20), (50, 50)])
def test_the_period_of_an_exact_wave_is_no_multiple_or_alias(n, span):
    x = np.linspace(0, span, n)
    gp = kk.GaussianProcess(1 * kk.Periodic(), tune=True)
    assert np.isclose(gp.fit(x, np.sin(2 * np.pi * x / 7)).kernel_.period, 7)


def test_a_line_is_found_on_years_and_refused_on_timestamps():
    x, gp = np.arange(50.0), kk.GaussianProcess(kk.Linear(), tune=True)
    assert np.allclose(gp.fit(2000 + x, x + y).predict([2060]), 60, atol=1)
    with pytest.raises(ValueError, match="Centre and scale"):
        gp.fit(1.7e9 + x, x + y)


@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_extreme_units_of_y(unit):
    expected = tuned(None, noise=None).predict(X)
    got = tuned(None, y=unit * y, noise=None).predict(X)
    assert np.allclose(got / unit, expected, atol=1e-3)


def test_one_reading_leaves_doubt_elsewhere():
    mean, std = tuned(None, [1], [5], None).predict([9], return_std=True)
    assert mean == 5 and std > 1
