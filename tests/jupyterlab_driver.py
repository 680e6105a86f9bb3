"""Start ``kernelkit lab`` on the loopback address, and work it through a browser."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
from playwright.sync_api import expect

expect.set_options(timeout=90_000)
NO_PICTURE = "data:,"  # what `pixels` gives while one is loading


@contextmanager
def running_lab(folder, python=sys.executable, environment=None):
    """Run it from `folder`, with settings of its own. Yields the server's details."""
    home = folder / "jupyter"
    # Keep every cell in the page, so that tests can find what is scrolled out of view.
    settings = home / "lab/user-settings/@jupyterlab/notebook-extension"
    settings.mkdir(parents=True)
    (settings / "tracker.jupyterlab-settings").write_text('{"windowingMode": "none"}')
    own = {f"JUPYTER_{kind}_DIR": str(home) for kind in ("CONFIG", "DATA", "RUNTIME")}
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with open(home / "log", "wb") as log:
        process = psutil.Popen(
            [python, "-m", "kernelkit", "lab", "--no-browser", "--port", str(port)],
            cwd=folder,
            env=os.environ | own | (environment or {}),
            stdout=log,
            stderr=subprocess.STDOUT,
        )
    try:
        deadline = time.monotonic() + 120
        while not list(home.glob("jpserver-*-open.html")):
            alive = process.poll() is None and time.monotonic() < deadline
            assert alive, (home / "log").read_text()
            time.sleep(0.1)
        yield json.loads(next(home.glob("jpserver-*.json")).read_text())
    finally:
        if process.poll() is None:
            for member in [*process.children(recursive=True), process]:
                member.kill()
        process.wait()


def open_notebook(page, server, path):
    page.goto(f"{server['url']}lab/tree/{path}?reset&token={server['token']}")


def run_all(page):
    """Run the notebook that is open, and wait for its last cell."""
    expect(page.locator(".jp-StatusBar-Widget").get_by_text("| Idle")).to_be_visible()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator('.lm-Menu [data-command="runmenu:run-all"]').click()
    last = page.locator(".jp-Notebook:visible .jp-CodeCell").last
    expect(last.locator(".jp-OutputArea-output").first).to_be_attached()


def sliders(page):
    return page.locator(".jp-Notebook:visible .noUi-handle")


def pictures(page):
    return page.locator(".jp-Notebook:visible img.widget-image")


def pixels(picture):
    """What a picture shows, whatever address it came from."""
    return picture.evaluate(
        """async (image) => {
            await image.decode().catch(() => {});
            const size = {width: image.naturalWidth, height: image.naturalHeight};
            const canvas = Object.assign(document.createElement("canvas"), size);
            canvas.getContext("2d").drawImage(image, 0, 0);
            return canvas.toDataURL();
        }"""
    )


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.1)
