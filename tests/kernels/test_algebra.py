import math
from operator import add, itemgetter, mul

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.mathtext import MathTextParser
from numpy.testing import assert_allclose

import kernelkit as kk
from tests.kernels.contract import assert_kernel_contract

X = np.random.default_rng(0).uniform(-0.7, 0.7, size=(7, 2))
A, B = kk.Linear(c=1), kk.RBF(2)


def a(x, z):
    return x @ z + 1


def b(x, z):
    return math.exp(-(math.dist(x, z) ** 2) / 8)


def envelope(x):
    return np.exp(-(x @ x) / 2)


RULES = [
    (A + B, lambda x, z: a(x, z) + b(x, z)),
    (A * B, lambda x, z: a(x, z) * b(x, z)),
    (np.float64(3) * A, lambda x, z: 3 * a(x, z)),
    (A * 3 / 2, lambda x, z: 1.5 * a(x, z)),
    (2 + B + 3, lambda x, z: b(x, z) + 5),
    (A**3, lambda x, z: a(x, z) ** 3),
    (A**0, lambda x, z: 1),
    (A.exp(), lambda x, z: math.exp(a(x, z))),
    (A.normalized(), lambda x, z: a(x, z) / math.sqrt(a(x, x) * a(z, z))),
    (B.warp(np.sin), lambda x, z: b(np.sin(x), np.sin(z))),
    (B.warp(np.sin, vectorized=True), lambda x, z: b(np.sin(x), np.sin(z))),
    (A.weighted(sum), lambda x, z: sum(x) * a(x, z) * sum(z)),
    (A.on(0) * B.on([-1]), lambda x, z: a(x[:1], z[:1]) * b(x[1:], z[1:])),
    (A.on(slice(1, None)), lambda x, z: a(x[1:], z[1:])),
    (A.on(np.array([True, False])), lambda x, z: a(x[:1], z[:1])),
]


@pytest.mark.parametrize(("k", "formula"), RULES, ids=[repr(k) for k, _ in RULES])
def test_every_rule_keeps_the_contract(k, formula):
    assert_kernel_contract(k, X, formula)


def expressions(leaves, *more_rules):
    def extend(k):
        return st.one_of(
            st.builds(add, k, k),
            st.builds(mul, k, k),
            st.builds(mul, st.sampled_from([0, 0.5, 2]), k),
            st.builds(add, k, st.sampled_from([0, 0.5])),
            st.builds(add, st.just(1), k),
            st.builds(pow, k, st.integers(0, 2)),
            k.map(lambda k: k.normalized()),
            k.map(lambda k: k.warp(np.sin)),
            k.map(lambda k: k.weighted(sum)),
            k.map(lambda k: k.on([1, 0])),
            *map(k.map, more_rules),
        )

    return st.recursive(st.sampled_from(leaves), extend, max_leaves=3)


FINITE = [kk.Linear(), kk.Polynomial(), kk.Constant(2), kk.FeatureKernel(np.sin)]
INFINITE = [kk.RBF(), kk.Matern(), kk.Periodic(), kk.Wendland(), kk.Delta()]
ANY = expressions(FINITE + INFINITE, lambda k: k.normalized().exp())


@settings(max_examples=100)
@given(ANY)
def test_every_expression_is_proved_psd_and_prints_as_its_source(k):
    K = k(X)
    assert k.proof().holds
    assert np.linalg.eigvalsh(K)[0] >= -1e-12 * abs(K).max()
    assert_allclose(k.diag(X), K.diagonal())
    assert eval(repr(k), {n: getattr(kk, n) for n in NAMES} | {"sin": np.sin}) == k


NAMES = [type(k).__name__ for k in FINITE + INFINITE]


@given(expressions(FINITE))
def test_finite_features_reproduce_the_kernel(k):
    F = k.features(X)
    assert_allclose(F @ F.T, k(X), atol=1e-12 * abs(k(X)).max())


@pytest.mark.parametrize(
    "k", [kk.RBF([1, 2]), kk.Periodic(2, 3), A.exp(), B * A + B.on(0)], ids=repr
)
def test_series_features_converge(k):
    errors = [abs((F := k.features(X, p)) @ F.T - k(X)).max() for p in (0, 4, 20)]
    assert errors[0] > errors[1] > 1e-12 > errors[2]


def test_each_monomial_occurs_once():
    assert kk.Polynomial(4).features(np.ones((1, 5))).shape == (1, math.comb(9, 4))
    terms = [math.exp(-2) * 2**j / math.sqrt(math.factorial(j)) for j in range(4)]
    assert_allclose(kk.RBF().features([2], degree=3), [terms])


def test_features_that_cannot_be_had_are_refused():
    with pytest.raises(ValueError, match="say where to cut it"):
        B.features(X)
    with pytest.raises(ValueError, match=r"Laplacian\(sigma=1\) has no finite feature"):
        (A + kk.Laplacian()).features(X)
    with pytest.raises(MemoryError, match="kernel trick"):
        kk.Polynomial(500).features(np.zeros((2, 5000)))


