"""Each slide has a heading of its own, and what belongs together is on one slide."""

from dataclasses import dataclass

import nbformat
import pytest

from tests.lectures.test_pattern import LECTURES

ONE_LINE = 60  # characters of a heading


@dataclass
class Slide:
    heading: str
    cells: list

    def count(self, text):
        return sum(cell.source.count(text) for cell in self.cells)


@pytest.fixture(params=LECTURES, ids=lambda path: path.stem)
def slides(request):
    """As slides.js makes them: one that holds only a section's title is dropped."""
    slides = []
    for cell in nbformat.read(request.param, as_version=4).cells:
        settings = cell.metadata.slideshow
        title = ""
        if cell.cell_type == "markdown" and cell.source.startswith("#"):
            title, _, cell.source = cell.source.lstrip("# ").partition("\n")
        if settings.slide_type in {"slide", "subslide"}:
            slides.append(Slide(settings.get("heading", title), []))
        else:
            assert "heading" not in settings, f"{settings.heading} starts no slide"
        is_removed = "remove-cell" in cell.metadata.get("tags", [])
        if settings.slide_type not in {"notes", "skip"} and not is_removed:
            slides[-1].cells += [cell] if cell.source else []
    return [slide for slide in slides if slide.cells]


def test_every_slide_has_a_heading_of_its_own(slides):
    assert [slide.cells[0].source[:60] for slide in slides if not slide.heading] == []
    headings = [slide.heading for slide in slides]
    assert [heading for heading in headings if headings.count(heading) > 1] == []


def test_a_heading_is_one_line_of_plain_text(slides):
    for slide in slides:
        assert len(slide.heading) <= ONE_LINE, slide.heading
        assert not set(slide.heading) & set("$`\\"), slide.heading


def test_a_prediction_is_asked_beside_its_figure_and_answered_in_the_notes(slides):
    for slide in slides:
        assert slide.count("**Predict.**") == slide.count("kk.explore("), slide.heading
        assert slide.count("**Notice.**") == 0, slide.heading


def test_a_slide_has_at_most_one_figure_or_quiz(slides):
    for slide in slides:
        exhibits = map(slide.count, ["viz.show(", "kk.explore(", "kk.quiz("])
        assert sum(exhibits) <= 1, slide.heading
