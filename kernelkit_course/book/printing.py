"""Print the book to a PDF with Chromium, and give it page numbers and bookmarks."""

import io
import re
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright
from pypdf import PdfReader, PdfWriter
from pypdf.generic import Fit

from ..chromium import NO_CHROMIUM, QUIET_FLAGS, find_chromium
from ..errors import CourseError
from .contents import Chapter
from .pages import Pages
from .paper import anchor, sections, single_page, title

SCALE, MARGIN_MM = 0.8, 18
COLUMN_PIXELS = int((210 - 2 * MARGIN_MM) / 25.4 * 96 / SCALE)  # on A4
# Wait for every picture and formula. Paper cannot scroll, so shrink what is too wide.
PREPARE = """async () => {
  await Promise.all([...document.images].map((image) => image.decode()));
  await window.mathsIsSet;
  const shares = [...document.querySelectorAll("div.math, table")].map((block) => {
    const room = Math.min(block.clientWidth, block.parentElement.clientWidth);
    return [block, room / block.scrollWidth];
  });
  for (const [block, share] of shares) if (share < 1) block.style.zoom = 0.98 * share;
}"""
FILL_IN_CONTENTS = """(numbers) => {
  for (const space of document.querySelectorAll(".kk-contents a span"))
    space.textContent = numbers[space.parentElement.hash.slice(1)];
}"""
PAGE_NUMBER = (
    '<div style="width:100%;text-align:center;font-size:9px" class="pageNumber"></div>'
)


def require_chromium() -> str:
    chromium = find_chromium()
    if chromium is None:
        raise CourseError(NO_CHROMIUM)
    return chromium


def print_book(chromium: str, site: Path, chapters: list[Chapter], pdf: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET_FLAGS)
        print_with(browser, site, chapters, pdf)


def print_with(
    browser: Browser, site: Path, chapters: list[Chapter], pdf: Path
) -> Page:
    """Write `pdf`, and return the browser's page from which it was printed."""
    pages = Pages(site, [chapter.name for chapter in chapters])
    joined = pdf.with_suffix(".html")
    joined.write_text(single_page(pages, chapters), "utf-8")
    page = browser.new_page(viewport={"width": COLUMN_PIXELS, "height": 1000})
    page.emulate_media(media="print", color_scheme="light")
    page.goto(joined.as_uri(), timeout=600_000)
    page.evaluate(PREPARE)
    # Only a first printing can tell on which page each chapter starts.
    places = _places(_print(page, tagged=False))
    page.evaluate(FILL_IN_CONTENTS, {name: i + 1 for name, (i, _) in places.items()})
    book = PdfWriter(_print(page, tagged=True), incremental=True)
    # Chromium's own bookmarks repeat a heading that starts a page: "SummarySummary".
    for name, article in pages.articles.items():
        start, _ = places[anchor(name)]
        chapter = book.add_outline_item(
            title=title(article), page_number=start, is_open=False
        )
        for heading, place in sections(article) if name != "glossary" else []:
            index, top = places[place]
            heading = re.sub(r"\\[()]?", "", heading)  # a bookmark cannot hold maths
            book.add_outline_item(
                title=heading, page_number=index, parent=chapter, fit=Fit.xyz(top=top)
            )
    book.metadata = {"/Title": page.title()}
    book.write(pdf)
    return page


def _print(page: Page, tagged: bool) -> PdfReader:
    side = f"{MARGIN_MM}mm"
    printed = page.pdf(
        format="A4",
        scale=SCALE,
        margin={"top": side, "bottom": "20mm", "left": side, "right": side},
        display_header_footer=True,
        header_template="<div></div>",
        footer_template=PAGE_NUMBER,
        tagged=tagged,
    )
    return PdfReader(io.BytesIO(printed))


def _places(pdf: PdfReader) -> dict[str, tuple[int, float]]:
    """For each id that a link leads to, the index of its page and its height there."""
    return {
        name.removeprefix("/"): (pdf.get_destination_page_number(at) or 0, at.top or 0)
        for name, at in pdf.named_destinations.items()
    }
