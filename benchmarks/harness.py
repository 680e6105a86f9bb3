"""Time one job in kernelkit and in its peers, side by side."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

SECONDS_A_TURN = 0.1
QUIET_SECONDS, MOST_PAUSES = 0.025, 20


def close(ours: Any, theirs: Any) -> bool:
    return np.allclose(ours, theirs, rtol=1e-6, atol=1e-9)


@dataclass(frozen=True)
class Case:
    """One job of the table. Each callable does the whole job and returns its answer."""

    work: str
    size: str
    ours: Callable[[], Any]
    peers: dict[str, Callable[[], Any]]
    floor: float = 2.0  # the least speed-up we accept over the first peer
    agree: Callable[[Any, Any], bool] = close


class Row(NamedTuple):
    """Our time beside that of one peer."""

    speed_up: float
    agrees: bool
    cells: list[str]


def settle() -> None:
    """Wait for BLAS and OpenMP threads to stop spinning, or they slow the next side."""
    for _ in range(MOST_PAUSES):
        before = time.process_time()
        time.sleep(QUIET_SECONDS)
        if time.process_time() - before < QUIET_SECONDS / 20:
            return


def best_time(job: Callable[[], Any]) -> tuple[float, Any]:
    """Give a job one turn, and return the time of its fastest run and its answer."""
    settle()
    times: list[float] = []
    while sum(times) < SECONDS_A_TURN:
        answer = None  # free its memory for the next run
        start = time.perf_counter()
        answer = job()
        times.append(time.perf_counter() - start)
    return min(times), answer


def rows(case: Case) -> list[Row]:
    """Run a case, and return one row for each peer.

    Every side has two turns, in rotation. The first to run pays for compiling, and for
    memory that a virtual machine has never touched, which can cost more than the job.
    """
    jobs = [case.ours, *case.peers.values()]
    first_times, answers = zip(*map(best_time, jobs), strict=True)
    agreements = [case.agree(answers[0], answer) for answer in answers[1:]]
    del answers
    our_time, *their_times = (
        min(first, best_time(job)[0])
        for first, job in zip(first_times, jobs, strict=True)
    )
    table = []
    for rank, (peer, their_time) in enumerate(
        zip(case.peers, their_times, strict=True)
    ):
        ratio = their_time / our_time
        remarks = []
        if not agreements[rank]:
            remarks.append("**answers differ**")
        if rank == 0 and ratio < case.floor:
            remarks.append(f"**under {case.floor:g}x**")
        times = [as_text(our_time), peer, as_text(their_time), f"{ratio:.1f}x"]
        cells = [case.work, case.size, *times, ", ".join(remarks)]
        table.append(Row(ratio, agreements[rank], cells))
    return table


def as_text(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"
