"""The built site, opened from disk. Only lecture 2 is run; the rest are their text."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import nbformat
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

import kernelkit as kk
from kernelkit_course.book.staging import DATA_CREDITS, stage
from kernelkit_course.errors import CourseError
from tests.course.secrets import ROOT, leaks

LECTURE = "lectures/02_kernel_density_estimation"


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    copy = tmp_path_factory.mktemp("checkout")
    for folder in ["book", "lectures", "assignments", "solutions"]:
        shutil.copytree(ROOT / folder, copy / folder, ignore=lambda *_: ["_build"])
    for name in ["pyproject.toml", DATA_CREDITS]:
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name)
    for path in set(copy.glob("lectures/*.ipynb")) - {copy / f"{LECTURE}.ipynb"}:
        notebook = nbformat.read(path, as_version=4)
        notebook.cells = [c for c in notebook.cells if c.cell_type == "markdown"]
        nbformat.write(notebook, path)
    return copy


@pytest.fixture(scope="module")
def site(checkout):
    # -P: the copy's kernelkit/ folder holds only the data credits.
    command = [sys.executable, "-P", "-m", "kernelkit", "book"]
    result = subprocess.run(command, cwd=checkout, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return checkout / "book/_build/html"


@pytest.fixture
def lecture(site, page):
    """The open lecture. Nothing done to it may fail or ask the network for anything."""
    faults = []
    page.route(re.compile("^https?:"), lambda route: route.abort())
    page.on("requestfailed", lambda r: "ABORTED" in r.failure or faults.append(r.url))
    page.on("pageerror", lambda error: faults.append(error))
    page.goto((site / f"{LECTURE}.html").as_uri())
    yield page
    assert faults == []


def test_no_secret_reaches_the_site(site):
    assert "histogram_density" in (site / "assignments/hw1/hw1.html").read_text("utf-8")
    assert leaks(site) == []


def test_every_internal_link_leads_somewhere_and_nothing_is_loaded_from_outside(site):
    pages = {
        path: BeautifulSoup(path.read_text("utf-8"), "html.parser")
        for path in site.rglob("*.html")
        if "_static" not in path.parts
    }
    anchors = {
        path: {tag["id"] for tag in pages[path].select("[id]")} for path in pages
    }
    for path, soup in pages.items():
        for tag in soup.select("a[href], link[href], [src]"):
            url = urlsplit(tag.get("href") or tag.get("src"))
            if url.scheme or url.netloc:
                assert tag.name == "a", f"{path.name} loads {url.geturl()}"
                continue
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            assert target.is_file(), f"{path.name} links to {url.path}"
            assert not url.fragment or url.fragment in anchors[target], (path.name, url)


def test_the_reference_has_every_public_name(site):
    reference = "".join(path.read_text("utf-8") for path in site.glob("reference/*"))
    documented = set(re.findall(r'id="kernelkit\.\w+\.(\w+)"', reference))
    assert set(kk.__all__) - documented == {"datasets", "viz"}


def test_the_contents_cannot_reach_into_the_solutions(tmp_path, checkout):
    shutil.copytree(checkout / "book", tmp_path / "book", ignore=lambda *_: ["_build"])
    for name in ["solutions/hw1/hw1", "assignments/../solutions/hw1/hw1"]:
        (tmp_path / "book/_toc.yml").write_text(f"format: jb-book\nroot: {name}\n")
        with pytest.raises(CourseError, match=r"names .*solutions"):
            stage(tmp_path, tmp_path / "staged")


def test_maths_sliders_and_quiz_work_with_no_kernel(lecture):
    expect(lecture.locator("mjx-container").first).to_be_visible()
    assert lecture.locator("mjx-merror").count() == 0

    explorer, other = (lecture.locator(".kk-explorer").nth(i) for i in (0, 1))
    first, others = (e.locator("img").get_attribute("src") for e in (explorer, other))
    explorer.get_by_role("slider").first.press("ArrowRight")
    expect(explorer.locator("img")).not_to_have_attribute("src", first)
    assert explorer.locator("img").evaluate(
        "i => i.decode().then(() => i.naturalWidth)"
    )
    lecture.keyboard.press("ArrowLeft")
    expect(explorer.locator("img")).to_have_attribute("src", first)
    expect(other.locator("img")).to_have_attribute("src", others)

    quiz = lecture.locator(".kk-quiz").first
    quiz.get_by_role("radio").first.check()
    expect(quiz.locator(".kk-why:visible")).to_have_count(1)


def test_slides_have_working_sliders_and_keep_the_prose_for_the_notes(lecture):
    lecture.get_by_role("button", name="Present as slides").click()
    explorer = lecture.locator(".kk-explorer").first
    expect(explorer).to_be_hidden()
    with lecture.expect_popup() as popup:
        lecture.keyboard.press("n")
    expect(popup.value.locator(".kk-slide-controls")).to_contain_text("1 / ")
    for _ in range(40):
        if not explorer.is_visible():
            lecture.keyboard.press("Space")
    first = explorer.locator("img").get_attribute("src")
    explorer.get_by_role("slider").first.press("ArrowRight")
    expect(explorer.locator("img")).not_to_have_attribute("src", first)
    expect(explorer.locator("img")).to_be_in_viewport(ratio=1)
    expect(lecture.get_by_text("Notice.").first).to_be_hidden()
    expect(popup.value.get_by_text("Notice.").first).to_be_visible()


def test_a_page_opens_with_under_two_megabytes(site, page):
    loaded = set()
    page.on("request", lambda request: loaded.add(urlsplit(request.url)))
    page.goto((site / f"{LECTURE}.html").as_uri())
    page.evaluate("MathJax.startup.promise.then(() => document.fonts.ready)")
    files = {Path(url2pathname(url.path)) for url in loaded if url.scheme == "file"}
    assert 1e5 < sum(path.stat().st_size for path in files) < 2e6


def test_search_finds_a_lecture(site, page):
    page.goto((site / "search.html").as_uri() + "?q=Epanechnikov")
    expect(page.locator(f"#search-results a[href^='{LECTURE}']").first).to_be_visible()
