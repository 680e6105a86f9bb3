"""The pages that Sphinx has written, opened to be finished, indexed or printed."""

import posixpath
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup, Tag


class Pages:
    """Pages by their names in the table of contents, such as "library/svm"."""

    def __init__(self, site: Path, names: list[str]) -> None:
        self.site = site
        self.whole = {
            name: BeautifulSoup(self.path(name).read_text("utf-8"), "html.parser")
            for name in names
        }
        self.articles = {
            name: page.select("article.bd-article")[0]
            for name, page in self.whole.items()
        }

    def path(self, name: str) -> Path:
        return self.site / f"{name}.html"

    def save(self) -> None:
        for name, page in self.whole.items():
            self.path(name).write_text(str(page), "utf-8")


def destination(page: str, link: Tag) -> tuple[str, str]:
    """The page and the anchor to which a link within the site leads from `page`."""
    url = urlsplit(str(link["href"]))
    if url.path:
        page = posixpath.normpath(f"{page}/../{unquote(url.path)}")
    return page.removesuffix(".html"), unquote(url.fragment)


def fragment(markup: str) -> Tag:
    return BeautifulSoup(markup, "html.parser").select("*")[0]


def plain_text(tag: Tag) -> str:
    """Its words on one line, without the "#" that follows a heading."""
    return " ".join(tag.get_text().split()).removesuffix("#")
