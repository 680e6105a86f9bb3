import math
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import kernelkit as kk


def test_a_point_on_a_line_is_both_a_number_and_a_vector():
    as_number = kk.FunctionKernel(lambda x, z: math.exp(x * z))
    as_vector = kk.FunctionKernel(lambda x, z: np.exp(x @ z))
    assert_allclose(as_number([1, 2]), as_vector([1, 2]))
    assert_allclose(kk.Linear().warp(math.log)([1, math.e]), [[0, 0], [0, 1]])


def test_asymmetry_is_not_mirrored_away():
    k = kk.FunctionKernel(lambda x, z: x - z) + 1
    assert_array_equal(k([0, 1]), [[1, 0], [2, 1]])


def test_a_function_cannot_change_the_points():
    def centre(x):
        x -= 1
        return x

    X = np.ones((2, 2))
    with pytest.raises(ValueError, match="read-only"):
        kk.Linear().warp(centre)(X)
    assert_array_equal(X, 1)


def test_a_function_that_reuses_its_output_is_still_right():
    buffer = np.empty(1)
    k = kk.FeatureKernel(lambda x: np.multiply(x, 2, out=buffer))
    assert_array_equal(k([1, 2]), [[4, 8], [8, 16]])


@pytest.mark.parametrize(
    "build", [kk.FunctionKernel, kk.FeatureKernel, kk.RBF().warp, kk.RBF().weighted]
)
def test_a_function_is_never_entered_twice_at_once(build):
    busy = threading.Lock()

    def shy(*points):
        assert busy.acquire(blocking=False)
        time.sleep(0.001)
        busy.release()
        return 1.0

    X = np.ones((2, 1))
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(build(shy).against(X), [X] * 8)), 1)


def test_a_function_written_for_whole_arrays_gets_a_hint():
    with pytest.raises(IndexError, match="pass vectorized=True"):
        kk.Linear().warp(lambda X: X[:, 0])(np.ones((3, 2)))


@pytest.mark.parametrize(
    ("k", "message"),
    [
        (kk.FunctionKernel(lambda x, z: x * z), "one real number"),
        (kk.FunctionKernel(lambda x, z: None), "one real number"),
        (kk.FunctionKernel(lambda x, z: 1j), "one real number"),
        (kk.FunctionKernel(np.add, vectorized=True), r"shape \(3, 3\)"),
        (kk.FeatureKernel(np.sum, vectorized=True), "each of 3 points"),
        (kk.FeatureKernel(lambda x: np.nan), r"phi\(X\) contains NaN"),
    ],
)
def test_a_wrong_result_names_its_cause(k, message):
    with pytest.raises(ValueError, match=message):
        k(np.ones((3, 2)))


@pytest.mark.parametrize(
    "X",
    [
        ["a", "b", "a"],
        np.array(["a", "b", "a"]),
        pd.Series(["a", "b", "a"], index=[7, 8, 9]),
        pd.Series(["a", "b", "a"], dtype="category"),
        pd.DataFrame({"word": ["a", "b", "a"]}),
        pd.DataFrame({"word": ["a", "a", "a"], "count": [1, 2, 1]}),
        [0.0, 1, -0.0],
        [[1, 2], [1], [1, 2]],
        [{1, 2}, {1}, frozenset({2, 1})],
        [nx.path_graph(3), nx.cycle_graph(3), nx.path_graph(3)],
    ],
)
def test_delta_compares_values(X):
    assert_array_equal(kk.Delta()(X), [[1, 0, 1], [0, 1, 0], [1, 0, 1]])


def test_delta_sees_the_labels_of_a_graph():
    carbon, oxygen = nx.Graph(), nx.Graph()
    carbon.add_node(0, label="C")
    oxygen.add_node(0, label="O")
    assert_array_equal(kk.Delta()([carbon, oxygen]), np.eye(2))


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ("word", r"pass \[x\]"),
        ({1, 2}, r"pass \[x\]"),
        (nx.path_graph(2), r"pass \[x\]"),
        (["a", None], "missing values"),
        (pd.Series(["a", None], dtype="string"), "missing values"),
        ([1, np.nan], "NaN"),
    ],
)
def test_points_that_are_not_a_clean_list_are_refused(X, message):
    with pytest.raises((ValueError, TypeError), match=message):
        kk.Delta()(X)


def test_an_error_in_a_function_names_the_points():
    with pytest.raises(ZeroDivisionError, match=r"was given 'ab' and ''"):
        kk.FunctionKernel(lambda x, z: len(x) / len(z))(["ab", ""])
    with pytest.raises(ValueError, match=r"log was given \[-2.0\]"):
        kk.Linear().warp(math.log)([1, -2])


def test_a_whole_number_can_be_an_index():
    assert_array_equal(kk.FunctionKernel(math.gcd)([4, 6]), [[4, 2], [2, 6]])
    with pytest.raises(TypeError, match=r"4\.5 is not a whole number"):
        kk.FunctionKernel(math.gcd)([4.5])


@pytest.mark.parametrize("build", [kk.FeatureKernel, kk.RBF().warp, kk.RBF().weighted])
@pytest.mark.parametrize("f", [lambda X: X - X.mean(), lambda X: X / X.max()])
def test_a_function_that_depends_on_the_other_points_is_refused(build, f):
    with pytest.raises(ValueError, match="one result alone and another among"):
        build(f, vectorized=True)([1, 2, 6])


def test_delta_is_not_misled_by_a_batch_that_holds_only_numbers():
    assert_array_equal(kk.Delta()([1, 2], [1, "a"]), [[1, 0], [0, 0]])
