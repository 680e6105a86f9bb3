"""Look for keys, hidden tests, rubrics and exams in what we publish."""

import json
import re
from pathlib import Path

from bs4 import BeautifulSoup

ROOT = Path(__file__).parents[2]
REGION = re.compile(r"BEGIN (SOLUTION|HIDDEN TESTS)(.*?)END \1", re.DOTALL)
# What printing changes in an exam: its blanks, formulas and Markdown.
NOT_WORDS = re.compile(r"\$.*?\$|<[<%].*?[>%]>|^- \[\d+\]|[\n*`>\"']", re.MULTILINE)
TEXT_FILES = {".html", ".ipynb", ".js", ".json", ".md", ".py", ".rst", ".txt"}


def readable(path):
    """A file's text as a person would see it, less all white space."""
    text = path.read_text(encoding="utf-8", errors="replace")
    if path.suffix == ".ipynb":
        text = "".join("".join(cell["source"]) for cell in json.loads(text)["cells"])
    elif path.suffix == ".html":
        text = BeautifulSoup(text, "html.parser").get_text()
    return "".join(text.split())


def secrets():
    """For each secret region, its telling lines: the long ones that no student sees."""
    for source in ROOT.glob("solutions/*/*.ipynb"):
        public = readable(ROOT / "assignments" / source.parent.name / source.name)
        for cell in json.loads(source.read_text(encoding="utf-8"))["cells"]:
            for _, region in REGION.findall("".join(cell["source"])):
                lines = ("".join(line.split()) for line in region.splitlines())
                telling = [x for x in lines if len(x) > 30 and x not in public]
                if telling:
                    yield f"{source.stem}: {cell['id']}", telling
    yield from exam_secrets()


def exam_secrets():
    """Each question's wording, and its code, in every exam but the mock."""
    for source in sorted(ROOT.glob("solutions/_exams/*.*")):
        if source.stem == "mock":
            continue
        _, *regions = re.split(r"(?m)^(?:##|def) ", source.read_text(encoding="utf-8"))
        for region in regions:
            name, *lines = region.splitlines()
            if source.suffix == ".md":
                lines = NOT_WORDS.split("\n".join(lines))
            telling = [x for x in ("".join(x.split()) for x in lines) if len(x) > 30]
            if len(telling) > 1:
                yield f"{source.name}: {name}", telling


def leaks(folder):
    """The regions of which most telling lines are somewhere under `folder`."""
    files = [path for path in folder.rglob("*") if path.suffix in TEXT_FILES]
    published = "\n".join(map(readable, files))
    return [
        name
        for name, lines in secrets()
        if 2 * sum(line in published for line in lines) > len(lines)
    ]
