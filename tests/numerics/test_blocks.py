import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from kernelkit.numerics.blocks import (
    MAX_BLOCK_ENTRIES,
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


def blas_threads():
    libraries = threadpool_info()
    return {lib["num_threads"] for lib in libraries if lib["user_api"] == "blas"}


@pytest.mark.parametrize("in_caller", [True, False])
def test_an_error_in_either_thread_stops_the_other(monkeypatch, in_caller):
    monkeypatch.setattr("kernelkit.numerics.blocks.thread_count", lambda: 2)
    caller, both_at_work, done = threading.get_ident(), threading.Barrier(2), []

    def work(task):
        if task < 2:
            both_at_work.wait(timeout=60)
            if (threading.get_ident() == caller) == in_caller:
                raise KeyError("failed")
        time.sleep(0.005)  # gives the failing thread its turn
        done.append(task)

    with pytest.raises(KeyError, match="failed"):
        for_each(work, range(1000), size=10**9)
    assert len(done) < 500


def test_blas_is_held_to_one_thread_and_then_released():
    with threadpool_limits(2, "blas"):
        outside, before = thread_count(), blas_threads()
        with one_blas_thread(), one_blas_thread():
            assert blas_threads() <= {1} and thread_count() == outside
        assert blas_threads() == before


def test_another_thread_can_limit_blas_afterwards():
    def limited():
        with threadpool_limits(before + 1, "blas"):
            return blas_threads()

    before = thread_count()
    with one_blas_thread():
        pass
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(limited).result() <= {before + 1}


@pytest.mark.parametrize("size", [0, 10**9])
def test_results_come_in_the_order_of_the_tasks(size):
    assert for_each(str, range(200), size) == list(map(str, range(200)))
