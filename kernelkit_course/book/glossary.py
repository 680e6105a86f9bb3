"""Give each entry of the glossary an anchor, and land its links on the definition."""

import re

from bs4 import Tag
from docutils.nodes import make_id

from .pages import Pages, destination, fragment, plain_text


def link_glossary(pages: Pages) -> None:
    """glossary.md names a lecture's section. Here we find the paragraph within it."""
    if "glossary" not in pages.articles:
        return
    for bold in pages.articles["glossary"].select("section > p > strong:first-child"):
        entry, term = bold.find_parents("p")[0], plain_text(bold).removesuffix(".")
        entry["id"] = anchor = f"term-{make_id(term)}"
        for link in entry.select("a.internal[href*='#']"):
            page, section = destination("glossary", link)
            found = page in pages.articles and pages.articles[page].find(id=section)
            if isinstance(found, Tag) and (place := _definition(term, found)):
                link["href"] = f"{page}.html#{place.attrs.setdefault('id', anchor)}"
        bold.wrap(fragment(f'<a class="kk-term" href="#{anchor}"></a>'))


def _definition(term: str, section: Tag) -> Tag | None:
    """The paragraph with the term in bold, or else the first that uses it."""
    words = _words(re.sub(r"\(.*\)", "", term))
    paragraphs = section.select("p:not(details p)")
    # A lecture may put less in bold: "we call a kernel **stationary** if".
    for length in range(len(words.split()), 0, -1):
        start = " ".join(words.split()[:length])
        for paragraph in paragraphs:
            if start in (_words(plain_text(b)) for b in paragraph.select("strong")):
                return paragraph
    if f" {words} " in f" {_words(plain_text(section.select('h2, h3')[0]))} ":
        return None  # the whole section is about it
    words = re.sub(r" (kernel|window|rule|theorem)$", "", words)
    return next((p for p in paragraphs if f" {words}" in f" {_words(p.text)}"), None)


def _words(text: str) -> str:
    """Cut short, so that "Overfitting" meets "overfits"."""
    words = re.findall(r"\w\w+", text.lower())
    return " ".join(word.removesuffix("s")[:7] for word in words)
