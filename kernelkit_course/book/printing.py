"""Print the single-page book to a PDF."""

from pathlib import Path

from playwright.sync_api import sync_playwright

from ..chromium import NO_CHROMIUM, QUIET_FLAGS, find_chromium
from ..errors import CourseError

# Add a list of chapters, unfold the solutions, and wait for every picture and formula.
PREPARE = """async () => {
  const chapters = document.querySelectorAll("[id^=document-]:has(+ section > h2)");
  const contents = document.createElement("ol");
  contents.className = "kk-contents";
  for (const chapter of chapters) {
    const link = document.createElement("a");
    link.href = `#${chapter.id}`;
    link.textContent = chapter.nextElementSibling.querySelector("h2").innerText;
    contents.appendChild(document.createElement("li")).append(link);
  }
  chapters[0].before(contents);
  for (const fold of document.querySelectorAll("details")) fold.open = true;
  for (const image of document.images) {
    image.loading = "eager";
    image.src = image.getAttribute("src").replace("../_pictures", "_pictures");
  }
  await Promise.all([...document.images].map((image) => image.decode()));
  await window.MathJax.startup.promise;
  await document.fonts.ready;
}"""
PAGE_NUMBER = (
    '<div style="width:100%;text-align:center;font-size:9px" class="pageNumber"></div>'
)


def require_chromium() -> str:
    chromium = find_chromium()
    if chromium is None:
        raise CourseError(NO_CHROMIUM)
    return chromium


def print_pdf(chromium: str, single_page: Path, pdf: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET_FLAGS)
        page = browser.new_page()
        page.emulate_media(media="print", color_scheme="light")
        page.goto(single_page.as_uri(), timeout=600_000)
        page.evaluate(PREPARE)
        page.pdf(
            path=pdf,
            format="A4",
            scale=0.8,
            margin={"top": "18mm", "bottom": "20mm", "left": "18mm", "right": "18mm"},
            display_header_footer=True,
            header_template="<div></div>",
            footer_template=PAGE_NUMBER,
            outline=True,
            tagged=True,
        )
