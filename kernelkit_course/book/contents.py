"""The table of contents, as a list."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sphinx_external_toc.parsing import parse_toc_yaml

from ..errors import CourseError


@dataclass(frozen=True)
class Chapter:
    name: str  # such as "library/svm"
    part: str  # the caption above it
    depth: int  # 0 for the front page


def read_contents(toc: Path) -> list[Chapter]:
    site_map = parse_toc_yaml(toc)

    def walk(chapter: Chapter) -> Iterator[Chapter]:
        path = Path(chapter.name)
        if ".." in path.parts or path.is_absolute() or path.parts[0] == "solutions":
            raise CourseError(f"book/_toc.yml names {path}, which is outside the book.")
        yield chapter
        for tree in site_map[chapter.name].subtrees:
            part = tree.caption or chapter.part
            for name in tree.files():
                yield from walk(Chapter(str(name), part, chapter.depth + 1))

    return list(walk(Chapter(site_map.root.docname, "", 0)))
