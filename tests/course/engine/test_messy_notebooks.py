"""Right answers get full marks, whatever has been done to the notebook around them."""

import copy
import re

import nbformat
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from nbgrader.utils import determine_grade, is_grade

from kernelkit_course.engine import Assignment, WrongHomework
from kernelkit_course.engine.assignment import grade_id
from kernelkit_course.engine.rebuild import rebuild
from tests.course.engine.tiny import COUNTS, ESSAY, SPREAD, STUB, TOTAL, Submission
from tests.homework.homeworks import ROOT

BLANK = f"def spread(x):\n    {STUB}"
WRONG = "def spread(x):\n    return 0.0"
USES_HELPER = "def spread(x):\n    return root(x.var())"
HELPER = "def root(v):\n    return v ** 0.5"

# Each case, and a word of the repair that must be reported ("" if none is needed).
MESSES = {
    "untouched": (lambda w: w, ""),
    "warning": (
        lambda w: w.answer(q1=SPREAD.replace("return", "np.log(0); return")),
        "",
    ),
    "stderr": (
        lambda w: w.answer(
            q1="import sys\n"
            + SPREAD.replace("return", "sys.stderr.write('x'); return")
        ),
        "",
    ),
    "test duplicated": (lambda w: w.duplicate("q1_visible"), "duplicated"),
    "answer duplicated": (lambda w: w.duplicate("q1"), "duplicated"),
    "blank copy after": (lambda w: w.duplicate("q1", BLANK), "duplicated"),
    "blank copy before": (
        lambda w: w.answer(q1=BLANK).duplicate("q1", SPREAD),
        "duplicated",
    ),
    "copy holds a helper": (
        lambda w: w.answer(q1=HELPER).duplicate("q1", USES_HELPER),
        "duplicated",
    ),
    "test deleted": (lambda w: w.delete("q1_visible", "q2_hidden"), "put back"),
    "setup deleted": (lambda w: w.delete("setup"), "put back"),
    "test above its answer": (lambda w: w.move("q1_visible", before="q1"), "order"),
    "questions swapped": (lambda w: w.move("q3", before="setup"), "order"),
    "test edited": (lambda w: w.answer(q1_visible="assert False"), "restored"),
    "import added to setup": (
        lambda w: w.answer(
            setup=w["setup"].source + "\nimport math", q1=SPREAD.replace("np.", "math.")
        ),
        "restored",
    ),
    "setup spoilt": (lambda w: w.answer(setup="data = None"), "restored"),
    "metadata stripped": (lambda w: w.strip(), "metadata"),
    "stripped, with scratch": (
        lambda w: w.add("q1", "spread(data)").add("q3", "total = 0").strip(),
        "metadata",
    ),
    "only the answers": (
        lambda w: w.delete(
            *[n for n in map(grade_id, w.cells) if len(n) > 2 and n != "q4_text"]
        ).strip(),
        "metadata",
    ),
    "new cell below": (lambda w: w.answer(q1=BLANK).add("q1", SPREAD), "another cell"),
    "new cell above": (
        lambda w: w.answer(q1=BLANK).add("q1_text", SPREAD),
        "another cell",
    ),
    "new cells at the end": (
        lambda w: w.answer(q1=BLANK).add("q4", HELPER, USES_HELPER),
        "another cell",
    ),
    "new cell in its place": (lambda w: w.add("q1", SPREAD).delete("q1"), ""),
    "new cell, stripped": (
        lambda w: w.answer(q1=BLANK).add("q1", SPREAD).strip(),
        "metadata",
    ),
    "typed in the hidden cell": (
        lambda w: w.answer(q1=BLANK, q1_hidden=SPREAD),
        "another cell",
    ),
    "all in one cell": (
        lambda w: w.answer(q1=f"{SPREAD}\n{COUNTS}\n{TOTAL}", q2="", q3=""),
        "another cell",
    ),
    "corrected in a new cell": (lambda w: w.answer(q1=WRONG).add("q1", SPREAD), ""),
    "answer made raw": (lambda w: w.update("q1", cell_type="raw"), "code cell"),
    "answer indented": (lambda w: w.answer(q3="  " + TOTAL), ""),
    "helper cell": (lambda w: w.answer(q1=USES_HELPER).add("q1_text", HELPER), ""),
    "helper below the tests": (
        lambda w: w.answer(q1=USES_HELPER).add("q4", HELPER),
        "alone",
    ),
    "scratch reuses a test's name": (lambda w: w.add("q1", "secret = None"), ""),
    "scratch reuses the answer's name": (
        lambda w: w.add("q1", "spread = spread(data)"),
        "alone",
    ),
    "scratch redefines the answer": (lambda w: w.add("q1", WRONG), "alone"),
    "scratch rebinds np": (lambda w: w.add("setup", "np = 3"), "alone"),
    "scratch shadows a built-in": (lambda w: w.add("setup", "sum = 0"), "alone"),
    "scratch changes the data": (lambda w: w.add("q1", "data[:] = 0"), "alone"),
    "scratch resets": (lambda w: w.add("q1", "%reset -f"), "alone"),
    "scratch raises": (lambda w: w.add("q1", "1 / 0", "not python at all"), ""),
    "answer cell reads a test's variable": (
        lambda w: w.answer(
            q1=f"print(secret)\nx = secret\nTWO = 2\n{SPREAD} * TWO / 2"
        ),
        "still run",
    ),
    "helper below an error": (
        lambda w: w.answer(q1=USES_HELPER).add("setup", f"1 / 0\n{HELPER}"),
        "still run",
    ),
    "only definitions follow an error": (
        lambda w: w.answer(q1=f"{SPREAD}\n1 / 0\nwhile True: pass"),
        "",
    ),
    "unused package is absent": (
        lambda w: w.answer(q1=f"import absent_package\n{SPREAD}"),
        "absent_package",
    ),
    "input above the answer": (
        lambda w: w.answer(q1=f"n = input()\n{SPREAD}"),
        "input()",
    ),
    "input": (lambda w: w.add("q1", "name = input('who? ')"), "input()"),
    "exit": (lambda w: w.add("q1", "exit()", "quit()"), "skipped"),
    "sys.exit": (lambda w: w.add("q1", "import sys; sys.exit()"), "SystemExit"),
    "debugger": (
        lambda w: w.add("q1", "breakpoint()", "import pdb; pdb.set_trace()"),
        "",
    ),
    "installs": (
        lambda w: w.add(
            "setup",
            "%pip install x",
            "!pip install x",
            "pip install x",
            "%conda install x",
        ),
        "skipped",
    ),
    "magics in an answer": (
        lambda w: w.answer(
            q1=f"%matplotlib widget\n!ls\n{SPREAD}", q3=f"%%time\n{TOTAL}"
        ),
        "skipped",
    ),
    "scratch crashes": (lambda w: w.add("q1", "import os; os._exit(1)"), "crashed"),
    "scratch loops": (lambda w: w.add("q1", "while True: pass"), "CPU"),
    "essay in a new cell": (
        lambda w: w.answer(q4="YOUR ANSWER HERE").add("q4", ESSAY, kind="markdown"),
        "another cell",
    ),
    "essay made code": (lambda w: w.update("q4", cell_type="code"), ""),
}


