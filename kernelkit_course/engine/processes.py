"""Start and end the judge's process and the student's, from the grader's side."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from kernelkit_course.engine import sandbox
from kernelkit_course.engine.limits import Limits, family
from kernelkit_course.engine.wire import Channel, Disconnected, Message
from kernelkit_course.errors import CourseError
from kernelkit_course.locations import LIBRARY

_ENVIRONMENT = {
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    # Even without a sandbox, a notebook that calls an installer gets nothing.
    "PIP_NO_INDEX": "1",
    "UV_OFFLINE": "1",
    "CONDA_OFFLINE": "1",
    # Idle BLAS threads spin, which would count as CPU time.
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")},
}
_RESET_SECONDS = 60


@dataclass(frozen=True)
class Setting:
    """Where and how notebooks run. `handout` holds the files that they may read."""

    scratch: Path
    handout: Path
    limits: Limits
    sandboxed: bool
    hide: tuple[Path, ...]
    user: str | None = None


class _Process:
    """A Python process that runs one of this package's modules, restarted at need."""

    def __init__(self, setting: Setting):
        self.setting = setting
        self.process: subprocess.Popen | None = None
        self.channel: Channel | None = None

    @property
    def pid(self) -> int:
        assert self.process is not None
        return self.process.pid

    def kill(self) -> None:
        """Make a waiting `channel` give up. Any thread may call this."""
        _kill_family(self.process)

    def end(self) -> None:
        _kill_family(self.process)
        if self.channel:
            self.channel.close()
        if self.process:
            self.process.wait()
        self.process = self.channel = None

    def close(self) -> None:
        self.end()

    def _spawn(self, module: str) -> Channel:
        process: Any = self._launch(
            module, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.channel = Channel(process.stdout, process.stdin)
        return self.channel

    def _launch(
        self, module: str, jailed: bool = False, **streams: Any
    ) -> subprocess.Popen:
        path = [str(LIBRARY.parent), *filter(os.path.isabs, sys.path)]
        code = (
            f"import sys; sys.path += {path!r}; "
            f"from kernelkit_course.engine.{module} import main; main()"
        )
        command = [sys.executable, "-P", "-c", code]
        environment = {**os.environ, "IPYTHONDIR": str(self.setting.scratch)}
        if jailed:
            jail = sandbox.bubblewrap(self.setting.handout, self.setting.hide)
            command = [*jail, *command, *sandbox.unprivileged_user()]
            environment = sandbox.ENVIRONMENT
        # In a session of its own, Ctrl-C cannot make it look as if an answer crashed.
        self.process = subprocess.Popen(
            command, env=environment | _ENVIRONMENT, start_new_session=True, **streams
        )
        return self.process


class Judge(_Process):
    """The trusted process, which serves one submission after another."""

    is_ready = False

    def start(self) -> Channel:
        if self.channel:
            return self.channel
        self.is_ready = False
        return self._spawn("judge")

    def connect(self) -> Channel:
        channel = self.start()
        if not self.is_ready:
            memory = self.setting.limits.memory_bytes
            try:
                channel.ask(
                    {"handout": str(self.setting.handout), "memory_bytes": memory}
                )
            except Disconnected:
                raise CourseError(
                    "Python could not be started to run the tests."
                ) from None
            self.is_ready = True
        return channel


class SpawnedStudent(_Process):
    """A new interpreter for each run: slow, but it works on every system."""

    folder = ""

    def start(self, preload: Message) -> Channel:
        """A clean process. `preload` is what a fork server may do in advance."""
        self.end()
        setting = self.setting
        if setting.sandboxed:
            folder, handout = "/tmp/work", sandbox.HANDOUT_MOUNT
        else:
            folder = self.folder = tempfile.mkdtemp(dir=setting.scratch)
            handout = str(setting.handout)
            if setting.user:
                shutil.chown(folder, setting.user)
        setup = {
            "folder": folder,
            "handout": handout,
            "memory_bytes": setting.limits.memory_bytes,
            "user": setting.user,
        }
        try:
            channel = self._connect(preload)
            reply, _ = channel.ask(setup)
        except (Disconnected, OSError):
            raise self._failure() from None
        if "failed" in reply:
            raise CourseError(f"Cannot start a notebook's process: {reply['failed']}")
        return channel

    def end(self) -> None:
        super().end()
        self._remove_folder()

    def _remove_folder(self) -> None:
        if self.folder:
            shutil.rmtree(self.folder, ignore_errors=True)
        self.folder = ""

    def _connect(self, preload: Message) -> Channel:
        return self._spawn("student")

    def _failure(self) -> CourseError:
        return CourseError("Python could not be started to run the notebook.")


class ForkedStudent(SpawnedStudent):
    """A fork of a warm server for each run, in the sandbox if there is one."""

    control: socket.socket | None = None
    connection: socket.socket | None = None

    def kill(self) -> None:
        if connection := self.connection:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def end(self) -> None:
        if self.channel and self.connection and self.control:
            self.kill()
            self.channel.close()
            self.connection.close()
            self.channel = self.connection = None
            try:
                self.control.send(b"reset")
                clean = self.control.recv(16) == b"clean"
            except OSError:
                clean = False
            if not clean:
                self._end_server()
        self._remove_folder()

    def close(self) -> None:
        self.kill()
        self._end_server()
        if self.connection:
            self.connection.close()

    def _end_server(self) -> None:
        _Process.end(self)
        if self.control:
            self.control.close()
        self.control = None

    def _connect(self, preload: Message) -> Channel:
        if self.process and self.process.poll() is not None:
            self._end_server()
        if self.control is None:
            self.control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            self.control.settimeout(_RESET_SECONDS)
            with theirs, self._log.open("wb") as log:
                streams = {"stdin": theirs, "stdout": log, "stderr": log}
                self._launch("forkserver", self.setting.sandboxed, **streams)
        self.connection, theirs = socket.socketpair()
        with theirs:
            request = json.dumps(preload).encode()
            socket.send_fds(self.control, [request], [theirs.fileno()])
        self.channel = Channel(
            self.connection.makefile("rb"), self.connection.makefile("wb")
        )
        return self.channel

    @property
    def _log(self) -> Path:
        return self.setting.scratch / f"server-{id(self)}.log"

    def _failure(self) -> CourseError:
        lines = (
            self._log.read_text(errors="replace").splitlines()
            if self._log.exists()
            else []
        )
        self.close()
        if self.setting.sandboxed and lines:
            return sandbox.SandboxUnavailable(f"Python failed in it with {lines[-1]}")
        return super()._failure()


def _kill_family(process: subprocess.Popen | None) -> None:
    if process and process.poll() is None:
        for member in family(process.pid):
            with suppress(psutil.Error):
                member.kill()
