"""Print an exam with Chromium.

MathJax draws the formulas, since it brings its own glyphs: MathML would look
different on each machine, and lose its tall brackets on one with no maths font.
"""

import re
from html import escape
from importlib.metadata import distribution
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin
from playwright.sync_api import Page, sync_playwright

from ..book.mathjax import PACKAGE
from ..chromium import NO_CHROMIUM, QUIET_FLAGS, find_chromium
from ..errors import CourseError
from .source import Exam
from .text import marks

FOOTER = """<div style="width:100%;text-align:center;font:11px serif">{} &middot;
page <span class="pageNumber"></span> of <span class="totalPages"></span></div>"""
# A line could otherwise break between a formula and its full stop.
PUNCTUATED = re.compile(r'<span class="math inline">[^<]*</span>[.,:;?)”]+')
TEX_ERRORS = """() => MathJax.startup.promise.then(() =>
  [...document.querySelectorAll("[data-mjx-error]")].map((e) => e.dataset.mjxError))"""


def pdfs(exam: Exam) -> list[bytes]:
    """The paper, and then the mark scheme."""
    chromium = find_chromium()
    if chromium is None:
        raise CourseError(NO_CHROMIUM)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET_FLAGS)
        return [_print(browser.new_page(), exam, scheme) for scheme in (False, True)]


def _html(exam: Exam, scheme: bool) -> str:
    def for_mathjax(tex: str, options: dict[str, bool]) -> str:
        return escape(rf"\[{tex}\]" if options["display_mode"] else rf"\({tex}\)")

    parser = MarkdownIt("commonmark", {"html": False, "typographer": True})
    parser.enable(["table", "smartquotes"])
    parser.use(dollarmath_plugin, renderer=for_mathjax)
    templates = Environment(autoescape=True, undefined=StrictUndefined)
    templates.filters.update(markdown=lambda s: Markup(parser.render(s)), marks=marks)
    template = Path(__file__).with_name("exam.html").read_text("utf-8")
    html = templates.from_string(template).render(exam=exam, scheme=scheme)
    return PUNCTUATED.sub(r'<span class="unbroken">\g<0></span>', html)


def _print(page: Page, exam: Exam, scheme: bool) -> bytes:
    page.set_content(_html(exam, scheme))
    mathjax = distribution(PACKAGE).locate_file(f"{PACKAGE}/static/mathjax/tex-svg.js")
    page.add_script_tag(path=str(mathjax))
    if errors := page.evaluate(TEX_ERRORS):
        raise CourseError(f"A formula cannot be printed: {errors[0]}")
    return page.pdf(
        prefer_css_page_size=True,
        display_header_footer=True,
        header_template="<div></div>",
        footer_template=FOOTER.format(escape(page.title())),
    )