def essay(result):
    return next(c.source for c in result.notebook.cells if grade_id(c) == "q4")


@pytest.mark.parametrize("name", MESSES)
def test_full_marks(name, work, grade):
    spoil, repair = MESSES[name]
    result = grade(spoil(work))
    assert (result.score, result.review) == (10, ())
    assert repair in " ".join(result.repairs) if repair else not result.repairs
    assert essay(result) == ESSAY
    nbformat.validate(result.notebook)


@settings(suppress_health_check=list(HealthCheck), max_examples=15)
@given(order=st.permutations(range(15)), stripped=st.booleans())
def test_any_order_of_cells(assignment, grade, order, stripped):
    work = Submission(assignment.released)
    work.cells[:] = [work.cells[i] for i in order]
    result = grade(work.strip() if stripped else work)
    assert result.score == 10
    assert essay(result) == ESSAY or result.review


@pytest.mark.parametrize("stripped", [False, True])
def test_an_untouched_homework_goes_to_review(assignment, grade, stripped):
    blank = Submission(assignment.released, solved=False)
    result = grade(blank.strip() if stripped else blank)
    assert (result.score, result.unanswered) == (0, ("q4",))
    assert result.review == ("no question is answered: is this the right file?",)
    assert {verdict.message for verdict in result.verdicts} == {"Not answered."}


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda w: w.answer(q1=WRONG).add("q4", SPREAD), "also defined"),
        (
            lambda w: w.answer(q1=BLANK).add("q1", SPREAD, kind="markdown"),
            "also defined",
        ),
        (lambda w: w.delete("q1"), "no answer cell"),
        (lambda w: w.answer(q1=f"{BLANK}\n# return x.std()"), "only comments"),
        (
            lambda w: w.answer(q1=BLANK).add("q1", f"```\n{SPREAD}\n```", kind="text"),
            "also defined",
        ),
        (lambda w: w.answer(q1=f"from absent import root\n{USES_HELPER}"), "absent"),
        (lambda w: w.answer(q1=f"n = input()\n{SPREAD} * n"), "input()"),
        (lambda w: w.answer(q1="def spread(x): return np.float_(x.std())"), "float_"),
        (lambda w: w.answer(q1="def spread(x): return np.newer_std(x)"), "newer_std"),
        (lambda w: w.answer(q1="def spread(x): return barred"), "only a test cell"),
        (lambda w: w.answer(q1="def spread(x): return open('mine.txt')"), "mine.txt"),
        (lambda w: w.answer(q1="def spread(x): return (v for v in x)"), "generator"),
        (
            lambda w: w.answer(q1=USES_HELPER).add("setup", "from absent import root"),
            "absent",
        ),
    ],
)
def test_points_lost_for_an_unsure_cause_go_to_review(spoil, reason, work, grade):
    result = grade(spoil(work))
    assert result.scores == {"q1": 0, "q2": 4, "q3": 2}
    assert reason in " ".join(result.review)


