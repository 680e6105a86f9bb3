"""What a user's subclass inherits, and what it must not."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.mixture import GaussianMixture

import kernelkit as kk

X = np.linspace(0, 3, 7)[:, None]
WORDS = ["GATTACA", "ATTAT", "CATCAT", "TTTT", "GAGA", "ACGT"]
MODEL = GaussianMixture(2, random_state=0).fit(X)


class Box(kk.RBF):
    def profile(self, D, d):
        return D <= 1


class Negation:
    def against(self, Z):
        rows = super().against(Z)
        return lambda X: -rows(X)


def test_a_changed_profile_is_refuted():
    assert kk.check_mercer(Box(), random_state=0).verdict == "refuted"
    assert (Box() + kk.RBF()).proof().unproved == ["Box(sigma=1)"]
    assert_array_equal((Box() + Box())(X), 2 * (abs(X - X.T) <= 1))


@pytest.mark.parametrize(
    ("k", "points"),
    [
        *[(k, X) for k in (kk.RBF(), kk.Exponential(), kk.Periodic(), kk.Matern())],
        *[(k, X) for k in (kk.Linear(), kk.Constant(), kk.Delta(), kk.RBF() + 1)],
        (kk.FeatureKernel(np.sin), X),
        (kk.MixtureKernel(MODEL), X),
        (kk.Spectrum(2), WORDS),
        (kk.Subsequence(2), WORDS),
        (kk.Jaccard(), list(map(set, WORDS))),
        (kk.RandomWalk(), list(map(kk.datasets.molecule, ["CCO", "COC"]))),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_changed_formula_inherits_nothing(k, points):
    changed = type("Changed", (Negation, type(k)), {})(**k.get_params(deep=False))
    assert_allclose(changed(points), -k(points))
    assert_allclose(changed.diag(points), -k.diag(points))
    assert not changed.is_proved and not changed.proof().holds
    assert "Changed" in changed.latex("x", "z")
    assert changed.n_features(points) == math.inf
    with pytest.raises(ValueError, match="no finite feature map"):
        (changed + 1).features(points, degree=3)
    with pytest.raises(ValueError, match=r"no spectrum|only vectors"):
        kk.RandomFourierFeatures(2 * changed).fit(points)


def test_a_subclass_that_keeps_the_formula_keeps_its_proof():
    class Wide(kk.RBF):
        sigma: float = 5

        def describe(self):
            return "wide"

    assert Wide().is_proved and not Wide.is_altered
    assert_array_equal(Wide().features(X, 3), kk.RBF(5).features(X, 3))


def test_a_new_proof_serves_only_the_formula_that_it_came_with():
    class Cauchy(kk.RBF):
        reason = "it is a rational quadratic kernel"

        def profile(self, D, d):
            return 1 / (1 + D)

    class Worse(Cauchy):
        def profile(self, D, d):
            return 1 - D

    assert Cauchy().is_proved and Cauchy.is_altered and not Worse().is_proved


def test_a_process_is_tuned_by_the_changed_formula():
    class Doubled(kk.RBF):
        def against(self, Z):
            rows = super().against(2 * Z)
            return lambda X: rows(2 * X)

    x = np.linspace(0, 10, 40)
    y = np.sin(x) + np.random.default_rng(0).normal(0, 0.1, 40)
    plain, doubled = (
        kk.GaussianProcess(1 * k, tune=True).fit(x, y) for k in (kk.RBF(), Doubled())
    )
    assert_allclose(doubled.predict(x), plain.predict(x), atol=0.005)


class OneHot(kk.Kernel):
    def against(self, Z):
        return lambda X: 1.0 * (X == Z.T)

    def feature_map(self, X, degree):
        return 1.0 * (X == np.unique(X))


@pytest.mark.parametrize(
    "k",
    [
        kk.Spectrum(2).warp(lambda i: WORDS[i]),
        kk.Subsequence(2).warp(lambda i: WORDS[i]) + kk.Linear(),
        kk.Jaccard().warp(lambda i: {int(i), "shared"}),
        kk.WeisfeilerLehman(1).warp(lambda i: kk.datasets.molecule("C" * int(i) + "O")),
        OneHot(),
    ],
    ids=["spectrum", "subsequence", "sets", "graphs", "subclass"],
)
def test_columns_that_depend_on_the_batch_never_stand_in_for_the_kernel(k):
    x, y = np.arange(6.0), np.array([3.0, 1, 4, 1.5, 9, 2])
    assert k.n_features(x) == math.inf
    expected = k(x) @ np.linalg.solve(k(x) + 1e-9 * np.eye(6), y)
    for model in (
        kk.GaussianProcess(k, noise=1e-9),
        kk.KernelRidge(k, lam=1e-9, fit_intercept=False),
    ):
        assert_allclose(model.fit(x, y).predict(x[::-1]), expected[::-1], atol=1e-3)


def test_a_fixed_map_reports_its_width():
    k = kk.Polynomial(2).warp(lambda word: [len(word), word.count("A")]) + 1
    assert k.n_features(WORDS) == 7
    assert kk.RBF().n_features(X) == math.inf
