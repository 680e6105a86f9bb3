import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.preprocessing import PolynomialFeatures

import kernelkit as kk
from tests.regression.oracles import problem
from tests.sklearn_contract import assert_follows_sklearn


@pytest.mark.parametrize(
    "basis",
    [kk.PolynomialBasis(), kk.GaussianBasis(2, 1.0), kk.SigmoidBasis()],
    ids=repr,
)
def test_follows_sklearn(basis):
    assert_follows_sklearn(basis)


@given(d=st.integers(1, 5), degree=st.integers(1, 5))
def test_monomials_match_sklearn(d, degree):
    X = problem(7, d)[0]
    ours = kk.PolynomialBasis(degree).fit(X)
    expected = PolynomialFeatures(degree, include_bias=False).fit_transform(X)
    assert_allclose(ours.transform(X), expected)
    columns = {f"x{j}": x for j, x in enumerate(X.T)}
    for name, column in zip(ours.get_feature_names_out(), expected.T, strict=True):
        assert_allclose(np.prod([columns[c] for c in name.split("*")], axis=0), column)


def test_integers_do_not_wrap_and_overflow_is_refused():
    assert kk.PolynomialBasis(2).fit_transform(np.uint8([16]))[0, 1] == 256
    with pytest.raises(ValueError, match="overflows"):
        kk.PolynomialBasis(40).fit_transform([1.7e9])


def test_bumps_and_steps_follow_their_formulas():
    X, centres = problem(5)[0], problem(3, seed=1)[0]
    U = (X[:, None] - centres) / 0.7
    bumps = kk.GaussianBasis(centres, 0.7).fit_transform(X)
    assert_allclose(bumps, np.exp(-(U**2).sum(axis=2) / 2))
    steps = kk.SigmoidBasis(centres, 0.7).fit_transform(X)
    assert_allclose(steps, np.hstack([1 / (1 + np.exp(-U[..., j])) for j in (0, 1)]))


@pytest.mark.parametrize("Basis", [kk.GaussianBasis, kk.SigmoidBasis])
def test_default_centres_follow_the_units(Basis):
    X = problem()[0]
    assert_allclose(Basis(4).fit_transform(X * [1000, 1e-3]), Basis(4).fit_transform(X))
    assert np.isfinite(Basis(4).fit(X).transform(X + 1e6)).all()


@pytest.mark.parametrize(
    ("basis", "X", "cause"),
    [
        (kk.PolynomialBasis(1.5), [0, 1], "whole number"),
        (kk.GaussianBasis(), [0.1] * 7, "pass sigma"),
        (kk.GaussianBasis(10), np.eye(12), r"10\^12 centres"),
        (kk.SigmoidBasis(sigma=-1), [0, 1], "sigma must be positive"),
        (kk.SigmoidBasis([0, 1]), np.eye(2), "centres have 1 features, but X has 2"),
    ],
)
def test_refusals_name_the_cause(basis, X, cause):
    with pytest.raises(ValueError, match=cause):
        basis.fit(X)


def test_too_many_monomials_are_refused_at_once():
    with pytest.raises(MemoryError, match="KernelRidge"):
        kk.PolynomialBasis(10).fit_transform(np.eye(100))


@pytest.mark.parametrize("Basis", [kk.GaussianBasis, kk.SigmoidBasis])
@pytest.mark.parametrize("d", [1, 2, 12])
def test_a_constant_column_changes_no_prediction(Basis, d):
    X, y, _ = problem(40, d)
    padded = np.column_stack([X, np.full(40, 0.1)])
    expected = kk.Ridge(features=Basis()).fit(X, y).predict(X)
    assert_allclose(kk.Ridge(features=Basis()).fit(padded, y).predict(padded), expected)