def test_an_f_string_of_a_newer_python_is_never_a_certain_zero(work, grade):
    result = grade(work.answer(q1=SPREAD + '\nprint(f"{"nested"}")'))
    assert result.score == 10 or "f-string" in result.review[0]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (ESSAY, "markdown"),
        ("![](attachment:photo.png)", "markdown"),
        (f'"""{ESSAY}\n{ESSAY}"""', "code"),
        (f"# {ESSAY}\n# {ESSAY}\nspread(data)", "code"),
        (f'print("{ESSAY} {ESSAY}")', "code"),
    ],
)
def test_blank_essay_with_text_elsewhere_goes_to_review(text, kind, work, grade):
    result = grade(work.answer(q4="").add("q1", text, kind=kind))
    assert "q4 is blank" in result.review[0]


def test_a_skipped_question_is_a_certain_zero(work, grade):
    result = grade(work.answer(q1=BLANK, q4="YOUR ANSWER HERE"))
    assert (result.score, result.review, result.unanswered) == (6, (), ("q4",))


@pytest.mark.parametrize("after", ["q4", "q4_text", "q1"])
@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Bias, variance.", "raw"),
        ("print('bias and variance')", "code"),
        ("# bias, variance", "code"),
        ("It trades bias for variance", "code"),
    ],
)
def test_a_short_essay_in_the_wrong_kind_of_cell(text, kind, after, work, grade):
    result = grade(work.answer(q4="YOUR ANSWER HERE").add(after, text, kind=kind))
    assert "q4 is blank" in result.review[0]
    assert text in [cell.source for cell in result.notebook.cells]


@pytest.mark.parametrize("in_its_cell", ["YOUR ANSWER HERE", "2. Triangular."])
def test_answers_typed_after_each_part_of_the_question(in_its_cell):
    hw1 = Assignment.load(ROOT / "solutions" / "hw1" / "hw1.ipynb")
    work = Submission(hw1.released, solved=False).answer(q10_limit=in_its_cell)
    answer = "**Answer:** $1-r/h$."
    work["q10_text"].source = re.sub(
        r"(?m)^\d\. .*", rf"\g<0> {answer}", work["q10_text"].source
    )
    rebuilt = rebuild(hw1, work.read())
    assert "\n".join(cell.source for cell in rebuilt.cells).count(answer) == 3
    assert "q10_limit" not in rebuilt.blank
    assert rebuilt.review[-1].startswith("q10_limit: text was typed into the question")


