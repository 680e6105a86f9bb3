"""Key press to new picture, in real JupyterLab: ``python -m benchmarks.sliders [NN]``.

Each lecture is run with one more cell, which shows every explorer's drawing function a
second time through ``ipywidgets.interact``, with the same style, size and resolution.
"""

import sys
import tempfile
from pathlib import Path
from statistics import median

import nbformat
from playwright.sync_api import Locator, Page, sync_playwright

from kernelkit_course.chromium import QUIET_FLAGS, find_chromium
from kernelkit_course.student.edition import TOP_FOLDER
from kernelkit_course.student.init import init
from tests import jupyterlab_driver as lab

PRESSES = 12

RECORD_EXPLORERS = """
import kernelkit as kk
_explorers, _explore = [], kk.explore
def _recording(*args, **kwargs):
    _explorers.append(_explore(*args, **kwargs))
    return _explorers[-1]
kk.explore = _recording
"""
SHOW_WITH_INTERACT = """
import ipywidgets, matplotlib.pyplot as plt
from kernelkit.viz.canvas import DPI
def _with_interact(explorer):
    canvas = explorer.canvas
    def draw(**positions):
        _, ax = plt.subplots(1, canvas.panels, figsize=canvas.figsize, dpi=DPI)
        values = {s.name: s.values[positions[s.name]] for s in explorer.sliders}
        canvas.draw(ax, **values)
        plt.show()
    sliders = {
        s.name: ipywidgets.SelectionSlider(options=range(len(s.values)), index=s.start)
        for s in explorer.sliders
    }
    ipywidgets.interact(draw, **sliders)
for _explorer in _explorers:
    _with_interact(_explorer)
    print("timing", _explorer.canvas.draw.__name__)
"""
# Resolves, in milliseconds, at the first frame after the next picture has loaded.
START_CLOCK = """(box) => {
  window.elapsed = new Promise((resolve) => {
    let start;
    const first = {capture: true, once: true};
    addEventListener("keydown", () => (start = performance.now()), first);
    const stop = () => requestAnimationFrame(() => resolve(performance.now() - start));
    box.addEventListener("load", stop, first);
    setTimeout(() => resolve(null), 3000);  // the step did not change the picture
  });
}"""


def median_delay(page: Page, box: Locator) -> float:
    """Walk the first slider up and down its range."""
    slider = box.locator(".noUi-handle").first
    box.scroll_into_view_if_needed()
    slider.focus()
    delays, key = [], "ArrowRight"
    for _ in range(PRESSES):
        now, low, high = (
            slider.get_attribute(f"aria-value{n}") for n in ("now", "min", "max")
        )
        key = {low: "ArrowRight", high: "ArrowLeft"}.get(now, key)
        page.wait_for_timeout(100)
        box.evaluate(START_CLOCK)
        page.keyboard.press(key)
        delays.append(page.evaluate("window.elapsed"))
    return median(filter(None, delays))


def time_lecture(page: Page, server: dict, path: Path) -> None:
    notebook = nbformat.read(path, as_version=4)
    first, last = map(nbformat.v4.new_code_cell, (RECORD_EXPLORERS, SHOW_WITH_INTERACT))
    notebook.cells = [first, *notebook.cells, last]
    nbformat.write(notebook, path)
    lab.open_notebook(page, server, f"lectures/{path.name}")
    lab.run_all(page)
    ours = page.locator(".widget-vbox:has(> img.widget-image)")
    theirs = page.locator(".widget-interact")
    names = page.locator(".jp-OutputArea-output pre", has_text="timing ")
    lab.wait_until(
        lambda: names.count() == theirs.locator("img").count() == ours.count()
    )
    for i, name in enumerate(names.all_inner_texts()):
        fast, slow = median_delay(page, ours.nth(i)), median_delay(page, theirs.nth(i))
        times = f"{fast:.0f} ms | {slow:.0f} ms | {slow / fast:.1f}x"
        print(f"| {int(path.name[:2])} | `{name.split()[-1]}` | {times} |", flush=True)


def main(prefixes: list[str]) -> None:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        course = Path(name) / TOP_FOLDER
        init(course)
        print("| Lecture | Explorer | `explore` | `interact` | Speed-up |")
        print("|---" * 5 + "|")
        browser = playwright.chromium.launch(
            executable_path=find_chromium(), args=QUIET_FLAGS
        )
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        with lab.running_lab(Path(name)) as server:
            for path in sorted(course.glob("lectures/*.ipynb")):
                if path.name.startswith(tuple(prefixes)):
                    time_lecture(page, server, path)


if __name__ == "__main__":
    main(sys.argv[1:] or [""])
