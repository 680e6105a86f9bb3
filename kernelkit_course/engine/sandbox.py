"""The bubblewrap command that shuts a process in with Python and nothing else."""

import itertools
import os
import shutil
import site
import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from kernelkit_course.errors import CourseError
from kernelkit_course.locations import PACKAGES

#: The only folders that can be written; both are in memory.
WRITABLE = ("/tmp", "/dev/shm")
HANDOUT_MOUNT = "/handout"
NUMBA_CACHE = "/tmp/numba"
#: All that a submission sees of the environment, besides what every run is given.
ENVIRONMENT = {
    "HOME": "/tmp/home",
    "IPYTHONDIR": "/tmp/ipython",
    "NUMBA_CACHE_DIR": NUMBA_CACHE,
    "PATH": "/usr/bin:/bin",
    "LANG": "C.UTF-8",
}
_FOLDER_BYTES = 256 * 2**20
_SYSTEM = ("/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives")
_sandbox_count = itertools.count()

_ADVICE = (
    "The sandbox needs Linux with bubblewrap (`sudo apt install bubblewrap`, or `conda "
    "install -c conda-forge bubblewrap`) and permission to create namespaces. On "
    "Windows use WSL 2; on macOS, a Linux virtual machine."
)
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_APPARMOR_ADVICE = """\
AppArmor forbids bubblewrap its namespaces here, as it does on Ubuntu 24.04 and later. \
To allow them to that one program, run:

  echo 'abi <abi/4.0>, profile bwrap {program} flags=(unconfined) {{ userns, }}' | \
sudo tee /etc/apparmor.d/bwrap
  sudo apparmor_parser -r /etc/apparmor.d/bwrap

"""


class SandboxUnavailable(CourseError):
    """There is no sandbox here; the message says why, and how to get one."""

    def __init__(self, cause: str, advice: str = _ADVICE):
        super().__init__(f"Cannot run submissions in a sandbox: {cause}. {advice}")


def require_sandbox() -> None:
    """Raise `SandboxUnavailable` unless bubblewrap can start Python here."""
    command = [*bubblewrap(), sys.executable, "-S", "-c", ""]
    trial = subprocess.run(command, capture_output=True, text=True, env={})
    if trial.returncode:
        cause = trial.stderr.strip() or "bubblewrap failed"
        if _APPARMOR_SWITCH.exists() and _APPARMOR_SWITCH.read_text().strip() == "1":
            program = os.path.realpath(command[0])
            raise SandboxUnavailable(cause, _APPARMOR_ADVICE.format(program=program))
        raise SandboxUnavailable(cause)


def unprivileged_user() -> list[str]:
    """Under root, the user that the fork server must become: one for each sandbox.

    Root would be exempt from the limit on processes, and would own the devices.
    """
    if not _is_real_root():
        return []
    return [str(61184 + (64 * os.getpid() + next(_sandbox_count)) % 4096)]


def bubblewrap(handout: Path | None = None, hide: Iterable[Path] = ()) -> list[str]:
    """The start of a command line. No folder in `hide` will be visible."""
    if sys.platform != "linux":
        raise SandboxUnavailable("this is not Linux")
    program = shutil.which("bwrap") or shutil.which("bwrap", path=f"{sys.prefix}/bin")
    if program is None:
        raise SandboxUnavailable("bubblewrap (bwrap) is not installed")
    command = [program, "--as-pid-1", "--new-session", "--hostname", "sandbox"]
    command += [
        f"--unshare-{kind}" for kind in ("pid", "net", "ipc", "uts", "cgroup-try")
    ]
    command += ["--cap-drop", "ALL"]
    if _is_real_root():
        command += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
    else:
        command += ["--unshare-user", *_if_known(program, "--disable-userns")]
    command += ["--proc", "/proc", "--dev", "/dev"]
    for folder in WRITABLE:
        command += _if_known(program, "--size", str(_FOLDER_BYTES))
        command += ["--perms", "1777", "--tmpfs", folder]
    if handout:
        command += ["--ro-bind", str(handout), HANDOUT_MOUNT]
    return [*command, *_mounts(_python_paths(), hide), "--chdir", "/", "--"]


def _mounts(shown: set[Path], hide: Iterable[Path]) -> list[str]:
    # A course kept under /usr, say, is covered with an empty folder.
    covered = {
        path / secret.relative_to(path.resolve())
        for secret in (Path(p).resolve() for p in hide)
        for path in shown
        if path.resolve() in secret.parents and secret.exists()
    }
    # What lies in a folder already shown needs no mount, unless it has been covered.
    shown = {
        path
        for path in shown
        if shown.isdisjoint(path.parents) or not covered.isdisjoint(path.parents)
    }
    # The way to a Python kept under /tmp must not be writable.
    covered |= {
        Path(folder, path.relative_to(folder).parts[0])
        for folder in WRITABLE
        for path in shown
        if Path(folder) in path.parents
    } - shown
    options, read_only = [], ["/dev", "/"]
    for path in sorted(shown | covered):  # a folder sorts before its contents
        for parent in reversed(path.parents[:-1]):
            options += ["--dir", str(parent)]  # or it may be made for its owner alone
        if path not in covered:
            options += ["--ro-bind", str(path), str(path)]
        elif path.is_file():
            options += ["--ro-bind", os.devnull, str(path)]
        else:
            options += ["--tmpfs", str(path)]
            read_only.insert(0, str(path))
    return options + [word for path in read_only for word in ("--remount-ro", path)]


def _python_paths() -> set[Path]:
    """The system, the interpreter and its packages; never the folders around them."""
    paths = {*map(Path, _SYSTEM), *PACKAGES}
    paths |= {
        Path(p) for p in sys.path if p.endswith(("site-packages", "dist-packages"))
    }
    paths |= set(map(Path, site.getsitepackages()))
    prefixes = {
        Path(sys.prefix),
        Path(sys.base_prefix),
        Path(sys.base_prefix).resolve(),
    }
    link = Path(sys.executable)
    while link.is_symlink():
        link = Path(os.path.normpath(link.parent / link.readlink()))
        prefixes.add(link.parent.parent)
    paths |= {
        p / part for p in prefixes for part in ("bin", "lib", "lib64", "pyvenv.cfg")
    }
    return {path for path in paths if path.exists()}


def _is_real_root() -> bool:
    """Root, and not merely called so in a container that has few users."""
    return (
        os.getuid() == 0
        and int(Path("/proc/self/uid_map").read_text().split()[2]) > 65535
    )


def _if_known(program: str, option: str, *values: str) -> list[str]:
    return [option, *values] if f"{option} " in _help(program) else []


@cache
def _help(program: str) -> str:
    return subprocess.run([program, "--help"], capture_output=True, text=True).stdout