def test_the_gaussian_can_be_built_from_the_linear_kernel():
    for built in (kk.Linear().exp().weighted(envelope), kk.Linear().exp().normalized()):
        assert_allclose(built(X), kk.RBF()(X))
        steps = [step.expression for step in built.proof().steps()]
        assert steps == ["Linear(c=0)", "Linear(c=0).exp()", repr(built)]
        assert "Valid, from 2" in repr(built.proof())


def test_a_proof_names_the_unproved_part():
    k = B * (kk.Sigmoid() + B)
    assert not k.is_proved
    assert k.proof().unproved == ["Sigmoid(slope=1, c=0)"]
    assert repr(k.proof()).endswith("no rule covers Sigmoid(slope=1, c=0).")
    assert "Would follow from 2" in repr(k.proof())


def test_a_proof_keeps_text_as_text():
    assert "&lt;lambda&gt;" in A.warp(lambda x: x).proof()._repr_html_()


def test_formulas_have_the_brackets_that_they_need():
    assert (2 * A).latex("x", "z") == r"2 \cdot \left({x}^\top z + 1\right)"
    assert (2 * kk.Linear()).latex("x", "z") == r"2 \cdot {x}^\top z"
    assert (2 * B).latex("x", "z").startswith(r"2 \cdot \exp")


def test_formulas_parse():
    leaves = [*FINITE, *INFINITE, kk.RationalQuadratic([1, 2e-9]), kk.Power()]
    k = (sum(leaves).on(0).on([0]) ** 2).warp(envelope).weighted(sum).exp()
    formula = k.latex("x", "z").replace(r"\lVert", r"\|").replace(r"\rVert", r"\|")
    assert MathTextParser("path").parse(f"${formula}$").width > 0


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: A - B, "difference"),
        (lambda: A - 1, "difference"),
        (lambda: 1 - A, "difference"),
        (lambda: -A, "negative"),
        (lambda: -1 * A, "factor must not be negative, got -1"),
        (lambda: A + -1, "must not be negative, got -1"),
        (lambda: A**0.5, "whole number, 0 or more, got 0.5"),
        (lambda: A**-1, "whole number, 0 or more, got -1"),
        (lambda: A / B, "dividing by a kernel"),
        (lambda: 1 / B, "dividing by a kernel"),
        (lambda: A @ B, "pointwise"),
        (lambda: A + min, "Wrap a plain function in FunctionKernel"),
        (lambda: min + A, "Wrap a plain function in FunctionKernel"),
        (lambda: A.warp(3), "phi must be a function"),
        (lambda: A.on("age")(X), "no column names"),
        (lambda: A.on([]), "columns must be names, positions"),
        (lambda: A.on(["age", 0]), "columns must be names, positions"),
        (lambda: A.on(slice("a", "b")), "columns must be names, positions"),
        (lambda: A.on(2)(X), "X has columns 0 to 1"),
        (lambda: A.on([True])(X), "X has columns 0 to 1"),
        (lambda: A.weighted(np.sin)(X), "one number for a point"),
        (lambda: A + kk.Spectrum(2), "on strings and on vectors"),
        (lambda: kk.Spectrum(2).on(0)(X), "compares strings"),
        (lambda: kk.Sigmoid(c=-5).normalized()(X), "cannot be normalised"),
        (lambda: A.exp().normalized()([0.1], [40]), "overflows"),
    ],
)
def test_what_is_not_allowed_says_why(attempt, message):
    with pytest.raises((ValueError, TypeError), match=message):
        attempt()


def test_normalising_leaves_a_zero_vector_at_zero():
    assert_allclose(kk.Linear().normalized()([0, 3]), [[0, 0], [0, 1]])


def test_a_long_sum_does_not_exhaust_the_stack():
    k = sum(kk.Linear().on(j % 2) for j in range(100))
    assert max(name.count("__") for name in k.get_params()) < 45
    assert_allclose(k(X), 50 * X @ X.T)


@pytest.mark.parametrize(
    "points",
    [
        ["ab", "cd", "efg", ""],
        [{1, 2}, {3, 4}, {1, 2, 3}, set()],
        [nx.path_graph(n) for n in (2, 3, 4)] + [nx.cycle_graph(3)],
    ],
    ids=["strings", "sets", "graphs"],
)
def test_the_algebra_takes_points_of_any_kind(points):
    k = (B.warp(len) + 2 * kk.Delta() + 1).weighted(len) * kk.FeatureKernel(len)

    def formula(x, z):
        return (b([len(x)], [len(z)]) + 2 * (x is z) + 1) * (len(x) * len(z)) ** 2

    assert_kernel_contract(k, points, formula)


def test_records_of_mixed_kinds_are_split_by_warps():
    records = [("acgt", 1.0), ("acga", 2.0), ("tttt", 4.0)]
    k = kk.Spectrum(2).warp(itemgetter(0)) * B.warp(itemgetter(1))
    words, numbers = zip(*records, strict=True)
    assert_allclose(k(records), kk.Spectrum(2)(words) * B(numbers))
