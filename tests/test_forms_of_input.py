"""Sparse, precomputed and tabular input, in every estimator that takes a kernel."""

import pickle
import tracemalloc
from inspect import signature

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

import kernelkit as kk
from kernelkit.estimator import KernelEstimator

SETTINGS = {"tol": 1e-8, "random_state": 0}
CLASSES = [
    value
    for name in dir(kk)
    if name[0].isupper() and isinstance(value := getattr(kk, name), type)
    if issubclass(value, KernelEstimator)
]
MODELS = [
    cls(**{name: v for name, v in SETTINGS.items() if name in cls().get_params()})
    for cls in CLASSES
]
MODELS += [kk.GaussianProcess(tune=True), kk.KernelPCA(n_components=2)]
MODELS += [kk.SVC(tol=1e-8, cache_size=0.005, fit_intercept=False)]
# Random Fourier features need the points themselves, and a kernel with a spectrum.
BY_VALUES = [m for m in MODELS if not isinstance(m, kk.RandomFourierFeatures)]
UNTUNED = [m for m in BY_VALUES if not getattr(m, "tune", False)]

rng = np.random.default_rng(0)
X = rng.normal(size=(60, 4)) * (rng.random((60, 4)) < 0.6)
Y = np.sin(X[:, 0]) + X[:, 1] + rng.normal(0, 0.2, 60)
WEIGHTS = rng.integers(0, 3, 45)
ISLAND = rng.integers(2, size=60)
TABLE = pd.DataFrame(X, columns=list("abcd"), index=rng.permutation(60)).assign(
    island=np.array(["Dream", "Biscoe"])[ISLAND], notes=None
)


def targets(model):
    return np.digitize(Y, [-0.5, 0.5]) if is_classifier(model) else Y


def answers(model, kernel, train, new, weights=None):
    """All that a fitted, then pickled, model says about new points."""
    model = clone(model).set_params(kernel=kernel)
    options = {}
    if weights is not None and "sample_weight" in signature(model.fit).parameters:
        options["sample_weight"] = weights
    model = pickle.loads(pickle.dumps(model.fit(train, targets(model)[:45], **options)))
    if hasattr(model, "transform"):  # axes are fixed only up to a rotation
        F = model.transform(new)
        return F @ F.T
    return getattr(model, "decision_function", model.predict)(new)


def assert_same(got, expected):
    assert_allclose(got, expected, rtol=1e-4, atol=1e-4)


def test_every_family_of_estimator_is_tried():
    assert {kk.SVC, kk.KernelRidge, kk.KernelPCA, kk.Nystroem} <= set(CLASSES)


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    "k", [None, kk.RBF([1, 2, 3, 4]), kk.Linear(), 2 * kk.Polynomial() + 1], ids=repr
)
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_sparse_input_gives_what_dense_input_does(model, k, weights):
    if model not in BY_VALUES and not isinstance(k, kk.RBF | None):
        k = kk.Periodic(5) + kk.Laplacian().on([0, 2])
    if getattr(model, "tune", False) and isinstance(k, kk.RBF):
        k = kk.RBF(2)  # on sparse input, several widths are tuned by one factor
    S = sparse.csr_matrix(X)
    expected = answers(model, k, X[:45], X[45:], weights)
    for train, new in [(S[:45].tocoo(), S[45:]), (S[:45], X[45:]), (X[:45], S[45:])]:
        assert_same(answers(model, k, train, new, weights), expected)


def documents(n, n_words, length):
    """Word counts that follow Zipf's law, on two topics, each scaled to length 1."""
    rng, topic = np.random.default_rng(0), np.arange(n) % 2
    words = (n_words ** rng.random((n, length))).astype(int)
    words[:, :3] = 20 * topic[:, None] + rng.integers(10, 20, (n, 3))
    places = np.repeat(np.arange(n), length), words.ravel()
    counts = sparse.csr_array((np.ones(words.size), places), shape=(n, n_words))
    return normalize(counts), topic


