"""`kernelkit mark` in a process of its own, and what a marker does in the browser."""

import json
import multiprocessing
import os
import re
import signal
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

from playwright.sync_api import expect

from tests.course.grading.classroom import master

SCHEME = """=== BEGIN SOLUTION ===
Because $2x = x + x$.

=== BEGIN MARK SCHEME ===

- 1 point: names the sum $x + x$.
- 1 point: holds for every $x$.
- 2 points: a proof.

An example is no proof.

=== END MARK SCHEME ===
=== END SOLUTION ==="""


def with_scheme(rubric=SCHEME):
    notebook = master()
    notebook.cells[-1].source = rubric
    return notebook


# Forking from a process that has done the imports saves seconds for each server.
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["kernelkit_course.marking.server", __name__, "pytest"])


def run_command(arguments, terminal):
    from kernelkit_course.cli import app

    os.dup2(terminal.fileno(), 1)
    app(arguments)


class Server:
    def __init__(self, folder):
        self.folder, self.port = folder, 0
        self.start()

    def start(self):
        arguments = ["mark", str(self.folder), "--no-browser", "--port", str(self.port)]
        self.terminal, theirs = FORKS.Pipe(duplex=False)
        self.process = FORKS.Process(target=run_command, args=(arguments, theirs))
        self.process.start()
        theirs.close()
        self.url = os.read(self.terminal.fileno(), 1000).decode().split()[2]
        self.port = urlsplit(self.url).port

    def stop(self, how):
        os.kill(self.process.pid, how)
        self.process.join(120)

    def kill(self):
        self.stop(signal.SIGKILL)

    def finish(self):
        self.stop(signal.SIGINT)
        assert self.process.exitcode == 0

    def post(self, action, url=None, **body):
        address = (url or self.url).replace("/?", f"/{action}?")
        request = Request(address, json.dumps(body).encode())
        try:
            with build_opener(ProxyHandler({})).open(request) as response:
                return response.status, json.load(response)
        except HTTPError as error:
            return error.code, json.load(error)


def settled(page):
    """Wait until the view that was asked for is there."""
    page.wait_for_selector("main[data-path]:not([aria-busy])")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settled(page)


def visit(page, url):
    page.on("dialog", lambda dialog: dialog.accept())  # "Leave this page?"
    page.goto(url)
    settled(page)
    return page


def follow(page, text):
    page.get_by_role("link", name=text).first.click()
    settled(page)


def begin(page, server):
    """Open the first answer that is free, and say whose it is."""
    press(visit(page, server.url), "1")
    return author(page)


def author(page):
    return re.search(r"Answer of (\w+)", page.inner_text("#answer"))[1]


def says(page, status):
    expect(page.locator("#status")).to_have_text(re.compile(status), timeout=60_000)


def stored(room, student, name="why"):
    """A mark and its comment, as nbgrader itself reads them."""
    with room.gradebook() as book:
        grade = book.find_grade(name, "hw1", "hw1", student)
        assert not grade.extra_credit
        comment = book.find_comment(name, "hw1", "hw1", student).manual_comment
        return grade.manual_score, comment
