"""Limits on a student's code, and the watchdog that enforces them from outside."""

import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import psutil

_POLL_SECONDS = 0.25
# The interpreter and its libraries, which are not charged to the student.
_BASE_MEMORY = 2**30


@dataclass(frozen=True)
class Limits:
    """What one cell may use. Only `total_seconds` is for the whole notebook.

    A busy machine stretches the clock but not CPU time, so `cpu_seconds` is the limit
    that an answer normally meets. Points lost to any limit go to review.
    """

    cpu_seconds: float = 30
    wall_seconds: float = 180
    total_seconds: float = 1200
    memory_bytes: int = 2 * 2**30
    processes: int = 64


class Stop(NamedTuple):
    """Why code was stopped before it could be judged."""

    reason: str


def out_of_time(limits: Limits) -> Stop:
    return Stop(f"used over {limits.cpu_seconds:g} s of CPU time")


def out_of_memory(limits: Limits) -> Stop:
    return Stop(f"asked for more than {limits.memory_bytes / 2**30:g} GB of memory")


def limit_own_memory(extra_bytes: int) -> None:
    """On Linux, make a large allocation fail at once; elsewhere the watchdog acts."""
    if sys.platform == "linux":
        import resource

        limit = psutil.Process().memory_info().data + extra_bytes
        with suppress(ValueError):  # a lower limit is already in force
            resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))


def family(pid: int) -> list[psutil.Process]:
    """A process and all its descendants."""
    try:
        process = psutil.Process(pid)
        return [process, *process.children(recursive=True)]
    except psutil.Error:
        return []


class Watchdog:
    """While its ``with`` block runs, call `kill` whenever a limit is passed."""

    def __init__(
        self, limits: Limits, student: int, judge: int | None, kill: Callable[[], None]
    ):
        self.limits, self.student, self.judge, self.kill = limits, student, judge, kill
        self.stop: Stop | None = None
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> "Watchdog":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def _watch(self) -> None:
        limits = self.limits
        deadline = time.monotonic() + limits.wall_seconds
        cpu_at_start = None
        # Most cells end before the first poll, and so are never measured.
        while not self._done.wait(_POLL_SECONDS):
            if self.stop is None:
                student = family(self.student)
                cpu = _cpu([*student, *(family(self.judge) if self.judge else [])])
                cpu_at_start = cpu if cpu_at_start is None else cpu_at_start
                if len(student) > limits.processes:
                    self.stop = Stop(f"started over {limits.processes} processes")
                elif _exceeds(student, limits.memory_bytes + _BASE_MEMORY):
                    self.stop = out_of_memory(limits)
                elif cpu - cpu_at_start > limits.cpu_seconds:
                    self.stop = out_of_time(limits)
                elif time.monotonic() > deadline:
                    waited = f"had not finished after {limits.wall_seconds:g} s"
                    self.stop = Stop(waited)
            if self.stop:
                self.kill()


def _total(processes: Iterable[psutil.Process], measure: Callable) -> float:
    total = 0.0
    for process in processes:
        with suppress(psutil.Error):
            total += measure(process)
    return total


def _cpu(processes: list[psutil.Process]) -> float:
    return _total(processes, lambda process: sum(process.cpu_times()[:4]))


def _exceeds(processes: list[psutil.Process], limit: int) -> bool:
    # Resident size is quick to read, but counts a page once for each fork sharing it.
    return (
        _total(processes, lambda process: process.memory_info().rss) > limit
        and _total(processes, _share_of_memory) > limit
    )


def _share_of_memory(process: psutil.Process) -> int:
    try:
        return process.memory_full_info().pss
    except (psutil.AccessDenied, AttributeError):
        return process.memory_info().rss