@pytest.mark.parametrize(
    ("link", "file"),
    [
        ("![my working](photo.jpg)", "photo.jpg"),
        ("![](C:/Users/me/My scan.png)", "C:/Users/me/My scan.png"),
        ('<img width="300" src="img/a.png">', "img/a.png"),
        ("![][1]\n\n[1]: scan.png", "scan.png"),
        ("[see here](working.pdf)", "working.pdf"),
        ("![](https://example.org/a)", "https://example.org/a"),
        ("![](attachment:lost.png)", "attachment:lost.png"),
        ("![](attachment:drawing.svg)", "attachment:drawing.svg"),
        ("![a](attachment:my%20photo.png) ![](data:image/png;base64,AAAA)", None),
        ("As in [the paper](https://example.org/a.pdf), $[0, 1](x)$.", None),
    ],
)
def test_a_picture_that_was_not_handed_in(link, file, assignment, work):
    work.answer(q4=link)["q4"].attachments = {
        "my photo.png": {"image/png": "AAAA"},
        "drawing.svg": {"image/svg+xml": "AAAA"},
    }
    expected = [f"q4 links to {file}, which is not inside the notebook"] if file else []
    assert rebuild(assignment, work.read()).review == expected


@settings(suppress_health_check=list(HealthCheck), max_examples=150)
@given(
    edits=st.lists(
        st.tuples(
            st.integers(0, 14),
            st.sampled_from(["{}  # {}", "{}\n{}", "# {1}\n{0}", "{1}"]),
            st.sampled_from([None, "code", "markdown", "raw"]),
        ),
        max_size=6,
    ),
    solved=st.booleans(),
    stripped=st.booleans(),
)
def test_nothing_that_a_student_wrote_is_dropped(assignment, edits, solved, stripped):
    work = Submission(assignment.released, solved)
    for number, (index, form, copy_as) in enumerate(edits):
        if copy_as:
            work.cells.insert(index, copy.deepcopy(work.cells[index]))
            work.cells[index].cell_type = copy_as
        cell = work.cells[index]
        cell.source = form.format(cell.source, f"remark_{number}")
    cells = rebuild(assignment, (work.strip() if stripped else work).read()).cells
    written, kept = (
        set(re.findall(r"remark_\d", " ".join(cell.source for cell in some)))
        for some in (work.cells, cells)
    )
    assert kept == written


def test_a_comment_in_scratch_work_is_not_an_essay(work, grade):
    result = grade(work.answer(q4="").add("q1", "spread(data)  # about 2, I think"))
    assert not result.review


def test_an_earlier_release_is_graded_by_the_corrected_tests(assignment, work, grade):
    from nbgrader.utils import compute_checksum

    old = work.answer(q3_visible="assert total == 8")["q3_visible"]
    old.metadata.nbgrader.checksum = compute_checksum(old)
    result = grade(work)
    assert (result.score, result.repairs) == (10, ())


def test_another_homework_is_refused(work, grade):
    for cell in work.cells:
        cell.source = "other = 1"
    with pytest.raises(WrongHomework, match="not tiny"):
        grade(work)


def test_notebook_keeps_plots_and_agrees_with_nbgrader(work, grade):
    plot = "import matplotlib.pyplot as plt\nprint('drawn')\nplt.plot(data);"
    result = grade(work.answer(q1=WRONG).add("q3", plot))
    [outputs] = [c.outputs for c in result.notebook.cells if c.source == plot]
    assert outputs[0].text == "drawn\n"
    assert outputs[1].data["image/png"].startswith("iVBOR")
    stock = {
        grade_id(c): determine_grade(c)[0] for c in result.notebook.cells if is_grade(c)
    }
    assert stock == {v.test: v.points for v in result.verdicts} | {"q4": None}
