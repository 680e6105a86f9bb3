"""Run, save, restart and reopen a notebook, in a real JupyterLab."""

from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from tests import jupyterlab_driver as lab

CELLS = [
    """
import kernelkit as kk
heights = [0, 1, 0]
def draw(ax, top=2):
    ax.plot(heights)
    ax.set_ylim(0, top)
kk.explore(draw, top=[1, 2, 3], alt="A tent")
""",
    "heights = None\nwith kk.soft_assertions():\n    assert heights",
    'kk.quiz("Is $x$ odd?", right=("Yes", "Secret 1"), wrong=[("Never", "Secret 2")])',
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("live")
    with lab.running_lab(folder) as details:
        yield details


@pytest.fixture
def path(server):
    """A notebook in the folder that JupyterLab serves."""
    path = Path(server["root_dir"], "mine.ipynb")
    notebook = nbformat.v4.new_notebook()
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    hidden = {"jupyter": {"source_hidden": True}}
    notebook.cells = [nbformat.v4.new_code_cell(c, metadata=hidden) for c in CELLS]
    nbformat.write(notebook, path)
    return path


def choose(page, menu, command):
    page.get_by_role("menuitem", name=menu, exact=True).click()
    page.locator(f'.lm-Menu [data-command="{command}"]').click()


def outputs(page):
    return page.locator(".jp-Notebook:visible .jp-OutputArea-output:visible")


def expect_alive(page):
    expect(lab.pictures(page)).to_be_visible()
    expect(page.locator(".kk-quiz")).to_be_visible()
    expect(page.locator(".kk-still:visible")).to_have_count(0)
    expect(outputs(page).get_by_text("did not pass: assert heights")).to_be_visible()
    lab.wait_until(lambda: lab.pixels(lab.pictures(page)) != lab.NO_PICTURE)
    first = lab.pixels(lab.pictures(page))
    lab.sliders(page).press("ArrowRight")
    lab.wait_until(
        lambda: lab.pixels(lab.pictures(page)) not in (first, lab.NO_PICTURE)
    )
    page.get_by_label("Never").check()
    expect(page.locator(".kk-why:visible")).to_have_text("No. Secret 2")


def expect_stills(page):
    picture = page.get_by_alt_text("A tent")
    expect(picture).to_be_visible()
    assert lab.pixels(picture) != lab.NO_PICTURE
    expect(page.locator(".kk-still li:visible")).to_have_count(2)
    expect(page.locator(".kk-still mjx-container")).to_be_visible()
    expect(page.locator(".kk-still:visible", has_text="Run All")).to_have_count(2)
    expect(page.locator(".kk-live:visible")).to_have_count(0)
    shown = " ".join(outputs(page).all_inner_texts())
    assert "widget" not in shown and "VBox" not in shown and "Secret" not in shown


def test_stills_stand_in_whenever_the_kernel_is_gone(server, path, page):
    lab.open_notebook(page, server, path.name)
    lab.run_all(page)
    expect_alive(page)
    choose(page, "File", "docmanager:save")
    lab.wait_until(lambda: "kk-still" in path.read_text(encoding="utf-8"))
    saved = nbformat.read(path, as_version=4)
    assert "Secret" not in str([saved.metadata, [cell.outputs for cell in saved.cells]])

    choose(page, "Kernel", "kernelmenu:restart")
    page.get_by_role("button", name="Confirm Kernel Restart").click()
    expect_stills(page)

    lab.open_notebook(page, server, path.name)
    # Only a trusted notebook tries to show its widgets.
    expect(page.get_by_text("Error displaying widget")).to_have_count(2)
    expect_stills(page)

    saved.cells[0].source += "# edited elsewhere, and so untrusted"
    nbformat.write(saved, path.with_name("untrusted.ipynb"))
    lab.open_notebook(page, server, "untrusted.ipynb")
    expect_stills(page)
    assert page.locator(".jp-OutputArea-output > style").count() == 0
    lab.run_all(page)
    expect_alive(page)
