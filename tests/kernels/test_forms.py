"""Kernels on sparse points and on tables."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import kernelkit as kk
from kernelkit.kernels.points import concatenate, count_distinct
from tests.kernels.test_vectors import UNPROVED, VALID

rng = np.random.default_rng(0)
X = rng.normal(size=(40, 3)) * (rng.random((40, 3)) < [0.1, 0.5, 0.9])
X[-3:] = X[0], np.zeros(3), np.zeros(3)
ON_VECTORS = [
    *(k for k, _ in VALID + UNPROVED if not getattr(k, "vectorized", False)),
    kk.FunctionKernel(lambda X, Z: X @ Z.T, vectorized=True),
    kk.FeatureKernel(abs, vectorized=True),
    kk.RBF().warp(abs, vectorized=True) * kk.Linear().warp(np.cos).weighted(sum),
    (kk.RBF().on([2, 0]) * kk.Delta().on(1) + 1).normalized() ** 2,
    kk.Linear().on(slice(1, None)).exp() + kk.Periodic().on([True, False, True]),
]


@pytest.mark.parametrize("k", ON_VECTORS, ids=repr)
def test_sparse_points_give_what_dense_ones_do(k):
    S, K = sparse.csr_matrix(X), k(X)
    for got in (k(S), k(S.tocoo(), S.tocsc()), k(S, X), k(X, S)):
        assert_allclose(got, K, atol=1e-12)
    assert_allclose(k.diag(S), K.diagonal(), atol=1e-12)
    assert_allclose(k.dot(S[:5], S, X), K[:5] @ X, atol=1e-10)


def test_untidy_sparse_input_is_read_rightly_and_left_alone():
    # Row 0 has column 2 twice, out of order; row 1 stores a zero.
    data, columns = np.uint8([16, 16, 4, 16, 0, 20]), [2, 0, 2, 0, 1, 2]
    S = sparse.csr_array((data, columns, [0, 3, 6]), shape=(2, 3))
    assert_array_equal(kk.Linear()(S), np.full((2, 2), 16**2 + 20**2))
    assert_array_equal(kk.Delta()(S), 1)
    assert S.indices.tolist() == columns and S.data.tolist() == [16, 16, 4, 16, 0, 20]


def test_sparse_points_can_be_joined_and_counted():
    S = kk.RBF().points(sparse.csr_array(X))
    both = concatenate([S[:5], S[np.arange(5, 40)]])
    assert len(both) == 40 and count_distinct(both) == count_distinct(X)


def test_what_cannot_take_sparse_points_says_so():
    class Brownian(kk.Kernel):
        def against(self, Z):
            return lambda X: np.minimum(X, Z.T)

    S = sparse.csr_array(X)
    with pytest.raises(TypeError, match=r"Brownian\(\) takes only dense points"):
        (kk.RBF() + Brownian())(S)
    with pytest.raises(TypeError, match="toarray"):
        kk.check_mercer(kk.Sigmoid(), S)
    assert kk.Linear().n_features(S) == np.inf
    with pytest.raises(MemoryError, match="kernel trick"):
        kk.Linear().features(sparse.csr_array((10**6, 10**7)))
    with pytest.raises(ValueError, match="NaN"):
        kk.RBF()(sparse.csr_array([[np.nan, 0]]))


TABLE = pd.DataFrame(
    {
        "mass": [3.0, 4.5, 4.0, 3.5],
        "island": pd.Categorical(["Dream", "Biscoe", "Dream", "Dream"]),
        "length": pd.array([1, 2, 4, 2], dtype="Int64"),
        "gene": ["GATT", "ATTA", "CATG", "GATC"],
        "notes": [None, "shy", np.nan, None],
    },
    index=[9, 7, 7, 3],
)
NUMBERS = TABLE[["mass", "length"]].astype(float)
BELL, SAME = kk.RBF()(NUMBERS), kk.Delta()(list(TABLE["island"]))
BY_NAME = kk.RBF().on(["mass", "length"]) * kk.Delta().on(["island"])


@pytest.mark.parametrize(
    ("k", "table", "expected"),
    [
        (BY_NAME, TABLE, BELL * SAME),
        (2 * BY_NAME.normalized() + 1, TABLE, 2 * BELL * SAME + 1),
        (BY_NAME.on(TABLE.columns[:3]), TABLE, BELL * SAME),
        (kk.RBF().on([0, 2]) * kk.Delta().on(1), TABLE, BELL * SAME),
        (kk.RBF().on([0, 2]) * kk.Delta().on("island"), TABLE, BELL * SAME),
        (kk.RBF().on([0, 2]) * kk.Delta().on(1), TABLE.to_numpy(), BELL * SAME),
        (
            kk.Delta().on("island").weighted(lambda bird: bird["mass"]),
            TABLE,
            SAME * np.outer(TABLE.mass, TABLE.mass),
        ),
        (kk.Spectrum(2).on("gene"), TABLE, kk.Spectrum(2)(TABLE["gene"])),
        (kk.Delta().on(["island", "length"]), TABLE, np.eye(4)),
        (kk.RBF() + kk.Linear().on("mass"), NUMBERS, BELL + kk.Linear()(TABLE.mass)),
        (kk.RBF().warp(abs) * kk.Delta().on("mass"), NUMBERS, np.eye(4)),
        (
            kk.RBF([1, 5]).on(["length", "mass"]),
            TABLE,
            kk.RBF([5, 1])(NUMBERS),
        ),
    ],
)
def test_each_kernel_sees_its_own_columns(k, table, expected):
    assert_allclose(k(table), expected)
    assert_allclose(k(table[:1], table[1:]), expected[:1, 1:])
    assert_allclose(k.diag(table), expected.diagonal())
    assert_allclose(k(k.points(table)[[2, 0]]), expected[np.ix_([2, 0], [2, 0])])


def test_named_columns_may_move_and_others_may_go():
    assert_allclose(BY_NAME(TABLE, TABLE[["island", "length", "mass"]]), BELL * SAME)
    with pytest.raises(ValueError, match="but Z has"):
        (kk.RBF().on(0) + kk.RBF().on("mass"))(NUMBERS, NUMBERS.iloc[:, ::-1])


def test_features_and_formulas_follow_the_names():
    k = kk.Linear().on("mass") * kk.Spectrum(2).on("gene") + 1
    F = k.features(TABLE)
    assert_allclose(F @ F.T, k(TABLE))
    assert (
        repr(BY_NAME) == "RBF(sigma=1).on(['mass', 'length']) * Delta().on(['island'])"
    )
    assert r"\mathrm{cost\ 1}" in kk.Linear().on("cost_$}1").latex("x", "z")


@pytest.mark.parametrize(
    ("k", "table", "message"),
    [
        (BY_NAME, TABLE.drop(columns="mass"), "no column 'mass'; it has"),
        (BY_NAME, TABLE.to_numpy(), "no column names"),
        (BY_NAME, TABLE[:0], "empty"),
        (BY_NAME, TABLE.assign(mass=np.nan), r"X\['mass'\] contains NaN"),
        (BY_NAME, TABLE.assign(island=None), "missing values"),
        (BY_NAME, TABLE.assign(mass=pd.Timestamp(0)), "dates or durations"),
        (BY_NAME, TABLE.assign(mass=2**60 + np.arange(4)), "same float"),
        (BY_NAME, TABLE.rename(columns={"gene": "mass"}), "several columns called"),
        (kk.Delta().on(["gene", "notes"]), TABLE, r"X\['notes'\] contains missing"),
        (kk.RBF().on("island"), TABLE, r"X\['island'\] must hold numbers"),
        (kk.RBF().on(7), TABLE, "columns 0 to 4"),
        (kk.RBF(), TABLE[["mass", "gene"]], r"Delta\(\).on"),
    ],
)
def test_a_table_that_does_not_suit_says_why(k, table, message):
    with pytest.raises((TypeError, ValueError), match=message):
        k(table)
