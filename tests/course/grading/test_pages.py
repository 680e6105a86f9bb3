"""The formgrader, in a real browser."""

import base64
import io
import json
import signal
import subprocess
import sys

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.course.grading.classroom import WRONG_DOUBLE, Classroom, put, work

HTML = "<b id=injected>bold</b><script>document.title = 'injected'</script>"
WRITTEN = f"""As $x + x = 2x$, and $a<b$: {HTML} $\\text{{{HTML}}}$

![my working](attachment:photo (1).png) [link](javascript:void(0))"""
SCRATCH = f"""
import matplotlib.pyplot as plt
from IPython.display import HTML, Javascript, Markdown, display
from kernelkit import viz

text = {HTML!r}
print(text)
display(HTML(text), Markdown(text), Javascript("document.title = 'injected'"))
plt.plot([0, 1])
plt.show()
plt.plot([1, 0])
viz.show("A falling line.")
"""


def showy_notebook():
    raises = f"def square(x):\n    raise ValueError({HTML!r})"
    notebook = json.loads(
        work(SCRATCH, double=WRONG_DOUBLE, square=raises, why=WRITTEN)
    )
    photo = io.BytesIO()
    Image.new("RGB", (37, 9)).save(photo, "png")
    pasted = {"image/png": base64.b64encode(photo.getvalue()).decode()}
    notebook["cells"][6]["attachments"] = {"photo (1).png": pasted}
    raw = {"cell_type": "raw", "source": HTML, "metadata": {"format": "text/html"}}
    notebook["cells"].append(raw)
    return json.dumps(notebook)


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    room = Classroom(tmp_path_factory.mktemp("class"))
    put(room.root, {"roster.csv": f"id,name\na,{HTML}\n"})
    files = {
        "a.ipynb": showy_notebook(),
        "<b id=injected>.ipynb": work(double=WRONG_DOUBLE),
    }
    room.grade(files, "--roster", room.root / "roster.csv")
    return room


@pytest.fixture
def requests(page):
    """Every address that the page asks for; none but this machine's is fetched."""
    asked = []

    def note(route):
        asked.append(route.request.url)
        is_local = route.request.url.startswith(("file:", "http://127.0.0.1:"))
        route.continue_() if is_local else route.abort()

    page.route("**/*", note)
    return asked


def assert_shows_the_work_as_text(page):
    page.locator("math").first.wait_for()
    assert page.locator("#injected, [href^=javascript]").count() == 0
    assert page.title() != "injected"
    assert page.inner_text("body").count(HTML) >= 4
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) == 3
    assert widths[0] == 37  # the pasted photo
    assert min(widths[1:]) > 300  # the plots


@pytest.fixture
def formgrader(room):
    command = [sys.executable, "-c", "from kernelkit_course.cli import app; app()"]
    command += ["mark", room.out, "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server, server.stdout.readline().split()[-1]
        finally:
            server.kill()


def test_marking_in_the_formgrader(room, formgrader, page, requests):
    server, url = formgrader
    home = url.split("/formgrader")[0]
    without_token = page.request.get(f"{home}/formgrader/api/grades?submission_id=x")
    assert "login" in without_token.url or without_token.status == 403
    page.goto(url)
    expect(page.locator("a.name-hidden")).to_have_count(2, timeout=60_000)
    assert page.locator("#injected").count() == 0
    links = {
        link.text_content().endswith(", a"): link.get_attribute("href")
        for link in page.locator("a.name-shown").all()
    }

    def saving():
        return page.expect_response(lambda r: r.request.method != "GET" and r.ok)

    page.goto(home + links[True])
    assert_shows_the_work_as_text(page)
    assert "4 for the sum" in page.inner_text(".rubric")
    page.wait_for_function(
        "() => formgrader.grades?.loaded && formgrader.comments.loaded"
    )
    expect(page.locator("#why")).to_be_focused(timeout=60_000)
    with saving():
        page.keyboard.type("2.5")
        page.keyboard.press("Tab")
    with saving():
        page.fill("#why-comment", "Good, but $x$ is not defined.")
        page.keyboard.press("Escape")

    page.goto(home + links[False])
    assert "not on the roster" in page.inner_text(".grader-notes")
    page.wait_for_function("() => formgrader.grades?.loaded")
    with saving():
        page.uncheck("#needs-review")

    # The buttons that run students' code outside the sandbox are not served.
    token = url.split("?")[1]
    for path in ("formgrader/api/submission/hw1/a/autograde", "api/kernels"):
        assert page.request.post(f"{home}/{path}?{token}").status in (403, 404, 405)
    assert all(address.startswith(home) for address in requests)

    server.send_signal(signal.SIGINT)
    assert server.wait(120) == 0
    rows = room.rows()
    assert rows["a"]["score"] == "4.5"
    assert rows["<b id=injected>"]["status"] == "graded"
    assert "is not defined" in (room.out / "feedback/a.html").read_text("utf-8")
