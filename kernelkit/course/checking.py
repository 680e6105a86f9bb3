"""``kernelkit check``, from the last cell of a homework."""

import secrets
import subprocess
import sys
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from IPython import get_ipython
from IPython.display import display

SECONDS_TO_SAVE = 30
_PLEASE_SAVE = "Save the notebook (Ctrl+S, or Cmd+S on a Mac) to have it checked."
# JupyterLab runs the command that a clicked element names. Elsewhere the student saves.
_SAVE = """<p>{text}</p>
<span id="{stamp}" data-commandlinker-command="docmanager:save"></span>
<script>document.getElementById("{stamp}")?.click()</script>"""


def check_this_notebook() -> None:
    """Have the notebook saved, and run its visible tests as the grader will.

    A kernel cannot see its notebook, only files. So the cell shows a random stamp, and
    waits for a file that holds it: that file is this notebook, as it is on the screen.
    """
    shell = get_ipython()
    kernel = getattr(shell, "kernel", None)
    # Graders and test runners tell the kernel that nobody is at the keyboard.
    if not (kernel and kernel.get_parent().get("content", {}).get("allow_stdin")):
        print("Not checked: this cell works only when you run it yourself, in Jupyter.")
        return
    if find_spec("kernelkit_course") is None:
        print(
            "Not checked: that needs the whole course, and only its library is here. "
            "Restart the kernel, run all cells, and see that each test says Passed."
        )
        return
    stamp = f"kk-{secrets.token_hex(8)}"
    request = {
        "text/html": _SAVE.format(text=_PLEASE_SAVE, stamp=stamp),
        "text/plain": f"{_PLEASE_SAVE} ({stamp})",
    }
    shown = display(request, raw=True, display_id=True)

    def say(text: str) -> None:
        shown.update({"text/plain": text}, raw=True)

    # JupyterLab and VS Code say where the notebook was when the kernel started.
    hints = map(shell.user_ns.get, ("__session__", "__vsc_ipynb_file__"))
    folders = {Path(shell.starting_dir), *(Path(h).parent for h in hints if h)}
    if path := _wait_for_save(stamp, folders):
        say("Running the notebook from a fresh start…")
        say(_report(path))
    else:
        say("Not checked: the notebook was not saved. Run this cell again, then save.")


def _wait_for_save(stamp: str, folders: set[Path]) -> Path | None:
    deadline = time.monotonic() + SECONDS_TO_SAVE
    while time.monotonic() < deadline:
        time.sleep(0.3)
        for path in (path for folder in folders for path in folder.glob("[!.]*.ipynb")):
            with suppress(OSError):  # it may be in the middle of being saved
                saved = path.read_bytes()
                if stamp.encode() in saved and saved.rstrip().endswith(b"}"):
                    return path
    return None


def _report(path: Path) -> str:
    # No sandbox: this notebook is already running outside one.
    python = [sys.executable, "-P", "-X", "utf8"]
    return subprocess.run(
        [*python, "-m", "kernelkit", "check", "--no-sandbox", path.name],
        cwd=path.parent,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    ).stdout
