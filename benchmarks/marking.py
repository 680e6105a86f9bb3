"""Key press to next answer, on the marking page: ``python -m benchmarks.marking``.

A made-up class hands in hw1, each with its own text and the question's plot. One answer
after another is marked with two keys, the second straight after the first, so the time
includes saving the mark. Grading the class first takes minutes; --out keeps it.
"""

import argparse
import json
import tempfile
from pathlib import Path
from statistics import median, quantiles

from playwright.sync_api import Page, sync_playwright

from benchmarks.grading import SOURCE, run
from kernelkit_course.chromium import QUIET_FLAGS, find_chromium
from kernelkit_course.engine import Assignment
from kernelkit_course.grading.folder import write
from kernelkit_course.grading.sample import made_up_notebook
from kernelkit_course.grading.scheme import Scheme
from tests.course.marking.serving import Server, press, visit

TARGET_MS = 100
# Resolves, in milliseconds, after the first frame that has the new answer and its plot.
START_CLOCK = """() => {
  window.elapsed = new Promise((resolve) => {
    let start;
    addEventListener("keydown", (event) => (start = event.timeStamp), true);
    new MutationObserver(async (_, observer) => {
      observer.disconnect();
      await Promise.all([...document.images].map((image) => image.decode()));
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
    }).observe(document.querySelector(".desk"), {childList: true});
  });
}"""


def grade_class(root: Path, size: int) -> None:
    assignment = Assignment.load(SOURCE)
    for number in range(size):
        answers: dict[str, str | None] = {
            w.name: f"${number}$ " + Scheme.read(w.rubric, w.points).model_answer
            for w in assignment.written
        }
        notebook = json.dumps(made_up_notebook(assignment, answers))
        write(root / "submissions" / f"student{number:03}.ipynb", notebook)
    run(["kernelkit", "grade", str(SOURCE), "submissions", "--out", "out"], root)


def delays(page: Page, count: int) -> list[float]:
    """Marks are cleared as we go, so that the class can be used again."""
    found = []
    press(page, "1")
    for _ in range(count):
        page.wait_for_timeout(100)
        page.evaluate(START_CLOCK)
        page.keyboard.press("a")
        page.keyboard.press("Enter")
        found.append(page.evaluate("window.elapsed"))
        press(page, "ArrowLeft", "x", "Enter")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", type=int, default=300, help="students in the class")
    parser.add_argument("--out", type=Path, help="a folder to keep the class in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary, sync_playwright() as playwright:
        root = options.out or Path(temporary)
        grade_class(root, options.size)
        browser = playwright.chromium.launch(
            executable_path=find_chromium(), args=QUIET_FLAGS
        )
        server = Server(root / "out")
        try:
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            times = delays(visit(page, server.url), min(options.size, 100))
        finally:
            server.kill()
    slow = quantiles(times, n=20)[-1]
    print("| Class | Answers | Median | 95th percentile |\n|---|---|---|---|")
    print(f"| {options.size} | {len(times)} | {median(times):.0f} ms | {slow:.0f} ms |")
    if median(times) > TARGET_MS:
        print(f"**Over {TARGET_MS} ms.**")


if __name__ == "__main__":
    main()
