"""A homework's last cell, in JupyterLab and where nobody can save."""

from types import SimpleNamespace

import nbformat
import pytest
from playwright.sync_api import expect

from kernelkit.course import checking
from tests import jupyterlab_driver as lab
from tests.course.student.courses import HOMEWORK, LECTURE, edit, homework, lecture

LAST_CELL = "from kernelkit.course.checking import check_this_notebook as c; c()"


def test_it_checks_what_is_on_the_screen(tmp_path, page):
    folder = tmp_path / "kernel-course"
    # A renamed copy, beside the notebook that it was made from.
    name = HOMEWORK.replace("tiny.ipynb", "mine.ipynb")
    for path, content in [(LECTURE, lecture()), (HOMEWORK, homework())]:
        (folder / path).parent.mkdir(parents=True)
        (folder / path).write_bytes(content)
    (folder / name).write_bytes(homework())
    edit(folder / name, q3="total = 0", check=LAST_CELL)
    with lab.running_lab(tmp_path) as server:
        lab.open_notebook(page, server, name)
        status = page.locator(".jp-StatusBar-Widget")
        expect(status.get_by_text("| Idle")).to_be_visible()
        expect(page.get_by_role("menuitem", name="Nbgrader")).to_have_count(0)
        page.locator(".cm-content", has_text="total = 0").press("ControlOrMeta+a")
        page.keyboard.insert_text("total = 9")
        last = page.locator(".jp-Notebook:visible .jp-CodeCell").last
        last.locator(".cm-content").press("Control+Enter")
        expect(last).to_contain_text("Checking mine.ipynb")
        expect(last).to_contain_text("passed  q3")
        expect(last).to_contain_text("to do   q1")
        expect(last).not_to_contain_text("passes a test")
    assert "total = 9" in [c.source for c in nbformat.read(folder / name, 4).cells]


@pytest.fixture
def in_jupyter(tmp_path, monkeypatch):
    """A kernel whose front end never saves. Gives the request, and what was shown."""
    request, shown = {"allow_stdin": True}, []
    kernel = SimpleNamespace(get_parent=lambda: {"content": request})
    shell = SimpleNamespace(kernel=kernel, user_ns={}, starting_dir=tmp_path)
    handle = SimpleNamespace(update=lambda data, raw: shown.append(data["text/plain"]))
    monkeypatch.setattr(checking, "get_ipython", lambda: shell)
    monkeypatch.setattr(checking, "display", lambda *_, **__: handle)
    monkeypatch.setattr(checking, "SECONDS_TO_SAVE", 0.1)
    (tmp_path / "tiny.ipynb").write_bytes(homework())
    return request, shown


def test_a_stale_file_gets_no_report(in_jupyter):
    checking.check_this_notebook()
    [said] = in_jupyter[1]
    assert said.startswith("Not checked: the notebook was not saved")


@pytest.mark.parametrize("missing", ["keyboard", "kernelkit_course"])
def test_where_it_cannot_work_it_says_so(in_jupyter, missing, monkeypatch, capsys):
    request, shown = in_jupyter
    if missing == "keyboard":
        request["allow_stdin"] = False
    else:
        monkeypatch.setattr(checking, "find_spec", lambda name: None)
    assert checking.check_this_notebook() is None
    printed = capsys.readouterr()
    assert printed.out.startswith("Not checked") and not printed.err and not shown