@pytest.mark.parametrize("k", [None, kk.Linear()], ids=repr)
@pytest.mark.parametrize("model", BY_VALUES, ids=repr)
def test_sparse_input_is_never_made_dense(model, k):
    S, topic = documents(150, 200_000, 30)  # 240 MB if dense
    model = clone(model).set_params(kernel=k)
    clone(model).fit(S[:20], topic[:20])  # compiling takes memory too
    tracemalloc.start()
    model.fit(S, topic)
    (model.transform if hasattr(model, "transform") else model.predict)(S)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 80e6


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("Model", [kk.KNNClassifier, kk.KNNRegressor, kk.KNNDensity])
@pytest.mark.parametrize(
    ("k", "data"),
    [(4, X), (4, X.round() / 10), (4, X[:, :1]), (None, documents(60, 900, 9)[0])],
    ids=["reals", "ties", "one column", "text"],
)
def test_sparse_neighbours_are_the_dense_ones(Model, k, data, weights):
    def ask(train, new):
        model = Model(k).fit(train[:45], targets(Model())[:45], weights)
        model = pickle.loads(pickle.dumps(model))
        method = getattr(model, "score_samples", None) or model.predict
        return np.column_stack([method(new[45:]), *model.kneighbors(new[45:])])

    S = sparse.csr_matrix(data)
    A = S.toarray()
    for train, new in [(S, S), (S, A), (A, S)]:
        assert_allclose(ask(train, new), ask(A, A), atol=1e-9)


def test_neighbours_among_documents_match_sklearns_and_stay_sparse():
    S, topic = documents(600, 200_000, 30)  # 640 MB if dense
    tracemalloc.start()
    ours = kk.KNNClassifier().fit(S[:400], topic[:400]).score(S[400:], topic[400:])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    theirs = KNeighborsClassifier().fit(S[:400], topic[:400])
    assert peak < 80e6 and ours > theirs.score(S[400:], topic[400:]) - 0.02


@pytest.mark.parametrize("tune", [False, True])
def test_float32_rounding_is_neither_invalid_nor_a_component(tune):
    F = np.random.default_rng(0).normal(size=(200, 5)).astype(np.float32)
    K, y = F @ F.T, F[:, 0]
    assert kk.GaussianProcess("precomputed", tune=tune).fit(K, y).score(K, y) > 0.999
    assert len(kk.KernelPCA("precomputed").fit(K).eigenvalues_) == 5


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("model", UNTUNED, ids=repr)
def test_a_precomputed_matrix_gives_what_its_kernel_does(model, weights):
    k = kk.RBF(2)
    K = k(X)
    got = answers(model, "precomputed", K[:45, :45], K[45:, :45], weights)
    assert_same(got, answers(model, k, X[:45], X[45:], weights))
    assert_array_equal(K, k(X))


@pytest.mark.parametrize("model", UNTUNED, ids=repr)
def test_cross_validation_takes_every_form(model):
    def held_out(kernel, data):
        steps = [clone(model).set_params(kernel=kernel)]
        steps += [kk.Ridge(lam=1)] * hasattr(model, "transform")
        return cross_val_predict(make_pipeline(*steps), data, targets(model), cv=3)

    k = kk.RBF(2)
    expected = held_out(k, X)
    assert_same(held_out("precomputed", k(X)), expected)
    assert_same(held_out(k, sparse.csc_array(X)), expected)
    assert_same(held_out(k.on(list("abcd")), TABLE), expected)


@pytest.mark.parametrize("model", UNTUNED, ids=repr)
def test_a_precomputed_matrix_that_is_wrong_is_refused(model):
    K, y = kk.RBF(2)(X), targets(model)
    model = clone(model).set_params(kernel="precomputed")
    with pytest.raises(ValueError, match="square Gram matrix"):
        model.fit(X, y)
    with pytest.raises(ValueError, match="not symmetric"):
        model.fit(K[:30, 30:], y[:30])
    model.fit(K.astype(np.float32), y)
    with pytest.raises(ValueError, match=r"has 5 features, but .* fitted on 60"):
        (model.transform if hasattr(model, "transform") else model.predict)(K[:5, :5])


