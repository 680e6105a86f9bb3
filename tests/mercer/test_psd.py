import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import null_space

import kernelkit as kk


@given(
    n=st.integers(2, 40),
    lowest=st.sampled_from([-1, -1e-4, -1e-9, -1e-14, 0, 1e-3]),
    exponent=st.integers(-200, 200),
    seed=st.integers(0, 99),
)
def test_the_verdict_follows_a_known_spectrum_in_any_units(n, lowest, exponent, seed):
    rng, unit = np.random.default_rng(seed), 10.0**exponent
    Q = np.linalg.qr(rng.normal(size=(n, n))).Q
    K = Q * np.append(rng.uniform(0.5, 1, n - 1), lowest) @ Q.T * unit
    report = kk.check_psd(K)
    assert report.is_psd == bool(report) == (lowest > -1e-12)
    assert report.min_eigenvalue / unit == pytest.approx(lowest, abs=1e-13)
    if report.is_psd:
        assert report.witness is None
    else:
        assert report.witness @ K @ report.witness / unit == pytest.approx(lowest, 1e-4)


@given(n=st.integers(2, 12), shift=st.floats(0, 8), seed=st.integers(0, 99))
def test_the_conditional_check_agrees_with_an_explicit_basis(n, shift, seed):
    A = np.random.default_rng(seed).normal(size=(n, n))
    K = A + A.T + shift * np.eye(n) - 50
    B = null_space(np.ones((1, n)))
    lowest = np.linalg.eigvalsh(B.T @ K @ B)[0]
    report = kk.check_psd(K, conditional=True)
    assert report.is_psd == (lowest > 0)
    assert report.min_eigenvalue == pytest.approx(lowest)
    if not report:
        assert report.witness.sum() == pytest.approx(0, abs=1e-12)
        assert report.witness @ K @ report.witness == pytest.approx(lowest)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rounding_is_not_taken_for_invalidity(dtype):
    K = kk.RBF()(np.linspace(0, 1, 300)).astype(dtype)
    assert np.linalg.eigvalsh(K.astype(float))[0] < 0
    assert kk.check_psd(K).is_psd
    assert not kk.check_psd(K, tol=0).is_psd


def test_the_box_window():
    report = kk.check_psd(np.array([[1, 1, 0], [1, 1, 1], [0, 1, 1]], dtype=np.uint8))
    assert report.min_eigenvalue == pytest.approx(1 - np.sqrt(2))
    assert repr(report).startswith("Not PSD: the smallest eigenvalue is -0.4142")


@pytest.mark.parametrize(("i", "j"), [(0, 1), (1, 0), (3, 399), (399, 398)])
def test_asymmetry_is_found_wherever_it_is(i, j):
    K = np.eye(400)
    K[i, j] = 0.01
    report = kk.check_psd(K)
    assert not report.is_psd
    assert not report.is_symmetric
    assert f"K[{i}, {j}] = 0.01" in repr(report)


def test_the_smallest_cases():
    assert kk.check_psd(np.zeros((3, 3)))
    assert kk.check_psd([[0]])
    assert not kk.check_psd([[-1e-300]])
    assert kk.check_psd([[-1]], conditional=True)
    assert kk.check_psd(-np.ones((5, 5)), conditional=True)


def test_the_matrix_is_neither_changed_nor_watched():
    K = np.diag([1.0, 2.0])
    report = kk.check_psd(K)
    assert np.array_equal(K, np.diag([1, 2]))
    K[0, 0] = -5
    assert report.min_eigenvalue == 1


@pytest.mark.parametrize(
    ("K", "message"),
    [
        (np.ones((2, 3)), "square"),
        ([1, 2], "square"),
        ([[np.nan]], "NaN"),
        (np.empty((0, 0)), "empty|0 feature"),
        (kk.RBF(), "use check_mercer"),
    ],
)
def test_bad_input_names_its_cause(K, message):
    with pytest.raises((ValueError, TypeError), match=message):
        kk.check_psd(K)


@pytest.mark.parametrize(
    "carry", [np.asarray, np.float64, pd.DataFrame, np.ndarray.tolist]
)
@pytest.mark.parametrize("offset", [0, 5, 30])
def test_float32_is_judged_as_float32_however_it_arrives(carry, offset):
    X = np.float32(np.random.default_rng(0).normal(offset, size=(300, 1)))
    K = np.exp(((X**2 - 2 * X @ X.T) + X.T**2) / -2)
    assert K.dtype == np.float32
    assert kk.check_psd(carry(K))
    assert not kk.check_psd(carry(K - np.float32(0.05) * np.eye(300, dtype="f4")))


def test_whole_numbers_are_exact_in_any_precision():
    assert not kk.check_psd(np.float32([[10**6, 10**6 + 1], [10**6 + 1, 10**6]]))
