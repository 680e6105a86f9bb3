"""Every lecture has the parts, and keeps to the limits, that the course promises."""

import ast
import re
from pathlib import Path
from symtable import symtable

import nbformat
import pytest

from tests.lectures.after_the_lecture import solution_code

LECTURES = sorted((Path(__file__).parents[2] / "lectures").glob("[01]*.ipynb"))[1:]
SLIDE_TYPES = {"slide", "subslide", "fragment", "notes", "skip"}


@pytest.fixture(params=LECTURES, ids=lambda path: path.stem)
def lecture(request):
    notebook = nbformat.read(request.param, as_version=4)
    notebook["path"] = request.param
    return notebook


def text(lecture, cell_type):
    return "\n\n".join(c.source for c in lecture.cells if c.cell_type == cell_type)


def test_is_stored_without_outputs(lecture):
    assert not any(c.get("outputs") or c.get("execution_count") for c in lecture.cells)


def test_has_every_part(lecture):
    prose, code = text(lecture, "markdown"), text(lecture, "code")
    assert prose.startswith(f"# {int(lecture.path.name[:2])}. ")
    for part in ["**You will learn to**", "**You need**", "## Summary", "## Quiz"]:
        assert part in prose
    assert prose.index("## Exercises") < prose.index("## Further reading")
    explorers = code.count("kk.explore(")
    assert explorers >= 2
    assert prose.count("**Predict.**") >= explorers
    assert prose.count("**Notice.**") >= explorers
    assert len(re.findall(r"\balt=", code)) >= explorers
    assert explorers + code.count("viz.show(") >= 7
    assert "plt.show(" not in code, "viz.show takes the alt text"
    assert "kk.quiz(" in code


def test_exercises_are_numbered_and_solved(lecture):
    number = int(lecture.path.name[:2])
    exercises = [c.source for c in lecture.cells if c.source.startswith("**Exercise ")]
    assert len(exercises) >= 6
    for i, exercise in enumerate(exercises, start=1):
        assert exercise.startswith(f"**Exercise {number}.{i}.**")
        assert "<details>\n<summary>Solution</summary>\n\n" in exercise
        assert exercise.endswith("\n\n</details>")
    assert any("```python" in exercise for exercise in exercises)


def is_soft(node):
    header = isinstance(node, ast.With) and ast.unparse(node.items[0])
    return header == "kk.soft_assertions()"


def hard_assertions(node):
    if isinstance(node, ast.Assert):
        yield ast.unparse(node)
    elif not is_soft(node):
        for child in ast.iter_child_nodes(node):
            yield from hard_assertions(child)


def test_no_assertion_can_stop_the_notebook(lecture):
    code = "\n".join([text(lecture, "code"), *solution_code(lecture)])
    assert list(hard_assertions(ast.parse(code))) == []


def test_no_hidden_check_can_stop_the_notebook(lecture):
    harmless = ast.Import | ast.ImportFrom | ast.FunctionDef
    for cell in lecture.cells:
        if "remove-cell" in cell.metadata.get("tags", []):
            for statement in ast.parse(cell.source).body:
                assert is_soft(statement) or isinstance(statement, harmless), (
                    cell.source
                )


def test_nothing_needs_a_variable_of_a_hidden_check(lecture):
    """A check that fails skips the rest of its block."""
    cells = [
        (cell.source, "remove-cell" in cell.metadata.get("tags", []))
        for cell in lecture.cells
        if cell.cell_type == "code"
    ]
    unreliable = set()
    for code, hidden in [*cells, *((code, False) for code in solution_code(lecture))]:
        symbols = symtable(code, "cell", "exec")
        assigned = {s.get_name() for s in symbols.get_symbols() if s.is_local()}
        if hidden:
            unreliable |= assigned
        else:
            unreliable -= assigned
            assert not unreliable & set(globals_in(symbols)), code


def globals_in(symbols):
    yield from (s.get_name() for s in symbols.get_symbols() if s.is_global())
    for inner in symbols.get_children():
        yield from globals_in(inner)


def test_code_fits_the_column_of_the_book(lecture):
    for cell in lecture.cells:
        if {"remove-cell", "remove-input"} & set(cell.metadata.get("tags", [])):
            continue
        blocks = re.findall(r"```python\n(.*?)```", cell.source, flags=re.DOTALL)
        code = cell.source if cell.cell_type == "code" else "".join(blocks)
        assert [line for line in code.splitlines() if len(line) > 76] == []


def test_markup_shows_in_both_jupyterlab_and_the_book(lecture):
    prose = text(lecture, "markdown")
    assert not re.search(r":::\{|```\{|> \[!|\\begin\{(align|equation)\*?\}", prose)
    assert not re.search(r"^(?![> ]*\$\$$).*\$\$", prose, re.M), (
        "$$ goes on its own line"
    )
    for target in re.findall(r"\]\(([^)#:]+\.ipynb)", prose):
        assert (lecture.path.parent / target).is_file(), target


def test_presents_as_slides(lecture):
    for cell in lecture.cells:
        assert cell.metadata.slideshow.slide_type in SLIDE_TYPES
        if cell.cell_type == "markdown" and cell.source.startswith(("# ", "## ")):
            assert cell.metadata.slideshow.slide_type in {"slide", "skip"}
        if cell.cell_type == "markdown" and cell.metadata.slideshow.slide_type in {
            "slide",
            "subslide",
        }:
            assert len(cell.source) < 1100, f"too long for a slide: {cell.source[:60]}"
