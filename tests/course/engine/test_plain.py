import json
import pickle
from collections import Counter, namedtuple
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from kernelkit_course.engine.plain import NotPlain, dumps, loads

keys = st.none() | st.booleans() | st.integers() | st.text() | st.binary()
values = st.recursive(
    keys | st.floats() | st.complex_numbers(),
    lambda inner: (
        st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(keys, inner)
    ),
    max_leaves=10,
)


@given(values)
def test_python_values_come_back_the_same(value):
    assert repr(loads(dumps(value))) == repr(value)


@given(
    arrays.arrays(
        arrays.scalar_dtypes() | arrays.unicode_string_dtypes(),
        arrays.array_shapes(min_dims=0, min_side=0),
    )
)
def test_arrays_come_back_the_same(array):
    back = loads(dumps(array.T))
    assert (back.dtype, back.shape) == (array.dtype, array.T.shape)
    assert back.tobytes() == array.T.tobytes()
    assert back.flags.writeable


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (np.float32(0.5), np.float32(0.5)),
        (np.str_(""), np.str_("")),
        (np.True_, np.True_),
        ({frozenset({1})}, {frozenset({1})}),
        (Counter("aab"), Counter("aab")),
        (namedtuple("Pair", "a b")(1, 2), (1, 2)),
        (range(2), [0, 1]),
        (Fraction(1, 2), 0.5),
        (pd.Series([1, 2]), np.array([1, 2])),
        (np.array([{1}, "a"], dtype=object), np.array([{1}, "a"], dtype=object)),
    ],
)
def test_near_relations_become_plain(value, expected):
    assert repr(loads(dumps(value))) == repr(expected)


def test_huge_integers():
    assert loads(dumps(2**20000)) == 2**20000


def test_other_objects_are_refused():
    loop = []
    loop.append(loop)
    for value in (len, [object()], loop, np.broadcast_to(0.0, 2**40)):
        with pytest.raises(NotPlain):
            dumps(value)


def forged(tree):
    text = json.dumps(tree).encode()
    return len(text).to_bytes(8) + text + bytes(64)


@pytest.mark.parametrize(
    "data",
    [
        b"",
        pickle.dumps([1]),
        forged(["array", "|O8", [1], 0]),
        forged(["array", "<f8", [10**12], 0]),
        forged(["array", "<U0", [10**12], 0]),
        forged(["eval", ["1"]]),
    ],
)
def test_forged_bytes_are_refused(data):
    with pytest.raises(NotPlain):
        loads(data)
