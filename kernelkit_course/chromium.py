"""Find the browser that prints the book and runs the browser tests."""

import os
import shutil

NAMES = ["chromium", "chromium-browser", "google-chrome", "chrome"]
# Without these, Chromium calls home when it starts.
QUIET_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
]
NO_CHROMIUM = (
    "Chromium was not found: install it (on Debian, apt install chromium), "
    "or set KERNELKIT_CHROMIUM to the path of Chromium, Chrome or Edge."
)


def find_chromium() -> str | None:
    chosen = os.environ.get("KERNELKIT_CHROMIUM")
    return next(filter(None, map(shutil.which, [chosen] if chosen else NAMES)), None)
