"""Work through a large matrix a few rows at a time, on every core.

A block is small enough to stay in the processor's cache, so memory does not grow as
points times queries, and each pass over a block is fast. NumPy releases Python's lock
while it computes, so plain threads run in parallel. BLAS is held to one thread inside
them, or the two kinds of thread would fight for the cores.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

BLOCK_ENTRIES = 2**16  # half a megabyte of float64
MIN_BLOCK_ROWS = 16  # a thinner matrix product spends its time reading the other factor
MAX_BLOCK_ENTRIES = 2**22
TILE = 344  # a square this wide, about a megabyte, is mirrored while still in the cache
SMALL_JOB_ENTRIES = 2**13  # fewer take no longer than changing BLAS's threads
LARGE_JOB_ENTRIES = 2**18  # fewer are done before a thread has started

_threads_in_use = threading.Lock()
_blas_held = threading.Lock()
_threads_outside = ContextVar("threads_outside", default=0)


def row_blocks(
    n_rows: int, n_columns: int, min_rows: int = MIN_BLOCK_ROWS
) -> list[slice]:
    """Cut the rows of an (n_rows, n_columns) matrix into blocks."""
    n_columns = max(n_columns, 1)
    step = max(BLOCK_ENTRIES // n_columns, min_rows)
    step = max(min(step, MAX_BLOCK_ENTRIES // n_columns), 1)
    return [slice(i, min(i + step, n_rows)) for i in range(0, n_rows, step)]


def for_blocks(work: Callable[[slice], object], n_rows: int, n_columns: int) -> None:
    """Call ``work(rows)`` on every block of rows, in no fixed order."""
    for_each(work, row_blocks(n_rows, n_columns), n_rows * n_columns)


def for_each(work: Callable[[Any], Any], tasks: Sequence[Any], size: int) -> list[Any]:
    """Return ``[work(task) for task in tasks]``, computed in no fixed order.

    `size` is the number of entries in the whole job. A small one stays on this thread.
    """
    # A call from inside another's block finds the lock taken, and stays on its thread.
    if len(tasks) > 1 and size >= LARGE_JOB_ENTRIES and _threads_in_use.acquire(False):
        try:
            return _share_among_threads(work, tasks)
        finally:
            _threads_in_use.release()
    with one_blas_thread() if size >= SMALL_JOB_ENTRIES else nullcontext():
        return [work(task) for task in tasks]


def map_blocks(
    function: Callable[[Any], NDArray[Any]], X: NDArray[Any], n_columns: int
) -> NDArray[Any]:
    """Return ``function(X)``, computed a block of rows at a time.

    `n_columns` is how many numbers `function` holds in memory for each row.

    >>> map_blocks(np.sqrt, np.array([1.0, 4.0, 9.0]), n_columns=1)
    array([1., 2., 3.])
    """
    blocks = [X[rows] for rows in row_blocks(len(X), n_columns)]
    return np.concatenate(for_each(function, blocks, len(X) * n_columns))


def thread_count() -> int:
    """As many threads as BLAS may use, so OMP_NUM_THREADS and joblib limit us too."""
    limits = (library.num_threads for library in _blas().lib_controllers)
    return _threads_outside.get() or min(limits, default=0) or os.cpu_count() or 1


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread, and leave the cores to `for_blocks`.

    On a busy machine, waking BLAS's threads takes far longer than a small product.
    """
    # The limit is on the whole process, so only the first caller sets and restores it.
    if not _blas_held.acquire(False):
        yield
        return
    token = _threads_outside.set(thread_count())
    try:
        with _blas().limit(limits=1):
            yield
    finally:
        _threads_outside.reset(token)
        _blas_held.release()


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (SciPy has a BLAS of its own: load it first)

    return ThreadpoolController().select(user_api="blas")


def _share_among_threads(work: Callable[[Any], Any], tasks: Sequence[Any]) -> list[Any]:
    results, positions = [None] * len(tasks), list(range(len(tasks)))
    remaining = iter(positions)

    def take_tasks() -> None:
        try:
            for i in remaining:
                results[i] = work(tasks[i])
        finally:
            positions.clear()  # after an error or Ctrl-C, the other threads stop too

    n_threads = min(thread_count(), len(tasks))
    with one_blas_thread(), ThreadPoolExecutor(n_threads) as pool:
        # The copied context carries the caller's np.errstate into each thread.
        others = [
            pool.submit(copy_context().run, take_tasks) for _ in range(n_threads - 1)
        ]
        take_tasks()
        for other in others:
            other.result()
    return results
