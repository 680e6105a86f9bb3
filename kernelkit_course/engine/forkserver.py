"""A process that imports the libraries once, then forks for each submission (Linux).

It never holds a notebook, so each fork starts clean. In the sandbox it is process 1,
which its descendants cannot signal or inspect. Between submissions it ends every other
process and empties the writable folders. If any trace remains it exits, and the grader
makes a new sandbox.
"""

import ctypes
import gc
import json
import os
import platform
import re
import resource
import shutil
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path

from kernelkit_course.engine import student
from kernelkit_course.engine.sandbox import WRITABLE
from kernelkit_course.engine.shell import Shell
from kernelkit_course.engine.warming import Warmer
from kernelkit_course.engine.wire import Channel, silence_standard_streams

_PR_SET_DUMPABLE = 4
_MAX_THREADS = 512


def main() -> None:
    """Fork for each connection that arrives on standard input; reset when asked."""
    control = socket.socket(fileno=os.dup(0))
    sandboxed = os.getpid() == 1
    if sandboxed:
        _lock_down()
    gc.disable()  # imports make many objects, and little garbage
    Shell.start()
    silence_standard_streams()
    clean = _inheritable_state() if sandboxed else None
    child, warmer = 0, Warmer(sandboxed)
    while True:
        request, descriptors, _, _ = socket.recv_fds(control, 2**16, 1)
        if descriptors:
            warmer.warm(**json.loads(request))
            gc.freeze()
            if not (child := os.fork()):
                control.close()
                _become_student(socket.socket(fileno=descriptors[0]))
            os.close(descriptors[0])
            continue
        _end_processes(child, sandboxed)
        child = 0
        if not request or (
            sandboxed and not (_empty_folders() and _inheritable_state() == clean)
        ):
            os._exit(0)
        control.send(b"clean")


def _lock_down() -> None:
    was_root = os.getuid() == 0 and len(sys.argv) > 1
    if was_root:
        student.give_up_root(int(sys.argv[1]), int(sys.argv[1]))
    ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
    # Process 1 receives only the signals that it has handlers for.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Older kernels count the user's threads outside the sandbox too.
    if was_root or [*map(int, re.findall(r"\d+", platform.release()))] >= [5, 14]:
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NPROC, (_MAX_THREADS, _MAX_THREADS))


def _become_student(connection: socket.socket) -> None:
    os.setsid()
    gc.enable()
    ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 1, 0, 0, 0)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    student.serve(Channel(connection.makefile("rb"), connection.makefile("wb")))


def _end_processes(child: int, sandboxed: bool) -> None:
    # In the sandbox, -1 is every process in it but this one.
    for target in (-1,) if sandboxed else (-child, child) if child else ():
        with suppress(ProcessLookupError):
            os.kill(target, signal.SIGKILL)
    with suppress(ChildProcessError):
        while True:
            os.wait()


def _empty_folders() -> bool:
    try:
        for path in [path for folder in WRITABLE for path in Path(folder).iterdir()]:
            if path.is_symlink() or not path.is_dir():
                path.unlink()
            elif not path.is_mount():
                shutil.rmtree(path)
    except (OSError, RecursionError):
        return False
    return True


def _inheritable_state() -> list:
    """What a submission could change that the next would inherit."""
    kinds = [value for name, value in vars(resource).items() if "RLIMIT_" in name]
    return [
        [resource.getrlimit(kind) for kind in kinds],
        os.getpriority(os.PRIO_PROCESS, 0),
        os.sched_getaffinity(0),
        os.sched_getscheduler(0),
        [path.read_text() for path in sorted(Path("/proc/sysvipc").glob("*"))],
        [(os.stat(folder).st_mode, os.listxattr(folder)) for folder in WRITABLE],
    ]
