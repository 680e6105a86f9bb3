import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info

from kernelkit.numerics.blocks import (
    MAX_BLOCK_ENTRIES,
    for_blocks,
    for_each,
    map_blocks,
    one_blas_thread,
    row_blocks,
    thread_count,
)


@given(n_rows=st.integers(1, 3000), n_columns=st.integers(0, 10**7))
def test_blocks_cover_each_row_once_and_stay_small(n_rows, n_columns):
    blocks = [range(n_rows)[rows] for rows in row_blocks(n_rows, n_columns)]
    assert [row for block in blocks for row in block] == list(range(n_rows))
    assert max(map(len, blocks)) * n_columns <= max(MAX_BLOCK_ENTRIES, n_columns)


def test_nested_calls_keep_the_order_of_the_rows():
    def doubled(block):
        return map_blocks(lambda rows: 2 * rows, block, n_columns=10**7)

    x = np.arange(1000)
    assert np.array_equal(map_blocks(doubled, x, n_columns=5000), 2 * x)


def test_an_error_in_one_block_stops_the_rest():
    done = []

    def work(rows):
        if rows.start == 3:
            raise KeyError("third")
        done.append(rows)

    with pytest.raises(KeyError, match="third"):
        for_blocks(work, 500_000, 10**7)
    assert len(done) < 499_999


def test_blas_is_held_to_one_thread_and_then_released():
    def blas_threads():
        libraries = threadpool_info()
        return [lib["num_threads"] for lib in libraries if lib["user_api"] == "blas"]

    outside, before = thread_count(), blas_threads()
    with one_blas_thread(), one_blas_thread():
        assert set(blas_threads()) <= {1} and thread_count() == outside
    assert blas_threads() == before


@pytest.mark.parametrize("size", [0, 10**9])
def test_results_come_in_the_order_of_the_tasks(size):
    assert for_each(str, range(200), size) == list(map(str, range(200)))
