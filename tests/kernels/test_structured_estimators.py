"""Every kernel on strings, sets, graphs and models, in all that takes one."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV, cross_val_score

import kernelkit as kk

TABLE = kk.datasets.load_molecules().iloc[::7]
# The last point has a letter, an item and a label that the others lack.
SMILES = [*TABLE["smiles"], "CCN"]
GRAPHS = [kk.datasets.molecule(smiles) for smiles in SMILES]
SETS = [{smiles[i : i + 2] for i in range(len(smiles))} for smiles in SMILES]
VECTORS = np.random.default_rng(0).normal(size=(len(SMILES), 2))
MODEL = GaussianMixture(3, random_state=0).fit(VECTORS)
Y = np.append(TABLE["boiling_point"], 17) / 100

CASES = [
    (kk.Spectrum(2), SMILES),
    (kk.Subsequence(2, 0.7), SMILES),
    (kk.Subsets(), SETS),
    (kk.Jaccard(), SETS),
    (kk.WeisfeilerLehman(2), GRAPHS),
    (kk.RandomWalk(0.05), GRAPHS),
    (kk.MixtureKernel(MODEL), VECTORS),
    (kk.FisherKernel(MODEL), VECTORS),
]
every_kernel = pytest.mark.parametrize(
    ("k", "X"), CASES, ids=[type(k).__name__ for k, _ in CASES]
)
ESTIMATORS = {
    "KernelRidge": {},
    "KernelRidgeCV": {"lams": np.logspace(-4, 4, 9)},
    "KernelGD": {},
    "GaussianProcess": {"noise": 0.1},
    "SVC": {"tol": 1e-8},
    "SVR": {"tol": 1e-8},
    "KernelPCA": {"n_components": 2},
    "Nystroem": {"n_components": 10, "random_state": 0},
}


def look_up(K):
    """The same kernel on row numbers, so that no estimator meets an object."""
    eigenvalues, V = np.linalg.eigh(K)
    F = V * np.sqrt(eigenvalues.clip(0))
    return kk.FeatureKernel(lambda i: F[i[:, 0].astype(int)], vectorized=True)


@every_kernel
@pytest.mark.parametrize("name", ESTIMATORS)
def test_estimators_see_only_the_kernel_values(name, k, X):
    model = getattr(kk, name)(k, **ESTIMATORS[name])
    y = Y > 1 if is_classifier(model) else Y
    method = next(
        m for m in ["decision_function", "predict", "transform"] if hasattr(model, m)
    )
    rows = np.arange(len(X))
    twin = clone(model).set_params(kernel=look_up(k(X))).fit(rows[:-4], y[:-4])
    model = pickle.loads(pickle.dumps(model.fit(X[:-4], y[:-4])))
    got, expected = getattr(model, method)(X[-4:]), getattr(twin, method)(rows[-4:])
    if method == "transform":  # the axes are fixed only up to a rotation
        got, expected = got @ got.T, expected @ expected.T
    assert_allclose(got, expected, rtol=1e-4, atol=1e-5)


@every_kernel
def test_cross_validation_and_the_two_sample_test(k, X):
    rows, twin = np.arange(len(X)), look_up(k(X))
    scores = cross_val_score(kk.KernelRidge(k), X, Y, cv=3)
    assert_allclose(scores, cross_val_score(kk.KernelRidge(twin), rows, Y, cv=3), 1e-6)
    test = kk.mmd_test(X[:12], X[12:], k, random_state=0)
    expected = kk.mmd_test(rows[:12], rows[12:], twin, random_state=0)
    assert_allclose(test.statistic, expected.statistic, atol=1e-9)


@every_kernel
def test_the_algebra_and_the_mercer_check(k, X):
    built = (2 * k.normalized() + 1) ** 2
    assert kk.check_mercer(built).verdict == "proved"
    F = built.features(X[:3], degree=8)
    assert_allclose(F @ F.T, built(X[:3]), rtol=1e-5)

    def negated(x, z):
        return -k([x], [z])[0, 0]

    assert kk.check_mercer(kk.FunctionKernel(negated), X[3:8]).verdict == "refuted"


def test_grid_search_reaches_the_parameters():
    table = kk.datasets.load_promoters()
    grid = {"kernel__kernel__k": [1, 5]}
    search = GridSearchCV(kk.SVC(kk.Spectrum().normalized(), C=10), grid, cv=3)
    search.fit(table["sequence"], table["label"])
    assert search.best_params_ == {"kernel__kernel__k": 5}


def test_kernels_on_different_kinds_of_point_combine_through_warp():
    k = kk.Spectrum(2) + kk.WeisfeilerLehman(1).warp(kk.datasets.molecule)
    expected = kk.Spectrum(2)(SMILES) + kk.WeisfeilerLehman(1)(GRAPHS)
    assert_array_equal(k(SMILES), expected)
