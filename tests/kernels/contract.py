"""The one contract that every kernel keeps, whatever its points are."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import kernelkit as kk
from kernelkit.numerics.blocks import TILE


def assert_kernel_contract(k, X, formula, proved=True):
    """`X` is 4 to 20 points, and `formula(x, z)` a plain version of the kernel."""
    before = copy.deepcopy(k.points(X))
    expected = np.array([[formula(x, z) for z in X] for x in X], dtype=float)

    def assert_close(actual, desired):
        assert actual.dtype == np.float64
        assert actual.shape == desired.shape
        assert_allclose(actual, desired, rtol=1e-9, atol=1e-12 * abs(expected).max())

    _check_values(k, X, expected, assert_close)
    _check_against(k, k.points(X), expected, assert_close)
    _check_value_semantics(k, X)
    assert k.is_proved == k.proof().holds == proved
    if proved:
        assert np.linalg.eigvalsh(k(X)).min() >= -1e-10 * abs(expected).max()
    unit = abs(expected).max() or 1
    combined = (k / unit).exp() * kk.Delta() + k**2 / unit**2 + 1
    same = kk.Delta()(k.points(X))
    assert_allclose(
        combined(X), np.exp(expected / unit) * same + (expected / unit) ** 2 + 1
    )
    assert_array_equal(kk.Delta()(before, k.points(X)).diagonal(), 1, "X was changed")
    with pytest.raises(ValueError, match=r"empty|0 feature"):
        k(X[:0])


def _check_values(k, X, expected, assert_close):
    K = k(X)
    assert_close(K, expected)
    assert_close(k(X[:3], X[1:]), expected[:3, 1:])
    assert_close(k(X[:1]), expected[:1, :1])
    assert_close(k.diag(X), expected.diagonal())
    coef = np.arange(2.0 * len(X)).reshape(-1, 2) / len(X) ** 2
    assert_close(k.dot(X[:3], X, coef), expected[:3] @ coef)
    assert_close(k.dot(X, X, coef[:, 0]), expected @ coef[:, 0])
    many = np.arange(TILE + 5) % len(X)
    large = k(k.points(X)[many])
    assert_close(large, expected[np.ix_(many, many)])
    if all(part.symmetric for part in k.walk()):
        assert_array_equal(large, large.T)


def _check_against(k, points, expected, assert_close):
    assert k.points(points).shape == points.shape
    rows = k.against(points)
    rows(points)[:] = np.nan  # a caller may overwrite what it is given
    k.diagonal(points)[:] = np.nan
    with ThreadPoolExecutor(2) as pool:
        singly = list(pool.map(rows, np.split(points, len(points))))
    assert_close(np.vstack(singly), expected)


def _check_value_semantics(k, X):
    twins = [
        clone(k),
        pickle.loads(pickle.dumps(k)),
        copy.deepcopy(k),
        clone(k).set_params(**k.get_params()),
    ]
    for twin in twins:
        assert twin is not k
        assert twin == k
        assert hash(twin) == hash(k)
        assert repr(twin) == repr(k)
        assert_allclose(twin(X), k(X), rtol=1e-12, atol=1e-14)
    assert k != 2 * k
    for name, value in k.hyperparameters().items():
        assert clone(k).set_params(**{name: np.multiply(value, 0.9)}) != k
    formula = k._repr_latex_()
    assert formula.count("$") == 2
    assert formula.count("{") == formula.count("}")
    with pytest.raises(ValueError, match="has no parameter 'nonsense'"):
        clone(k).set_params(nonsense=1)
