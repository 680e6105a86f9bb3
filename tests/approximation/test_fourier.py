import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kernelkit as kk
from tests.sklearn_contract import assert_follows_sklearn

T = 1.7e9
X = np.random.default_rng(0).normal(size=(15, 2))


def gram(kernel, X, m, seed=0):
    Phi = kk.RandomFourierFeatures(kernel, m, seed).fit_transform(X)
    assert Phi.shape == (len(X), m)
    return Phi @ Phi.T


def test_follows_sklearn():
    assert_follows_sklearn(kk.RandomFourierFeatures(random_state=0))


@pytest.mark.parametrize(
    "k",
    [
        kk.RBF([0.5, 3]),
        kk.Laplacian(2),
        kk.Exponential(0.8),
        kk.Matern(1.5, 2),
        kk.Matern(0.01),
        kk.Matern(np.inf),
        kk.RationalQuadratic(1.5, alpha=0.4),
        kk.Periodic([2, 3], sigma=1.5),
        3 * kk.RBF(0.5) + kk.Laplacian(4) + 0.5,
        kk.RBF(3) * kk.Periodic(2, 2),
        (2 * kk.Laplacian(3)) ** 2,
        (kk.RBF() + 4).normalized(),
        kk.RBF(2).on([1]) + kk.Periodic().on([0, 0]),
    ],
    ids=repr,
)
def test_the_features_estimate_the_kernel(k):
    K, estimate = k(X), gram(k, X, 60_000)
    assert abs(estimate - K).max() < 4.5 * K[0, 0] / np.sqrt(60_000)
    assert np.allclose(estimate.diagonal(), K.diagonal())


@pytest.mark.parametrize("m", [20, 200, 2000])
def test_the_error_is_what_the_theory_says(m):
    # The variance of cos(omega . (x - z)) is (1 - k^2)^2 / 2, and there are m / 2.
    K = kk.RBF()(X)
    errors = [np.mean((gram(kk.RBF(), X, m, seed) - K) ** 2) for seed in range(100)]
    assert np.isclose(np.mean(errors), np.mean((1 - K**2) ** 2) / m, rtol=0.15)


def test_an_odd_number_of_features_is_unbiased_too():
    estimates = [gram(kk.RBF(), X[:4], 3, seed) for seed in range(1500)]
    assert abs(np.mean(estimates, axis=0) - kk.RBF()(X[:4])).max() < 0.06


@given(st.integers(1, 50), st.sampled_from([1e-9, 1.0, np.pi, 1e9]))
def test_the_features_are_cosines_and_sines(pairs, unit):
    waves = kk.RandomFourierFeatures(kk.Laplacian(unit), 2 * pairs, 0).fit(X * unit)
    angles = X * unit @ waves.frequencies_.T
    expected = np.hstack([np.cos(angles), np.sin(angles)]) / np.sqrt(pairs)
    assert np.allclose(waves.transform(X * unit), expected, rtol=0, atol=1e-12)


def test_half_turns_where_the_tangent_is_huge():
    k = kk.Periodic(period=2, sigma=0.5)
    assert np.allclose(gram(k, [1, 3, -1], 50), 1)


def test_timestamps_and_float32():
    near = gram(kk.RBF(), [0, 1, 3], 200)
    both = gram(kk.RBF(), [0, 1, 3, T, T + 1, T + 3], 200)
    assert np.allclose(both[3:, 3:], near, atol=1e-6)
    assert np.array_equal(gram(kk.RBF(), np.float32([0, 1, 3]), 200), near)


@pytest.mark.parametrize("k", [kk.Linear(), kk.RBF() + kk.Wendland(), kk.Sigmoid()])
def test_a_kernel_without_a_known_spectrum_points_to_nystroem(k):
    with pytest.raises(ValueError, match=r"no spectrum is known.*Nystroem"):
        kk.RandomFourierFeatures(k).fit(X)


def test_nanosecond_timestamps_are_measured_from_the_first():
    x = np.array([0, 1024, 3072])
    assert np.allclose(gram(kk.RBF(999), 1.7e18 + x, 200), gram(kk.RBF(999), x, 200))


def test_refusals():
    with pytest.raises(ValueError, match="only vectors have frequencies"):
        kk.RandomFourierFeatures(kk.Spectrum(2)).fit(["GATTACA"])
    with pytest.raises(ValueError, match="loses the phase"):
        gram(kk.RBF(1e-6), [0, T], 10)
    with pytest.raises(ValueError, match="n_components must be at least 1"):
        gram(kk.RBF(), X, 0)
    with pytest.raises(MemoryError, match=r"GB.*Ridge\(features=RandomFourierFeatures"):
        gram(kk.RBF(), np.zeros(10**6), 10**6)
