"""Titles, readings, maths and the size of a page, on the course's own homework."""

import copy
import re

import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from kernelkit_course.engine import Verdict
from kernelkit_course.engine.assignment import grade_id
from kernelkit_course.errors import CourseError
from kernelkit_course.feedback.display import safe_copy
from kernelkit_course.feedback.losses import losses
from kernelkit_course.feedback.markup import BASE64, markdown
from kernelkit_course.feedback.maths import mathml
from kernelkit_course.feedback.outline import SECTION, check_readings, readings, titles
from kernelkit_course.feedback.student import feedback
from kernelkit_course.grading.marks import Marks
from kernelkit_course.grading.records import Item, Outcome, Settings
from kernelkit_course.grading.sample import made_up_notebook
from kernelkit_course.grading.scheme import Criterion
from kernelkit_course.grading.standings import Standing
from tests.course.feedback.authors import homework
from tests.course.grading.classroom import kernelkit, master, put
from tests.homework.homeworks import ROOT, SOURCES

each_homework = pytest.mark.parametrize("name", [path.stem for path in SOURCES])


@each_homework
def test_every_question_has_a_title_and_a_section_that_exists(name):
    assignment = homework(name)
    check_readings(assignment.master, ROOT / "lectures")
    for item in Settings.of(assignment).items:
        number = re.match(r"q(\d+)_", item.question)[1]
        assert item.title.startswith(f"{number}. ")
        assert not item.title.endswith(")")
        assert item.reread, item.name
        assert all(map(SECTION.fullmatch, item.reread))


def test_release_refuses_a_section_that_does_not_exist(tmp_path, monkeypatch):
    notebook = master()
    notebook.cells[1].metadata.reread = ["Bishop, 2.5", "Lecture 1: Dubling"]
    lecture = nbformat.v4.new_notebook(
        cells=[new_markdown_cell("## Doubling\n```\n## Dubling\n```")]
    )
    files = {"solutions/hw1/hw1.ipynb": notebook, "lectures/01_sums.ipynb": lecture}
    put(tmp_path, {name: nbformat.writes(n) for name, n in files.items()})
    put(tmp_path, {"pyproject.toml": ""})
    monkeypatch.chdir(tmp_path)
    message = " ".join(kernelkit("release", fails=True).split())
    assert "no heading of lecture 1. Its headings are: Doubling." in message


def test_a_reading_that_is_not_text_is_refused():
    notebook = master()
    notebook.cells[1].metadata.reread = {"lecture": 1}
    with pytest.raises(CourseError, match="metadata of double must be a list of texts"):
        readings(notebook)


def test_questions_without_a_heading_of_their_own():
    notebook = master()
    assert titles(notebook) == {}
    notebook.cells.insert(4, new_markdown_cell("Part B [hard]\n---"))
    assert titles(notebook) == {n: f"Part B [hard] ({n})" for n in ("square", "why")}


@given(
    st.lists(st.tuples(st.integers(-3, 3), st.booleans()), max_size=6),
    st.floats(0, 5.9),
)
def test_the_losses_add_up_to_what_was_lost(scheme, score):
    criteria = [Criterion("item", *item) for item in scheme]
    marks = Marks({"why": score}, ["why"], criteria={"why": criteria})
    standing = Standing("a", "", outcome=Outcome("", ""), marks=marks)
    lost = losses([Item("why", "why", 6, "written")], standing)
    assert sum(loss.points for loss in lost) == pytest.approx(6 - score)


def page_of(assignment, notebook):
    """The feedback of one who failed every test."""
    settings = Settings.of(assignment)
    verdicts = [
        Verdict(t.name, t.question, 0, t.points, False, f"{t.name} failed. " * 10)
        for t in assignment.tests
    ]
    marks = Marks({item.name: 0 for item in settings.items})
    standing = Standing("a", "", outcome=Outcome("", "", verdicts), marks=marks)
    page = feedback(settings, standing, safe_copy(notebook, assignment)["cells"])
    assert len(BASE64.sub("", page).encode()) < 200_000
    return page


@each_homework
def test_a_usual_page_is_small_and_whole_with_all_its_maths_rendered(name):
    page = page_of(homework(name), made_up_notebook(homework(name), {}))
    assert "cut short" not in page
    assert "<math" in page
    assert 'class="tex"' not in page


def printing(text):
    return new_code_cell("print()", outputs=[new_output("stream", text=text)])


@pytest.mark.parametrize(
    "extra",
    [
        [printing("<&>\n" * 100_000)],
        [printing("é" * 1500)] * 300,
        [new_code_cell("a = b[1] + c(2)\n" * 1000)] * 10,
        [new_markdown_cell("$x^2$ " * 3000)] * 20,
        [new_code_cell("x")] * 5000,
    ],
    ids=["a long output", "many outputs", "code", "maths", "many cells"],
)
def test_a_huge_notebook_gives_a_small_page_with_its_answers_and_figures(extra):
    assignment = homework("hw1")
    notebook = made_up_notebook(assignment, {"q10_limit": "word " * 1500 + "THE END"})
    figure = new_output("display_data", {"image/png": "A" * 300_000})
    notebook.cells += [*copy.deepcopy(extra), new_code_cell("plot()", outputs=[figure])]
    page = page_of(assignment, notebook)
    assert "cut short" in page
    assert "THE END" in page
    assert "A" * 300_000 in page


def test_huge_answers_are_cut_last():
    assignment = homework("hw1")
    notebook = made_up_notebook(assignment, {})
    for cell in notebook.cells:
        if grade_id(cell) in assignment.answer_names:
            cell.source = "first = 1\n" + "a[1]+" * 3900
    assert page_of(assignment, notebook).count(">first<") == 8


@pytest.mark.parametrize(
    "text",
    [
        r"$\mbox{if } a \over b$",
        r"$$x \tag{1}$$",
        "\\begin{eqnarray}a &=& b\\end{eqnarray}",
        r"$$\begin{split}a &= b \\ &= \widetilde c\end{split}$$",
        r"$\bullet \text{<b>}$",
    ],
)
def test_maths_as_students_write_it(text):
    assert "<math" in markdown(text)
    assert "<b>" not in markdown(text)


@pytest.mark.parametrize(
    "tex",
    ["{" * 19_000, r"\def\a{\sqrt} \a\a x", r"\href{<b>}{x}", "\ud800"],
    ids=["deep", "defined", "unknown", "no character"],
)
def test_maths_that_cannot_be_converted_is_shown_as_typed(tex):
    assert mathml(tex, display=False).striptags() == tex
