import math
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest

import kernelkit as kk
from tests.mercer.battery import INVALID, VALID, radial


def on_grids(f):
    return kk.FunctionKernel(lambda X, Z: f(X[:, None], Z[None]), vectorized=True)


def recomputed(f, report):
    """c'Kc from f itself, pair by pair, summed exactly."""
    terms = list(zip(report.points, report.coefficients, strict=True))
    return sum(
        int(a) * int(b) * Fraction(float(f(x, z))) for x, a in terms for z, b in terms
    )


@pytest.mark.parametrize("name", VALID)
def test_no_valid_function_is_refuted_or_proved(name):
    f, options = VALID[name]
    report = kk.check_mercer(on_grids(f), random_state=0, **options)
    assert report.verdict == "unrefuted"
    assert report.points is report.coefficients is report.value is None


@pytest.mark.parametrize("name", INVALID)
def test_every_invalid_function_gets_a_counterexample_that_holds(name):
    f, options = INVALID[name]
    report = kk.check_mercer(on_grids(f), random_state=0, **options)
    assert report.verdict == "refuted"
    low, high = options.get("domain", (-np.inf, np.inf))
    assert np.all((low < report.points) & (report.points < high))
    if name == "not symmetric":
        x, z = report.points
        assert f(x, z) != pytest.approx(f(z, x))
        assert "differs from k(z, x)" in repr(report)
        return
    assert report.value < 0
    assert float(recomputed(f, report)) == pytest.approx(report.value, rel=1e-6, abs=0)
    assert np.array_equal(report.coefficients, report.coefficients.round())
    if options.get("conditional"):
        assert report.coefficients.sum() == 0


@pytest.mark.parametrize(
    ("name", "fewest"),
    [("min on the whole line", 1), ("max", 2), ("box", 3), ("41 or more rivals", 41)],
)
def test_counterexamples_are_shrunk(name, fewest):
    f, options = INVALID[name]
    assert len(kk.check_mercer(on_grids(f), random_state=1, **options).points) == fewest


def test_only_construction_proves():
    built = kk.check_mercer(kk.RBF() * kk.Linear() + 1)
    assert built.verdict == "proved"
    assert "a sum of kernels" in repr(built)
    assert "a sum of kernels" in built._repr_html_()
    assert kk.check_mercer(kk.Power() ** 0, random_state=0).verdict == "unrefuted"


def test_the_two_unproved_kernels():
    assert kk.check_mercer(kk.Sigmoid(), random_state=0).verdict == "refuted"
    assert kk.check_mercer(kk.Power(), random_state=0).verdict == "refuted"
    report = kk.check_mercer(kk.Power(2), dim=2, random_state=0, conditional=True)
    assert report.verdict == "unrefuted"


def test_given_points_are_the_only_ones_tried():
    box = radial(lambda t: t <= 0.5)
    assert kk.check_mercer(box, [0, 1, 2]).verdict == "unrefuted"
    report = kk.check_mercer(box, [5, 0, 9, 0.4, 0.8])
    assert report.points.ravel().tolist() == [0, 0.4, 0.8]


def test_close_neighbours_are_found_in_a_large_sample():
    X = np.arange(50_000) * 0.4
    report = kk.check_mercer(on_grids(radial(lambda t: t <= 0.5)), X, random_state=0)
    assert len(report.points) == 3


def test_strings_sets_and_graphs():
    def near(a, b):
        return abs(len(a) - len(b)) <= 1

    for X in (
        ["a", "to", "the", "kernels"],
        [{1}, {1, 2}, {1, 2, 3}, set(range(9))],
        [nx.path_graph(n) for n in (1, 2, 3, 9)],
    ):
        report = kk.check_mercer(near, X)
        assert list(report.points) == X[:3]
        assert recomputed(near, report) == report.value < 0
        assert kk.check_mercer(lambda a, b: len(a) * len(b), X).verdict == "unrefuted"

    def words(rng, n):
        return ["a" * length for length in rng.integers(1, 6, size=n)]

    assert kk.check_mercer(near, sampler=words, random_state=0).verdict == "refuted"
    with pytest.raises(ValueError, match="compares strings: give X or a sampler"):
        kk.check_mercer(kk.Spectrum(2) + kk.FunctionKernel(near))