def test_what_a_precomputed_matrix_does_not_hold_is_not_guessed():
    K = kk.RBF(2)(X)
    gp = kk.GaussianProcess("precomputed").fit(K[:30, :30], Y[:30])
    for job in (
        lambda: gp.predict(K[30:, :30], return_std=True),
        lambda: gp.sample(K[30:, :30]),
        lambda: kk.mmd_test(K[:30], K[30:], "precomputed"),
        lambda: kk.RandomFourierFeatures("precomputed").fit(K),
    ):
        with pytest.raises(ValueError, match=r"precomputed|only vectors"):
            job()


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("first", [kk.RBF([1, 2]), kk.Linear(c=1)], ids=repr)
@pytest.mark.parametrize("model", BY_VALUES, ids=repr)
def test_named_columns_give_what_positions_do(model, first, weights):
    by_name = first.on(["b", "a"]) * (kk.Delta().on("island") + 1)
    by_position = first.on([1, 0]) * (kk.Delta().on(4) + 1)
    coded = np.column_stack([X, ISLAND])
    new = TABLE[45:][["island", "a", "b"]]
    assert_same(
        answers(model, by_name, TABLE[:45], new, weights),
        answers(model, by_position, coded[:45], coded[45:], weights),
    )


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_named_and_unnamed_parts_combine(model):
    numbers = TABLE[list("abcd")]
    by_name, by_position = (kk.RBF(3) + kk.RBF().on(c) for c in ("c", 2))
    assert_same(
        answers(model, by_name, numbers[:45], numbers[45:]),
        answers(model, by_position, X[:45], X[45:]),
    )
    with pytest.raises(ValueError, match=r"has the columns \['d', 'c', 'b', 'a'\]"):
        answers(model, by_name, numbers[:45], numbers.iloc[45:, ::-1])


@pytest.mark.parametrize(
    "model", [kk.KernelRidge(lam=1e-6), kk.GaussianProcess(noise=1e-6)]
)
def test_timestamps_in_a_named_column_keep_their_digits(model):
    table = TABLE.assign(time=1.7e9 + np.arange(60))
    named = answers(model, kk.Linear(1).on("time"), table[:45], table[45:])
    times = table["time"].to_numpy()
    assert_same(named, answers(model, kk.Linear(1), times[:45], times[45:]))


def test_two_samples_may_be_sparse_or_tables():
    def statistic(data, k):
        return kk.mmd_test(data[:30], data[30:], k, random_state=0).statistic

    for k in (None, kk.RBF(2), kk.Linear()):
        assert_same(statistic(sparse.csr_array(X), k), statistic(X, k))
        mixed = kk.mmd_test(sparse.csr_array(X[:30]), X[30:], k, random_state=0)
        assert_same(mixed.statistic, statistic(X, k))
    assert_same(
        statistic(TABLE, kk.Linear().on(list("abcd"))), statistic(X, kk.Linear())
    )


def test_ridge_hands_every_form_to_its_features():
    def predictions(k, data):
        model = kk.Ridge(features=kk.Nystroem(k, 20, random_state=0))
        return model.fit(data, Y).predict(data[:5])

    k = kk.RBF(2)
    assert_same(predictions(k, sparse.csr_array(X)), predictions(k, X))
    assert_same(predictions(k.on(list("abcd")), TABLE), predictions(k, X))
    by_values, by_points = (
        kk.Ridge(features=kk.Nystroem(kernel)) for kernel in ("precomputed", k)
    )
    assert_same(
        cross_val_predict(by_values, k(X), Y), cross_val_predict(by_points, X, Y)
    )


def test_nystroem_takes_a_matrix_that_float32_has_rounded():
    K = kk.RBF(3)(np.linspace(0, 9, 80)).astype(np.float32)
    Phi = kk.Nystroem("precomputed").fit_transform(K)
    assert np.allclose(Phi @ Phi.T, K, atol=1e-5)


def test_fourier_features_pass_over_text_in_other_columns():
    model = kk.RandomFourierFeatures(random_state=0)
    expected = answers(model, kk.RBF(2), X[:45, 2], X[45:, 2])
    for column in ("c", [2]):
        k = kk.RBF(2).on(column)
        assert_same(answers(model, k, TABLE[:45], TABLE[45:]), expected)


def test_the_mmd_and_distances_of_mixed_tables():
    k = kk.RBF(2).on(["a", "b"]) + kk.Delta().on("island") + kk.Linear().on("c")
    K, c = k(TABLE), np.repeat([1 / 40, -1 / 20], [40, 20])
    for Z in (TABLE[40:], TABLE.iloc[40:, ::-1]):
        assert_allclose(kk.mmd_squared(TABLE[:40], Z, k, False), c @ K @ c)
    squares = np.add.outer(K.diagonal(), K.diagonal()) - 2 * K
    assert_allclose(kk.feature_distances(k, TABLE) ** 2, squares, atol=1e-9)
