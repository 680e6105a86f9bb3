"""Sparse, precomputed and named input to the SVMs and the feature-space methods."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.model_selection import cross_val_predict

import kernelkit as kk

pytestmark = pytest.mark.filterwarnings("error")
rng = np.random.default_rng(0)
COUNTS = rng.poisson(1.5 / np.arange(1, 301), size=(90, 300)).astype(float)
LABELS = np.minimum(COUNTS[:, 0], 2)
BIRDS = kk.datasets.load_penguins()[::4]
SIZES = ["body_mass_g", "bill_length_mm"]

MODELS = {
    "SVC": lambda k: kk.SVC(k, tol=1e-9),
    "cached SVC": lambda k: kk.SVC(k, tol=1e-9, cache_size=0.005),
    "SVC, no offset": lambda k: kk.SVC(k, tol=1e-9, fit_intercept=False),
    "SVR": lambda k: kk.SVR(k, tol=1e-9),
    "KernelPCA": lambda k: kk.KernelPCA(k, 3),
    "Nystroem": lambda k: kk.Nystroem(k, 20, random_state=0),
    "Fourier": lambda k: kk.RandomFourierFeatures(k, 21, random_state=0),
}
BY_VALUES = list(MODELS)[:-1]


def answers(name, kernel, X, y, new):
    weights = np.arange(len(y)) % 4
    model = pickle.loads(pickle.dumps(MODELS[name](kernel).fit(X, y, weights)))
    if hasattr(model, "transform"):  # features are unique only up to a rotation
        return model.transform(new) @ model.transform(new).T
    return getattr(model, "decision_function", model.predict)(new)


@pytest.mark.parametrize(
    ("name", "k"),
    [(name, k) for name in MODELS for k in (None, kk.RBF(4), kk.RBF(2).on(slice(9)))]
    + [(name, k) for name in BY_VALUES for k in (kk.Linear(1), kk.Polynomial(1))],
    ids=str,
)
def test_sparse_input_gives_the_dense_answer(name, k):
    expected = answers(name, k, COUNTS, LABELS, COUNTS[:9])
    S = sparse.csr_matrix(COUNTS)
    for X, new in [(S, S[:9]), (S, COUNTS[:9]), (COUNTS, S[:9])]:
        assert np.allclose(answers(name, k, X, LABELS, new), expected, atol=1e-6)


@pytest.mark.parametrize("name", BY_VALUES)
def test_a_precomputed_matrix_gives_the_kernels_answer(name):
    k, new = kk.RBF(4), COUNTS[:9] + 0.1
    got = answers(name, "precomputed", k(COUNTS), LABELS, k(new, COUNTS))
    assert np.allclose(got, answers(name, k, COUNTS, LABELS, new), atol=1e-6)


def test_nystroem_takes_a_matrix_that_float32_has_rounded():
    K = kk.RBF(3)(np.linspace(0, 9, 80)).astype(np.float32)
    Phi = kk.Nystroem("precomputed").fit_transform(K)
    assert np.allclose(Phi @ Phi.T, K, atol=1e-5)


def test_a_precomputed_matrix_under_cross_validation():
    k = kk.RBF(4)
    got = cross_val_predict(kk.SVC("precomputed"), k(COUNTS), LABELS)
    assert np.array_equal(got, cross_val_predict(kk.SVC(k), COUNTS, LABELS))


@pytest.mark.parametrize("name", MODELS)
def test_columns_by_name_give_the_answer_by_position(name):
    other, y = kk.Laplacian(2) if name == "Fourier" else kk.Delta(), BIRDS["year"]
    column = "bill_depth_mm" if name == "Fourier" else "island"
    by_name = kk.RBF([800, 5]).on(SIZES) * other.on(column) + 1
    by_position = kk.RBF([800, 5]).on([0, 1]) * other.on(2) + 1
    last = BIRDS[column] if name == "Fourier" else BIRDS[column].factorize()[0]
    X = np.c_[BIRDS[SIZES], last]
    got = answers(name, by_name, BIRDS, y, BIRDS.iloc[:9, ::-1])
    assert np.allclose(got, answers(name, by_position, X, y, X[:9]), atol=1e-6)


def test_fourier_features_pass_over_text_in_other_columns():
    got = answers("Fourier", kk.RBF(5).on([2]), BIRDS, BIRDS["year"], BIRDS[:9])
    X = BIRDS.iloc[:, [2]]
    assert np.allclose(got, answers("Fourier", kk.RBF(5), X, BIRDS["year"], X[:9]))


@pytest.mark.parametrize("k", [None, kk.Linear()], ids=str)
def test_the_mmd_of_sparse_samples(k):
    dense = kk.mmd_test(COUNTS[:40], COUNTS[40:], k, random_state=0)
    S = sparse.csr_array(COUNTS)
    for Z in (S[40:], COUNTS[40:]):
        got = kk.mmd_test(S[:40], Z, k, random_state=0)
        assert np.isclose(got.statistic, dense.statistic)
        assert got.p_value == dense.p_value


def test_the_mmd_and_distances_of_tables():
    k = kk.RBF([800, 5]).on(SIZES) + kk.Delta().on("island") + kk.Linear().on("year")
    K, c = k(BIRDS), np.repeat([1 / 40, -1 / 46], [40, 46])
    for Z in (BIRDS[40:], BIRDS.iloc[40:, ::-1]):
        assert np.isclose(kk.mmd_squared(BIRDS[:40], Z, k, False), c @ K @ c)
    squares = np.add.outer(K.diagonal(), K.diagonal()) - 2 * K
    assert np.allclose(kk.feature_distances(k, BIRDS) ** 2, squares)