def test_points_where_the_function_is_undefined_are_skipped_and_counted():
    report = kk.check_mercer(lambda x, z: math.log(x * z), random_state=0)
    assert report.verdict == "refuted"
    root = kk.check_mercer(on_grids(VALID["root of a product"][0]), random_state=0)
    assert "undefined or overflowed" in repr(root)


def test_a_seed_fixes_the_result():
    k = on_grids(radial(np.cos))
    first, second = (kk.check_mercer(k, dim=2, random_state=3) for _ in range(2))
    assert repr(first) == repr(second)


def test_a_report_keeps_text_as_text_and_is_not_a_boolean():
    report = kk.check_mercer(lambda a, b: -1, ["<script>"])
    assert "<script>" not in report._repr_html_()
    assert "&lt;script&gt;" in report._repr_html_()
    with pytest.raises(TypeError, match="three verdicts"):
        bool(report)


@pytest.mark.parametrize(
    ("k", "options", "message"),
    [
        (min, {"domain": (1, 0)}, "low < high"),
        (min, {"domain": ([0, 0], 1)}, "dim=1"),
        (min, {"domain": (0, 1), "X": [1]}, "give only one"),
        (min, {"dim": 0}, "at least 1"),
        (min, {"dim": 10**9}, "at most"),
        (min, {"X": [1, np.nan]}, "NaN"),
        (np.eye(2), {}, "function of two points"),
        (kk.RBF, {}, r"write RBF\(\)"),
        (lambda x, z: x[1] * z[1], {}, "tried vectors with dim=1"),
        (lambda x, z: x * z, {"dim": 2}, "one real number"),
        (lambda x, z: np.nan, {}, "not finite on any points"),
        (lambda x, z: np.sqrt(x @ z), {"X": [-1, 1]}, "not finite on these points"),
    ],
)
def test_bad_input_names_its_cause(k, options, message):
    with pytest.raises((ValueError, TypeError, IndexError), match=message):
        kk.check_mercer(k, random_state=0, **options)


@pytest.mark.parametrize("X", [range(1, 31), np.arange(1, 31), [6, 10, 15]])
def test_whole_numbers_reach_the_function_as_ints(X):
    def gcd(x, z):
        assert type(x) is type(z) is int
        return math.gcd(x, z)

    assert kk.check_mercer(gcd, X).verdict == "unrefuted"
    report = kk.check_mercer(math.lcm, X)
    terms = list(zip(report.points.ravel(), report.coefficients, strict=True))
    total = sum(a * b * math.lcm(int(x), int(z)) for x, a in terms for z, b in terms)
    assert total == report.value < 0


@pytest.mark.parametrize(
    "f", [lambda x, z: x @ z - 1, lambda x, z: x[0] * z[0] - 1, lambda x, z: x * z - 1]
)
def test_a_function_of_vectors_takes_whole_numbers_too(f):
    assert kk.check_mercer(f, [0, 1, 2]).verdict == "refuted"


@pytest.mark.parametrize("X", [range(33), np.arange(33.0)])
def test_overflow_is_skipped_and_hides_no_fault(X):
    report = kk.check_mercer(lambda x, z: 2 ** (x * z), X)
    assert report.verdict == "unrefuted"
    assert "overflowed" in report.search
    assert kk.check_mercer(lambda x, z: 2 ** (x * z) - 3, X).verdict == "refuted"


def test_a_function_computed_in_float32_is_not_refuted_by_its_rounding():
    def gaussian(X, Z):
        X, Z = np.float32(X), np.float32(Z)
        return np.exp(2 * X @ Z.T - (X * X).sum(1)[:, None] - (Z * Z).sum(1))

    X = np.random.default_rng(0).normal(8, 1, size=(200, 2))
    k = kk.FunctionKernel(gaussian, vectorized=True)
    assert kk.check_mercer(k, X, random_state=0).verdict == "unrefuted"
    assert kk.mercer_expansion(k, X).eigenvalues.sum() == pytest.approx(1, abs=0.01)
